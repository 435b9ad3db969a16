"""What a model says about itself."""

from hashlib import sha256
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

FORMAT_VERSION = 1


class Manifest(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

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

    def content_id(self) -> str:
        return sha256(self.model_dump_json(exclude={"id"}).encode()).hexdigest()[:12]
