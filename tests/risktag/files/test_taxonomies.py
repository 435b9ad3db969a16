from collections import Counter
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from risktag import InputError
from risktag.files import read_taxonomy

CODES = {"Fraud": "1", "Fraud > Cards": "1.1", "Fraud > Other": "1.10", "Systems": "2", "Systems > Other": "2.1"}
LAYOUTS = {
    "full": "code,level_1,level_2\n1,Fraud,\n1.1,Fraud,Cards\n1.10,Fraud,Other\n2,Systems,-\n2.1,Systems,Other",
    "blank parents": "L0 code;L0;L1 code;L1\n1;Fraud;1.1;Cards\n;;1.10;Other\n2;Systems;2.1;Other",
    "outline": "Ref,Risk (Level 1),Risk (Level 2)\n1,Fraud\n1.1,,Cards\n1.10,,Other\n2,Systems\n2.1,,Other",
    "repeated heading": "Tier 1,Code,Tier 2,Code\nFraud,1,Cards,1.1\nFRAUD.,1,Other,1.10\nSystems,2,Other,2.1",
    "subcategories": "Category,Sub-category,ID\nFraud,,1\n,Cards,1.1\n,Other,1.10\nSystems,,2\n,Other,2.1",
    "paths": "Path,Code\nFraud,1\nFraud > Cards,1.1\nFraud > Other,1.10\nSystems,2\nSystems > Other,2.1",
    "parents": "Id,Parent Id,Name\n1.1,1,Cards\n1,,Fraud\n1.10,1,Other\n2,,Systems\n2.1,2,Other",
    "pandas": "id,parent,code,name\n7,,1,Fraud\n8,7.0,1.1,Cards\n9,7.0,1.10,Other\n5,,2,Systems\n6,5.0,2.1,Other",
}


def codes(path):
    return {str(category): category.code for category in read_taxonomy(path)}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_taxonomy(save, layout):
    assert codes(save("t.csv", LAYOUTS[layout])) == CODES


def test_merged_cells_under_a_title_beside_a_sheet_of_incidents(save):
    def edit(sheet):
        sheet.merge_cells("A4:A5")
        sheet.merge_cells("B4:B5")
        sheet.parent.create_sheet("Incidents").append(["Id", "Title", "Description"])

    header = ["Level 1 Code", "Level 1", "Level 2 Code", "Level 2"]
    rows = [
        ["Our risks"],
        [],
        header,
        [1, "Fraud", 1.1, "Cards"],
        ["", "", "1.10", "Other"],
        [2, "Systems", 2.1, "Other"],
    ]
    assert codes(save("t.xlsx", rows, edit=edit)) == CODES


def test_rows_about_one_category_add_up(save):
    text = 'L1,Definition,Key words,Not keywords\nFraud,By staff.,"stole; cloned cards\nscam",error\nfraud,Or others.,"scam, theft",'  # noqa: E501
    (fraud,) = read_taxonomy(save("t.csv", text))
    assert fraud.description == "By staff. Or others."
    assert (fraud.keywords, fraud.not_keywords) == (("stole", "cloned cards", "scam", "theft"), ("error",))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("L1,L2,L3\nA,B,C\nD,,Card fraud", 'row 3: "Card fraud" has no level-2 parent'),
        ("code,L1\n1.1,A\n1.1,B", 'row 3: "B" and "A" share the code'),
        ("code,L1\n1,A\n2,A", 'row 3: "A" has two codes'),
        ("L1,keywords\nA,a\n,b", "row 3: the row has details but no category"),
        ("L1,L3\nA,B", "row 1: no column holds level 2"),
        ("L1,Level 1\nA,B", 'row 1: both "L1" and "Level 1"'),
        ("id,parent,name\n1,2,A\n2,1,B", "row 2: its parents form a loop"),
        ("id,parent,name\n1,9,A", 'row 2: no row has the id "9"'),
        ("a,b\n1,2", "no column holds categories"),
        ("L1\n", "no categories"),
        ("L1\n" + "\n".join(map(str, range(10_001))), "row 10002: .* more than 10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_error_names_the_row_and_the_cause(save, content, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        read_taxonomy(save("t.csv", content))


def test_basel_is_built_in_with_a_description_and_keywords_for_every_category():
    basel = read_taxonomy("basel")
    assert Counter(len(category.path) for category in basel) == {1: 7, 2: 20, 3: 70}
    assert str(basel[basel.by_code["1.2.10"]]) == "Internal fraud > Theft and fraud > Bribes / kickbacks"
    assert all(category.description and 4 <= len(category.keywords) <= 8 for category in basel)


NAMES = st.sampled_from(["Other", "Café", 'A "b", c; d', "Fees/charges", "£5 – ‘x’", "007", "1.10", "a|b", "Risk"])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    leaves=st.lists(st.lists(NAMES, min_size=1, max_size=4).map(tuple), min_size=1, max_size=8),
    layout=st.sampled_from(["full", "blank parents", "parents"]),
    heading=st.sampled_from(["level_{}", "Level {}", "L{}", "RiskLevel{}"]),
    name=st.sampled_from(["t.csv", "t.xlsx", "t.json", "t.parquet"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    delimiter=st.sampled_from(",;\t"),
    titled=st.booleans(),
)
def test_any_tree_survives_any_layout_and_format(save, leaves, layout, heading, name, encoding, delimiter, titled):
    paths = sorted({leaf[:depth] for leaf in leaves for depth in range(1, len(leaf) + 1)})
    expected = {path: f"1.{number}" for path, number in zip(paths, count(1))}
    if layout == "parents":
        rows = [["code", "parent", "name"], *([expected[p], expected.get(p[:-1], ""), p[-1]] for p in reversed(paths))]
    else:
        shown = [path if layout == "full" else ("",) * (len(path) - 1) + path[-1:] for path in paths]
        rows = [["code", *map(heading.format, range(1, 5))]]
        rows += [[code, *names, *[""] * (4 - len(names))] for code, names in zip(expected.values(), shown, strict=True)]
    if titled and name in ("t.csv", "t.xlsx"):
        rows = [["Taxonomy, version 3"], [], *rows]
    taxonomy = read_taxonomy(save(name, rows, encoding, delimiter))
    assert {category.path: category.code for category in taxonomy} == expected


CELLS = st.sampled_from(["L1", "L2", "L3", "id", "parent", "name", "code", "keywords", "", "1", "2", "a", '"', "a > "])


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(CELLS, max_size=4), max_size=5))
def test_any_grid_gives_a_tree_or_an_error_that_names_the_file(save, rows):
    try:
        taxonomy = read_taxonomy(save("t.csv", "\n".join(map(",".join, rows))))
    except InputError as error:
        assert "t.csv" in str(error)
    else:
        assert all(all(category.path) for category in taxonomy)


def test_basel_committees_own_headings_keep_three_levels_and_the_top_ones_definition(save):
    header = "Event-Type Category (Level 1),Definition,Categories (Level 2),Activity Examples (Level 3)"
    taxonomy = read_taxonomy(save("t.csv", f"{header}\nInternal fraud,By staff.,Theft,Forgery"))
    assert [(c.name, c.description) for c in taxonomy] == [
        ("Internal fraud", "By staff."),
        ("Theft", ""),
        ("Forgery", ""),
    ]


def test_category_beside_a_name_is_not_dropped(save):
    with pytest.raises(InputError, match='both "Category" and "Risk name" hold categories'):
        read_taxonomy(save("t.csv", "Category,Risk name\nFraud,Cards"))
