"""The method of Haj-Yahia, Sieg and Deleris (2019): enriched dictionaries, LSA and cosine."""

from collections.abc import Sequence

import numpy as np

from model_builder.dictionaries.fitting import fit_dictionaries, place_categories
from model_builder.export import Learnt, make_weights
from model_builder.features.cleaning import clean_corpus
from model_builder.features.corpus import CleanCorpus
from model_builder.features.lsa import fit_projection
from model_builder.settings import BuildSettings, Resources
from risktag.artifact.serialization import NEVER
from risktag.errors import InputError
from risktag.inference.scorer import Floats, Rules
from risktag.taxonomy import Taxonomy

SHARPNESS = 30  # Scores are a softmax of the cosines times this: a lead of 0.1 makes a leaf 20 times as likely.


def learn(taxonomy: Taxonomy, texts: Sequence[str], settings: BuildSettings, resources: Resources) -> Learnt:
    corpus = clean_corpus(texts, taxonomy, settings.cleaning)
    if not corpus.present:
        raise InputError(
            "The paper's method needs a corpus with words in it. Pass --corpus, or use the default method."
        )
    projection = fit_projection(corpus.weighted, settings.projection, settings.seed)
    return learn_categories(taxonomy, corpus, projection, settings, resources)


def learn_categories(
    taxonomy: Taxonomy, corpus: CleanCorpus, projection: Floats, settings: BuildSettings, resources: Resources
) -> Learnt:
    dictionaries = fit_dictionaries(taxonomy, corpus, projection, settings, resources)
    categories = SHARPNESS * place_categories(taxonomy, dictionaries, corpus, projection)
    always_on_topic = np.zeros_like(corpus.idf)
    bias = np.append(np.zeros(len(categories)), NEVER)  # The method takes every text for an incident.
    weights = make_weights(corpus.idf, always_on_topic, projection, bias, np.pad(categories, [(0, 1), (0, 0)]))
    rules = Rules(settings.min_score, unknown_topicality=0.0, has_cosine_head=True)
    return Learnt(corpus, dictionaries, weights, rules, {})
