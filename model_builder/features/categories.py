"""The taxonomy as the default method sees it: as matrices, as vectors and as texts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from model_builder.features.encoder import Encoder
from model_builder.features.lsa import unit
from risktag.inference.scorer import Floats
from risktag.taxonomy import Category, Taxonomy


@dataclass(frozen=True)
class Categories:
    taxonomy: Taxonomy
    encoder: Encoder
    keyword_weight: float

    @cached_property
    def lineages(self) -> csr_array:
        """A row for each leaf, with a one for each category on its path."""
        paths = [self.taxonomy.lineages[leaf] for leaf in self.taxonomy.leaves]
        rows = np.repeat(np.arange(len(paths)), [len(path) for path in paths])
        return csr_array(
            (np.ones(len(rows), np.float32), (rows, np.concatenate(paths))), (len(paths), len(self.taxonomy))
        )

    @cached_property
    def families(self) -> list[int]:
        """Each leaf's top-level category."""
        return [self.taxonomy.lineages[leaf][0] for leaf in self.taxonomy.leaves]

    @cached_property
    def names(self) -> Floats:
        """A vector for each leaf's name and description alone."""
        return self.embed([_described(self.taxonomy[leaf].name, self.taxonomy[leaf]) for leaf in self.taxonomy.leaves])

    @cached_property
    def paths(self) -> Floats:
        """A vector for each leaf's path and description, moved towards its keywords and those of its ancestors."""
        leaves = [self.taxonomy[leaf] for leaf in self.taxonomy.leaves]
        paths = self.embed([_described(", ".join(leaf.path), leaf) for leaf in leaves])
        keywords = np.zeros((len(self.taxonomy), paths.shape[1]), np.float32)
        if pairs := [(index, word) for index, category in enumerate(self.taxonomy) for word in category.keywords]:
            # One by one: in a single string they would drown the name.
            words, places = np.unique([word for _, word in pairs], return_inverse=True)
            owners = csr_array(
                (np.ones(len(pairs), np.float32), ([index for index, _ in pairs], places)), (len(keywords), len(words))
            )
            keywords = owners @ self.embed(words.tolist())
        return unit(paths + self.keyword_weight * unit(self.lineages @ unit(keywords)))

    @cached_property
    def own_words(self) -> list[tuple[str, int]]:
        """What the analyst wrote, as labelled texts."""
        return [
            (text, index)
            for index, category in enumerate(self.taxonomy)
            for text in (_described(", ".join(category.path), category), category.name, *category.keywords)
        ]

    def leaves_under(self, categories: list[int]) -> Floats:
        """A row for each of the categories, with a one for each leaf at or below it."""
        rows: Floats = self.lineages[:, categories].T.toarray()
        return rows

    def embed(self, texts: list[str]) -> Floats:
        return self.encoder.embed(texts, "Embedding categories")


def _described(name: str, category: Category) -> str:
    return f"{name}: {category.description}" if category.description else name
