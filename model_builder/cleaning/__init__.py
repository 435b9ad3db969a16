"""Decides what each word becomes, and freezes that into the table which cleans texts and labels alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice, product

from nltk.stem import PorterStemmer

from model_builder.cleaning import lists
from model_builder.cleaning.entities import entity_forms
from model_builder.corpus import count_words
from model_builder.dictionaries import CleanCorpus
from model_builder.settings import CleaningSettings
from risktag.cleaner import Cleaner
from risktag.taxonomy import Taxonomy
from risktag.tokenizer import split

__all__ = ["CleaningSettings", "clean_corpus", "fit_cleaner"]

MIN_CORPUS_TO_CUT = 200  # In fewer texts, how often a word comes says little about it.
MAX_CORPUS_WORDS = 60_000  # The most frequent. Keeps a model small however large the corpus.
MAX_PHRASE_SPELLINGS = 64
MAX_WORD_LENGTH = 40

Forms = dict[str, list[str]]

stem = cache(PorterStemmer().stem)


def fit_cleaner(corpus: Sequence[str], taxonomy: Taxonomy, settings: CleaningSettings) -> Cleaner:
    return clean_corpus(corpus, taxonomy, settings).cleaner


def clean_corpus(
    texts: Sequence[str], taxonomy: Taxonomy, settings: CleaningSettings, general_words: Sequence[str] = ()
) -> CleanCorpus:
    """`general_words` become terms even if the corpus lacks them."""
    counts = count_words(texts)
    general = {word: -rank for rank, word in enumerate(general_words)}
    forms, capitals_only = _fit_forms(counts, len(texts), taxonomy, settings, general)
    usual_last = sorted(forms, key=lambda form: (counts[form], general.get(form, -len(general)), -len(form)))
    spellings = {stem(form): form for form in usual_last if forms[form]}
    # The forms that go into the table first are found at the first probe.
    cleaner = Cleaner.from_forms({form: forms[form] for form in reversed(usual_last)}, capitals_only)
    spellings = {term: spellings.get(term, term) for term in cleaner.vocabulary}
    return CleanCorpus(texts, cleaner, counts, spellings, general_words)


def _fit_forms(
    counts: Counter[str],
    corpus_size: int,
    taxonomy: Taxonomy,
    settings: CleaningSettings,
    general_words: Iterable[str],
) -> tuple[Forms, set[str]]:
    """The terms of every form, and the forms that count only in capitals."""
    abbreviations = {**lists.ABBREVIATIONS, **settings.abbreviations}
    labels = [split(text) for c in taxonomy for text in (c.name, *c.keywords, *c.not_keywords)]
    own = {word for label in labels for word in label} | {word for c in taxonomy for word in split(c.description)}
    protected = {stem(word) for word in (*own, *split(" ".join(settings.keep_words)))}
    wanted = {*own, *general_words, *split(" ".join([*abbreviations.values(), *settings.keep_words])), "not"}
    is_large = corpus_size >= MIN_CORPUS_TO_CUT
    frequent = [word for word, count in counts.items() if count >= settings.min_texts or not is_large]
    words = sorted({*frequent, *wanted, *_inflections(own), *lists.FUNCTION_WORDS, *lists.STOP_WORDS})

    banned = lists.FUNCTION_WORDS | set(split(" ".join(settings.stop_words)))
    stops = lists.STOP_WORDS if settings.library_stop_words else frozenset()
    terms = {
        word: stem(word)
        for word in words
        if word not in banned and (word in own or _is_wordlike(word))
        if word not in stops or stem(word) in protected
    }
    common = {terms[word] for word in terms if is_large and counts[word] > settings.max_text_share * corpus_size}
    most_frequent = sorted(terms, key=counts.__getitem__, reverse=True)[:MAX_CORPUS_WORDS]
    usable = {terms[word] for word in (*most_frequent, *wanted) if word in terms} - common | protected
    forms: Forms = {word: [] for word in words if word in banned or word in stops or len(word) == 1}
    for word, term in terms.items():
        if term in usable or term in common:
            forms[word] = [term] if term in usable else []

    plain = {word: terms for word, terms in forms.items() if terms}
    named = " ".join(f" {' '.join(label)} " for label in labels)
    for form in entity_forms(words, settings):
        if not (f" {form} " in named if " " in form else stem(form) in protected):
            forms[form] = []
    forms |= _phrases([split(word) for c in taxonomy for word in (*c.keywords, *c.not_keywords)], plain)
    negations = [verb + ending for verb in lists.NEGATED_VERBS for ending in (" t", "t")]
    forms |= dict.fromkeys([*negations, "cannot"], forms["not"])

    expander = Cleaner.from_forms(forms)
    short_forms = {" ".join(split(short)): short for short in abbreviations if split(short)}
    forms |= {form: expander.terms(abbreviations[short]) for form, short in short_forms.items()}
    return forms, {form for form, short in short_forms.items() if short.isupper()}


def _is_wordlike(word: str) -> bool:
    return 1 < len(word) <= MAX_WORD_LENGTH and not any(map(str.isdigit, word))


def _inflections(words: Iterable[str]) -> set[str]:
    """A keyword should match however a later text inflects it, although the worker does not stem."""
    found = set()
    for word in words:
        roots = {word, stem(word), word.removesuffix("e"), stem(word) + stem(word)[-1]}
        guesses = {root + ending for root in roots for ending in ("", "e", "s", "es", "ed", "ing", "er", "ers")}
        found |= {guess for guess in (*guesses, stem(word)[:-1] + "y") if stem(guess) == stem(word)}
    return found


def _phrases(phrases: Iterable[list[str]], forms: Forms) -> Forms:
    """A phrase, in any inflection, is a term of its own beside the terms of its words."""
    spellings = defaultdict(list)
    for word in sorted(forms, key=len):
        spellings[forms[word][0]].append(word)
    found = {}
    for phrase in phrases:
        terms = [forms[word][0] for word in phrase if word in forms]
        if len(terms) > 1:
            choices = [spellings[forms[word][0]] if word in forms else [word] for word in phrase]
            for spelling in (phrase, *islice(product(*choices), MAX_PHRASE_SPELLINGS)):
                found[" ".join(spelling)] = [" ".join(terms), *terms]
    return found
