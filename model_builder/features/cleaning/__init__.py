"""Decides what each word becomes, and freezes that into the table which cleans texts and labels alike."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice, product
from string import ascii_lowercase

from model_builder.features.cleaning import lists
from model_builder.features.cleaning.cues import fit_cues, language_cues, negation_roles
from model_builder.features.cleaning.entities import entity_forms
from model_builder.features.cleaning.stemming import inflections, stem
from model_builder.features.corpus import CleanCorpus
from model_builder.features.english import common_words
from model_builder.features.tfidf import count_words
from model_builder.settings import CleaningSettings
from risktag.taxonomy import Taxonomy
from risktag.text.cleaner import Cleaner
from risktag.text.tokenizer import split

__all__ = ["CleaningSettings", "clean_corpus", "fit_cleaner"]

MIN_CORPUS_TO_CUT = 200  # In fewer texts, how often a word comes says little about it.
MAX_CORPUS_WORDS = 60_000  # The most frequent. Keeps a model small however large the corpus.
MAX_GENERAL_WEIGHTS = 60_000_000  # Common English words times leaves. Only a very large taxonomy gets fewer.
MAX_PHRASE_SPELLINGS = 64
MAX_WORD_LENGTH = 40

Forms = dict[str, list[str]]


def fit_cleaner(corpus: Sequence[str], taxonomy: Taxonomy, settings: CleaningSettings) -> Cleaner:
    return clean_corpus(corpus, taxonomy, settings).cleaner


def clean_corpus(
    texts: Sequence[str],
    taxonomy: Taxonomy,
    settings: CleaningSettings,
    examples: Sequence[str] = (),
    names: Collection[str] = (),
    general: bool = False,
) -> CleanCorpus:
    """With `general`, common English words are terms even if no text has them, and negation and boilerplate count."""
    counts, example_counts = count_words(texts), count_words(examples)
    general_words = MAX_GENERAL_WEIGHTS // len(taxonomy.leaves) if general else 0
    english = dict(islice(common_words().items(), general_words))
    forms, capitals_only = _fit_forms(counts, len(texts), taxonomy, settings, [*english, *example_counts], names)
    if general:
        phrases = [phrase for phrase in negation_roles() if " " in phrase]
        forms = {
            phrase: [term for word in phrase.split() for term in forms.get(word, ())] for phrase in phrases
        } | forms
        cues = fit_cues(forms, texts, _own_words(taxonomy) | set(split(" ".join(_abbreviations(settings)))))
    else:
        cues = language_cues()
    counts += example_counts
    usual_last = sorted(forms, key=lambda form: (counts[form], english.get(form, 0), -len(form)))
    spellings = {stem(form): form for form in usual_last if forms[form]}
    # The forms that go into the table first are found at the first probe.
    cleaner = Cleaner.from_forms({form: forms[form] for form in reversed(usual_last)}, capitals_only, cues)
    spellings = {term: spellings.get(term, term) for term in cleaner.vocabulary}
    return CleanCorpus(texts, cleaner, counts, spellings, english, examples)


def _abbreviations(settings: CleaningSettings) -> dict[str, str]:
    return {**lists.ABBREVIATIONS, **settings.abbreviations}


def _keywords(taxonomy: Taxonomy) -> list[str]:
    return [keyword for category in taxonomy for keyword in (*category.keywords, *category.not_keywords)]


def _own_words(taxonomy: Taxonomy) -> set[str]:
    return set(split(" ".join([*(f"{c.name} {c.description}" for c in taxonomy), *_keywords(taxonomy)])))


def _fit_forms(
    counts: Counter[str],
    corpus_size: int,
    taxonomy: Taxonomy,
    settings: CleaningSettings,
    wanted: Iterable[str],
    names: Collection[str],
) -> tuple[Forms, set[str]]:
    """The terms of every form, and the forms that count only in capitals."""
    abbreviations, keywords = _abbreviations(settings), _keywords(taxonomy)
    labels = [split(text) for text in (*(category.name for category in taxonomy), *keywords, *settings.keep_words)]
    own = _own_words(taxonomy) | set(split(" ".join(settings.keep_words)))
    forms = _word_forms(counts, corpus_size, own, {*wanted, *split(" ".join(abbreviations.values())), "not"}, settings)

    named, protected = " ".join(f" {' '.join(label)} " for label in labels), set(map(stem, own))
    for form in (*entity_forms(forms, settings), *sorted(forms.keys() & names)):
        if not (f" {form} " in named if " " in form else stem(form) in protected):
            forms[form] = []
    forms |= dict.fromkeys([*lists.CONTRACTIONS, "cannot"], forms["not"])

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
    words = {*frequent[:MAX_CORPUS_WORDS], *wanted, *inflections(own)}
    stems = {word: stem(word) for word in (*filter(_is_wordlike, words), *own)}
    common = {stems[word] for word in stems if is_large and counts[word] > settings.max_text_share * corpus_size}
    stops = lists.stop_words() if settings.library_stop_words else frozenset()
    protected = set(map(stem, own))

    forms: Forms = {word: [] for word in (*stops, *ascii_lowercase)}
    for word, term in stems.items():
        forms[word] = [term] if term in protected or not (word in stops or term in common) else []
    forms |= {word: [] for word in (*lists.FUNCTION_WORDS, *split(" ".join(settings.stop_words)))}
    return dict(sorted(forms.items()))


def _is_wordlike(word: str) -> bool:
    return 1 < len(word) <= MAX_WORD_LENGTH and not any(map(str.isdigit, word))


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
