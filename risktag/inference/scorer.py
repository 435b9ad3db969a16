"""The compiled path: terms, projection, comparison with the categories, best paths, evidence.

Each text is scored alone, so its result never depends on the rest of its batch.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import compiled, kernel
from risktag.inference.decoding import Indices, Tree, pick_best, sum_up, weigh_paths
from risktag.inference.segments import focus
from risktag.text.cleaner import FormTable, Found, allocate_terms, clean
from risktag.text.tokenizer import allocate_words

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


class Bag(NamedTuple):
    """The distinct terms of one text."""

    terms: Indices
    places: Indices  # Of each term's first mention.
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


@compiled
def score(
    codes: NDArray[np.uint32],
    bounds: NDArray[np.int64],
    table: FormTable,
    weights: Weights,
    rules: Rules,
    tree: Tree,
    out: Scores,
    first_row: int,
) -> None:
    longest = 0
    for text in range(len(bounds) - 1):
        longest = max(longest, bounds[text + 1] - bounds[text])
    words = allocate_words(longest)
    found = allocate_terms(words)
    leads, counts = np.empty(len(found.terms), np.float32), np.zeros(len(weights.idf), np.uint32)
    room = min(len(counts), len(found.terms)) + 3
    bag = Bag(np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.float32))
    projected, logits = np.empty(weights.projection.shape[1], np.float32), np.empty(len(tree.leaves), np.float32)
    probabilities = np.empty(len(tree.parents) + 1, np.float32)
    best, strongest = np.empty(CANDIDATES, np.uint32), np.empty(EVIDENCE, np.uint32)

    for text in range(len(bounds) - 1):
        row = first_row + text
        word_count, unknown, term_count = clean(codes[bounds[text] : bounds[text + 1]], table, words, found)
        out.words[row, 0], out.words[row, 1] = word_count, unknown
        terms = found.terms[:term_count]
        penalty = np.float32(-unknown * rules.unknown_topicality / max(term_count, 1))
        on_topic = focus(terms, weights.topicality, penalty, leads)
        size = _fill_bag(terms, leads, weights.idf, counts, bag)
        if not _compare(bag, size, weights, projected, logits):
            continue

        sum_up(logits, tree, probabilities)
        for category in range(out.probabilities.shape[1]):
            out.probabilities[row, category] = probabilities[category]
        weigh_paths(probabilities, tree, logits)
        candidates = pick_best(logits, best)
        if not candidates:
            continue
        out.off_topic[row] = not on_topic
        for rank in range(candidates):
            out.leaves[row, rank] = tree.leaves[best[rank]]
            for level in range(tree.depths[best[rank]]):
                out.scores[row, rank, level] = probabilities[tree.paths[level, best[rank]]]
                out.levels[row] += on_topic and rank == 0 and out.scores[row, rank, level] >= rules.min_score

        _attribute(bag, size, found, weights, best[0])
        for rank in range(pick_best(bag.values[:size], strongest)):
            contribution, place = bag.values[strongest[rank]], bag.places[strongest[rank]]
            if contribution >= MIN_EVIDENCE_SHARE * bag.values[strongest[0]]:
                out.evidence[row, rank, 0] = words.starts[found.first_words[place]]
                out.evidence[row, rank, 1] = words.ends[found.last_words[place]]
                out.contributions[row, rank] = contribution


def allocate_scores(texts: int, levels: int, categories: int) -> Scores:
    return Scores(
        np.full((texts, CANDIDATES), -1, np.int32),
        np.zeros((texts, CANDIDATES, levels), np.float32),
        np.zeros(texts, np.int32),
        np.zeros(texts, np.bool_),
        np.zeros((texts, EVIDENCE, 2), np.int32),
        np.zeros((texts, EVIDENCE), np.float32),
        np.zeros((texts, 2), np.int32),
        np.zeros((texts, categories), np.float32),
    )


@kernel
def _fill_bag(terms: Indices, leads: Floats, idf: Floats, counts: Indices, bag: Bag) -> int:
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
        bag.values[i] = sublinear_tf(np.float32(counts[term])) * idf[term]
        counts[term] = 0
    return np.int64(size)  # type: ignore[return-value]


@compiled
def sublinear_tf(count: Any) -> Any:
    """A term's tenth mention says less than its first. Takes one count or an array of them."""
    return np.sqrt(count)


@kernel
def _compare(bag: Bag, size: int, weights: Weights, projected: Floats, logits: Floats) -> bool:
    """Fills `logits`, unless the text has nothing to project."""
    categories = weights.categories
    _project(bag, size, weights, projected)
    vector = projected if len(categories) else bag.values[:size]
    square = _dot(vector, vector)
    if square == 0:
        return False
    shrink = np.float32(1) / np.sqrt(square)
    for i in range(size):
        bag.values[i] *= shrink
    if not len(categories):
        for leaf in range(len(logits)):
            logits[leaf] = projected[leaf] * shrink + weights.bias[leaf]
    for leaf in range(len(categories)):
        logits[leaf] = _dot(categories[leaf], projected) * shrink + weights.bias[leaf]
    return True


@kernel
def _project(bag: Bag, size: int, weights: Weights, projected: Floats) -> None:
    """Four rows at a time, which saves most of the loads and stores of `projected`."""
    rows, terms, scales = weights.projection, bag.terms, weights.scales
    terms[size : size + 3], bag.values[size : size + 3] = 0, 0
    projected[:] = 0
    for i in range(0, size, 4):
        a, b, c, d = terms[i], terms[i + 1], terms[i + 2], terms[i + 3]
        p, q = bag.values[i] * scales[a], bag.values[i + 1] * scales[b]
        r, s = bag.values[i + 2] * scales[c], bag.values[i + 3] * scales[d]
        for k in range(len(projected)):
            projected[k] += p * rows[a, k] + q * rows[b, k] + r * rows[c, k] + s * rows[d, k]


@kernel
def _attribute(bag: Bag, size: int, found: Found, weights: Weights, leaf: int) -> None:
    """Turns each value in the bag into that term's share of the leaf's logit. The terms of one form pool theirs."""
    projection, categories = weights.projection, weights.categories
    for i in range(size):
        term = bag.terms[i]
        pull = _dot(categories[leaf], projection[term]) if len(categories) else np.float32(projection[term, leaf])
        bag.values[i] *= pull * weights.scales[term]
        if i and found.first_words[bag.places[i]] == found.first_words[bag.places[i - 1]]:
            bag.values[i], bag.values[i - 1] = bag.values[i] + bag.values[i - 1], 0


@partial(compiled, fastmath=True, _nrt=False)
def _dot(left: Floats, right: Floats | NDArray[np.int8]) -> np.float32:
    """Summed in any order, which is faster, but in double precision, so that the order does not show."""
    product = 0.0
    for i in range(len(left)):
        product += np.float64(left[i]) * np.float64(right[i])
    return np.float32(product)
