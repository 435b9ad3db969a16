import pytest
from hypothesis import given, settings, strategies

from risktag import InputError
from risktag.taxonomy import Category, Taxonomy
from risktag.taxonomy.crosswalk import common_ancestor, read_crosswalk, write_crosswalk

TAXONOMY = Taxonomy(
    [Category(("Fraud", "Cards"), "1.1"), Category(("Fraud", "Loans"), "1.2"), Category(("Fire; flood",), "2")]
)
FRAUD, CARDS, LOANS, FIRE = range(4)


def read(tmp_path, content, *labels):
    (path := tmp_path / "map.csv").write_text(content)
    return list(read_crosswalk(path, TAXONOMY, labels).values())


def test_old_label_maps_to_one_or_several_categories_at_any_level(tmp_path):
    content = "Old name,New category,Note\nCrime,Fraud,\nMixed,1.1,\nMixed,Fire; flood,\n"
    content += "Both,Cards; Loans,\nNews,none,\nMisc,,?\n"
    assert read(tmp_path, content, "CRIME", "Mixed", "Both", "News", "Misc", "Crime > Theft", "Cards") == [
        (FRAUD,),
        (CARDS, FIRE),
        (CARDS, LOANS),
        None,
        (),
        (FRAUD,),
        (CARDS,),
    ]


@pytest.mark.parametrize(
    ("row", "label", "error"),
    [
        ("Crime,Frod", "Crime", r'row 2: The taxonomy has no category "Frod"'),
        ("Crime,Fraud", "Crimes", r'no row has the old label "Crimes"'),
        ("Crime,Fraud", "1.1", r'no row has the old label "1.1"'),  # The old taxonomy's 1.1 may be anything.
        ("Crime,Fraud\n,Cards", "Crime", "row 3: the old label is blank"),
        ("Crime,Fraud\nCrime,none", "Crime", "maps both"),
    ],
)
def test_mistakes_are_named(tmp_path, row, label, error):
    with pytest.raises(InputError, match=error):
        read(tmp_path, f"old,new\n{row}\n", label)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    strategies.dictionaries(
        strategies.from_regex(r"[=@]?[a-z][a-z,;\"]{0,5}", fullmatch=True),
        strategies.none() | strategies.sets(strategies.integers(0, 3)).map(lambda found: tuple(sorted(found))),
        min_size=1,
    )
)
def test_written_crosswalk_reads_back_the_same(tmp_path_factory, crosswalk):
    write_crosswalk(path := tmp_path_factory.mktemp("crosswalk") / "map.csv", crosswalk, TAXONOMY)
    assert read_crosswalk(path, TAXONOMY, crosswalk) == crosswalk


def test_common_ancestor():
    cases = [(CARDS,), (CARDS, LOANS), (FRAUD, CARDS), (CARDS, FIRE), ()]
    assert [common_ancestor(case, TAXONOMY) for case in cases] == [CARDS, FRAUD, FRAUD, None, None]
