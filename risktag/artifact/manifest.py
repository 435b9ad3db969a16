"""What a model says about itself."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

FORMAT_VERSION = 2


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")

    format_version: int = FORMAT_VERSION
    id: str = Field("", description="A hash of all the other fields, and so of every file.")
    method: str
    settings: dict[str, Any]
    seed: int
    calibrated: bool = Field(description="Whether scores were fitted to labels. If not, they only rank.")
    corpus_size: int
    category_mix: dict[str, float] = Field({}, description="The share of the corpus under each top-level code.")
    inputs: dict[str, str] = Field(description="SHA-256 of each input's content.")
    libraries: dict[str, str]
    files: dict[str, str] = Field({}, description="SHA-256 of each file in the folder.")
    labelled_texts: list[str] = Field([], description="The text_hash of each incident whose label was learnt.")
    labelled_sketches: list[str] = Field([], description="The same texts' sketches, which find near copies.")
    corpus_texts: list[str] = Field([], description="The text_hash of each corpus text that was learnt from.")
    label_counts: dict[str, int] = Field({}, description="How many labels came from `people` and each language model.")
    examples: int = Field(0, description="How many written examples were learnt.")
    calibrated_levels: int | None = Field(None, description="How deep the calibrating labels reach, where recorded.")

    def stored(self) -> bytes:
        """Only the fields that it was made or read with, so that an older model is saved as it was."""
        return self.model_dump_json(indent=2, exclude_unset=True).encode()


def content_id(stored_fields: Mapping[str, Any]) -> str:
    """Of the fields as they are stored, so that a field added by a later release changes no id."""
    return sha256(to_json({name: value for name, value in stored_fields.items() if name != "id"})).hexdigest()[:12]
