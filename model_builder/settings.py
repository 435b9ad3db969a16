"""The settings of a build, as build.toml gives them."""

import tomllib
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from risktag.errors import InputError

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"

Entity = Literal["dates", "amounts", "places", "institutions"]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class CleaningSettings(Settings):
    abbreviations: dict[str, str] = {}
    institutions: tuple[str, ...] = ()
    stop_words: tuple[str, ...] = ()
    keep_words: tuple[str, ...] = ()
    library_stop_words: bool = True
    remove: tuple[Entity, ...] = ("dates", "amounts", "places", "institutions")
    max_text_share: float = Field(0.5, gt=0, le=1)
    min_texts: int = Field(2, ge=1)


class EnrichmentSettings(Settings):
    keywords: bool = True
    spelling_variants: bool = True
    wordnet: bool = True
    representative_texts: bool = True
    generic_vectors: bool = True
    corpus_vectors: bool = True
    consolidate: bool = True
    neighbours: int = Field(10, ge=1)
    epochs: int | None = Field(None, ge=1)


class ProjectionSettings(Settings):
    dimensions: int | None = Field(None, ge=2, le=1000)


class Resources(Settings):
    """Where things are on this machine. A manifest records their hashes, not these places."""

    wordnet: Path | None = None
    vectors: Path | None = None
    encoder: str = DEFAULT_ENCODER


class BuildSettings(Settings):
    method: Literal["default", "paper"] = "default"
    seed: int = Field(0, ge=0, lt=2**32)
    min_score: float = Field(0.4, ge=0, le=1)
    cleaning: CleaningSettings = CleaningSettings()
    enrichment: EnrichmentSettings = EnrichmentSettings()
    projection: ProjectionSettings = ProjectionSettings()

    def for_method(self, resources: Resources) -> Self:
        """The defaults above are the paper's. The default method does better with fewer cuts and less enrichment."""
        if self.method == "paper":
            return self
        cleaning = {"library_stop_words": False, "max_text_share": 1.0}
        enrichment = {
            "wordnet": bool(resources.wordnet),
            "generic_vectors": bool(resources.vectors),
            "corpus_vectors": False,
            "representative_texts": False,
        }
        return self.model_copy(
            update={
                "cleaning": CleaningSettings(**cleaning | self.cleaning.model_dump(exclude_unset=True)),
                "enrichment": EnrichmentSettings(**enrichment | self.enrichment.model_dump(exclude_unset=True)),
            }
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
        except ValidationError as error:
            first = error.errors()[0]
            problem = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
            raise InputError(f"{path}, {'.'.join(map(str, first['loc']))}: {problem}.") from None
        except ValueError as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
