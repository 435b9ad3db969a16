"""Chooses the corpus texts that a build learns from."""

from collections.abc import Sequence

import numpy as np

from risktag.text.tokenizer import encode, find_words

# These bound a build's time and memory.
MAX_TEXTS = 20_000
MAX_CHARACTERS = 50_000_000
MAX_PROBABILITIES = 20_000_000  # Texts times leaves.


def sample_distinct(texts: Sequence[str], leaves: int, seed: int) -> list[str]:
    """Copies count once, even if their numbers, case or punctuation differ. A very large corpus is sampled."""
    distinct: dict[int, str] = {}
    for text in texts:
        if wording := _wording(text):
            distinct.setdefault(hash(wording), text)
    texts = list(distinct.values())
    order = np.random.default_rng(seed).permutation(len(texts))[: min(MAX_TEXTS, MAX_PROBABILITIES // leaves)]
    fitting = order[np.cumsum([len(texts[place]) for place in order]) <= MAX_CHARACTERS]
    return [texts[place] for place in sorted(fitting)]


def _wording(text: str) -> bytes:
    """The hashes of the words that neither begin nor end with a digit."""
    words, codes = find_words(text), encode([text])[0]
    is_wordlike = np.minimum(codes[words.starts], codes[words.ends - 1]) > ord("9")
    return words.hashes[is_wordlike].tobytes()
