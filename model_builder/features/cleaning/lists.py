"""The built-in word lists of words.toml, and the libraries' stop words."""

import tomllib
from importlib.resources import files

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from model_builder.libraries import import_gensim

_LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))

ABBREVIATIONS: dict[str, str] = _LISTS["abbreviations"]
AMOUNTS: list[str] = _LISTS["amounts"].split()
FUNCTION_WORDS = frozenset(_LISTS["function_words"].split())
INSTITUTIONS: list[str] = _LISTS["institutions"]
INSTITUTION_SUFFIXES: list[str] = _LISTS["institution_suffixes"].split()
NATIONALITIES: list[str] = _LISTS["nationalities"].split()
NAMES: list[str] = _LISTS["names"].split()
NEUTRAL_WORDS: list[str] = _LISTS["neutral_words"].split()
NEGATION: dict[str, list[str]] = _LISTS["negation"]
CONTRACTIONS = [verb + ending for verb in _LISTS["negated_verbs"].split() for ending in (" t", "t")]
REGIONS: list[str] = _LISTS["regions"]


def stop_words() -> frozenset[str]:
    """Those of gensim and scikit-learn. Only the paper's method uses them by default, so gensim loads late."""
    listed: frozenset[str] = import_gensim().parsing.preprocessing.STOPWORDS | ENGLISH_STOP_WORDS
    return listed - set(_LISTS["content_words"].split())
