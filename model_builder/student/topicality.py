"""How much likelier each term is in an incident than in general English.

The corpus is only part of the estimate. The rest comes from the taxonomy, so that a kind of incident
which the corpus lacks is still on topic.
"""

import numpy as np

from model_builder.dictionaries.dictionary import CleanCorpus
from model_builder.features.categories import Categories
from model_builder.features.lsa import unit
from model_builder.features.tfidf import texts_with_each_term
from risktag.inference.scorer import Floats

# Of an incident's terms, the shares drawn from the corpus, from the taxonomy's words, and from words near them in
# meaning. The rest are general English.
CORPUS_SHARE, TAXONOMY_SHARE, NEAR_SHARE = 0.5, 0.1, 0.3
HALF_TRUSTED_TEXTS = 100
NEAR_SHARPNESS, NEAREST = 20, 0.35
MAX_TOPICALITY = 3  # One word cannot make a text on topic.
UNKNOWN_TOPICALITY = -0.5
OFF_TOPIC_SHARE, MAX_ALLOWANCE = 0.02, 0.45


def fit_topicality(corpus: CleanCorpus, meanings: Floats, categories: Categories) -> tuple[Floats, float]:
    """That of each term, and that of an unknown word."""
    general = corpus.general_shares
    descriptions = corpus.weigh([". ".join([c.name, c.description, *c.keywords]) for c in categories.taxonomy])
    nearness = (meanings @ unit(categories.paths - categories.encoder.word_vectors.mean(axis=0)).T).max(axis=1)
    trust = len(corpus.texts) / (len(corpus.texts) + HALF_TRUSTED_TEXTS)

    def estimate(texts_with_term: Floats) -> Floats:
        sources = [
            (CORPUS_SHARE * trust, texts_with_term),
            (TAXONOMY_SHARE, np.sqrt(texts_with_each_term(descriptions))),
            (NEAR_SHARE, general * np.exp(NEAR_SHARPNESS * np.minimum(nearness, NEAREST))),
        ]
        ratio = 1 + sum(share * (_normalised(counts) / general - 1) for share, counts in sources)
        topicality: Floats = np.minimum(np.log(ratio), MAX_TOPICALITY)
        # A number in a category's name is missing from the list of general words, but not from general English.
        topicality[[term.isdigit() for term in corpus.cleaner.vocabulary]] = 0
        return topicality

    texts_with_term = texts_with_each_term(corpus.counts)
    allowance = _allowance(corpus, estimate(np.maximum(texts_with_term - 1, 0)))  # Less one, as if each text were new.
    return estimate(texts_with_term) + allowance, UNKNOWN_TOPICALITY + allowance


def _allowance(corpus: CleanCorpus, topicality: Floats) -> float:
    """What to add so that nearly all of the corpus is on topic. One that ranges widely looks like general English."""
    unknown = np.array([corpus.cleaner.count_unknown(text) for text in corpus.texts])
    means = (corpus.counts @ topicality + UNKNOWN_TOPICALITY * unknown) / np.maximum(
        corpus.counts.sum(axis=1) + unknown, 1
    )
    return float(np.clip(-np.quantile(means, OFF_TOPIC_SHARE), 0, MAX_ALLOWANCE)) if len(means) else 0.0


def _normalised(counts: Floats) -> Floats:
    shares: Floats = (counts / (counts.sum() or 1)).astype(np.float32)
    return shares
