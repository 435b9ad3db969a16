"""The analyst's own words: a leaf's name, description and keywords, and those of its ancestors."""

from model_builder.dictionaries import CleanCorpus, Dictionary
from risktag.parts import Entry
from risktag.taxonomy import Taxonomy
from risktag.tokenizer import split


def seed(taxonomy: Taxonomy, leaf: int, corpus: CleanCorpus, with_keywords: bool) -> Dictionary:
    words: list[tuple[str, str]] = []
    for category in [taxonomy[index] for index in reversed(taxonomy.lineages[leaf])]:
        words += [(word, "name") for word in split(category.name)]
        words += [(keyword, "keyword") for keyword in category.keywords if with_keywords]
        words += [(word, "description") for word in split(category.description)]
    return [Entry(term, word, origin) for word, origin in words for term in corpus.cleaner.terms(word)]
