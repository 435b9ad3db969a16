"""The fault run's language model: what it answers, and the ways in which it fails."""

import time
from statistics import quantiles

from risktag.llm.opinion import leaf_score
from risktag.messages import text_hash
from tests.services.language_model import HANG_UP, answer, failure

BELIEFS = ["Internal fraud", "External fraud", "none"]  # Both of the run's models have these.
SAMPLED_TEXTS = 2000


def belief_about(hash_of_text):
    return BELIEFS[int(hash_of_text, 16) % len(BELIEFS)]


def believe(request):
    """Its reason is the text's hash, so that the audit can tell which text an opinion was about."""
    about = text_hash(request.incident or "")
    return answer(belief_about(about), why=about)


def believe_slowly(request):
    time.sleep(5)
    return believe(request)


FAILURES = [believe_slowly, lambda _: failure(429), lambda _: failure(503), lambda _: HANG_UP]


def doubt_threshold(model, plan):
    """A value of --llm-below that asks about a twentieth of the results."""
    texts = [text for text in plan.texts.values() if text][:SAMPLED_TEXTS]
    return max(0.001, quantiles(map(leaf_score, model.label(texts).results), n=20)[0])
