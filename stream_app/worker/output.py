"""The Kafka messages that the worker publishes: results, deletes and dead letters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson

from risktag.messages import DeadLetterHeaders
from stream_app.kafka.envelopes import BadRecordError, Record
from stream_app.worker.flat import flatten

# A broker takes 1,048,588 bytes by default. Each limit leaves room under that for what may be added.
MAX_RESULT_BYTES = 300_000  # A correction, and in the flat format a second copy.
MAX_DEAD_BYTES = 1_000_000  # The headers that say why.
MAX_CUT_KEY_BYTES = 10_000
MAX_TRACE_BYTES = 1_000

TRACE_HEADERS = frozenset({"traceparent", "tracestate"})
RESULT_HEADER = "risktag.result"  # The nested form of a flat result, since Redis is rebuilt from this topic.
OWN_HEADERS = "risktag."

Headers = Sequence[tuple[str, bytes]]


class Message(NamedTuple):
    key: bytes | None
    value: bytes | None
    headers: Headers
    nested: bytes | None = None  # The result as JSON, whatever the format of the value.


@dataclass(frozen=True)
class Output:
    flat_depth: int | None = None  # The number of levels that the flat format has columns for. None for nested.

    def message(self, incident_id: str, result: dict[str, Any] | None, cause: Record) -> Message:
        """A result, or with None a tombstone, that carries on the trace of the record that caused it."""
        headers = _trace(cause.headers) if cause.headers else []
        if result is None:
            return Message(incident_id.encode(), None, headers)
        value = nested = orjson.dumps(result)
        if self.flat_depth:
            value = orjson.dumps(flatten(result, self.flat_depth))
            headers.append((RESULT_HEADER, nested))
        return Message(incident_id.encode(), value, headers, nested)

    def checked(self, incident_id: str, result: dict[str, Any] | None, cause: Record) -> Message:
        """The same, for a result whose kept fields come straight from a feed."""
        try:
            message = self.message(incident_id, result, cause)
        except orjson.JSONEncodeError:
            raise BadRecordError("too_deep", "A field named by --keep is nested too deeply.") from None
        if max(len(message.value or b""), len(message.nested or b"")) > MAX_RESULT_BYTES:
            raise BadRecordError("too_large", f"With its --keep fields the result is over {MAX_RESULT_BYTES:,} bytes.")
        return message


def dead_letter(record: Record, error: BadRecordError) -> Message:
    """The record as it came, cut only if no default broker would take it."""
    key, value = record.key, record.value
    headers = [header for header in record.headers if not header[0].startswith(OWN_HEADERS)]
    why = DeadLetterHeaders(
        reason=error.reason,
        error=str(error),
        topic=record.topic,
        partition=str(record.partition),
        offset=str(record.offset),
    )
    parts = [key, value, *(name.encode() + (text or b"") + bytes(4) for name, text in headers)]  # 4 for two lengths.
    if (size := sum(len(part or b"") for part in parts)) > MAX_DEAD_BYTES:
        why.cut_from = str(size)
        key, value, headers = key and key[:MAX_CUT_KEY_BYTES], value and value[:MAX_DEAD_BYTES], _trace(headers)
    added = why.model_dump(by_alias=True, exclude_none=True)
    return Message(key, value, [*headers, *((name, text.encode()) for name, text in added.items())])


def _trace(headers: Headers) -> list[tuple[str, bytes]]:
    found = {name: value for name, value in headers if name in TRACE_HEADERS and len(value or b"") <= MAX_TRACE_BYTES}
    return list(found.items())
