import pytest

from risktag import InputError
from risktag.taxonomy import Category, Taxonomy

RISKS = Taxonomy(
    [Category(("Internal", "Theft"), "1.10"), Category(("External", "Theft", "Cards")), Category(("Outage",))]
)


def test_missing_parents_are_added_and_depth_may_be_uneven():
    assert [str(RISKS[leaf]) for leaf in RISKS.leaves] == ["Internal > Theft", "External > Theft > Cards", "Outage"]
    assert (len(RISKS), RISKS.depth) == (6, 3)


@pytest.mark.parametrize("label", ["1.10", ["Internal", "Theft"], " internal>THEFT "])
def test_category_is_found_by_code_or_path(label):
    assert RISKS[RISKS.find(label)].path == ("Internal", "Theft")


@pytest.mark.parametrize(("label", "message"), [("Theft", "may mean"), ("1.1", 'no category "1.1"')])
def test_repeated_or_unknown_name_is_an_error(label, message):
    with pytest.raises(InputError, match=message):
        RISKS.find(label)


@pytest.mark.parametrize(
    ("categories", "message"),
    [
        ([], "no categories"),
        ([Category(("A",), "1"), Category(("B",), "1")], 'share the code "1"'),
        ([Category((str(n),)) for n in range(10_001)], "more than 10,000 categories"),
        ([Category(tuple("abcdefghijklmnopq"))], "more than 16 levels"),
    ],
)
def test_impossible_taxonomy_is_refused(categories, message):
    with pytest.raises(InputError, match=message):
        Taxonomy(categories)
