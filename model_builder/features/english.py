"""How common words are, in English and in the languages that share its letters. The figures are wordfreq's."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from itertools import islice
from math import log
from pathlib import Path

import numpy as np

from model_builder.cache import remember
from risktag.text.tokenizer import fold

ENGLISH_WORDS = 30_000
FOREIGN_WORDS = 5_000  # For each language. They make up most of any text in it.
LATIN_SCRIPT = "ca cs da de es fi fr hu id it lt lv nb nl pl pt ro sh sk sl sv tr vi".split()  # noqa: SIM905
MAX_LANGUAGE_ODDS = 3.0  # So that a name or a loanword cannot decide.
HANDICAP = 0.5  # The best of so many languages would often beat English by chance.
MAX_LETTERS = 30


@cache
def common_words() -> dict[str, float]:
    """Each word's share of English, the commonest first."""
    return _remembered("common words", lambda: _frequencies("en", "best", ENGLISH_WORDS))


@cache
def foreign_odds() -> dict[str, float]:
    """For each word, the log of how much commoner it is in some other language than in English."""
    return _remembered("foreign odds", _foreign_odds)


def _foreign_odds() -> dict[str, float]:
    english = _frequencies("en", "small")
    rarest = min(english.values())
    words, foreign = list(common_words()), defaultdict[str, float](float)
    for language in LATIN_SCRIPT:
        shares = _frequencies(language, "small")
        words += islice(shares, FOREIGN_WORDS)
        for word, share in shares.items():
            foreign[word] = max(foreign[word], share)
    odds = {word: log((foreign[word] + rarest / 2) / english.get(word, rarest)) for word in words if len(word) > 1}
    return {word: max(-MAX_LANGUAGE_ODDS, min(value - HANDICAP, MAX_LANGUAGE_ODDS)) for word, value in odds.items()}


def _frequencies(language: str, wordlist: str, count: int | None = None) -> dict[str, float]:
    """By folded spelling, the commonest first."""
    from wordfreq import get_frequency_dict

    shares: dict[str, float] = defaultdict(float)
    for word, share in islice(get_frequency_dict(language, wordlist).items(), count):
        if (spelling := fold(word)).isascii() and spelling.isalpha() and len(spelling) <= MAX_LETTERS:
            shares[spelling] += share
    get_frequency_dict.cache_clear()
    return shares


def _remembered(name: str, compute: Callable[[], dict[str, float]]) -> dict[str, float]:
    """Reading wordfreq's lists takes seconds, which a rebuild can save."""
    key = [name, version("wordfreq"), Path(__file__).read_bytes()]
    table = remember(key, lambda: np.array(list(compute().items()), [("word", f"S{MAX_LETTERS}"), ("value", "f8")]))
    return {word.decode(): value for word, value in table.tolist()}
