"""Maps a record, from a file or from Kafka, to an incident's id, text and kept fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from risktag.errors import InputError
from risktag.limits import MAX_TEXT_BYTES, SURELY_SHORT, is_too_long
from risktag.text.markup import already_plain, plain_text
from risktag.text.rich_text import rich_text

Record = Mapping[str, Any]


class Incident(NamedTuple):
    id: str
    text: str
    fields: dict[str, Any]


@dataclass(frozen=True)
class Fields:
    """Where a record holds what. Names may be dotted paths; the defaults are `id`, and `title` then `text`.

    Errors name fields and never quote values, so they are safe to log.
    """

    id_field: str | None = None
    text_fields: Sequence[str] = ()
    keep: Sequence[str] = ()

    def extract(self, record: Record, default_id: str | None = None) -> Incident:
        """The incident in a record. `default_id`, such as a Kafka key, serves when the record has no id."""
        incident_id = self.id(record) or default_id
        if not incident_id:
            raise InputError(f'The record has no id in "{self.id_field or "id"}". Name its field with --id-field.')
        text = self.text(record)
        if text is None:
            names = '" or "'.join(self.text_fields or ("text",))
            raise InputError(f'The record has no text in "{names}". Name its field with --text-field.')
        return Incident(incident_id, text, self.kept(record))

    def id(self, record: Record) -> str | None:
        name = self.id_field or "id"
        value = lookup(record, name) if "." in name else record.get(name)
        if type(value) is str:
            return value.strip()
        if type(value) is int:
            return str(value)
        value = _displayed(value)
        if isinstance(value, bool | list | dict):
            raise InputError(f'The id in "{name}" is neither text nor a number.')
        if isinstance(value, float) and abs(value) >= 2**53:  # It has lost digits, and may now be another's id.
            raise InputError(f'The id in "{name}" is a number too long to read exactly. Give it as text.')
        return as_text(value) or None

    def text(self, record: Record) -> str | None:
        """The text fields as plain text, a line each. None when the record has none of them."""
        text = None
        for name in self.text_fields or ("title", "text"):
            value = lookup(record, name) if "." in name else record.get(name)  # Saves a call for each field.
            if value is None:
                continue
            if not isinstance(value, str):
                value = _paragraphs(value, name)
            if len(value) > SURELY_SHORT:
                _check_length(value)
            value = plain_text(value)
            if text and value:
                text = already_plain(f"{text}\n{value}")
                _check_length(text)
            else:
                text = text or value
        return text

    def kept(self, record: Record) -> dict[str, Any]:
        return {name: lookup(record, name) for name in self.keep} if self.keep else {}


def lookup(record: Record, name: str) -> Any:
    """The value of a field or dotted path, or None. A field whose own name has dots comes first."""
    value = record.get(name)
    if value is not None or "." not in name:
        return value
    value = record
    steps = name.split(".")
    for position, step in enumerate(steps):
        if isinstance(value, dict):
            if step not in value:
                return value.get(".".join(steps[position:]))
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def as_text(value: object) -> str:
    """A single value as a spreadsheet shows it: 7.0 is "7", and null and NaN are blank."""
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _paragraphs(value: object, name: str) -> str:
    if isinstance(value, dict) and value.get("type") == "doc":
        return already_plain(rich_text(value))
    parts = [_displayed(part) for part in (value if isinstance(value, list) else [value])]
    if any(isinstance(part, list | dict | bytes) for part in parts):
        raise InputError(f'"{name}" is not text. Name the field that holds the text with --text-field.')
    return "\n".join(map(as_text, parts))


def _displayed(value: Any) -> Any:
    """ServiceNow can give every field as an object, with its stored and its displayed value."""
    return value["display_value"] if isinstance(value, dict) and "display_value" in value else value


def _check_length(text: str) -> None:
    if is_too_long(text):
        raise InputError(f"The text is longer than {MAX_TEXT_BYTES:,} bytes, which is the limit.")
