"""Makes each leaf's dictionary, and places it in LSA space."""

import numpy as np

from model_builder.dictionaries.consolidation import consolidate
from model_builder.dictionaries.dictionary import Dictionary, count_dictionaries
from model_builder.dictionaries.enrichment import enrich
from model_builder.features.corpus import CleanCorpus
from model_builder.features.lsa import unit
from model_builder.features.tfidf import weigh
from model_builder.settings import BuildSettings, Resources
from risktag.inference.scorer import Floats
from risktag.taxonomy import Taxonomy

NOT_KEYWORD_WEIGHT = 0.5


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
