"""The Kafka messages that the worker publishes: results, deletes and dead letters."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from risktag.messages import DeadLetterHeaders
from stream_app.kafka import exact_json
from stream_app.kafka.envelopes import BadRecordError
from stream_app.kafka.positions import origin_of, position_of
from stream_app.kafka.records import Headers, Record
from stream_app.worker.flat import flatten, with_schema
from stream_app.worker.formats import Format

# A broker takes 1,048,588 bytes by default. Each limit leaves room under that for what may be added.
MAX_RESULT_BYTES = 300_000  # Room for a correction, and in the flat formats for a second copy.
MAX_DEAD_BYTES = 1_000_000  # Room for the headers that say why.
CUT_KEY_SHARE = 0.01  # How long a cut letter's key may be, beside its value.
MAX_TRACE_BYTES = 1_000

TRACE_HEADERS = frozenset({"traceparent", "tracestate"})
RESULT_HEADER = "risktag.result"  # The nested form of a flat result, since Redis is rebuilt from this topic.
OWN_HEADERS = "risktag."
TOO_LARGE_FOR_TOPIC = BadRecordError("too_large", "The result is over the max.message.bytes of the labelled topic.")


class Message(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Headers
    nested: bytes | None = None  # The result as JSON, whatever the format of the value.


class Rejection(NamedTuple):
    record: Record
    error: BadRecordError
    id: str | None


@dataclass(frozen=True)
class Output:
    format: Format = Format.NESTED
    depth: int = 0  # The number of levels that the flat formats have columns for.
    also: tuple[str, ...] = ()  # The further models that they have columns for.

    def message(self, incident_id: str, result: dict[str, Any] | None, cause: Record) -> Message:
        """A result, or with None a tombstone, that carries on the trace of the record that caused it."""
        headers = trace_headers(cause.headers) if cause.headers else []
        if result is None:
            return Message(incident_id.encode(), None, headers)
        value = nested = exact_json.dumps(result)
        if self.format is not Format.NESTED:
            flat = flatten(result, self.depth, self.also)
            value = exact_json.dumps(with_schema(flat) if self.format is Format.CONNECT else flat)
            headers.append((RESULT_HEADER, nested))
        return Message(incident_id.encode(), value, headers, nested)

    def checked(self, incident_id: str, result: dict[str, Any] | None, cause: Record) -> Message:
        """The same, for a result whose kept fields come straight from a feed."""
        try:
            message = self.message(incident_id, result, cause)
        except TypeError:  # orjson's error for too many levels.
            raise BadRecordError("too_deep", "A field named by --keep is nested too deeply.") from None
        if len(message.value or b"") > MAX_RESULT_BYTES or len(message.nested or b"") > MAX_RESULT_BYTES:
            raise BadRecordError("too_large", f"With its --keep fields the result is over {MAX_RESULT_BYTES:,} bytes.")
        return message


def dead_letter(rejection: Rejection, id_field: str | None, max_bytes: int = MAX_DEAD_BYTES) -> Message:
    """The record as it came, cut if it is over `max_bytes`."""
    record = rejection.record
    key, value = record.key, record.value
    headers = [header for header in record.headers if not header[0].startswith(OWN_HEADERS)]
    why = DeadLetterHeaders(
        reason=rejection.error.reason,
        error=str(rejection.error),
        topic=record.topic,
        partition=str(record.partition),
        offset=str(record.offset),
        timestamp=str(record.timestamp),
        origin=(origin_of(record) or position_of(record)).dump().decode(),
        id=rejection.id,
        id_field=id_field,
    )
    parts = [key, value, *(name.encode() + (text or b"") + bytes(4) for name, text in headers)]  # 4 for two lengths.
    size = sum(len(part or b"") for part in parts)
    if record.cut_from or size > max_bytes:
        why.cut_from = str(record.cut_from or size)
        key = key and key[: int(max_bytes * CUT_KEY_SHARE)]
        value = value and value[:max_bytes]
        headers = trace_headers(headers)
    added = why.model_dump(by_alias=True, exclude_none=True)
    return Message(key, value, [*headers, *((name, text.encode()) for name, text in added.items())])


def trace_headers(headers: Headers) -> list[tuple[str, bytes]]:
    found = {name: value for name, value in headers if name in TRACE_HEADERS and len(value or b"") <= MAX_TRACE_BYTES}
    return list(found.items())
