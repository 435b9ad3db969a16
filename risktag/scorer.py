"""The compiled path: terms, projection, comparison with the categories, best paths, evidence.

Each text is scored alone, so its result never depends on the rest of its batch.
"""

from typing import NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from risktag.cleaner import FormTable, clean, room_for_terms
from risktag.focus import focus
from risktag.taxonomy import Taxonomy
from risktag.tokenizer import room_for_words

CANDIDATES = 3
EVIDENCE = 5
MIN_EVIDENCE_SHARE = 0.2  # Of the strongest term's contribution. Weaker terms only pad the list.

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]


class Weights(NamedTuple):
    """What a build learns.

    A leaf's logit is its bias plus its category vector times the text's unit projection. Where the categories
    are folded into the projection, a column for each leaf, it is the text's TF-IDF vector that has unit length.
    """

    idf: Floats  # By term.
    topicality: Floats  # By term: how strongly it says that a text is on the taxonomy's subject.
    projection: NDArray[np.int8]  # A row for each term, in steps of its scale.
    scales: Floats
    categories: Floats  # A row for each leaf. No rows when they are folded into the projection.
    bias: Floats


class Rules(NamedTuple):
    min_score: float  # A path stops above the first category that scores less.
    unknown_topicality: float  # That of a word which the model does not know.


class Tree(NamedTuple):
    parents: Ints
    leaves: Ints
    paths: Ints  # For each leaf, its category at each level. A short path repeats its leaf.
    depths: Ints

    @classmethod
    def of(cls, taxonomy: Taxonomy) -> Self:
        paths = [taxonomy.lineages[leaf] for leaf in taxonomy.leaves]
        padded = [path + path[-1:] * (taxonomy.depth - len(path)) for path in paths]
        columns = (taxonomy.parents, taxonomy.leaves, padded, [len(path) for path in paths])
        return cls(*(np.array(column, np.int32) for column in columns))


class Bag(NamedTuple):
    """The distinct terms of one text."""

    terms: NDArray[np.uint32]
    places: NDArray[np.uint32]  # Of each term's first mention.
    values: Floats


class Scores(NamedTuple):
    """A row for each text."""

    leaves: Ints  # The candidates' last categories, or -1.
    scores: Floats  # By candidate and level.
    levels: Ints  # How much of the first candidate is sure enough to publish.
    off_topic: NDArray[np.bool_]
    evidence: Ints  # The start and end of each piece in the text, or zeros.
    contributions: Floats  # What each piece adds to the first candidate's logit.
    words: Ints  # All, and unknown.
    probabilities: Floats  # By category, if asked for.


@njit(cache=True, nogil=True)
def score(
    codes: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    table: FormTable,
    weights: Weights,
    rules: Rules,
    tree: Tree,
    keep_probabilities: bool,
) -> Scores:
    count, longest = len(bounds) - 1, 0
    for text in range(count):
        longest = max(longest, bounds[text + 1] - bounds[text])
    out = Scores(
        np.full((count, CANDIDATES), -1, np.int32),
        np.zeros((count, CANDIDATES, tree.paths.shape[1]), np.float32),
        np.zeros(count, np.int32),
        np.zeros(count, np.bool_),
        np.zeros((count, EVIDENCE, 2), np.int32),
        np.zeros((count, EVIDENCE), np.float32),
        np.zeros((count, 2), np.int32),
        np.zeros((count, len(tree.parents) * keep_probabilities), np.float32),
    )
    words = room_for_words(longest)
    found = room_for_terms(words)
    leads = np.empty(len(found.terms), np.float32)
    counts = np.zeros(len(weights.idf), np.uint32)
    room = min(len(counts), len(found.terms)) + 1
    bag = Bag(np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32))
    projected = np.empty(weights.projection.shape[1], np.float32)
    logits, merits = np.empty(len(tree.leaves), np.float32), np.empty(len(tree.leaves), np.float32)
    probabilities = np.empty(len(tree.parents), np.float32)
    best, strongest = np.empty(CANDIDATES, np.int64), np.empty(EVIDENCE, np.int64)

    for text in range(count):
        word_count, unknown, term_count = clean(codes[bounds[text] : bounds[text + 1]], table, words, found)
        out.words[text, 0], out.words[text, 1] = word_count, unknown
        penalty = np.float32(unknown * rules.unknown_topicality / max(term_count, 1))
        on_topic = focus(found.terms[:term_count], weights.topicality, penalty, leads)
        size = _fill_bag(found.terms[:term_count], leads, weights.idf, counts, bag)
        if not _compare(bag, size, weights, projected, logits):
            continue
        _sum_up(logits, tree, probabilities)
        if keep_probabilities:
            out.probabilities[text] = probabilities
        _weigh_paths(probabilities, tree, merits)
        for rank in range(_pick_best(merits, best)):
            out.leaves[text, rank] = tree.leaves[best[rank]]
            for level in range(tree.depths[best[rank]]):
                out.scores[text, rank, level] = probabilities[tree.paths[best[rank], level]]
                out.levels[text] += rank == 0 and out.scores[text, rank, level] >= rules.min_score
        if not on_topic:
            out.off_topic[text], out.levels[text] = True, 0

        _attribute(bag, size, weights, best[0])
        for rank in range(_pick_best(bag.values[:size], strongest)):
            contribution, place = bag.values[strongest[rank]], bag.places[strongest[rank]]
            if contribution > max(0, MIN_EVIDENCE_SHARE * bag.values[strongest[0]]):
                out.evidence[text, rank, 0] = words.starts[found.first_words[place]]
                out.evidence[text, rank, 1] = words.ends[found.last_words[place]]
                out.contributions[text, rank] = contribution
    return out


@njit(cache=True, nogil=True)
def _fill_bag(terms: NDArray[np.uint32], leads: Floats, idf: Floats, counts: NDArray[np.uint32], bag: Bag) -> int:
    """Weighs the terms that are in focus, and returns how many differ. Leaves `counts` at zero again."""
    size = np.uint64(0)
    for place in range(len(terms)):
        if leads[place] >= 0:
            term = terms[place]
            bag.terms[size], bag.places[size] = term, place
            size += np.uint64(counts[term] == 0)
            counts[term] += 1
    for i in range(size):
        term = bag.terms[i]
        bag.values[i] = damp(np.float32(counts[term])) * idf[term]
        counts[term] = 0
    return np.int64(size)  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def damp(count: Floats) -> Floats:
    """A term's tenth mention says less than its first."""
    return np.sqrt(count)


@njit(cache=True, nogil=True, fastmath=True)
def _compare(bag: Bag, size: int, weights: Weights, projected: Floats, logits: Floats) -> bool:
    """Fills `logits`, unless the text has nothing to project."""
    projection, categories = weights.projection, weights.categories
    projected[:] = 0
    square = np.float32(0)
    for i in range(size):
        term = bag.terms[i]
        square += bag.values[i] * bag.values[i]
        step = bag.values[i] * weights.scales[term]
        for column in range(len(projected)):
            projected[column] += step * np.float32(projection[term, column])
    if len(categories):
        square = np.float32(0)
        for column in range(len(projected)):
            square += projected[column] * projected[column]
    if not square > 0:
        return False
    shrink = np.float32(1) / np.sqrt(square)
    for i in range(size):
        bag.values[i] *= shrink
    if len(categories) == 0:
        for leaf in range(len(logits)):
            logits[leaf] = projected[leaf] * shrink + weights.bias[leaf]
    for leaf in range(len(categories)):
        product = np.float32(0)
        for column in range(len(projected)):
            product += categories[leaf, column] * projected[column]
        logits[leaf] = product * shrink + weights.bias[leaf]
    return True


@njit(cache=True, nogil=True)
def _sum_up(logits: Floats, tree: Tree, probabilities: Floats) -> None:
    """Softmax over the leaves; a parent is the sum of its children, so it never scores below one."""
    peak, total = logits.max(), np.float32(0)
    for leaf in range(len(logits)):
        logits[leaf] = np.exp(logits[leaf] - peak)
        total += logits[leaf]
    probabilities[:] = 0
    for leaf in range(len(logits)):
        probabilities[np.uint32(tree.leaves[leaf])] = logits[leaf] / total
    for category in range(len(probabilities) - 1, 0, -1):
        if tree.parents[category] >= 0:
            probabilities[np.uint32(tree.parents[category])] += probabilities[category]


@njit(cache=True, nogil=True)
def _weigh_paths(probabilities: Floats, tree: Tree, merits: Floats) -> None:
    """A path's merit is the number of levels at which it is expected to be right."""
    for leaf in range(len(merits)):
        merit = np.float32(0)
        for level in range(tree.paths.shape[1]):
            merit += probabilities[np.uint32(tree.paths[leaf, level])]
        merits[leaf] = merit


@njit(cache=True, nogil=True)
def _pick_best(values: Floats, best: NDArray[np.int64]) -> int:
    """Fills `best` with the places of the largest values, largest first, and returns how many there are."""
    size, bar = 0, np.float32(-np.inf)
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


@njit(cache=True, nogil=True, fastmath=True)
def _attribute(bag: Bag, size: int, weights: Weights, leaf: int) -> None:
    """Turns each value in the bag into that term's share of the leaf's logit."""
    projection, categories = weights.projection, weights.categories
    for i in range(size):
        term, pull = bag.terms[i], np.float32(0)
        if len(categories) == 0:
            pull = np.float32(projection[term, leaf])
        else:
            for column in range(projection.shape[1]):
                pull += categories[leaf, column] * np.float32(projection[term, column])
        bag.values[i] *= pull * weights.scales[term]
