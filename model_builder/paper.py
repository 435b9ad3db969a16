"""The method of Haj-Yahia, Sieg and Deleris (2019): enriched dictionaries, LSA and cosine."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from model_builder.cache import digest
from model_builder.cleaning import clean_corpus
from model_builder.consolidation import consolidate
from model_builder.corpus import weigh
from model_builder.dictionaries import CleanCorpus, count_dictionaries
from model_builder.enrichment import enrich
from model_builder.enrichment.generic_vectors import load_vectors
from model_builder.enrichment.wordnet import load_wordnet
from model_builder.freezing import Learnt, make_weights
from model_builder.projection import fit_projection, unit
from model_builder.settings import BuildSettings, Resources
from risktag.errors import InputError
from risktag.files import file_hash
from risktag.scorer import Floats, Rules
from risktag.taxonomy import Taxonomy

SHARPNESS = 30  # Scores are a softmax of the cosines times this: a lead of 0.1 makes a leaf 20 times as likely.


def learn(taxonomy: Taxonomy, texts: Sequence[str], settings: BuildSettings, resources: Resources) -> Learnt:
    hashes = _load_resources(settings, resources)
    corpus = clean_corpus(texts, taxonomy, settings.cleaning)
    if not corpus.present:
        raise InputError(
            "The paper's method needs a corpus with words in it. Pass --corpus, or use the default method."
        )
    projection = fit_projection(corpus.weighted, settings.projection, settings.seed)
    return place_categories(taxonomy, corpus, projection, settings, resources)._replace(resources=hashes)


def place_categories(
    taxonomy: Taxonomy, corpus: CleanCorpus, projection: Floats, settings: BuildSettings, resources: Resources
) -> Learnt:
    dictionaries = enrich(taxonomy, corpus, projection, settings, resources)
    if settings.enrichment.consolidate:
        dictionaries = consolidate(dictionaries, taxonomy, corpus)
    categories = SHARPNESS * unit(weigh(count_dictionaries(dictionaries, corpus), corpus.idf) @ projection)
    weights = make_weights(
        corpus.idf, np.zeros_like(corpus.idf), projection, categories, np.zeros_like(categories[:, 0])
    )
    return Learnt(corpus, dictionaries, weights, Rules(True, settings.min_score, 0.0, 0.0), {})


def _load_resources(settings: BuildSettings, resources: Resources) -> dict[str, str]:
    """First of all, so that a missing one stops the build before any slow work. Returns their hashes."""
    hashes = {}
    if settings.enrichment.wordnet:
        with load_wordnet(resources.wordnet).open("data.noun") as nouns:
            hashes["wordnet"] = digest([nouns.read()])
    if settings.enrichment.generic_vectors:
        load_vectors(resources.vectors)
        hashes["vectors"] = file_hash(Path(str(resources.vectors)))
    return hashes
