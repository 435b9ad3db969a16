"""The analyst's own words: a leaf's name, description and keywords, and those of its ancestors."""

from model_builder.dictionaries.dictionary import Dictionary
from model_builder.features.corpus import CleanCorpus
from risktag.artifact.serialization import Entry
from risktag.taxonomy import Taxonomy
from risktag.text.tokenizer import fold, written_words


def seed(taxonomy: Taxonomy, leaf: int, corpus: CleanCorpus) -> Dictionary:
    words: list[tuple[str, str]] = []
    for category in [taxonomy[index] for index in reversed(taxonomy.lineages[leaf])]:
        words += [(word, "name") for word in _words(category.name)]
        words += [(keyword, "keyword") for keyword in category.keywords]
        words += [(word, "description") for word in _words(category.description)]
    return [Entry(term, word, origin) for word, origin in words for term in corpus.cleaner.terms(word)]


def _words(text: str) -> list[str]:
    return [word if word.isupper() else fold(word) for word in written_words(text)]  # "IT" is not "it".
