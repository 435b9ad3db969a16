"""The compiled path: terms, projection, comparison with the categories, best paths, evidence.

Each text is scored alone, so its result never depends on the rest of its batch.
"""

from enum import IntEnum
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from risktag.compiling import compiled, kernel
from risktag.inference.decoding import Indices, Tree, pick_best, sum_up, weigh_paths
from risktag.inference.segments import focus
from risktag.text.cleaner import FormTable, Found, allocate_terms, clean
from risktag.text.language import is_foreign
from risktag.text.tokenizer import Codes, allocate_words

CANDIDATES = 3
EVIDENCE = 5
MIN_EVIDENCE_SHARE = 0.2  # Of the strongest term's contribution. Weaker terms only pad the list.
LEAD_TERMS = 10  # The opening's emphasis has halved after this many distinct terms.

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]


class Weights(NamedTuple):
    """What a build learns.

    There is a logit for each leaf, and a last one for "no incident". With a linear head, the logits are the bias plus
    the projection of the text's unit TF-IDF vector. With a cosine head, the projection is scaled to unit length
    and then multiplied by `categories`.
    """

    idf: Floats  # By term.
    topicality: Floats  # By term: how strongly it says that a text is on the taxonomy's subject.
    projection: NDArray[np.int8]  # A row for each term, in steps of its scale.
    scales: Floats
    categories: Floats  # A row for each logit. Only a cosine head has any.
    bias: Floats


class Rules(NamedTuple):
    min_score: float  # A path stops above the first category that scores less.
    unknown_topicality: float  # That of a word which the model does not know.
    has_cosine_head: bool = False
    lead_emphasis: float = 0.0  # The extra weight of a text's first term. Reports open with what happened.
    detects_language: bool = True


class Bag(NamedTuple):
    """The distinct terms of one text."""

    terms: Indices
    places: Indices  # Of each term's first mention.
    values: Floats


class Outcome(IntEnum):
    """A result's status and reason in one."""

    NO_USABLE_TEXT = 0
    UNSUPPORTED_LANGUAGE = 1
    OFF_TOPIC = 2
    UNSURE = 3
    PARTIAL = 4
    LABELLED = 5


class Scores(NamedTuple):
    """A row for each text."""

    outcomes: Ints
    leaves: Ints  # The candidates' last categories, or -1.
    scores: Floats  # By candidate and level.
    levels: Ints  # How much of the first candidate is sure enough to publish.
    off_topic: NDArray[np.bool_]  # On another subject, or no incident.
    foreign: NDArray[np.bool_]  # Not in English.
    evidence: Ints  # The start and end of each piece in the text, or zeros.
    contributions: Floats  # What each piece adds to the first candidate's logit.
    words: Ints  # All, and unknown.
    probabilities: Floats  # By category, if asked for.


@compiled
def score(
    codes: Codes,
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
    projected, logits = np.empty(weights.projection.shape[1], np.float32), np.empty(len(weights.bias), np.float32)
    leaf_logits = logits[:-1]
    probabilities = np.empty(len(tree.parents) + 1, np.float32)
    best, strongest = np.empty(CANDIDATES, np.uint32), np.empty(EVIDENCE, np.uint32)

    for text in range(len(bounds) - 1):
        row, characters = first_row + text, codes[bounds[text] : bounds[text + 1]]
        word_count, unknown, term_count = clean(characters, table, words, found)
        out.words[row, 0], out.words[row, 1] = word_count, unknown
        foreign = rules.detects_language and is_foreign(characters, words, found.cues[:word_count], found.ignored)
        out.foreign[row] = foreign
        out.outcomes[row] = Outcome.UNSUPPORTED_LANGUAGE if foreign else Outcome.NO_USABLE_TEXT
        terms = found.terms[:term_count]
        penalty = np.float32(-unknown * rules.unknown_topicality / max(term_count, 1))
        on_topic = focus(terms, weights.topicality, penalty, leads)
        size = _fill_bag(terms, leads, weights.idf, rules.lead_emphasis, counts, bag)
        if not _compare(bag, size, weights, rules.has_cosine_head, projected, logits):
            continue

        on_topic &= sum_up(leaf_logits, tree, probabilities) >= logits[-1]
        for category in range(out.probabilities.shape[1]):
            out.probabilities[row, category] = probabilities[category]
        weigh_paths(probabilities, tree, leaf_logits)
        candidates = pick_best(leaf_logits, best)
        if not candidates:
            continue
        out.off_topic[row] = not on_topic and not foreign
        may_label = on_topic and not foreign
        for rank in range(candidates):
            out.leaves[row, rank] = tree.leaves[best[rank]]
            for level in range(tree.depths[best[rank]]):
                out.scores[row, rank, level] = probabilities[tree.paths[level, best[rank]]]
                out.levels[row] += may_label and rank == 0 and out.scores[row, rank, level] >= rules.min_score
        if not foreign:
            out.outcomes[row] = _outcome(on_topic, out.levels[row], tree.depths[best[0]])

        _attribute(bag, size, found, weights, rules.has_cosine_head, best[0])
        for rank in range(pick_best(bag.values[:size], strongest)):
            contribution, place = bag.values[strongest[rank]], bag.places[strongest[rank]]
            if contribution >= MIN_EVIDENCE_SHARE * bag.values[strongest[0]]:
                out.evidence[row, rank, 0] = words.starts[found.first_words[place]]
                out.evidence[row, rank, 1] = words.ends[found.last_words[place]]
                out.contributions[row, rank] = contribution


def allocate_scores(texts: int, levels: int, categories: int) -> Scores:
    return Scores(
        np.zeros(texts, np.int32),
        np.full((texts, CANDIDATES), -1, np.int32),
        np.zeros((texts, CANDIDATES, levels), np.float32),
        np.zeros(texts, np.int32),
        np.zeros(texts, np.bool_),
        np.zeros(texts, np.bool_),
        np.zeros((texts, EVIDENCE, 2), np.int32),
        np.zeros((texts, EVIDENCE), np.float32),
        np.zeros((texts, 2), np.int32),
        np.zeros((texts, categories), np.float32),
    )


@kernel
def _outcome(on_topic: bool, levels: int, depth: int) -> Outcome:
    if not on_topic:
        return Outcome.OFF_TOPIC
    if levels == depth:
        return Outcome.LABELLED
    return Outcome.PARTIAL if levels else Outcome.UNSURE


@kernel
def _fill_bag(terms: Indices, leads: Floats, idf: Floats, lead_emphasis: float, counts: Indices, bag: Bag) -> int:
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
        bag.values[i] = term_frequency(np.float32(counts[term]), np.float32(i), np.float32(lead_emphasis)) * idf[term]
        counts[term] = 0
    return np.int64(size)  # type: ignore[return-value]


@compiled
def term_frequency(count: Any, rank: Any, lead_emphasis: np.float32) -> Any:
    """Sublinear in the count, and higher for a term that comes early. Takes one term or arrays of them."""
    return np.sqrt(count) * (np.float32(1) + lead_emphasis / (np.float32(1) + rank * np.float32(1 / LEAD_TERMS)))


@kernel
def _compare(bag: Bag, size: int, weights: Weights, has_cosine_head: bool, projected: Floats, logits: Floats) -> bool:
    """Fills `logits`, unless the text has nothing to project."""
    categories = weights.categories
    _project(bag, size, weights, projected)
    vector = projected if has_cosine_head else bag.values[:size]
    square = _dot(vector, vector)
    if square == 0:
        return False
    shrink = np.float32(1) / np.sqrt(square)
    for i in range(size):
        bag.values[i] *= shrink
    if has_cosine_head:
        for leaf in range(len(logits)):
            logits[leaf] = _dot(categories[leaf], projected) * shrink + weights.bias[leaf]
    else:
        for leaf in range(len(logits)):
            logits[leaf] = projected[leaf] * shrink + weights.bias[leaf]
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
def _attribute(bag: Bag, size: int, found: Found, weights: Weights, has_cosine_head: bool, leaf: int) -> None:
    """Turns each value in the bag into that term's share of the leaf's logit. The terms of one form pool theirs."""
    projection, categories = weights.projection, weights.categories
    for i in range(size):
        term = bag.terms[i]
        pull = _dot(categories[leaf], projection[term]) if has_cosine_head else np.float32(projection[term, leaf])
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
