"""From the leaves' logits to a probability for every category and the best paths."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import kernel
from risktag.taxonomy import Taxonomy

Floats = NDArray[np.float32]
Indices = NDArray[np.uint32]

LOWEST_LOGIT = np.float32(-30)


class Tree(NamedTuple):
    parents: Indices  # That of a top-level category is one past the last category.
    leaves: Indices
    paths: Indices  # For each level, each leaf's category there. A short path repeats its leaf.
    depths: Indices

    @classmethod
    def of(cls, taxonomy: Taxonomy) -> Self:
        parents = [parent % (len(taxonomy) + 1) for parent in taxonomy.parents]
        paths = [taxonomy.lineages[leaf] for leaf in taxonomy.leaves]
        by_level = [[path[min(level, len(path) - 1)] for path in paths] for level in range(taxonomy.depth)]
        return cls(*(np.array(part, np.uint32) for part in (parents, taxonomy.leaves, by_level, list(map(len, paths)))))


@kernel
def sum_up(logits: Floats, tree: Tree, probabilities: Floats) -> np.float32:
    """Softmax over the leaves. A parent is the sum of its children, so it never scores below one of them.

    Returns the logit of all the leaves together.
    """
    peak, total = logits[0], np.float32(0)
    for leaf in range(len(logits)):
        peak = logits[leaf] if logits[leaf] > peak else peak
    for leaf in range(len(logits)):
        logits[leaf] = _exp(max(logits[leaf] - peak, LOWEST_LOGIT))
    for leaf in range(len(logits)):  # Apart, or the loop above would not be vectorised.
        total += logits[leaf]
    probabilities[:] = 0
    for leaf in range(len(logits)):
        probabilities[tree.leaves[leaf]] = logits[leaf] * (np.float32(1) / total)
    for step in range(len(tree.parents)):
        category = np.uint32(len(tree.parents) - 1 - step)
        probabilities[tree.parents[category]] += probabilities[category]
    return np.float32(peak + np.log(total))


@kernel
def _exp(x: np.float32) -> np.float32:
    """Good to 0.0001 for x from -30 to 0, and vectorised, which the C library's is not."""
    y = x * np.float32(1 / 64)
    power = np.float32(1) + y * (np.float32(1) + y * (np.float32(1 / 2) + y * np.float32(1 / 6)))
    for _ in range(6):
        power *= power
    return power


@kernel
def weigh_paths(probabilities: Floats, tree: Tree, merits: Floats) -> None:
    """A path's merit is the number of levels at which it is expected to be right."""
    for leaf in range(len(merits)):
        merit = np.float32(0)
        for level in range(len(tree.paths)):
            merit += probabilities[tree.paths[level, leaf]]
        merits[leaf] = merit


@kernel
def pick_best(values: Floats, best: Indices) -> int:
    """Fills `best` with the places of the largest values, largest first, and returns how many there are."""
    size, bar = 0, np.float32(0)
    for place in range(len(values)):
        if values[place] > bar:
            size = min(size + 1, len(best))
            rank = size - 1
            while rank > 0 and values[best[rank - 1]] < values[place]:
                best[rank] = best[rank - 1]
                rank -= 1
            best[rank] = place
            if size == len(best):
                bar = values[best[size - 1]]
    return size
