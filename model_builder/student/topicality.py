"""How much likelier each term is in an incident than in general English.

The corpus and the examples are only part of the estimate. The rest comes from the taxonomy, so that a kind of
incident which they lack is still on topic.
"""

from collections.abc import Sequence

import numpy as np

from model_builder.features.categories import Categories
from model_builder.features.corpus import CleanCorpus
from model_builder.features.embeddings import cosines_in_blocks
from model_builder.features.lsa import unit
from model_builder.features.tfidf import count_terms, texts_with_each_term
from model_builder.hyperparameters import Hyperparameters
from risktag.inference.scorer import Floats

MAX_TOPICALITY = 3  # So that one word cannot make a text on topic.
OFF_TOPIC_SHARE = 0.02  # Of the corpus, at most.
IMAGINED_TERMS = 2_000  # Of general English, in each source. A source with fewer of its own says little.


def fit_topicality(
    corpus: CleanCorpus, examples: Sequence[str], embeddings: Floats, categories: Categories, tuned: Hyperparameters
) -> tuple[Floats, float]:
    """That of each term, and that of an unknown word. `examples` are those that are incidents."""
    general = corpus.general_shares
    leaves = unit(categories.paths - categories.encoder.english.mean(axis=0))
    nearness = np.concatenate([block.max(axis=1) for block in cosines_in_blocks(embeddings, leaves)])
    near = general * np.exp(tuned.nearness_sharpness * np.minimum(nearness, tuned.max_nearness))
    written = count_terms(corpus.cleaner, [*examples, *(text for text, _ in categories.own_words)])
    is_number = [term.isdigit() for term in corpus.cleaner.vocabulary]

    def estimate(in_corpus: Floats) -> Floats:
        sources = [texts_with_each_term(written), in_corpus]
        known = np.maximum(
            *((counts + IMAGINED_TERMS * general) / (counts.sum() + IMAGINED_TERMS) for counts in sources)
        )
        known /= known.sum()
        ratio = (
            1
            + tuned.known_text_share * (known / general - 1)
            + tuned.near_word_share * (near / near.sum() / general - 1)
        )
        # A number in a category's name is missing from the list of general words, but not from general English.
        return np.where(is_number, 0, np.minimum(np.log(ratio), MAX_TOPICALITY)).astype(np.float32)

    in_corpus = texts_with_each_term(corpus.counts)
    allowance = _allowance(corpus, estimate(np.maximum(in_corpus - 1, 0)), tuned)  # Less one, as if each text were new.
    return estimate(in_corpus) + allowance, tuned.unknown_topicality + allowance


def _allowance(corpus: CleanCorpus, topicality: Floats, tuned: Hyperparameters) -> float:
    """What to add so that nearly all of the corpus is on topic. One that ranges widely looks like general English."""
    if not corpus.texts:
        return 0.0
    unknown = np.array([corpus.cleaner.count_unknown(text) for text in corpus.texts])
    totals = corpus.counts @ topicality + tuned.unknown_topicality * unknown
    means = totals / np.maximum(corpus.counts.sum(axis=1) + unknown, 1)
    return float(np.clip(-np.quantile(means, OFF_TOPIC_SHARE), 0, tuned.max_topicality_allowance))
