"""Neighbours in pretrained word vectors: any GloVe or word2vec file."""

from functools import cache
from pathlib import Path
from typing import Any

from model_builder.dictionaries.dictionary import Dictionary, Expansion, entries_for
from model_builder.features.corpus import CleanCorpus
from model_builder.libraries import import_gensim
from risktag.errors import InputError

ADVICE = (
    "Pass --vectors with a GloVe or word2vec file, such as glove.6B.300d.txt from nlp.stanford.edu/projects/glove;"
    " or set `generic_vectors = false` under [enrichment] in build.toml."
)


@cache
def load_vectors(path: Path | None) -> Any:
    """gensim's KeyedVectors."""
    gensim = import_gensim()
    if path is None or not path.is_file():
        raise InputError(f"{f'{path} is not a file' if path else 'There are no generic word vectors'}. {ADVICE}")
    try:
        with gensim.utils.open(path, "rb") as file:
            has_header = len(file.readline().split()) == 2
        return gensim.models.KeyedVectors.load_word2vec_format(
            path, binary=".bin" in path.suffixes, no_header=not has_header
        )
    except (ValueError, EOFError, TypeError, OSError) as error:
        raise InputError(f"{path} is not a GloVe or word2vec file (a binary one must end in .bin): {error}") from None


def generic_neighbours(vectors: Any, corpus: CleanCorpus, count: int) -> Expansion:
    @cache
    def of_word(word: str) -> Dictionary:
        near = vectors.most_similar(word, topn=count) if word in vectors else []
        return entries_for([neighbour for neighbour, _ in near], "generic vectors", corpus)

    return lambda dictionary: [e for word in dict.fromkeys(e.word.lower() for e in dictionary) for e in of_word(word)]
