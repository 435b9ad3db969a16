"""Works out each word's cues for negation, boilerplate and language, which the cleaner's table then carries."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from importlib.resources import files
from math import log

from model_builder.features.cleaning import lists
from model_builder.features.cleaning.stemming import inflections, stem
from model_builder.features.english import common_words, foreign_odds
from model_builder.features.tfidf import count_words
from risktag.files.built_in_examples import example_incidents
from risktag.text import negation
from risktag.text.cues import Cues

MAX_BOILERPLATE_ODDS = 3.0
# Both counts of a word are smoothed: by this many mentions, and by its mentions in this much general English.
IMAGINED_MENTIONS = 0.5
IMAGINED_ENGLISH_WORDS = 2_000
TEXTS_FOR_CONTENT = 2_000
_SENTENCE_END = re.compile(r"\n|[.?!]\s")


def language_cues() -> dict[str, Cues]:
    return {word: Cues(foreign=odds) for word, odds in foreign_odds().items()}


def fit_cues(words: Collection[str], texts: Sequence[str], english: Collection[str]) -> dict[str, Cues]:
    """For the known `words` and the phrases of negation. `texts` show what is content, and `english` is not foreign."""
    roles, boilerplate, foreign = negation_roles(), _boilerplate_odds(words, texts), dict(foreign_odds())
    foreign |= {
        word: min(foreign[word], 0) for word in {*english, *_shorthand(), *lists.NEUTRAL_WORDS} if word in foreign
    }
    return {
        form: Cues(roles.get(form, 0), boilerplate.get(form, 0), foreign.get(form, 0))
        for form in sorted({*roles, *boilerplate, *foreign})
    }


def negation_roles() -> dict[str, int]:
    words = lists.NEGATION
    nots = [*words["not"], *lists.CONTRACTIONS]
    forms = {
        negation.DENIES_NEXT: nots,
        negation.DENIES_AHEAD: [
            *words["no"],
            *words["pretences"],
            *(f"{start} {end}" for start in nots for end in words["after_not"]),
        ],
        negation.DENIES_BEHIND: [
            *words["dismissals"],
            *(f"{start} {end}" for start in nots for end in words["findings"]),
        ],
        negation.ANSWERS_NO: words["answers"],
        negation.EVENT: inflections(words["events"]),
        negation.LINK: words["links"],
        negation.CONJUNCTION: ["or", "nor"],
    }
    roles: dict[str, int] = defaultdict(int)
    for role, spellings in forms.items():
        for spelling in spellings:
            roles[spelling] |= role
    return roles


def _shorthand() -> set[str]:
    """The lower-case words of the shipped examples, less the particles of names, such as "de"."""
    return set(re.findall(r"\b[a-z]+\b(?! [A-Z])", "\n".join(example_incidents())))


def _boilerplate_odds(words: Collection[str], texts: Sequence[str]) -> dict[str, float]:
    """Naive Bayes on stems, between boilerplate.csv (model-written) and incidents, shipped and given."""
    with files(__package__).joinpath("boilerplate.csv").open(encoding="utf-8") as file:
        boilerplate = _count_stems(row["text"] for row in csv.DictReader(file))
    contents = [_count_stems(example_incidents()), _count_stems(texts[:: len(texts) // TEXTS_FOR_CONTENT + 1])]
    size, content_sizes = boilerplate.total(), [max(content.total(), boilerplate.total()) for content in contents]
    english = common_words()

    def odds(word: str) -> float:
        term = stem(word)
        share = max(content[term] / total for content, total in zip(contents, content_sizes, strict=True))
        imagined = IMAGINED_MENTIONS + english.get(word, 0) * IMAGINED_ENGLISH_WORDS
        ratio = (boilerplate[term] + imagined) / (share * size + imagined)
        return max(-MAX_BOILERPLATE_ODDS, min(log(ratio), MAX_BOILERPLATE_ODDS))

    return {
        word: odds(word) for word in {*words, *boilerplate} if " " not in word and word.isascii() and word.isalpha()
    }


def _count_stems(texts: Iterable[str]) -> Counter[str]:
    """In how many distinct sentences each occurs, so that a corpus's own footer counts once."""
    sentences = dict.fromkeys(sentence.strip() for text in texts for sentence in _SENTENCE_END.split(text))
    counts: Counter[str] = Counter()
    for word, count in count_words(list(sentences)).items():
        counts[stem(word)] += count
    return counts
