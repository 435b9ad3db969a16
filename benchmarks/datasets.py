"""The public benchmark sets: a folder for each, with a taxonomy, a corpus and gold labels."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from risktag.files import read_incidents, read_labels, read_taxonomy
from risktag.taxonomy import Taxonomy

DATA = Path(os.environ.get("RISKTAG_DATA", "../shared/data"))
INCIDENT_SETS = ("osha", "vcdb", "cfpb")
TOPIC_SETS = ("20ng", "agnews", "5abstracts", "snippets")

Labelled = list[tuple[str, int]]


@dataclass
class Dataset:
    name: str
    keywords: bool = False

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return read_taxonomy(DATA / self.name / ("taxonomy-keywords.csv" if self.keywords else "taxonomy.csv"))

    @cached_property
    def corpus(self) -> list[str]:
        return list(self._texts.values())

    @cached_property
    def corpus_labels(self) -> Labelled:
        labels = read_labels(DATA / self.name / "corpus-labels.jsonl.gz", self.taxonomy)
        return [(self._texts[label.id], label.category) for label in labels]

    @cached_property
    def gold(self) -> Labelled:
        labels = read_labels(DATA / self.name / "gold.jsonl.gz", self.taxonomy)
        return [(label.text or "", label.category) for label in labels]

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {incident.id: incident.text for incident in read_incidents(DATA / self.name / "corpus.jsonl.gz")}
