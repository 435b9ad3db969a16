"""Grows each leaf's dictionary from the analyst's words. Each step can be switched off."""

from model_builder.cache import digest
from model_builder.dictionaries.corpus_vectors import corpus_neighbours
from model_builder.dictionaries.dictionary import Dictionary, Expansion
from model_builder.dictionaries.generic_vectors import generic_neighbours, load_vectors
from model_builder.dictionaries.representative import has_long_label, representative_texts
from model_builder.dictionaries.seeds import seed
from model_builder.dictionaries.variants import spelling_variants
from model_builder.dictionaries.wordnet import load_wordnet, synonyms
from model_builder.features.corpus import CleanCorpus
from model_builder.progress import track
from model_builder.settings import BuildSettings, EnrichmentSettings, Resources
from risktag.files import file_hash
from risktag.inference.scorer import Floats
from risktag.taxonomy import Taxonomy


def load_resources(on: EnrichmentSettings, resources: Resources) -> dict[str, str]:
    """Call it first, so that a missing one stops the build before any slow work. Returns their hashes."""
    hashes = {}
    if on.wordnet:
        with load_wordnet(resources.wordnet).open("data.noun") as nouns:
            hashes["wordnet"] = digest([nouns.read()])
    if on.generic_vectors:
        load_vectors(resources.vectors)
        hashes["vectors"] = file_hash(str(resources.vectors))
    return hashes


def enrich(
    taxonomy: Taxonomy, corpus: CleanCorpus, projection: Floats, settings: BuildSettings, resources: Resources
) -> list[Dictionary]:
    """A dictionary for each leaf."""
    on = settings.enrichment
    expansions: list[Expansion] = []
    if on.wordnet:
        expansions.append(synonyms(load_wordnet(resources.wordnet), corpus))
    if on.generic_vectors:
        expansions.append(generic_neighbours(load_vectors(resources.vectors), corpus, on.neighbours))
    if on.corpus_vectors:
        expansions.append(corpus_neighbours(corpus, on, settings.seed))
    variants, representatives = spelling_variants(corpus), representative_texts(corpus, projection)

    dictionaries = []
    for leaf in track(taxonomy.leaves, "Enriching dictionaries"):
        seeds = seed(taxonomy, leaf, corpus)
        if on.spelling_variants:
            seeds += variants(seeds)
        # Only the seeds are expanded: the neighbours of synonyms drift away from the category.
        dictionary = seeds + [entry for expand in expansions for entry in expand(seeds)]
        if on.representative_texts and has_long_label(taxonomy[leaf]):
            dictionary += representatives(dictionary)
        # The seeds that the corpus lacks go only now, since it may have their synonyms, and never if nothing is left.
        dictionaries.append([entry for entry in dictionary if entry.term in corpus.present] or dictionary)
    return dictionaries
