"""Other spellings of the analyst's words that the corpus has: "unauthorized", "embezlement", "cyberattack"."""

from functools import cache

from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from model_builder.dictionaries import CleanCorpus, Dictionary, Step

MIN_LENGTH = 7  # One edit away from a shorter word there is often another word.
SHARED_PREFIX = 3  # "jointer" is not a spelling of "pointer".


def spelling_variants(corpus: CleanCorpus) -> Step:
    choices = sorted(word for word in corpus.words if len(word) >= MIN_LENGTH)

    @cache
    def variants(word: str) -> Dictionary:
        joined = word.lower().replace("-", "").replace(" ", "")
        if len(joined) < MIN_LENGTH:
            return []
        near = extract(joined, choices, scorer=OSA.distance, score_cutoff=1, limit=None)
        entries = corpus.entries([w for w, _, _ in near if w[:SHARED_PREFIX] == joined[:SHARED_PREFIX]], "spelling")
        return [entry for entry in entries if entry.term not in corpus.cleaner.terms(word)]

    return lambda dictionary: [e for word in dict.fromkeys(e.word for e in dictionary) for e in variants(word)]
