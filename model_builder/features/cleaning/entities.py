"""The forms that say when, where, how much and to whom, which a universal taxonomy does not depend on.

Fuzzy matches are found here, among the words that the build has seen, so that scoring only looks them up.
"""

from collections.abc import Collection, Iterable

import pycountry
from rapidfuzz.distance import OSA
from rapidfuzz.process import extract

from model_builder.features.cleaning import lists
from model_builder.settings import CleaningSettings
from risktag.text.tokenizer import split

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
DAYS = "monday tuesday wednesday thursday friday saturday sunday".split()  # noqa: SIM905
FEDERATIONS = ("US", "CA", "AU")  # Elsewhere, too many regions have ordinary words for names.
MIN_FUZZY_LENGTH = 7  # One edit away from a shorter name there is often an ordinary word.


def entity_forms(words: Collection[str], settings: CleaningSettings) -> dict[str, str]:
    """Each form, with the kind of entity that it names."""
    kinds = {
        "dates": _dates(words),
        "amounts": {*lists.AMOUNTS, *_currency_codes()},
        "places": _places(),
        "institutions": _institutions([*lists.INSTITUTIONS, *settings.institutions], words),
    }
    return {form: kind for kind in settings.remove for form in sorted(kinds[kind]) if form}


def _dates(words: Collection[str]) -> set[str]:
    shortened = {month[:length] for month in MONTHS for length in range(3, len(month) + 1)}
    return {*shortened, *DAYS, *_misspellings(MONTHS, words)}


def _currency_codes() -> set[str]:
    ordinary = {"all", "bob", "cop", "cup", "gel", "mad", "mop", "pen", "php", "rub", "sos", "top", "try"}
    return {currency.alpha_3.lower() for currency in pycountry.currencies} - ordinary


def _places() -> set[str]:
    countries = [
        getattr(c, field, "") for c in pycountry.countries for field in ("name", "common_name", "official_name")
    ]
    states = [state.name for state in pycountry.subdivisions if state.country_code in FEDERATIONS]
    people = [word + plural for word in lists.NATIONALITIES for plural in ("", "s")]
    return {" ".join(split(name.partition(",")[0])) for name in (*countries, *states, *lists.REGIONS, *people)}


def _institutions(names: Iterable[str], words: Collection[str]) -> set[str]:
    full = {" ".join(split(name)) for name in names} - {""}
    joined = {name.replace(" ", "") for name in full}
    acronyms = {name.split()[0].lower() for name in names if name.partition(" ")[0].isupper()}
    variants = full | joined | {word for word in acronyms if word.isalpha() and len(word) > 2}
    variants |= _misspellings(joined, words)
    return variants | {f"{variant} {suffix}" for variant in variants for suffix in lists.INSTITUTION_SUFFIXES}


def _misspellings(names: Iterable[str], words: Collection[str]) -> set[str]:
    choices = [word for word in words if len(word) >= MIN_FUZZY_LENGTH - 1]
    return {
        word
        for name in names
        if len(name) >= MIN_FUZZY_LENGTH
        for word, _, _ in extract(name, choices, scorer=OSA.distance, score_cutoff=1, limit=None)
        if word[0] == name[0]
    }
