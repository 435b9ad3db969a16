"""What can be told, with no labels, about how often each leaf occurs."""

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.stats import entropy

from model_builder.features.categories import Categories
from model_builder.features.corpus import CleanCorpus
from model_builder.features.embeddings import cosines_in_blocks
from model_builder.features.lsa import unit
from model_builder.features.tfidf import texts_with_each_term
from model_builder.hyperparameters import Hyperparameters
from risktag.inference.scorer import Floats


def evenness(embedded: Floats, categories: Categories) -> float:
    """Near 1 if the texts spread evenly over the leaves, and near 0 if a few leaves take them all.

    Measured before centring, which would make any corpus look even.
    """
    counts = np.bincount((embedded @ categories.paths.T).argmax(axis=1))
    return float(np.exp(entropy(counts)) / len(categories.paths))


def log_priors(
    embedded: Floats, corpus: CleanCorpus, embeddings: Floats, categories: Categories, tuned: Hyperparameters
) -> Floats:
    """A leaf is likelier if it is near the corpus, has its words used there, is typical, and has few siblings."""
    paths = unit(categories.paths - categories.paths.mean(axis=0))
    closeness = (categories.names + paths / 2) @ embedded.mean(axis=0)
    mentions = _mentions(corpus, embeddings, categories, tuned.synonym_cosine)
    priors = (
        tuned.closeness_prior * closeness + tuned.mention_prior * mentions + structural_log_priors(categories, tuned)
    )
    return np.asarray(priors + tuned.typicality_prior * typicality(categories), np.float32)


def structural_log_priors(categories: Categories, tuned: Hyperparameters) -> Floats:
    """From the tree alone: the more often a leaf's path branches, the less falls to it."""
    parents = np.array(categories.taxonomy.parents) + 1
    branching = categories.lineages @ np.log(np.bincount(parents)[parents])
    return np.asarray(tuned.branching_prior * (branching.mean() - branching), np.float32)


def typicality(categories: Categories) -> Floats:
    """How much more a leaf is like its parent than its siblings are. A parent is named after its usual case."""
    taxonomy = categories.taxonomy
    parents, groups = np.unique([taxonomy.parents[leaf] for leaf in taxonomy.leaves], return_inverse=True)
    names = categories.embed([taxonomy[parent].name for parent in parents])
    likeness = (names[groups] * categories.names).sum(axis=1) * (parents[groups] >= 0)
    centred: Floats = likeness - (np.bincount(groups, likeness) / np.bincount(groups))[groups]
    return centred


def _mentions(corpus: CleanCorpus, embeddings: Floats, categories: Categories, synonym_cosine: float) -> Floats:
    """The mean log share of texts that have each of a leaf's words or a synonym. Weighted by IDF over the leaves."""
    names = corpus.weigh([f"{c.name}. {c.description}" for c in categories.taxonomy]).sign()
    terms = np.unique(names.indices)
    synonyms = vstack([csr_array(block > synonym_cosine) for block in cosines_in_blocks(embeddings, embeddings[terms])])
    shares = (texts_with_each_term(corpus.counts @ synonyms) + 1) / (len(corpus.texts) + 1)
    rarity = np.log((len(categories.families) + 1) / (texts_with_each_term(categories.lineages @ names)[terms] + 0.5))
    weights = names[categories.taxonomy.leaves][:, terms] * rarity
    mentions: Floats = weights @ np.log(shares) / np.maximum(weights.sum(axis=1), 1e-6)
    return mentions
