import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risktag.text.tokenizer import find_words, split

AWKWARD = st.sampled_from("aZ9 -'’\u00a0\u00ad\u200b\u0301éßﬁİ²\ud800\uffff😀漢")
TEXTS = st.text(st.characters() | AWKWARD)


def plain_split(text):
    """The rule of the module's docstring, one character at a time."""
    words = [""]
    for character in text:
        decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", character).casefold())
        letters = "".join(c for c in decomposed if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
        for special, plain in zip("æœøłđı", ["ae", "oe", "o", "l", "d", "i"], strict=True):
            letters = letters.replace(special, plain)
        is_letter = unicodedata.category(character) in ("Lu", "Ll", "Lt", "Lo", "Nd") and letters.isalnum()
        if ord(character) > 0xFFFF or (letters and not is_letter):
            words.append("")
        else:
            words[-1] += letters
    return [word for word in words if word]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The bank’s “rogue” trader", ["the", "bank", "s", "rogue", "trader"]),
        ("wire\u00a0fraud", ["wire", "fraud"]),
        ("Société Ge\u0301ne\u0301rale", ["societe", "generale"]),
        ("CYBER-ATTACK, take\u2011over—now", ["cyber", "attack", "take", "over", "now"]),
        ("embez\u00adzled ﬁnes", ["embezzled", "fines"]),
        ("fraud² ２ＦＡ", ["fraud", "2fa"]),
        ("", []),
    ],
)
def test_typography_does_not_change_the_words(text, words):
    assert split(text) == words
    assert find_words(text).hashes.tolist() == find_words(" ".join(words)).hashes.tolist()


@settings(derandomize=True, max_examples=500, deadline=None)
@given(TEXTS)
def test_any_text_splits_as_the_plain_reference_does(text):
    expected = plain_split(text)
    assert split(text) == expected
    hashes = find_words(text).hashes.tolist()
    assert len(set(hashes)) == len(set(expected)) == len(set(zip(hashes, expected, strict=True)))


def test_scorer_compiled_with_bounds_checks_passes_them_and_gives_the_same_bits(model, model_path, tmp_path):
    fuzz = """
import random, sys
from risktag import Model
from risktag.text.cleaner import Cleaner

model, dice = Model.load(sys.argv[1]), random.Random(0)
pieces = [*"ax9   -'\\ud800\\uffff\\U0001f600\\u0301\\0", "IT", "bank of", "aml", "didn t", "insider", "trading"]
texts = ["".join(dice.choices(pieces, k=dice.choice([0, 1, 2, 5, 50, 900]))) for _ in range(3000)]
texts += ["a " * 500 + "a", "hr " * 500, " ".join(model.cleaner.vocabulary)]
for text in texts:
    model.classify([text])
assert len(model.classify(texts)) == len(texts) == len(model.probabilities(texts))
assert len(Cleaner.from_forms({"a": list("abcdefghijklmnopq")}).terms("a a a")) == 45
print(model.probabilities([sys.argv[2]]).tolist())
"""
    text = "Staff sold shares without authority, and a cut cable left branches with no network."
    checked = {**os.environ, "NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)}
    root = Path(__file__).parents[2]
    run = subprocess.run(
        [sys.executable, "-c", fuzz, model_path, text], env=checked, cwd=root, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.strip() == str(model.probabilities([text]).tolist())
