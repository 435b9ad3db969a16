"""Finds the columns that hold an incident's id and text, by their usual names."""

import re
from collections.abc import Sequence

from risktag.fields import Fields, as_text
from risktag.files.cells import is_code, is_prose
from risktag.files.formats.choosing import RECORDS, is_aside
from risktag.files.levels import describe
from risktag.files.table import Table, has_column, name_key, quoted, usual_columns

_EVENTS = ("incident", "event", "case")
_TICKETS = ("ticket", "issue", "workitem", "request", "loss", "lossevent", "riskevent", "complaint", "report", "record")
_NUMBERS = ("id", "ref", "reference", "no", "number")

# The first group of each has risktag's own name and that of an ORX News export.
IDS = (
    {"id", "storyreferencenumber"},
    {subject + name for subject in _EVENTS for name in _NUMBERS},
    {"reference", "referencenumber", "ref", "refno", "key"},
)
# These may also mean something else, so the first one counts whose values all differ.
LIKELY_IDS = (
    {subject + "key" for subject in (*_EVENTS, *_TICKETS)},
    {"number", "incnumber", "tasknumber", "taskeffectivenumber", "displayid"},
    {subject + name for subject in _TICKETS for name in _NUMBERS},
    {"refid", "refidcode", "refnumber", "referenceid", "referenceno", "uniqueid", "identifier", "uid", "uuid"},
    {"sysid", "ticket", "incident", "trackingid"},
)
TEXTS = (
    {"text", "digesttext"},
    {subject + name for subject in ("", "incident", "event") for name in ("description", "narrative", "text")},
    {"details", "body", "story", "whathappened", "longdescription"},
    {f"descriptionof{the}{subject}" for the in ("", "the") for subject in (*_EVENTS, "loss", "lossevent")}
    | {subject + name for subject in (*_EVENTS, *_TICKETS) for name in ("description", "details")}
    | {"detaileddescription", "incdescription"},
    {"example", "exampletext"},
)
TITLES = (
    {"title", "headline"},
    {"incidenttitle", "eventtitle"},
    {"summary", "subject", "shortdescription"},
    {"incshortdescription"},
)
# Columns that may hold many words, and are still not the incident's text.
_REMARKS = re.compile(
    r"note|comment|remark|resolution|actions?$|owner|categor|label|level|path|suggestion|evidence|why|type|basel|name"
    r"|business|group|department|address|location|product|source"
)
_ABOUT_AN_EVENT = re.compile(r"(events?|incidents?|issues?|loss(es)?|problems?|happened|wrong)$")
_PERIOD = re.compile(
    r"((jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|q[1-4]|h[12]|fy\W?\d+|20\d\d|\W)++", re.IGNORECASE
)
ADVICE = "Choose one, or several, with --text-field."


def resolve(table: Table, fields: Fields, need_text: bool = False) -> Fields:
    """The id and text fields, spelt as this table spells them. `text_fields` stays empty if it has no text."""
    if fields.id_field:
        id_field: str | None = table.named_column(fields.id_field, "--id-field")
    else:
        id_field = table.usual_column(IDS, "id", "Choose one with --id-field.") or _likely_id(table)
    text_fields = [table.named_column(name, "--text-field") for name in fields.text_fields] or _usual_text(table)
    if need_text and not text_fields:
        example = "".join(f', as in --text-field "{column}"' for column in table.prose_columns()[:1])
        raise table.missing("is known to hold the text", f"Name it with --text-field{example}.")
    return Fields(id_field, tuple(text_fields))


def describe_fields(table: Table, fields: Fields) -> str:
    texts = [name for name in fields.text_fields if name in table.columns or "." in name]
    ids = f'id "{fields.id_field}"' if fields.id_field else f"no id column, so each {table.unit}'s place is its id"
    return f"{ids}; text {quoted(texts)}"


def recognise(fields: Fields, columns: Sequence[str]) -> int:
    if fields.text_fields:
        has_text = has_column(columns, fields.text_fields[0])
    else:
        has_text = bool(usual_columns(columns, (*TEXTS, *TITLES)))
    return count_known(fields, columns) if has_text else 0


def count_known(fields: Fields, columns: Sequence[str]) -> int:
    named = [name for name in (fields.id_field, *fields.text_fields, *fields.keep) if name]
    usual = sum(bool(usual_columns(columns, names)) for names in ((*IDS, *LIKELY_IDS), TEXTS, TITLES))
    return usual + sum(has_column(columns, name) for name in named)


def could_hold_incidents(table: Table, chosen: Table) -> bool:
    """Whether a table with few known names may still hold incidents, by its own name or by what is in it."""
    if any(column.role in ("name", "keywords") for column in describe(table.columns)):
        return False  # A taxonomy.
    phrases = [name for name in table.columns if any(" " in as_text(value) for value in table.values(name))]
    is_next_period = table.header and _PERIOD.fullmatch(table.part) and _PERIOD.fullmatch(chosen.part)
    if phrases and (is_next_period or (is_aside(chosen.part) and not is_aside(table.part))):
        return True
    prose = table.prose_columns()
    if not prose and not usual_columns(table.columns, TEXTS):
        return False
    if any(_ABOUT_AN_EVENT.search(name_key(name)) for name in prose):
        return True
    columns = [table.values(column) for column in table.columns]
    has_codes = any(values and all(is_code(as_text(value)) for value in values) for values in columns)
    shared = set(map(name_key, table.columns)) & set(map(name_key, chosen.columns)) - {""}
    return has_codes or not table.header or bool(shared and prose and len(columns) > 1)


def _likely_id(table: Table) -> str | None:
    for group in LIKELY_IDS:
        for column in usual_columns(table.columns, [group]):
            values = [as_text(value) for value in table.values(column)]
            rows = {repr(record) for record in table.sample if as_text(record.get(column)).strip()}
            if values and len(set(values)) >= 0.9 * len(rows) and not any(len(value.split()) > 3 for value in values):
                return column
    return None


def _usual_text(table: Table) -> list[str]:
    title, text = table.usual_column(TITLES, "title", ADVICE), table.usual_column(TEXTS, "text", ADVICE)
    if not title and not text:
        return []
    for column in table.columns:
        may_be_envelope = RECORDS.fullmatch(name_key(column)) or (len(table.sample) == 1 and not is_aside(column))
        if may_be_envelope and any(map(_lists_texts, table.values(column))):
            raise table.error(
                f'each {table.unit} has a list "{column}" that may hold the incidents. Export those as records of their'
                " own or, to read the outer ones, name their text with --text-field."
            )
    known = usual_columns(table.columns, [set.union(*TEXTS)])
    if not (text and any(" " in as_text(value).strip() for value in table.values(text))):
        # With no text to be had where it usually is, sentences in another column are likely to be the text.
        unread = [name for name in table.prose_columns() if name not in (title, *known)]
        unread = [name for name in unread if not _REMARKS.search(name_key(name))]
        if unread and _length(table, unread[0]) > max(_length(table, title), _length(table, text)):
            found = f'only "{title}" would be read' if title else f'"{text}" has no sentences'
            raise table.error(f'{found}, but "{unread[0]}" may hold the text. {ADVICE}')
    if title and not text:
        table.cautions.append(f'Only "{title}" is read. If another column holds the text, name each with --text-field.')
    for column in known:
        if column != text:
            table.cautions.append(
                f'"{text}" is read, and "{column}" is not. To read both, name each with --text-field.'
            )
    return [title or "title", text or "text"]  # A JSON record far down may be the first to have one.


def _length(table: Table, column: str | None) -> int:
    """Of the column's distinct values together, so that a few long names do not count for much."""
    return sum(map(len, set(map(as_text, table.values(column))))) if column else 0


def _lists_texts(value: object) -> bool:
    items = list(value.values()) if isinstance(value, dict) else value
    records = [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
    return any(is_prose(record[name]) for record in records for name in usual_columns(list(record), TEXTS))
