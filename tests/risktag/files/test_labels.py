import pytest

from risktag import InputError
from risktag.fields import Fields
from risktag.files import Label, read_labels, read_taxonomy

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
