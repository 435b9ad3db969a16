"""Synonyms from WordNet."""

import warnings
from functools import cache
from io import StringIO
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from model_builder.dictionaries.dictionary import Dictionary, Expansion, entries_for
from model_builder.features.corpus import CleanCorpus
from risktag.errors import InputError

PARTS_OF_SPEECH = "nva"
LEXICOGRAPHER_FILES = 45
ADVICE = (
    "Run `python -m nltk.downloader wordnet`; or install Debian's wordnet-base and pass --wordnet /usr/share/wordnet;"
    " or set `wordnet = false` under [enrichment] in build.toml."
)


class WordNet(WordNetCorpusReader):  # type: ignore[misc]
    """Also reads Debian's copy, which lacks two files that synonyms do not need."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return StringIO("".join(f"{number} unnamed 0\n" for number in range(LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """Only other languages need the mapping between versions, and index.sense with it."""


@cache
def load_wordnet(folder: Path | None) -> WordNet:
    try:
        if folder:
            nltk.data.path.append(str(folder.resolve()))  # NLTK reads only below the folders on this list.
        root = str(folder.resolve()) if folder else nltk.corpus.wordnet.root
        with warnings.catch_warnings(action="ignore"):  # That the multilingual functions are missing.
            return WordNet(root, None)
    except (LookupError, OSError):
        raise InputError(f"WordNet is not in {folder or 'the NLTK data folder'}. {ADVICE}") from None


def synonyms(wordnet: WordNet, corpus: CleanCorpus) -> Expansion:
    @cache
    def of_word(word: str) -> Dictionary:
        senses = [sense for part in PARTS_OF_SPEECH for sense in wordnet.synsets(word.replace(" ", "_"), part)]
        return entries_for(
            sorted({name for s in senses for name in s.lemma_names() if name.isalpha()}), "wordnet", corpus
        )

    return lambda dictionary: [e for word in dict.fromkeys(e.word for e in dictionary) for e in of_word(word)]
