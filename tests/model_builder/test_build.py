import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from model_builder import cache
from risktag import InputError, Model
from risktag.files import SAMPLE
from risktag.files.taxonomies import built_in_file
from risktag.messages import text_hash
from risktag_ui.cli.app import app


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("risks.csv").write_text("level_1,level_2,keywords\nFraud,Cards,skimming\nFraud,Bribery,\nOutage,,\n")
    Path("corpus.csv").write_text("id,text\n007,Cards were skimmed\n008,The website went down\n")
    return tmp_path


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False).output


def build(*arguments):
    run("build", "--taxonomy", "risks.csv", "--corpus", "corpus.csv", "--out", "model", *arguments)
    return Model.load("model")


def test_same_inputs_give_the_same_id_in_another_process(model, tmp_path):
    basel = built_in_file("basel")  # As a file it brings no examples, like the fixture.
    command = [Path(sys.executable).with_name("risktag"), "build", "--taxonomy", basel, "--corpus", SAMPLE]
    output = subprocess.check_output([*command, "--out", tmp_path / "m"], env={**os.environ, "PYTHONHASHSEED": "7"})
    assert f"Built model {model.id}" in output.decode()


def test_manifest_names_the_inputs_but_no_place_on_this_machine(folder):
    assert build().manifest.inputs.keys() == {"taxonomy", "corpus", "labels", "examples", "encoder"}
    assert str(folder) not in Path("model/manifest.json").read_text()


def test_config_is_frozen_into_the_model(folder):
    Path("build.toml").write_text('min_score = 0.9\n[cleaning.abbreviations]\nwww = "website"\n')
    model = build("--config", "build.toml")
    assert model.cleaner.terms("WWW") == ["websit"]
    assert model.manifest.settings["cleaning"]["abbreviations"] == {"www": "website"}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[cleaning]\nstopwords = []", "build.toml, cleaning.stopwords: there is no such setting"),
        ("min_score =", "build.toml is not TOML"),
    ],
)
def test_bad_config_is_named(folder, config, message):
    Path("build.toml").write_text(config)
    with pytest.raises(InputError, match=message):
        build("--config", "build.toml")


def test_label_with_only_an_id_takes_its_text_from_the_corpus(folder):
    Path("labels.jsonl").write_text(json.dumps({"id": "007", "label": ["Fraud"]}))
    assert build("--labels", "labels.jsonl").manifest.labelled_texts == [text_hash("Cards were skimmed")]


def test_label_whose_id_the_corpus_lacks_is_an_error_with_its_row(folder):
    Path("labels.csv").write_text("id,label\n007,Cards\n009,Outage\n")
    with pytest.raises(InputError, match=r'labels.csv, row 3: the corpus has no incident with the id "009"'):
        build("--labels", "labels.csv")


def test_explain_shows_terms_paths_and_the_words_that_drove_them(model_path):
    output = run("explain", model_path, "Criminals were Skimming cards in March")
    assert "Terms     crimin, skim, card\n" in output
    assert "  1. External fraud" in output
    assert "  Skimming\n" in output


def test_cache_computes_once_and_survives_a_damaged_entry(tmp_path, monkeypatch):
    monkeypatch.setenv("RISKTAG_CACHE", str(tmp_path))
    assert [cache.remember(["key"], lambda n=n: np.array([n]))[0] for n in (1, 2)] == [1, 1]
    next(tmp_path.iterdir()).write_bytes(b"\x93NUM")
    assert cache.remember(["key"], lambda: np.array([3]))[0] == 3
    assert cache.remember(["k", "ey"], lambda: np.array([4]))[0] == 4


def test_cache_drops_old_entries_but_no_other_file(tmp_path, monkeypatch):
    monkeypatch.setenv("RISKTAG_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_BYTES", 2_000)
    np.save(tmp_path / "mine.npy", np.zeros(1_000))
    for key in range(5):
        cache.remember([key], lambda: np.zeros(100))
    assert len(list(tmp_path.iterdir())) == 3
    assert (tmp_path / "mine.npy").exists()


def test_corpus_file_with_no_incidents_is_an_error(folder):
    Path("corpus.csv").write_text("id,text\n")
    with pytest.raises(InputError, match="has no incidents"):
        build()
