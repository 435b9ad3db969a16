import pytest

from risktag import InputError
from risktag.fields import Fields


def test_title_is_the_first_line_and_other_fields_are_not_passed_on():
    record = {"id": 7, "text": "Cards were cloned.", "title": "Skimming", "loss": 5}
    assert Fields().extract(record) == ("7", "Skimming\nCards were cloned.", {})


def test_dotted_paths_reach_into_objects_and_lists():
    record = {"after": {"ref": "A1", "notes": [{"body": "Fire"}]}, "loss.usd": 5}
    fields = Fields("after.ref", ("after.notes.0.body", "after.notes.9.body"), ("loss.usd", "after.ref.x"))
    assert fields.extract(record) == ("A1", "Fire", {"loss.usd": 5, "after.ref.x": None})


def test_default_id_serves_only_when_the_record_has_none():
    assert Fields().extract({"text": ""}, "key").id == "key"
    assert Fields().extract({"id": 0, "text": ""}, "key").id == "0"


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("<p>One</p><p>t<b>w</b>o &amp; three<br/>four</p><script>x()</script>", "One\ntwo & three\nfour"),
        ('<DIV class="a">Fire</DIV><!-- note -->', "Fire"),
        ("Q&amp;A at AT&T, &#163;5", "Q&A at AT&T, £5"),
        ("one_x000D_\ntwo\r\nthree ", "one\ntwo\nthree"),
        ("From <a.b@bank.example>: loss <a million, gain >0", "From <a.b@bank.example>: loss <a million, gain >0"),
    ],
)
def test_text_is_what_a_person_would_read(written, read):
    assert Fields().text({"text": written}) == read


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"text": "secret"}, "--id-field"),
        ({"id": ["secret"], "text": "secret"}, "neither text nor a number"),
        ({"id": 1, "body": "secret"}, "--text-field"),
        ({"id": 1, "text": {"a": "secret"}}, "not text"),
        ({"id": 1, "text": "secret é" * 120_000}, "1,000,000 bytes"),
        ({"id": 1, "title": "secret" * 100_000, "text": "secret" * 100_000}, "1,000,000 bytes"),
    ],
)
def test_errors_name_the_cause_and_never_quote_the_record(record, cause):
    with pytest.raises(InputError, match=cause) as caught:
        Fields().extract(record)
    assert "secret" not in str(caught.value)


def test_id_that_has_lost_digits_is_refused():
    with pytest.raises(InputError, match="too long to read exactly"):
        Fields().id({"id": 1.2345678901234568e23})
