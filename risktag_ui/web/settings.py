"""What the site was started with."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from risktag.fields import Fields
from risktag.llm.endpoint import Endpoint
from risktag_ui.web.access import Access
from stream_app.kafka.cluster import Cluster


@dataclass(frozen=True)
class FileSource:
    incidents: Path
    answers: Path


@dataclass(frozen=True)
class LiveSource:
    cluster: Cluster
    redis: str


@dataclass(frozen=True)
class Settings:
    model: Path
    source: FileSource | LiveSource | None = None  # With none, there is only the API and the box for one text.
    fields: Fields = field(default_factory=Fields)
    amount: str | None = None
    also: Sequence[str] = ()
    second_opinion: tuple[Endpoint, float] | None = None  # The language model, and the score to ask it under.
    access: Access = field(default_factory=Access)
    port: int = 8000

    @property
    def shown_fields(self) -> tuple[str, ...]:
        """The kept fields, and the amount."""
        return tuple(dict.fromkeys([*self.fields.keep, *filter(None, [self.amount])]))
