"""CPU time a text on one core: the calls of `Model`, beside fastText and scikit-learn."""

import time
from functools import partial

import fasttext
import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from benchmarks import workload
from risktag import Model

WORDS_IN_RUN = 1_750_000
ROUNDS = 7
SINGLE_TEXTS = 3_500


def sklearn_peer(taxonomy):
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True, min_df=2, dtype=np.float32)
    svd = TruncatedSVD(100, random_state=0).fit(vectorizer.fit_transform(workload.corpus()))
    projection = np.ascontiguousarray(svd.components_.T)  # `svd.transform` would copy this on every call.
    names = [f"{taxonomy[leaf]} {' '.join(taxonomy[leaf].keywords)}" for leaf in taxonomy.leaves]
    categories = normalize(vectorizer.transform(names) @ projection).T

    def classify(texts):
        projected = vectorizer.transform(texts) @ projection
        cosines = projected @ categories / (np.linalg.norm(projected, axis=1, keepdims=True) + 1e-9)
        return np.argpartition(-cosines, 3, axis=1)[:, :3]

    return classify


def one_by_one(classify, texts):
    for text in texts:
        classify([text])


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
    peers = partial(fasttext.load_model(str(workload.fasttext_path())).predict, k=3), sklearn_peer(model.taxonomy)
    rows = {
        "`classify_columns`": (model.classify_columns, *peers),
        "`classify`": (model.classify, *peers),
        "`classify`, with all candidates read": (lambda texts: [r.candidates for r in model.classify(texts)], *peers),
        "`classify`, one text a call": [partial(one_by_one, call) for call in (model.classify, *peers)],
    }
    texts = {words: workload.texts(words, WORDS_IN_RUN // words) for words in workload.LENGTHS}
    print("| Call | Words | risktag µs | fastText µs | scikit-learn µs |\n|---|---|---|---|---|")
    for name, calls in rows.items():
        for words, batch in texts.items():
            ours, *others = race(calls, batch[:SINGLE_TEXTS] if "one text" in name else batch)
            cells = " | ".join(f"{other:,.1f}, {other / ours:.1f}×" for other in others)
            print(f"| {name} | {words:,} | {ours:,.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
