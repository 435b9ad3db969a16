"""Decides what each word becomes, and freezes that into the table which cleans texts and labels alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import islice, product
from string import ascii_lowercase

from nltk.stem import PorterStemmer

from model_builder.dictionaries.dictionary import CleanCorpus
from model_builder.features.cleaning import lists
from model_builder.features.cleaning.entities import entity_forms
from model_builder.features.tfidf import count_words
from model_builder.settings import CleaningSettings
from risktag.taxonomy import Taxonomy
from risktag.text.cleaner import Cleaner
from risktag.text.tokenizer import split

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
    counts: Counter[str], corpus_size: int, taxonomy: Taxonomy, settings: CleaningSettings, general_words: Iterable[str]
) -> tuple[Forms, set[str]]:
    """The terms of every form, and the forms that count only in capitals."""
    abbreviations = {**lists.ABBREVIATIONS, **settings.abbreviations}
    keywords = [keyword for category in taxonomy for keyword in (*category.keywords, *category.not_keywords)]
    labels = [split(text) for text in (*(category.name for category in taxonomy), *keywords, *settings.keep_words)]
    own = {word for label in labels for word in label} | {word for c in taxonomy for word in split(c.description)}
    wanted = {*general_words, *split(" ".join(abbreviations.values())), "not"}
    forms = _word_forms(counts, corpus_size, own, wanted, settings)

    named, protected = " ".join(f" {' '.join(label)} " for label in labels), set(map(stem, own))
    for form in entity_forms(forms, settings):
        if not (f" {form} " in named if " " in form else stem(form) in protected):
            forms[form] = []
    negations = [verb + ending for verb in lists.NEGATED_VERBS for ending in (" t", "t")]
    forms |= dict.fromkeys([*negations, "cannot"], forms["not"])

    plain = Cleaner.from_forms(forms)
    short_forms = {" ".join(split(short)): short for short in abbreviations if split(short)}
    forms |= {form: plain.terms(abbreviations[short]) for form, short in short_forms.items()}
    capitals_only = {form for form, short in short_forms.items() if short.isupper()}
    long_forms = {form: split(abbreviations[short]) for form, short in short_forms.items()}
    phrases = _phrases(keywords, forms, Cleaner.from_forms(forms, capitals_only), long_forms)
    return forms | phrases, capitals_only | {form for form in phrases if form.split()[0] in capitals_only}


def _word_forms(
    counts: Counter[str], corpus_size: int, own: set[str], wanted: set[str], settings: CleaningSettings
) -> Forms:
    """Each word's stem, or nothing. `wanted` words are never too rare, nor the taxonomy's `own` too common."""
    is_large = corpus_size >= MIN_CORPUS_TO_CUT
    frequent = sorted(
        (word for word, count in counts.items() if count >= settings.min_texts or not is_large),
        key=lambda word: (-counts[word], word),
    )
    words = {*frequent[:MAX_CORPUS_WORDS], *wanted, *_inflections(own)}
    stems = {word: stem(word) for word in (*filter(_is_wordlike, words), *own)}
    common = {stems[word] for word in stems if is_large and counts[word] > settings.max_text_share * corpus_size}
    stops = lists.STOP_WORDS if settings.library_stop_words else frozenset()
    protected = set(map(stem, own))

    forms: Forms = {word: [] for word in (*stops, *ascii_lowercase)}
    for word, term in stems.items():
        forms[word] = [term] if term in protected or not (word in stops or term in common) else []
    forms |= {word: [] for word in (*lists.FUNCTION_WORDS, *split(" ".join(settings.stop_words)))}
    return dict(sorted(forms.items()))


def _is_wordlike(word: str) -> bool:
    return 1 < len(word) <= MAX_WORD_LENGTH and not any(map(str.isdigit, word))


def _inflections(words: Iterable[str]) -> set[str]:
    """A keyword should match however a later text inflects it, although the worker does not stem."""
    found = set()
    for word in words:
        root = stem(word)
        roots = {word, word.removesuffix("e"), root, root.removesuffix("e"), root + root[-1]}
        guesses = {start + ending for start in roots for ending in ("", "e", "s", "es", "ed", "ing", "er", "ers")}
        found |= {guess for guess in (*guesses, root[:-1] + "y") if stem(guess) == root}
    return found


def _phrases(keywords: Iterable[str], forms: Forms, cleaner: Cleaner, long_forms: Mapping[str, list[str]]) -> Forms:
    """A keyword with several terms is also a term of its own, in any inflection and whether abbreviated or not."""
    spellings = defaultdict(list)
    for word in sorted(forms, key=len):
        if " " not in word and len(forms[word]) == 1:
            spellings[forms[word][0]].append(word)
    found = {}
    for keyword in keywords:
        if len(terms := cleaner.terms(keyword)) < 2:
            continue
        words = split(keyword)
        for phrase in (words, [part for word in words for part in long_forms.get(word, [word])]):
            choices = [spellings[forms[word][0]] if len(forms.get(word, ())) == 1 else [word] for word in phrase]
            for spelling in (phrase, *islice(product(*choices), MAX_PHRASE_SPELLINGS)):
                found[" ".join(spelling)] = [" ".join(terms), *terms]
    return found
