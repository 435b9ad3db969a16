import pytest

from model_builder.features.cleaning import CleaningSettings, fit_cleaner
from risktag.taxonomy import Category, Taxonomy

TAXONOMY = Taxonomy([Category(("Fraud",), keywords=("insider trading", "embezzle")), Category(("Top up",))])


def clean(text, corpus=None, taxonomy=TAXONOMY, **settings):
    return fit_cleaner([text] if corpus is None else corpus, taxonomy, CleaningSettings(**settings)).terms(text)


def test_dates_amounts_places_and_institutions_go_and_the_rest_is_stemmed():
    text = (
        "On 18 June 2013, Dutch officials in New York fined ABN AMRO Clearing USD 1 million for failing to supervise."
    )
    assert clean(text) == ["offici", "fine", "fail", "supervis"]


@pytest.mark.parametrize("name", ["BNP Paribas", "BNPParibas", "BNP Securities", "bnp", "Barclay", "Febuary", "Febr"])
def test_variants_of_names_and_months_go_too(name):
    assert clean(f"{name} paid") == ["paid"]


def test_users_institutions_and_stop_words_go():
    settings = {"institutions": ["Halvorsen Mutual"], "stop_words": ["Risky"]}
    assert clean("HalvorsenMutual and Halvorsen Mutual Group made risky mutual loans", **settings) == ["mutual", "loan"]


def test_a_kind_of_entity_can_be_kept():
    assert clean("France in June", remove=["dates"]) == ["franc"]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("an IT outage", ["inform", "technolog", "outag"]),
        ("It was an outage, and it spread", ["outag", "spread"]),
        ("IT WAS AN OUTAGE", ["outag"]),
        ("Mgt of an atm", ["manag", "autom", "teller", "machin"]),
    ],
)
def test_abbreviations_are_expanded_but_it_is_not_information_technology(text, terms):
    assert clean(text) == terms


def test_users_abbreviations_join_the_built_in_ones():
    assert clean("a P&L and KYC gap", abbreviations={"p&l": "profit and loss"})[:2] == ["profit", "loss"]


@pytest.mark.parametrize("verb", ["didn't", "didn’t", "can't", "won't", "cannot", "doesnt"])
def test_negative_contractions_are_spelt_out(verb):
    assert clean(f"they {verb} pay") == ["not", "pay"]


def test_words_that_matter_survive_the_library_stop_lists():
    assert clean("however the fire hit a computer system, x, interest") == [
        "fire",
        "hit",
        "comput",
        "system",
        "interest",
    ]


def test_frequency_cuts_spare_the_taxonomys_words():
    corpus = ["fraud reported"] * 300 + ["outage"] * 2 + ["embezzle zugzwang"]
    assert clean("fraud reported outage embezzle zugzwang top up", corpus) == ["fraud", "outag", "embezzl", "top", "up"]


def test_place_in_the_taxonomy_is_kept():
    taxonomy = Taxonomy([Category(("Middle East",)), Category(("Iran sanctions",))])
    assert clean("Iran, Iraq, the Middle East", taxonomy=taxonomy) == ["iran", "middl", "east"]


def test_keyword_matches_in_inflections_that_no_text_had():
    assert clean("embezzling, embezzled", corpus=[]) == ["embezzl", "embezzl"]


def test_keyword_phrase_is_a_term_beside_its_words():
    assert clean("Insider-trades", corpus=[]) == ["insid trade", "insid", "trade"]


def test_inflected_keyword_matches_its_other_inflections():
    assert clean("cloning", [], Taxonomy([Category(("Fraud",), keywords=("cloned",))])) == ["clone"]


def test_abbreviated_keyword_is_one_term_however_it_is_written():
    taxonomy = Taxonomy([Category(("Systems",), keywords=("ATM", "IT change"))])
    assert clean("atm", [], taxonomy)[0] == clean("automated teller machines", [], taxonomy)[0] == "autom teller machin"
    assert clean("bad IT changes", [], taxonomy)[0] == "inform technolog chang"
    assert clean("it changed", [], taxonomy) == ["chang"]


def test_kept_word_may_have_digits():
    assert clean("log4j or x509", keep_words=["Log4j"]) == ["log4j"]
