"""The built-in word lists of words.toml, and the libraries' stop words."""

import tomllib
from importlib.resources import files

from gensim.parsing.preprocessing import STOPWORDS
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_LISTS = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))

ABBREVIATIONS: dict[str, str] = _LISTS["abbreviations"]
AMOUNTS: list[str] = _LISTS["amounts"].split()
FUNCTION_WORDS = frozenset(_LISTS["function_words"].split())
INSTITUTIONS: list[str] = _LISTS["institutions"]
INSTITUTION_SUFFIXES: list[str] = _LISTS["institution_suffixes"].split()
NATIONALITIES: list[str] = _LISTS["nationalities"].split()
NEGATED_VERBS: list[str] = _LISTS["negated_verbs"].split()
REGIONS: list[str] = _LISTS["regions"]
STOP_WORDS: frozenset[str] = (STOPWORDS | ENGLISH_STOP_WORDS) - set(_LISTS["content_words"].split())
