"""Other spellings of the analyst's words that the corpus has: "unauthorized", "embezlement", "cyberattack"."""

from collections import defaultdict
from functools import cache

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from model_builder.dictionaries.dictionary import Dictionary, Expansion, entries_for
from model_builder.features.corpus import CleanCorpus

MIN_LENGTH = 7  # One edit away from a shorter word there is often another word.
SHARED_PREFIX = 3  # "jointer" is not a spelling of "pointer".


def spelling_variants(corpus: CleanCorpus) -> Expansion:
    by_prefix = defaultdict(list)
    for word in sorted(corpus.words):
        if len(word) >= MIN_LENGTH:
            by_prefix[word[:SHARED_PREFIX]].append(word)

    @cache
    def variants(word: str) -> Dictionary:
        joined = word.lower().replace("-", "").replace(" ", "")
        if len(joined) < MIN_LENGTH:
            return []
        near = extract(joined, by_prefix[joined[:SHARED_PREFIX]], scorer=OSA.distance, score_cutoff=1, limit=None)
        entries = entries_for([variant for variant, _, _ in near], "spelling", corpus)
        return [entry for entry in entries if entry.term not in corpus.cleaner.terms(word)]

    return lambda dictionary: [e for word in dict.fromkeys(e.word for e in dictionary) for e in variants(word)]
