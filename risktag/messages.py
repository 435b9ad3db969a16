"""The messages that risktag reads and publishes. The contracts in schemas/ are generated from them."""

from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field
from xxhash import xxh3_64_hexdigest

from risktag.deferred import Deferrable
from risktag.limits import MAX_LEVELS

Status = Literal["labelled", "partial", "abstained", "corrected"]
Reason = Literal["low_confidence", "off_topic", "no_usable_text", "unsupported_language"]
Decider = Literal["model", "llm", "person"]

DeadReason = Literal[
    "not_utf8",
    "not_json",
    "binary_format",
    "too_deep",
    "too_large",
    "no_id",
    "no_text",
    "unavailable_text",
    "bad_correction",
    "unknown_category",
]


class Incident(BaseModel):
    """An incident to label. Other field names can be mapped onto these."""

    id: str | int
    text: str
    title: str | None = Field(None, description="Read as the first line of the text.")


class Step(BaseModel, frozen=True):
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


class Correction(BaseModel):
    """A person's category for an incident. Its Kafka key is the incident's id, and a tombstone withdraws it."""

    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, str_max_length=10_000)

    id: str
    category: str = Field(
        min_length=1, description='A code, a unique name, a path such as "Fraud > Cards", or "none" for no incident.'
    )
    names: list[str] | None = Field(
        None,
        max_length=MAX_LEVELS,
        description="The category's names from the top level down, or none for no incident. They fix its meaning, "
        "whatever another taxonomy does with its code. By default, those of the model in use when it arrives.",
    )
    who: str = Field(min_length=1)
    when: AwareDatetime
    why: str | None = None
    text_hash: str | None = Field(
        None, description="Of the text that the person read. By default, of the first text that this is applied to."
    )
    review_queue: str | None = Field(None, description="How the incident was picked for review.")


class Verdict(BaseModel):
    """What a model, or a language model, said."""

    status: Status
    path: list[Step]
    reason: Reason | None


class AppliedCorrection(Correction):
    """The correction behind a `corrected` result."""

    text_changed: bool = Field(description="The incident's text is not the one that was corrected.")
    category_missing: bool = Field(description="The model's taxonomy has no such category, so the path is empty.")
    overruled: Verdict


class Opinion(BaseModel):
    """A language model's second opinion, which the result's status and path then follow."""

    model: str = Field(description="The language model's name.")
    why: str = Field(description="Its reason, in one sentence.")
    overruled: Verdict


class Dimension(Verdict):
    """What a further model, named by --also, makes of the incident."""

    model: str = Field(description="The id of that model.")


class DeadLetterHeaders(BaseModel):
    """Why a record could not be used, and where it was. Each value is UTF-8 text."""

    reason: DeadReason = Field(serialization_alias="risktag.reason")
    error: str = Field(serialization_alias="risktag.error", description="A sentence that never quotes the record.")
    topic: str = Field(serialization_alias="risktag.topic")
    partition: str = Field(serialization_alias="risktag.partition")
    offset: str = Field(serialization_alias="risktag.offset")
    timestamp: str | None = Field(None, serialization_alias="risktag.timestamp", description="The record's, in ms.")
    origin: str | None = Field(
        None, serialization_alias="risktag.origin", description="Sent with a replay, which then keeps its old place."
    )
    id: str | None = Field(None, serialization_alias="risktag.id", description="The incident's, if it could be read.")
    id_field: str | None = Field(None, serialization_alias="risktag.id_field", description="The worker's --id-field.")
    cut_from: str | None = Field(
        None, serialization_alias="risktag.cut_from", description="The record's size in bytes, if it had to be cut."
    )


class Result(Deferrable):
    """What a model makes of one incident."""

    id: str
    status: Status
    path: list[Step] = Field(description="A prefix of the first candidate, when the frozen model decided.")
    candidates: list[Candidate] = Field(description="The best three full paths, best first.")
    reason: Reason | None = Field(description="Why the path stops short of a leaf.")
    evidence: list[str] = Field(description="The words that did most for the path, as they stand in the text.")
    model: str = Field(description="The id of the model.")
    text_hash: str = Field(description="XXH3-64 of the text as UTF-8, in hex.")
    decided_by: Decider = Field(
        # Format-1 messages lack the field.
        default_factory=lambda result: "person" if result.get("status") == "corrected" else "model",
        description="A person overrules the language model, and both overrule the frozen model.",
    )
    source: Source | None = Field(None, description="Present on results from Kafka.")
    fields: dict[str, Any] = Field(default_factory=dict, description="The input fields named by --keep.")
    correction: AppliedCorrection | None = Field(None, description="Present on corrected results.")
    opinion: Opinion | None = Field(
        None, description="Present once a language model has answered, also under a correction."
    )
    also: dict[str, Dimension] = Field(default_factory=dict, description="By the names given with --also.")


def text_hash(text: str) -> str:
    return xxh3_64_hexdigest(text.encode(errors="surrogatepass"))
