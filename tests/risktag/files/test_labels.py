import pytest

from risktag import InputError
from risktag.fields import Fields
from risktag.files import Label, read_incidents, read_labels, read_taxonomy, read_written_labels

BASEL = read_taxonomy("basel")


def codes(path, *arguments):
    return [BASEL[label.category].code for label in read_labels(path, BASEL, *arguments)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,label\n1,4.3.2\n2,ET2"),
        ("a.csv", "Text;Category\na;model errors\nb;External Fraud."),
        ("a.csv", 'id,gold\n1,"Clients, products and business practices > Product flaws > Model errors"\n2,et2'),
        ("a.csv", "id,Level 1,Level 2,Level 3\n1,ET4,4.3,4.3.2\n2,External fraud,,"),
        ("a.jsonl", '{"id":1,"label":["ET4","4.3","4.3.2"]}\n{"id":2,"label":["External fraud"]}'),
    ],
)
def test_label_is_a_code_a_name_or_a_path_and_may_stop_early(save, name, content):
    assert codes(save(name, content)) == ["4.3.2", "ET2"]


def test_blank_rows_are_not_labels_and_are_counted(save, caplog):
    path = save("a.csv", "id,label\n1,\n2,ET1")
    assert read_labels(path, BASEL) == [Label("2", None, BASEL.by_code["ET1"], f"{path}, row 3")]
    assert "left out 1 row " in caplog.text


def test_label_field_settles_which_column_counts(save):
    path = save("a.csv", "id,Category,L1\n1,ET1,ET2")
    with pytest.raises(InputError, match="--label-field"):
        codes(path)
    assert codes(path, Fields(), ["l1"]) == ["ET2"]


def test_flags_for_the_corpus_apply_only_to_labels_that_have_those_columns(save):
    fields = Fields("Nr", ["Notes"])
    for header in ("Nr,Notes,label", "id,text,label"):
        path = save("a.csv", f"{header}\n1,Fire,ET5")
        assert read_labels(path, BASEL, fields, fields_may_be_absent=True)[0][:2] == ("1", "Fire")
    with pytest.raises(InputError, match='no column is named "Nr"'):
        read_labels(path, BASEL, fields)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\n1,ET1\n2,Piracy", 'row 3: The taxonomy has no category "Piracy"'),
        ("id,label\n1,Forgery", 'row 2: "Forgery" may mean'),
        ("id,L1,L2\n1,ET1,2.1", "row 2: The taxonomy has no category"),
        ("id,label\n,ET1", "row 2: the label has neither an id nor a text"),
        ("id,label\n1,", "no row has a category"),
        ("id,text\n1,a", "--label-field"),
    ],
)
def test_error_names_the_row_and_the_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        codes(save("a.csv", content))


RESULTS = "id,status,level_1,level_1_score,code,reason,evidence,model{}\n"
RESULTS += "'-a,labelled,External fraud,0.9,ET2,,x,m{}\n2,abstained,,,,,,m"


@pytest.mark.parametrize("label_fields", [None, ["code"], ["level_1"]])
def test_models_own_results_are_not_labels(save, label_fields):
    with pytest.raises(InputError, match=r'no answer column.*"Correct category"'):
        codes(save("a.csv", RESULTS.format("", "")), Fields(), label_fields)


@pytest.mark.parametrize("column", ["Correct category", "label", "Category"])
def test_only_the_answers_added_to_results_are_labels(save, column):
    (label,) = read_written_labels(save("a.csv", RESULTS.format(f",{column}", ",ET1")))
    assert (label.id, label.names) == ("-a", ("ET1",))


def test_results_are_read_as_such_on_request(save):
    rows = read_written_labels(save("a.csv", RESULTS.format("", "")), keep_blank=True, allow_results=True)
    assert [row.names for row in rows] == [("External fraud",), ()]


def test_register_is_read_with_its_old_names_and_kept_columns(save):
    path = save("a.csv", "id,Example,Old type,Loss\n1,Fire,Premises,5\n2,Flood,,7")
    rows = read_written_labels(path, Fields(keep=["loss"]), ["old type"], keep_blank=True)
    assert [row[:4] for row in rows] == [("1", "Fire", ("Premises",), {"loss": "5"}), ("2", "Flood", (), {"loss": "7"})]


def test_every_unknown_category_is_listed_with_the_nearest(save):
    with pytest.raises(InputError) as caught:
        codes(save("a.csv", "id,label\n1,Extrnal fraud\n2,ET1\n3,Model erors\n4,Extrnal fraud"))
    first, second = str(caught.value).splitlines()
    assert "row 2" in first and 'Did you mean "External fraud"?' in first and first.endswith("also in 5.")
    assert "row 4" in second and 'Did you mean "Model errors"?' in second


def test_review_sheets_text_is_not_stripped_again(save):
    text = "The log showed <b>this</b> &amp; more"
    path = save(
        "a.xlsx", [["Id", "Text", "Category", "Suggestion 1", "Title"], ["1", text, "Suggestion 1", "ET1", "Log"]]
    )
    assert read_labels(path, BASEL)[0].text == next(read_incidents(path)).text == text
