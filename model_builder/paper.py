"""The method of Haj-Yahia, Sieg and Deleris (2019): enriched dictionaries, LSA and cosine."""

from collections.abc import Sequence

import numpy as np

from model_builder.cleaning import clean_corpus
from model_builder.consolidation import consolidate
from model_builder.corpus import weigh
from model_builder.dictionaries import CleanCorpus, Dictionary, count_dictionaries
from model_builder.enrichment import enrich
from model_builder.freezing import Learnt, make_weights
from model_builder.projection import fit_projection, unit
from model_builder.settings import BuildSettings, Resources
from risktag.errors import InputError
from risktag.scorer import Floats, Rules
from risktag.taxonomy import Taxonomy

NOT_KEYWORD_WEIGHT = 0.5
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
    always_on_topic, no_bias = np.zeros_like(corpus.idf), np.zeros_like(categories[:, 0])
    weights = make_weights(corpus.idf, always_on_topic, projection, categories, no_bias)
    return Learnt(corpus, dictionaries, weights, Rules(settings.min_score, unknown_topicality=0.0), {})


def fit_dictionaries(
    taxonomy: Taxonomy, corpus: CleanCorpus, projection: Floats, settings: BuildSettings, resources: Resources
) -> list[Dictionary]:
    dictionaries = enrich(taxonomy, corpus, projection, settings, resources)
    return consolidate(dictionaries, taxonomy, corpus) if settings.enrichment.consolidate else dictionaries


def place_categories(
    taxonomy: Taxonomy, dictionaries: list[Dictionary], corpus: CleanCorpus, projection: Floats
) -> Floats:
    """A unit vector for each leaf: towards its dictionary, and away from the not-keywords on its path."""
    towards = weigh(count_dictionaries(dictionaries, corpus), corpus.idf) @ projection
    unwanted = [
        [word for index in taxonomy.lineages[leaf] for word in taxonomy[index].not_keywords] for leaf in taxonomy.leaves
    ]
    away = np.array([projection[corpus.leading_terms(words)].sum(axis=0) for words in unwanted])
    return unit(unit(towards) - NOT_KEYWORD_WEIGHT * unit(away))
