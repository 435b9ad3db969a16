"""CPU time a text on one core: the scorer beside fastText, and `Model.classify` beside scikit-learn."""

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


def race(ours, peer, texts):
    """Microseconds a text for each: the median of rounds taken in turns, each on other texts."""
    times = np.empty((ROUNDS, 2))
    for turn in range(ROUNDS):
        batch = texts[turn::ROUNDS]
        for side, run in enumerate((ours, peer)):
            start = time.process_time()
            run(batch)
            times[turn, side] = (time.process_time() - start) / len(batch) * 1e6
    return np.median(times, axis=0)


def main():
    model = Model.load(workload.model_path())
    predict = partial(fasttext.load_model(str(workload.fasttext_path())).predict, k=3)
    peer = sklearn_peer(model.taxonomy)
    rows = {
        "Scorer | fastText `predict`": (model.score, predict, None),
        "`classify`, batch | scikit-learn": (model.classify, peer, None),
        "`classify`, one text | scikit-learn": (partial(one_by_one, model.classify), partial(one_by_one, peer), 3_500),
    }
    print("| Path | Peer | Words | risktag µs | Peer µs | Ratio |\n|---|---|---|---|---|---|")
    for name, (ours, theirs, most) in rows.items():
        for words in workload.LENGTHS:
            mine, others = race(ours, theirs, workload.texts(words, WORDS_IN_RUN // words)[:most])
            print(f"| {name} | {words:,} | {mine:,.1f} | {others:,.1f} | {others / mine:.1f}× |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
