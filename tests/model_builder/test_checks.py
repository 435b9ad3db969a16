import shutil

import pytest
from typer.testing import CliRunner

from risktag.files.taxonomies import built_in_file
from risktag_ui.cli.app import app

TAXONOMY = "code,L1,keywords,not_keywords\nF,Fraud,stole; cloned cards,\nS,Systems,outage,\n"
CORPUS = "id,text\n1,A teller stole cash.\n2,Someone was cloning cards.\n3,An outage hit the branch.\n"


@pytest.fixture
def check(tmp_path):
    def check(more_categories="", more_incidents=""):
        (taxonomy := tmp_path / "t.csv").write_text(TAXONOMY + more_categories)
        (corpus := tmp_path / "c.csv").write_text(CORPUS + more_incidents, "utf-8")
        arguments = ["check", "--taxonomy", str(taxonomy), "--corpus", str(corpus)]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        return result.exit_code, [line.strip() for line in result.stdout.splitlines()[1:] if line[:4] != "pass"]

    return check


def test_clean_files_pass(check):
    assert check() == (0, [])


def test_each_flaw_is_a_warning_that_names_its_cases(check):
    categories = "T,Theft,stole; the; embezlement,\n"
    incidents = "4,\n5,Ein Mitarbeiter hat Geld aus der Kasse gestohlen.\n6,A teller stole cash.\n"
    code, lines = check(categories, incidents)
    assert code == 0
    assert [(line.partition(":")[0], case) for line, case in zip(lines[::2], lines[1::2], strict=True)] == [
        ("warn  Keywords that cleaning removes", '"the" in T'),
        ("warn  Duplicate keywords among siblings", '"stole" in F and T'),
        ("warn  Keywords missing from the corpus", '"embezlement" in T'),
        ("warn  Empty texts, or with no usable word", "id 4"),
        ("warn  Texts not in English", "id 5 (de)"),
        ("warn  Duplicate texts", "id 6 repeats id 1"),
    ]


@pytest.mark.parametrize(
    ("categories", "incidents", "failure"),
    [
        ("A,Payment errors,,\nB,Error in a payment,,\n", "", "Siblings that cannot be told apart"),
        ("A,Cash,teller,tellers\n", "", "Keywords that are also not_keywords"),
        ("", "1,A flood.\n", "Duplicate ids"),
        ("", "4,\n5,\n6,\n7,\n", "Empty texts"),
    ],
)
def test_failure_exits_1(check, categories, incidents, failure):
    code, lines = check(categories, incidents)
    assert code == 1
    assert any(line.startswith(f"fail  {failure}") for line in lines)


def test_words_that_only_the_papers_method_cuts_are_usable(check):
    code, lines = check("", "".join(f"{number},Payment failed {number}.\n" for number in range(4, 250)))
    assert code == 0
    assert not any("no usable word" in line for line in lines)


def test_built_in_keywords_are_not_the_users_to_check(tmp_path):
    (corpus := tmp_path / "c.csv").write_text(CORPUS)
    for taxonomy in ("basel", shutil.copy(built_in_file("basel"), tmp_path)):
        result = CliRunner().invoke(app, ["check", "--taxonomy", taxonomy, "--corpus", str(corpus)])
        assert "pass  Duplicate texts" in result.stdout
        assert "spelling" not in result.stdout
