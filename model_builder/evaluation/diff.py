"""What would change if one model took the place of another."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from risktag.fields import Incident
from risktag.files.incidents import in_batches
from risktag.model import Model
from risktag.taxonomy import Taxonomy

EXAMPLES = 2
EXAMPLE_CHARACTERS = 110
KINDS = ("unchanged", "to another top-level category", "within a top-level category", "more specific", "less specific")

Path = tuple[str, ...]  # Empty when the model abstains.
Move = tuple[Path, Path]


@dataclass
class Differences:
    kinds: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(KINDS, 0)))
    moves: Counter[Move] = field(default_factory=Counter)
    examples: defaultdict[Move, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))


class TaxonomyDifferences(NamedTuple):
    added: list[Path]
    removed: list[Path]
    renamed: dict[Path, Path]
    recoded: dict[Path, tuple[str, str]]  # The old code and the new one.


def counterparts(old: Taxonomy, new: Taxonomy) -> dict[int, int]:
    """The new index of each old category that has kept its path, or has kept its code under a path that is new."""
    old_paths = {category.path for category in old}
    by_path = {category.path: i for i, category in enumerate(new)}
    same = {}
    for i, category in enumerate(old):
        if category.path in by_path:
            same[i] = by_path[category.path]
        elif category.code in new.by_code and new[new.by_code[category.code]].path not in old_paths:
            same[i] = new.by_code[category.code]
    return same


def compare_taxonomies(old: Taxonomy, new: Taxonomy) -> TaxonomyDifferences:
    same = counterparts(old, new)
    pairs = [(old[before], new[after]) for before, after in same.items()]
    kept = set(same.values())
    return TaxonomyDifferences(
        added=[category.path for i, category in enumerate(new) if i not in kept],
        removed=[category.path for i, category in enumerate(old) if i not in same],
        renamed={before.path: after.path for before, after in pairs if before.path != after.path},
        recoded={before.path: (before.code, after.code) for before, after in pairs if before.code != after.code},
    )


def compare(old: Model, new: Model, incidents: Iterable[Incident]) -> Differences:
    """Compares the paths that the models publish. A category that was only renamed is the same category."""
    differences, renamed = Differences(), compare_taxonomies(old.taxonomy, new.taxonomy).renamed
    for batch in in_batches(incidents):
        texts = [incident.text for incident in batch]
        for incident, before, after in zip(batch, _published(old, texts), _published(new, texts), strict=True):
            kind = _kind(renamed.get(before, before), after)
            differences.kinds[kind] += 1
            if kind != "unchanged":
                differences.moves[before, after] += 1
                if len(examples := differences.examples[before, after]) < EXAMPLES:
                    cut = "…" if len(incident.text) > EXAMPLE_CHARACTERS else ""
                    examples.append((incident.id, incident.text[:EXAMPLE_CHARACTERS] + cut))
    return differences


def _published(model: Model, texts: list[str]) -> list[Path]:
    scores = model.score(texts)
    return [
        model.taxonomy[leaf].path[:levels]
        for leaf, levels in zip(scores.leaves[:, 0].tolist(), scores.levels.tolist(), strict=True)
    ]


def _kind(before: Path, after: Path) -> str:
    if before == after:
        return "unchanged"
    if before == after[: len(before)]:
        return "more specific"
    if after == before[: len(after)]:
        return "less specific"
    return "within a top-level category" if before[0] == after[0] else "to another top-level category"
