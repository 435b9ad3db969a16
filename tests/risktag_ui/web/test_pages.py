import csv
import io
import json
import re

import openpyxl
from hypothesis import given, settings
from hypothesis import strategies as st

from risktag.fields import Fields
from risktag.files import SAMPLE
from risktag_ui.web.index import Filter
from risktag_ui.web.rendering import split_at_evidence
from risktag_ui.web.settings import FileSource
from risktag_ui.web.totals import summarise


def test_totals_follow_answers_and_add_up_at_every_level(visit, model):
    visitor = visit()
    for key, category in ("A1", "1.2.2"), ("A2", "ET1"), ("=A4&x", "1.1.1"), ("A3", "none"), ("A5", "ET7"):
        visitor.answer(key, category)
    totals, codes = visitor.application.site.register.index.totals(), model.taxonomy.by_code
    top, fraud = (summarise(totals, model.taxonomy, parent) for parent in (None, codes["ET1"]))
    assert (top.whole.incidents, top.whole.amount, top.whole.with_amount) == (7, 5_091_507.5, 5)
    assert sum(part.incidents for part in [*top.children.values(), *top.rest.values()]) == 7
    assert {index: part.amount for index, part in fraud.children.items()} == {codes["1.1"]: 5e6, codes["1.2"]: 1200.5}
    assert fraud.rest[codes["ET1"]].amount == 90_000
    page = visitor.get("/").text
    assert all(words in page for words in ("5.09m", "blank or not a number in 2", "Not an incident"))
    assert "No subcategory" in visitor.get("/?category=ET1").text
    assert visitor.listed(category="ET1", exact=True) == ["A2"]
    assert visitor.listed(category="n/a") == ["A3"]


def test_search_filters_and_sorting(visit):
    visitor = visit()
    visitor.answer("A2", "1.2.2")
    assert visitor.listed(q="CAFE flo") == ["A2"]
    assert visitor.listed(q="markets") == visitor.listed(q="=A4&x") == ["=A4&x"]
    assert visitor.listed(q="flood teller") == []
    assert visitor.listed(decided_by="person") == visitor.listed(status="corrected", category="1.2") == ["A2"]
    assert visitor.listed(sort="amount")[:5] == ["=A4&x", "A2", "A1", "A5", "A6"]
    by_doubt = visitor.listed(sort="doubt")
    assert (by_doubt[0], by_doubt[-1]) == ("A6", "A2")


def test_no_search_is_read_as_a_query(visit):
    index = visit().application.site.register.index

    @settings(derandomize=True, deadline=None)
    @given(st.text("\"'*():^-+%\\\0 ANDOR"))
    def check(words):
        assert index.count(Filter(f"flood {words}")) <= 1

    check()


def test_pages_hold_each_incident_once(visit, answers, sample_texts):
    visitor = visit(source=FileSource(SAMPLE, answers), fields=Fields(), amount="loss_usd")
    pages = [visitor.listed(sort="amount", page=number) for number in range(1, 6)]
    assert len({name for page in pages for name in page}) == sum(map(len, pages)) == len(sample_texts)
    assert visitor.listed(sort="amount", page=10**30) == pages[-1]


def test_text_stays_text_under_a_strict_policy(visit):
    visitor = visit()
    visitor.answer("A3", "ET6", note="<img src=x>")
    pasted = visitor.post("/", data={"text": "</textarea><img src=x> A flood"})
    for page in (
        visitor.get("/incident?id=A3"),
        visitor.get("/incidents"),
        visitor.get("/incident?id=<img src=x>"),
        pasted,
    ):
        assert not re.search("<script>|<img src=x|<b>IT", page.text)
        assert "&lt;" in page.text
        assert "default-src 'none'; script-src 'self'" in page.headers["content-security-policy"]


@settings(derandomize=True)
@given(st.text(), st.lists(st.text(min_size=1), max_size=5))
def test_marking_evidence_never_changes_the_text(text, evidence):
    assert "".join(piece for piece, _ in split_at_evidence(text, evidence)) == text


def test_evidence_is_marked_as_whole_words():
    pieces = split_at_evidence("Card fraud: a card was discarded", ["card", "card fraud"])
    assert [piece for piece, is_evidence in pieces if is_evidence] == ["Card fraud", "card"]


def test_downloads_have_the_selected_results_with_their_answers(visit, answers):
    visitor = visit()
    assert visitor.get("/answers.csv").status_code == 404
    visitor.answer("=A4&x", "ET2", note="Checked")
    rows = list(csv.DictReader(io.StringIO(visitor.get("/results.csv?sort=amount").content.decode("utf-8-sig"))))
    assert len(rows) == 7
    assert (
        rows[0].items()
        >= {"id": "'=A4&x", "status": "corrected", "level_1": "External fraud", "loss": "5000000"}.items()
    )
    assert rows[0]["corrected_why"] == "Checked"
    (result,) = map(json.loads, visitor.get("/results.jsonl?decided_by=person").text.splitlines())
    assert (result["decided_by"], result["correction"]["why"]) == ("person", "Checked")
    assert openpyxl.load_workbook(io.BytesIO(visitor.get("/results.xlsx").content)).active.max_row == 8
    assert visitor.get("/answers.csv").content == answers.read_bytes()


def test_further_models_are_shown_and_downloaded(visit, model_path):
    visitor = visit(also=[f"second={model_path}"])
    assert "<dt>second</dt><dd>Damage to physical assets" in visitor.get("/incident?id=A2").text
    (row,) = csv.DictReader(io.StringIO(visitor.get("/results.csv?q=flood").text))
    assert row["second_code"] == row["code"] != ""


def test_empty_and_error_pages_say_what_to_do(visit):
    bare, visitor = visit(source=None), visit()
    assert all("risktag web MODEL incidents.csv" in bare.get(path).text for path in ("/", "/incidents", "/review"))
    assert "Damage to physical assets" in bare.post("/", data={"text": "An earthquake destroyed the branch."}).text
    assert "Clear the search" in visitor.get("/incidents?q=zebra").text
    for path, status in ("/?category=zz", 404), ("/review?queue=zz", 404), ("/incidents?page=0", 422), ("/zz", 404):
        page = visitor.get(path)
        assert (page.status_code, "Go to the overview" in page.text) == (status, True)


def test_amounts_are_read_by_the_decimal_mark_of_their_column(visit, answers, tmp_path):
    (path := tmp_path / "de.csv").write_text("id;text;loss\nsmall;Fire;300,50\nlarge;Flood;1.250\n")
    assert visit(source=FileSource(path, answers), fields=Fields()).listed(sort="amount") == ["large", "small"]
