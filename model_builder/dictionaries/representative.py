"""The words of the corpus texts that are closest to a long label."""

import numpy as np

from model_builder.dictionaries.dictionary import Dictionary, Expansion, count_dictionaries
from model_builder.features.corpus import CleanCorpus
from model_builder.features.lsa import unit
from model_builder.features.tfidf import weigh
from risktag.artifact.serialization import Entry
from risktag.inference.scorer import Floats
from risktag.taxonomy import Category

MIN_SIMILARITY = 0.7
LONG_LABEL_WORDS = 10
MAX_TEXTS = 20  # A feed that repeats its boilerplate would otherwise bury the label under thousands of texts.


def has_long_label(category: Category) -> bool:
    return len(f"{category.name} {category.description}".split()) > LONG_LABEL_WORDS


def representative_texts(corpus: CleanCorpus, projection: Floats) -> Expansion:
    texts = unit(corpus.weighted @ projection)

    def step(dictionary: Dictionary) -> Dictionary:
        similarity = texts @ unit(weigh(count_dictionaries([dictionary], corpus), corpus.idf) @ projection)[0]
        closest = np.argsort(-similarity, kind="stable")[:MAX_TEXTS]
        found = corpus.counts[closest[similarity[closest] >= MIN_SIMILARITY]].indices
        terms = [corpus.cleaner.vocabulary[term] for term in np.unique(found)]
        return [Entry(term, corpus.spellings[term], "representative text") for term in terms]

    return step
