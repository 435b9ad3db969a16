"""How common words are, in English and in the languages that share its letters. The figures are wordfreq's."""

from collections import Counter
from functools import cache
from itertools import islice
from math import log

from wordfreq import get_frequency_dict

from risktag.text.tokenizer import fold

ENGLISH_WORDS = 30_000
FOREIGN_WORDS = 5_000  # For each language. They make up about four fifths of any text in it.
LATIN_SCRIPT = "ca cs da de es fi fr hu id it lt lv nb nl pl pt ro sh sk sl sv tr vi".split()  # noqa: SIM905
MAX_LANGUAGE_ODDS = 3.0  # So that a name or a loanword cannot decide.
HANDICAP = 0.5  # The best of so many languages would often beat English by chance.


@cache
def common_words() -> dict[str, float]:
    """Each word's share of English, the commonest first."""
    return dict(_frequencies("en", ENGLISH_WORDS))


@cache
def foreign_odds() -> dict[str, float]:
    """For each word, the log of how much commoner it is in some other language than in English."""
    english = get_frequency_dict("en", "small")
    rarest = min(english.values())
    languages = [_frequencies(language) for language in LATIN_SCRIPT]
    words = [*common_words(), *(word for language in languages for word in islice(language, FOREIGN_WORDS))]
    foreign: Counter[str] = Counter()
    for language in languages:
        foreign |= language  # Keeps the larger share.
    odds = {
        word: log((foreign[word] + rarest / 2) / english.get(word, rarest)) - HANDICAP
        for word in words
        if len(word) > 1
    }
    return {word: max(-MAX_LANGUAGE_ODDS, min(value, MAX_LANGUAGE_ODDS)) for word, value in odds.items()}


def _frequencies(language: str, count: int | None = None) -> Counter[str]:
    """By folded spelling, the commonest first."""
    shares: Counter[str] = Counter()
    for word, share in islice(get_frequency_dict(language, "best" if count else "small").items(), count):
        if (spelling := fold(word)).isascii() and spelling.isalpha():
            shares[spelling] += share  # type: ignore[assignment]
    return shares
