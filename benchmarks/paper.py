"""The paper's Table 3, with the published figure in brackets. Arguments: `--epochs N`, and the sets to run."""

from argparse import ArgumentParser

from benchmarks.datasets import TOPIC_SETS, Dataset
from benchmarks.scoring import PAPER_RESOURCES, cell, f1_of, naive_bayes, print_table
from model_builder.export import freeze
from model_builder.features.cleaning import clean_corpus
from model_builder.features.lsa import fit_projection
from model_builder.methods.paper import learn_categories
from model_builder.settings import BuildSettings, EnrichmentSettings
from risktag.artifact.manifest import Manifest

STEPS = ("wordnet", "generic_vectors", "corpus_vectors", "consolidate")
ROWS = {  # The steps that are on, and the published F1 in the order of TOPIC_SETS.
    "Expert keywords": ((), (27.0, 31.4, 37.1, 33.6)),
    "Expert keywords + WordNet": (("wordnet",), (27.0, 32.5, 38.1, 36.5)),
    "Generic embeddings": (("generic_vectors",), (52.6, 72.2, 66.7, 67.7)),
    "Corpus-based embeddings": (("corpus_vectors",), (61.0, 75.1, 67.6, 71.2)),
    "All keywords": (STEPS[:3], (57.9, 74.9, 68.3, 71.0)),
    "FAC, generic embeddings": (("generic_vectors", "consolidate"), (39.6, 72.5, 63.2, 67.5)),
    "FAC, corpus-based embeddings": (("corpus_vectors", "consolidate"), (42.8, 76.6, 68.2, 71.1)),
    "FAC, all keywords (`--method paper`)": (STEPS, (41.3, 73.9, 69.7, 72.8)),
}
NAIVE_BAYES = (85.0, 89.8, 65.5, 77.0)
UNSAVED = Manifest(method="paper", settings={}, seed=0, calibrated=False, corpus_size=0, inputs={}, libraries={})


def column(name, epochs):
    """The rows share the cleaned corpus and LSA, and the build cache keeps Word2Vec."""
    dataset, base, place = Dataset(name, keywords=True), BuildSettings(method="paper"), TOPIC_SETS.index(name)
    corpus = clean_corpus(dataset.corpus, dataset.taxonomy, base.cleaning)
    projection = fit_projection(corpus.weighted, base.projection, base.seed)
    for steps, published in ROWS.values():
        enrichment = EnrichmentSettings(epochs=epochs, **{step: step in steps for step in STEPS})
        settings = base.model_copy(update={"enrichment": enrichment})
        learnt = learn_categories(dataset.taxonomy, corpus, projection, settings, PAPER_RESOURCES)
        yield f"{cell(f1_of(freeze(dataset.taxonomy, learnt, UNSAVED), dataset.gold))} ({published[place]})"
    yield f"{cell(naive_bayes(dataset, corpus, alpha=1))} ({NAIVE_BAYES[place]})"


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=TOPIC_SETS)
    parser.add_argument("--epochs", type=int)
    arguments = parser.parse_args()
    columns = [list(column(name, arguments.epochs)) for name in arguments.sets]
    print_table(["Method", *arguments.sets], zip([*ROWS, "Supervised Naive Bayes"], *columns, strict=True))
