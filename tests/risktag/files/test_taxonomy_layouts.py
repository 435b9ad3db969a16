"""Taxonomies as they are kept and published: each gives its tree, or is refused by the column in doubt."""

import json

import pytest

from risktag import InputError
from risktag.files import read_taxonomy

TREE = {"Fraud", "Fraud > Cards", "Fraud > Cheques", "Systems", "Systems > Outage"}
NAMES = ("Fraud", "Cards", "Cheques", "Systems", "Outage")
PAIRS = "\nFraud,Cards\nFraud,Cheques\nSystems,Outage"
PATHS = sorted(TREE)


def table(header, *columns):
    return "\n".join([header, *map(",".join, zip(NAMES, *(column.split(",") for column in columns), strict=True))])


def paths(path):
    return set(map(str, read_taxonomy(path)))


TABLES = {
    "tier": table("Risk event name,Risk code,Tier", "R1,R1-1,R1-2,R2,R2-1", "Tier 1,Tier 2,Tier 2,Tier 1,Tier 2"),
    "depth and order": table("Name,Depth", "0,1,1,0,1"),
    "depth and padded codes": table("Name,Code,Level", "100,110,120,200,210", "1,2,2,1,2"),
    "sorted by level": "Code,Name,Level\nF,Fraud,1\nS,Systems,1\nFC,Cards,2\nFQ,Cheques,2\nSO,Outage,2",
    "codes sorted by level": "Code,Name\n1,Fraud\n2,Systems\n11,Cards\n12,Cheques\n21,Outage",
    "translated levels": "Level 1,Level 2\nPoziom 1,Poziom 2" + PAIRS,
    "translated names": "Category,Subcategory\nKategorie,Unterkategorie" + PAIRS,
    "dotted codes": table("Name,Ref", "1.0,1.1,1.2,2.0,2.1"),
    "prefix codes": table("Name,Code", "01,0101,0102,02,0201"),
    "parent id": table("Risk Name,Risk ID,Parent Risk ID", "1,2,3,4,5", ",1,1,,4"),
    "parent id and name": table(
        "Name,ID,Parent Risk ID,Parent Risk Name", "1,2,3,4,5", ",1,1,,4", ",Fraud,Fraud,,Systems"
    ),
    "broader": table("prefLabel,conceptUri,broaderUri", "x:a,x:b,x:c,x:d,x:e", ",x:a,x:a,,x:d"),
    "belongs to": table("Name,Belongs to", ",Fraud,Fraud,,Systems"),
    "components": table(
        "Name,Path_Component_1,Path_Component_2", "Fraud,Fraud,Fraud,Systems,Systems", ",Cards,Cheques,,Outage"
    ),
    "path beside a name": table("Name,Full path", ",".join(PATHS).replace(" > ", "/")),
    "path of ids": table("Name,Id,Path", "7,3,9,4,2", "/7,/7/3,/7/9,/4,/4/2"),
    "known words in the data": table("Name,Code,Level", "L1,L2,L3,L4,L5", "Level 1,Level 2,Level 2,Level 1,Level 2"),
    "merged header": "Level 1,,Level 2,\nCode,Name,Code,Name\nF,Fraud,C,Cards\n,,Q,Cheques\nS,Systems,O,Outage",
    "indents": "Name,Owner\nFraud,Ops\n  Cards,Ops\n  Cheques,Ops\nSystems,IT\n  Outage,IT",
    "letter codes": table("Name,Code", "I,I.a,I.b,II,II.a"),
    "capital codes": table("Name,Code", "F,F-C,F-Q,S,S-O"),
    "padded codes": table("Name,Code", "100,110,120,200,210"),
    "dashes": "Name\nFraud\n- Cards\n- Cheques\nSystems\n- Outage",
    "roman levels": "Level I,Level II" + PAIRS,
    "ordinal levels": "Level 1,Second level" + PAIRS,
    "dated footer": "Level 1,Level 2" + PAIRS + "\n\nSource: our handbook,\nLast updated 2024-01-01,",
    "tight paths": "Path\nFraud>Cards\nFraud>Cheques\nSystems>Outage",
    "double colons": "Category\n" + "\n".join(PATHS).replace(" > ", "::"),
    "sub-type": "Risk Type,Risk Sub-type" + PAIRS,
    "sub-risk": "Risk category,Sub-risk" + PAIRS,
    "numbered": "Category 1,Category 2" + PAIRS,
    "main": "Main category,Sub category" + PAIRS,
    "footers": "Level 1,Level 2" + PAIRS + "\nTotal,\nSource: our handbook,",
    "lines in a cell": 'L1,Activity examples (L2)\nFraud,"Cards\nCheques"\nSystems,Outage',
    "bullets in a cell": "L1,L2\nFraud,• Cards • Cheques\nSystems,Outage",
}


@pytest.mark.parametrize("layout", TABLES)
def test_every_table_gives_the_same_tree(save, layout):
    assert paths(save("t.csv", TABLES[layout])) == TREE


def nodes(name, children, leaf=lambda name: {"name": name}):
    branches = {"Fraud": ["Cards", "Cheques"], "Systems": ["Outage"]}
    return [{name: top, children: list(map(leaf, leaves))} for top, leaves in branches.items()]


SKOS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <https://bank.example/> .
:f a skos:Concept; skos:prefLabel "Betrug"@de, "Fraud"@en; skos:narrower :q; skos:altLabel "scam"@en;
   skos:notation "1"; skos:definition "Meant to deceive." .
:c a skos:Concept; skos:prefLabel "Cards"; skos:broader :f . :q a skos:Concept; skos:prefLabel "Cheques" .
:s a skos:Concept; skos:prefLabel "Systems"@en-GB . :o a skos:Concept; skos:prefLabel "Outage"; skos:broader :s ."""
DOCUMENTS = {
    "children.json": nodes("name", "children"),
    "strings.json": nodes("category", "subcategories", str),
    "levels.json": nodes("level_1", "level_2", str),
    "titled.json": {"name": "Scheme", "version": 2, "categories": nodes("label", "types")},
    "root.json": {"name": "All risks", "children": nodes("name", "children")},
    "keys.json": {"Fraud": ["Cards", "Cheques"], "Systems": {"Outage": "No service."}},
    "wrapped keys.json": {"version": 2, "taxonomy": {"Fraud": {"Cards": {}, "Cheques": {}}, "Systems": ["Outage"]}},
    "details.json": {
        "Fraud": {"description": "x", "children": ["Cards", "Cheques"]},
        "Systems": {"children": ["Outage"]},
    },
    "references.json": [
        {"id": i, "name": name, "children": {0: [1, 2], 3: [4]}.get(i, []), "related_risks": ["Other"]}
        for i, name in enumerate(NAMES)
    ],
    "paths.json": PATHS,
    "path lists.json": [{"path": path.split(" > ")} for path in PATHS],
    "languages.json": [{"name": {"de": "Anders", "en": path}} for path in PATHS],
    "slashes.txt": "Fraud/Cards\nFraud/Cheques\nSystems/Outage",
    "markdown.txt": "# Fraud\n## Cards\n## Cheques\n# Systems\n- Outage",
    "dashes.txt": "Fraud\n- Cards\n- Cheques\nSystems\n- Outage",
    "machinetag.json": {
        "namespace": "demo",
        "predicates": [{"value": "f", "expanded": "Fraud"}, {"value": "Systems"}],
        "values": [
            {"predicate": "f", "entry": [{"value": "c", "expanded": "Cards"}, {"value": "Cheques"}]},
            {"predicate": "Systems", "entry": [{"value": "o", "expanded": "Outage"}]},
        ],
    },
    "paths.txt": "# Version 3\n" + "\n".join(PATHS),
    "leaves.txt": "7 - Fraud > Cards\n3 - Fraud > Cheques\n9 - Systems > Outage",
    "indented.txt": "Fraud\n\tCards\n\tCheques\nSystems\n\tOutage",
    "bullets.txt": "- Fraud\n  - Cards\n  - Cheques\n- Systems\n  - Outage",
    "numbered.txt": "1. Fraud\n1.1 Cards\n1.2 Cheques\n2. Systems\n2.1 Outage",
    "table.txt": "Level 1,Level 2" + PAIRS,
    "skos.ttl": SKOS,
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_document_gives_the_same_tree(save, name):
    content = DOCUMENTS[name]
    assert paths(save(name, content if isinstance(content, str) else json.dumps(content))) == TREE


@pytest.mark.parametrize(("name", "syntax"), [("t.rdf", "xml"), ("t.jsonld", "json-ld"), ("t.json", "json-ld")])
def test_skos_in_any_syntax_keeps_codes_definitions_and_other_labels(save, name, syntax):
    from rdflib import Graph

    taxonomy = read_taxonomy(save(name, Graph().parse(data=SKOS).serialize(format=syntax)))
    fraud = taxonomy[taxonomy.by_code["1"]]
    assert (set(map(str, taxonomy)), fraud.description, fraud.keywords) == (TREE, "Meant to deceive.", ("scam",))


def test_json_ld_context_is_never_fetched(save):
    with pytest.raises(InputError, match="never fetched"):
        read_taxonomy(save("t.jsonld", '{"@context": ["context.jsonld"], "@graph": []}'))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Name,Owner,Notes,Severity\nFraud,Ops,New,High\nError,Ops,,Low", {"Fraud", "Error"}),
        ("Id,Name,Reportable\n1,Fraud,0\n2,Error,1\n3,Fire,1", {"Fraud", "Error", "Fire"}),
        ("Code,Name\n100,Fraud\n110,Error\n120,Fire", {"Fraud", "Error", "Fire"}),
        ("Code,Name\nIT,Fraud\nIT-X,Error\nHR,Fire", {"Fraud", "Error", "Fire"}),
        ("Name,Risk level\nFraud,High\nError,Low", {"Fraud", "Error"}),
        ("Name\nTheft\nTheft / robbery\nFire", {"Theft", "Theft / robbery", "Fire"}),
        ("Id,Name\n" + "\n".join(f"{n},Risk {n}" for n in range(1, 30)), {f"Risk {n}" for n in range(1, 30)}),
        (
            'L1,L2\nFraud,"Theft &\nForgery"\nFraud,"Cloned\ncards"',
            {"Fraud", "Fraud > Theft & Forgery", "Fraud > Cloned cards"},
        ),
        ("Id,Name\n1,Fraud\n2,Error\n13,Fire\n27,Flood", {"Fraud", "Error", "Fire", "Flood"}),
        ("Code,Name,Parent\n1,Fraud,\n2,Error,\n11,Fire,\n12,Flood,", {"Fraud", "Error", "Fire", "Flood"}),
        ("Name,Rank\nFraud,1\nError,2\nFire,3", {"Fraud", "Error", "Fire"}),
        ('L1,L2\nFraud,"Theft, Bribes, Arson"\n,Cards', {"Fraud", "Fraud > Theft, Bribes, Arson", "Fraud > Cards"}),
        ("L1,L2,Events\nCars,Total loss,3", {"Cars", "Cars > Total loss"}),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_no_level_is_invented(save, content, expected):
    assert paths(save("t.csv", content)) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table("Name,Ebene", "1,2,2,1,2"), '"Ebene" may hold a level'),
        (table("Name,Rank", "1,2,2,1,2"), '"Rank" may hold a level'),
        ("Name,Rank\nFraud,Level 1\nSystems,Level 1\nCards,Level 2", '"Rank" may hold a level'),
        ("Code,Name\n1,Fraud\n2,Systems\n11,Cards\n12,Cheques", '"Code" may show levels'),
        ("Code,Name\nF,Fraud\nS,Systems\nFC,Cards\nSO,Outage", '"Code" may show levels'),
        ('L1,L2\nFraud,"Cards, cheques, loans"\nSystems,Outage', "row 2: .*one category or several"),
        ("L1,L2\nFraud,Cards | Cheques\nSystems,Outage", "row 2: .*one category or several"),
        (table("Name,WBS", "1,1.1,1.2,2,2.1"), '"WBS" may hold a level'),
        (table("Name,Id,pid", "1,2,3,4,5", "0,1,1,0,4"), '"pid" names other rows'),
        (table("Name,Is a", "Root,Fraud,Fraud,Root,Systems"), '"Is a" names other rows'),
        ("Name,Keywords,,\nFraud,scam,con,trick\nError,typo,slip,", '"Column 3" may hold keywords'),
        ("Name,Keywords,Negative\nFraud,scam,typo\nError,typo,scam", '"Negative" may hold keywords'),
        ("Ref,Rank,Heading\nR1,Tier 1,Fraud\nR2,Tier 2,Cards", 'row 1: .*"Ref", "Rank", "Heading"'),
        ("Heading,Kind\nFraud,Category\nCards,Type", 'row 1: .*"Heading", "Kind"'),
        ("Name,Level\nFraud,1\nSystems,1\nCards,2", '"Level" seems to give'),
        ("Name,Risk level\nFraud,1\nError,2", '"Risk level" seems to give'),
        ("Category,\nFraud,Cards\nFraud,Cheques", '"Column 2" may hold a level'),
        ("Id,Name,Children\n1,Fraud,2;3\n2,Cards,\n3,Cheques,", '"Children" may hold a level'),
        ("Name,Type\nFraud,Category\nCards,Subcategory", '"Type" may hold a level'),
        ("Name,Excludes\nFraud,typo; slip", '"Excludes" may hold keywords'),
        ("Risk ID,Risk Name,Parent Risk ID\n1,Fraud,\n2,Cards,7", 'row 3: no row has the id "7"'),
        ("Name,Level\nFraud,Top\nCards,Detail", '"Level" may hold a level'),
        ("Name,Risk family\nCards,Fraud\nOutage,Systems", '"Risk family" may hold a level'),
        ("Category,Detail" + PAIRS, '"Detail" may hold a level'),
        ("L1,L2,Sub-activity\nFraud,Cards,Skimming", '"Sub-activity" may hold a level'),
        (table("Name,Folder", ",Fraud,Fraud,,Systems"), '"Folder" names other rows'),
        ("Name,Typical words\nFraud,scam", '"Typical words" may hold keywords'),
        ('L1,L2\nFraud,"Cards\nCheques"', "one category or two"),
        ("Code,Name,Description\n1,Fraud,Loss from\ncloned cards\n2,Error,Slips", "row 3: .*go on from row 2"),
        ("id,parent,name\n1,Frad,A\n2,9,Fraud", r'row 2: .*Did you mean "fraud"\?\n.*row 3: no row has the id "9"'),
    ],
    ids=lambda value: value[:25],
)
def test_column_in_doubt_is_named(save, content, message):
    with pytest.raises(InputError, match=message):
        read_taxonomy(save("t.csv", content))


@pytest.mark.parametrize(
    "against",
    [
        "Anti-keywords",
        "not_keywords",
        "NotKeywords",
        "Keywords (exclude)",
        "Keywords to avoid",
        "Exclusion terms",
        "Stop words",
    ],
)
def test_keywords_for_and_against_are_told_apart(save, against):
    (fraud,) = read_taxonomy(save("t.csv", f"Name,Keyword 1,Keyword 2,Synonyms,{against}\nFraud,scam,theft,con,typo"))
    assert (fraud.keywords, fraud.not_keywords) == (("scam", "theft", "con"), ("typo",))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", 'L1,L2,Examples\nFraud,Cards,"- A card was cloned, twice.\n- A PIN was stolen."'),
        ("t.csv", 'L1,L2,Example 1,Example 2\nFraud,Cards,"A card was cloned, twice.",A PIN was stolen.'),
        ("t.json", '[{"path": "Fraud > Cards", "examples": ["A card was cloned, twice.", "A PIN was stolen."]}]'),
    ],
)
def test_examples_belong_to_the_rows_deepest_category(save, name, content):
    assert [category.examples for category in read_taxonomy(save(name, content))] == [
        (),
        ("A card was cloned, twice.", "A PIN was stolen."),
    ]


def test_bars_list_categories_in_a_cell(save):
    assert paths(save("t.csv", "L1,L2\nFraud,Cards | Cheques | Loans\nSystems,Outage")) == TREE | {"Fraud > Loans"}


@pytest.mark.parametrize(
    ("keywords", "wanted", "negated"),
    [
        ("scam; -typo; NOT slip", ("scam",), ("typo", "slip")),
        ("scam AND NOT typo", ("scam",), ("typo",)),
        ("not signed; NOT SEEN; e-mail", ("not signed", "NOT SEEN", "e-mail"), ()),
        ("-scam\n-con", ("scam", "con"), ()),
    ],
)
def test_keyword_that_is_negated_in_its_cell_counts_against(save, keywords, wanted, negated):
    (fraud,) = read_taxonomy(save("t.csv", [["Name", "Keywords"], ["Fraud", keywords]]))
    assert (fraud.keywords, fraud.not_keywords) == (wanted, negated)


@pytest.mark.parametrize("heading", ["Keywords (-)", "Irrelevant keywords", "Don't match keywords"])
def test_keywords_against_never_count_for(save, heading):
    fraud = read_taxonomy(save("t.csv", f"Name,KW1,{heading}\nFraud,scam,typo\nError,slip,"))[0]
    assert (fraud.keywords, fraud.not_keywords) == (("scam",), ("typo",))
