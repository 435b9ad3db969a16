"""The messages that risktag reads and publishes. The contracts in schemas/ are generated from them."""

from typing import Any, Literal

from pydantic import BaseModel, Field
from xxhash import xxh3_64_hexdigest

Status = Literal["labelled", "partial", "abstained", "corrected"]
Reason = Literal["low_confidence", "off_topic", "no_usable_text"]


class Incident(BaseModel):
    """An incident to label. Other field names can be mapped onto these."""

    id: str | int
    text: str
    title: str | None = Field(None, description="Read as the first line of the text.")


class Step(BaseModel):
    """One category on a path."""

    code: str
    name: str
    score: float = Field(ge=0, le=1, description="Never above the score of the step before.")


class Candidate(BaseModel):
    """A full path, from the top level down to a leaf."""

    path: list[Step]


class Source(BaseModel):
    """The Kafka record that a result was made from."""

    topic: str
    partition: int
    offset: int


class Result(BaseModel):
    """What a model makes of one incident."""

    id: str
    status: Status
    path: list[Step] = Field(description="A prefix of the first candidate, unless corrected.")
    candidates: list[Candidate] = Field(description="The best three full paths, best first.")
    reason: Reason | None = Field(description="Why the path stops short of a leaf.")
    evidence: list[str] = Field(description="The words that did most for the path, as they stand in the text.")
    model: str = Field(description="The id of the model.")
    text_hash: str = Field(description="XXH3-64 of the text as UTF-8, in hex.")
    source: Source | None = Field(None, description="Present on results from Kafka.")
    fields: dict[str, Any] = Field(default_factory=dict, description="The input fields named by --keep.")


def text_hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode(errors="surrogatepass"))
