"""What would change if one model took the place of another."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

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
class Changes:
    kinds: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(KINDS, 0)))
    moves: Counter[Move] = field(default_factory=Counter)
    examples: defaultdict[Move, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))


def compare(old: Model, new: Model, incidents: Iterable[Incident]) -> Changes:
    """Compares the paths that the models publish. A category that was only renamed is the same category."""
    changes, renamed = Changes(), _renamed(old.taxonomy, new.taxonomy)
    for batch in in_batches(incidents):
        texts = [incident.text for incident in batch]
        for incident, before, after in zip(batch, _published(old, texts), _published(new, texts), strict=True):
            kind = _kind(renamed.get(before, before), after)
            changes.kinds[kind] += 1
            if kind != KINDS[0]:
                changes.moves[before, after] += 1
                if len(examples := changes.examples[before, after]) < EXAMPLES:
                    cut = "…" * (len(incident.text) > EXAMPLE_CHARACTERS)
                    examples.append((incident.id, incident.text[:EXAMPLE_CHARACTERS] + cut))
    return changes


def _published(model: Model, texts: list[str]) -> list[Path]:
    scores = model.score(texts)
    return [
        model.taxonomy[leaf].path[:levels]
        for leaf, levels in zip(scores.leaves[:, 0].tolist(), scores.levels.tolist(), strict=True)
    ]


def _renamed(old: Taxonomy, new: Taxonomy) -> dict[Path, Path]:
    """Categories that kept their code under a path which is new. A code that moved between old paths is no rename."""
    old_paths, new_paths = {category.path for category in old}, {category.path for category in new}
    kept = ((category.path, new[new.by_code[category.code]].path) for category in old if category.code in new.by_code)
    return {before: after for before, after in kept if before not in new_paths and after not in old_paths}


def _kind(before: Path, after: Path) -> str:
    if before == after:
        return "unchanged"
    if before == after[: len(before)]:
        return "more specific"
    if after == before[: len(after)]:
        return "less specific"
    return "within a top-level category" if before[0] == after[0] else "to another top-level category"
