"""Finds what would spoil a build, in the taxonomy and the corpus, before any time is spent on one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Literal, NamedTuple

import numpy as np

from model_builder.features.cleaning import fit_cleaner
from model_builder.settings import CleaningSettings
from risktag.fields import Incident
from risktag.files import read_taxonomy
from risktag.taxonomy import Category, Taxonomy
from risktag.text.cleaner import Cleaner

FAILING_SHARE = 0.5  # Of the corpus. With more texts unusable, it is the wrong column or the wrong file.
LANGUAGE_CHARACTERS = 400
LANGUAGE_MIN_BYTES = 20
LANGUAGE_CONFIDENCE = 0.6
_SURELY_ENGLISH = re.compile(r"\b(?:the|and|with|that|from|were|this)\b")

Outcome = Literal["pass", "warn", "fail"]


class Finding(NamedTuple):
    outcome: Outcome
    subject: str
    cases: list[str]
    advice: str


def run_checks(
    taxonomy: Taxonomy, corpus: Sequence[Incident], settings: CleaningSettings, built_in: bool = False
) -> Iterator[Finding]:
    """A `built_in` taxonomy is not the user's to mend, so only the corpus is checked."""
    cleaner = fit_cleaner([incident.text for incident in corpus], taxonomy, settings)
    seen, has_terms = np.zeros(len(cleaner.vocabulary), bool), []
    for incident in corpus:
        terms = cleaner.term_ids(incident.text)
        seen[terms] = True
        has_terms.append(len(terms) > 0)
    if not built_in:
        yield from _check_siblings(taxonomy, cleaner)
        yield from _check_keywords(taxonomy, cleaner)
    if corpus and not built_in:
        present = set(compress(cleaner.vocabulary, seen))
        ours = {(c.name, word) for c, word in _keywords(read_taxonomy("basel"))}  # Users start from a copy of it.
        theirs = [(c, word) for c, word in _keywords(taxonomy) if (c.name, word) not in ours]
        yield _finding(
            "Keywords missing from the corpus",
            (_quote(word, c) for c, word in theirs if not present.issuperset(cleaner.terms(word))),
            "Check their spelling, or use the words that your incidents use.",
        )
    if corpus:
        yield from _check_texts(corpus, has_terms)


def _check_siblings(taxonomy: Taxonomy, cleaner: Cleaner) -> Iterator[Finding]:
    alike = defaultdict(list)
    for category, parent in zip(taxonomy, taxonomy.parents, strict=True):
        own = (category.name, category.description, *category.keywords)
        terms = [frozenset(t for text in texts for t in cleaner.terms(text)) for texts in (own, category.not_keywords)]
        alike[parent, *terms].append(category)
    has_children = {taxonomy[parent] for parent in taxonomy.parents if parent >= 0}
    twins = [group for group in alike.values() if sum(category not in has_children for category in group) > 1]
    yield _finding(
        "Siblings that cannot be told apart",
        (f'"{first}" and "{other.name}"' for first, *others in twins for other in others),
        "After cleaning they have the same words. Give each a description or keywords.",
        "fail",
    )
    yield _finding(
        "Categories with no usable word",
        (f'"{c}"' for (_, terms, _), group in alike.items() if not terms for c in group if c not in has_children),
        "Give each a description or keywords, unless it is a catch-all.",
    )
    names = Counter(category.name.casefold() for category in taxonomy)
    yield _finding(
        "Duplicate category names",
        dict.fromkeys(f'"{category.name}"' for category in taxonomy if names[category.name.casefold()] > 1),
        "That is allowed, but a label for one must give its code or its whole path.",
    )


def _check_keywords(taxonomy: Taxonomy, cleaner: Cleaner) -> Iterator[Finding]:
    yield _finding(
        "Keywords that cleaning removes",
        (_quote(word, category) for category, word in _keywords(taxonomy) if not cleaner.terms(word)),
        "They have no effect. Replace them with words that say what happened.",
    )
    users: defaultdict[tuple[int, tuple[str, ...]], dict[Category, str]] = defaultdict(dict)
    contradicted = []
    for category, parent in zip(taxonomy, taxonomy.parents, strict=True):
        against = [cleaner.terms(word) for word in category.not_keywords]
        for word in category.keywords:
            if terms := cleaner.terms(word):
                users[parent, tuple(terms)][category] = word
                if terms in against:
                    contradicted.append(_quote(word, category))
    yield _finding(
        "Duplicate keywords among siblings",
        (_quote(next(iter(found.values())), *found) for found in users.values() if len(found) > 1),
        "They do not tell these apart. Move them to the parent.",
    )
    yield _finding("Keywords that are also not_keywords", contradicted, "Keep each in one column.", "fail")


def _check_texts(corpus: Sequence[Incident], has_terms: Sequence[bool]) -> Iterator[Finding]:
    def by_share(subject: str, cases: list[str], advice: str) -> Finding:
        return _finding(subject, cases, advice, "fail" if len(cases) > FAILING_SHARE * len(corpus) else "warn")

    empty = [f"id {incident.id}" for incident, usable in zip(corpus, has_terms, strict=True) if not usable]
    yield by_share("Empty texts, or with no usable word", empty, "They will get no label. Is --text-field right?")
    yield by_share("Texts not in English", list(_foreign(corpus)), "They will get no label, or a poor one.")
    first_ids: dict[str, str] = {}
    copies = []
    for incident in corpus:
        if incident.text in first_ids:
            copies.append(f"id {incident.id} repeats id {first_ids[incident.text]}")
        elif incident.text:
            first_ids[incident.text] = incident.id
    yield _finding("Duplicate texts", copies, "Many copies of one text pull a model toward it.")
    versions = Counter(incident_id for incident_id, _ in dict.fromkeys((each.id, each.text) for each in corpus))
    yield _finding(
        "Duplicate ids with different texts",
        (f"id {incident_id}" for incident_id, count in versions.items() if count > 1),
        "A label or result could belong to either. Is --id-field right?",
        "fail",
    )


def _foreign(corpus: Sequence[Incident]) -> Iterator[str]:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    for incident in corpus:
        opening = incident.text[:LANGUAGE_CHARACTERS].lower()
        if len(opening.encode()) >= LANGUAGE_MIN_BYTES and not _SURELY_ENGLISH.search(opening):
            language, confidence = identifier.classify(opening)
            if language != "en" and confidence > LANGUAGE_CONFIDENCE:
                yield f"id {incident.id} ({language})"


def _keywords(taxonomy: Taxonomy) -> Iterator[tuple[Category, str]]:
    return ((category, word) for category in taxonomy for word in (*category.keywords, *category.not_keywords))


def _quote(word: str, *categories: Category) -> str:
    return f'"{word}" in {" and ".join(category.code for category in categories)}'


def _finding(subject: str, cases: Iterable[str], advice: str, outcome: Outcome = "warn") -> Finding:
    found = list(cases)
    return Finding(outcome if found else "pass", subject, found, advice)
