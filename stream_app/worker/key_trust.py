"""Decides whether a tombstone's key is an incident's id.

A feed may be keyed by a table's primary key while its ids are in another column. The tombstone of row 17 must then not
delete the incident whose id is 17. The feed's other records show which it is, since they have both a key and an id.
"""

from risktag.fields import Fields
from stream_app.kafka.envelopes import BadRecordError, read_id
from stream_app.kafka.keys import read_key
from stream_app.kafka.notes import Notes

MAX_FIELD_NAME_LENGTH = 200  # Notes must fit in the 4 kB that Kafka keeps with an offset.


def learn_from_key(notes: Notes, key: bytes | None, incident_id: str, fields: Fields) -> None:
    if not key or not (key_id := read_id(key, None, fields)):
        return
    found = read_key(key, fields.id_field or "id")
    if found.other_field is not None:
        agrees = key_id == incident_id and len(found.other_field) <= MAX_FIELD_NAME_LENGTH
        notes.id_key_field = found.other_field if agrees else None
    elif not found.named and key_id.isdigit():
        notes.numeric_keys_are_ids = key_id == incident_id


def check_delete(notes: Notes, key: bytes, fields: Fields) -> None:
    found = read_key(key, fields.id_field or "id")
    if found.other_field is not None:
        trusted = found.other_field == notes.id_key_field
    else:
        trusted = found.named or notes.numeric_keys_are_ids or not str(found.value).strip().isdigit()
    if not trusted:
        advice = 'Name the id with --id-field, and put it in the key or in a record with "__deleted": true.'
        raise BadRecordError("no_id", f"This feed's keys are not known to be its ids. {advice}")
