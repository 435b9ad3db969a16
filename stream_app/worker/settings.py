"""What `risktag serve` was told, and the models that it names."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from risktag.dimensions import load_dimensions
from risktag.errors import InputError
from risktag.fields import Fields
from risktag.llm.endpoint import Endpoint
from risktag.model import Model
from stream_app.kafka.cluster import Cluster
from stream_app.worker.formats import Format


@dataclass(frozen=True)
class Settings:
    model: Path
    cluster: Cluster
    fields: Fields
    format: Format
    redis: str | None
    session_timeout: int
    host: str
    port: int
    also: Sequence[str] = ()  # Each is NAME=MODEL.
    second_opinion: tuple[Endpoint, float] | None = None  # The language model, and the score to ask it under.

    def __post_init__(self) -> None:
        if self.second_opinion and not self.redis:
            raise InputError("--llm needs --redis, which keeps a late opinion from replacing a newer result.")


class Models(NamedTuple):
    main: Model
    dimensions: dict[str, Model]  # Those of --also, by name.


def load_models(settings: Settings) -> Models:
    return Models(_load_warm(settings.model), load_dimensions(settings.also, _load_warm))


def _load_warm(path: Path) -> Model:
    model = Model.load(path)
    model.label(["Warm up."])  # Compiling takes seconds, which a batch in flight does not have.
    return model
