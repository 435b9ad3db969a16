"""CPU time a text on one core: the calls of `Model`, beside fastText's `predict`."""

import time
from functools import partial

import fasttext
import numpy as np

from benchmarks import workload
from risktag import Model

WORDS_IN_RUN = 1_750_000
ROUNDS = 7


def one_by_one(classify, texts):
    for text in texts:
        classify([text])


def read_candidates(model, texts):
    return [result.candidates for result in model.classify(texts)]


def race(calls, texts):
    """Microseconds a text for each call. They take turns, on other texts in each round.

    It is the mean, since a median would leave out the garbage collections that fall in only some rounds.
    """
    seconds = np.zeros(len(calls))
    for call in calls:
        call(texts[:1])
    for turn in range(ROUNDS):
        batch = texts[turn::ROUNDS]
        for place, call in enumerate(calls):
            start = time.process_time()
            call(batch)
            seconds[place] += time.process_time() - start
    return seconds / len(texts) * 1e6


def main():
    model = Model.load(workload.model_path())
    predict = partial(fasttext.load_model(str(workload.fasttext_path())).predict, k=3)
    rows = {  # Our call, the peer's, and the most texts to give them.
        "`classify_columns`": (model.classify_columns, predict, None),
        "`classify`": (model.classify, predict, None),
        "`classify`, reading all candidates": (partial(read_candidates, model), predict, None),
        "`classify`, one text a call": (partial(one_by_one, model.classify), partial(one_by_one, predict), 3_500),
    }
    texts = {words: workload.texts(words, WORDS_IN_RUN // words) for words in workload.LENGTHS}
    print("| Call | Words | risktag µs | fastText µs | Ratio |\n|---|---|---|---|---|")
    for name, (*calls, most) in rows.items():
        for words in workload.LENGTHS:
            ours, peer = race(calls, texts[words][:most])
            print(f"| {name} | {words:,} | {ours:,.1f} | {peer:,.1f} | {peer / ours:.1f}× |", flush=True)


if __name__ == "__main__":
    main()
