"""Infers a crosswalk from the old labels' names, and from what the model makes of their texts."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from model_builder.audit.beliefs import leaves_under
from model_builder.evaluation.f1 import Reals
from risktag.errors import InputError
from risktag.files import WrittenLabel
from risktag.files.labels import category_finder
from risktag.model import Model
from risktag.taxonomy import PATH_SEPARATOR, Taxonomy
from risktag.taxonomy.crosswalk import Crosswalk

TEXTS_AT_ONCE = 1000
SHARPENING = 3  # The power of the model's scores. Without it, faint scores add up to a category's worth.
NAME_WEIGHT = 3  # A label's name counts as this many of its texts.
# Too broad a target costs little, as the text chooses within it. So a narrower one, or one more, must fit much better.
DEPTH_DISCOUNT = 0.75
GAIN_FOR_ANOTHER = 1.2
NAMESAKE_FIT = 0.5  # A category of the same name is taken unless it fits less than this share as well as the best.


def label_of(row: WrittenLabel) -> str:
    return PATH_SEPARATOR.join(row.names)


def namesakes(labels: Sequence[str], taxonomy: Taxonomy) -> Crosswalk:
    """Those labels that are a category's code, name or path already."""
    find = category_finder(taxonomy)
    found: Crosswalk = {}
    for label in labels:
        with suppress(InputError):
            category = find((label,))
            found[label] = None if category is None else (category,)
    return found


def infer_crosswalk(model: Model, rows: Sequence[WrittenLabel]) -> Crosswalk:
    taxonomy = model.taxonomy
    texts: defaultdict[str, list[str]] = defaultdict(list)
    for row in rows:
        if row.names:
            texts[label_of(row)].append(row.text or "")
    votes = {label: _votes(model, own) + NAME_WEIGHT * _votes(model, [label]) for label, own in texts.items()}
    all_votes = np.sum(list(votes.values()), axis=0)
    under = csr_array(leaves_under(taxonomy, [[category] for category in range(len(taxonomy))]))
    discounts = DEPTH_DISCOUNT ** np.array([len(lineage) - 1 for lineage in taxonomy.lineages])
    same = namesakes(list(texts), taxonomy)

    def fits(label: str, chosen: list[int]) -> Reals:
        """For each category added to `chosen`, the cosine between having this label and being put in one of them."""
        covered = under[chosen].sum(axis=0) > 0
        own, everyone = (each @ covered + under @ (each * ~covered) for each in (votes[label], all_votes))
        cosines: Reals = own / np.sqrt(votes[label].sum() * everyone + np.finfo(float).tiny)
        return cosines

    def targets(label: str) -> tuple[int, ...] | None:
        if label in same:
            namesake, first = same[label], fits(label, [])
            if namesake is None or not any(texts[label]) or first[namesake[0]] >= NAMESAKE_FIT * first.max():
                return namesake
        chosen: list[int] = []
        fit = 0.0
        while True:
            with_each = fits(label, chosen)
            best = int((with_each * discounts).argmax())
            if with_each[best] * discounts[best] <= GAIN_FOR_ANOTHER * fit:
                return tuple(sorted(chosen))
            chosen, fit = [*chosen, best], with_each[best]

    return {label: targets(label) for label in sorted(texts)}


def _votes(model: Model, texts: Sequence[str]) -> Reals:
    """How many of the texts the model puts in each leaf."""
    leaves = model.taxonomy.leaves
    votes = np.zeros(len(leaves))
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        probabilities = model.probabilities(texts[start : start + TEXTS_AT_ONCE])[:, leaves].astype(float)
        votes += normalize(probabilities**SHARPENING, "l1").sum(axis=0)
    return votes
