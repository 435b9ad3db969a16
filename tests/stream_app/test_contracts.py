"""The published contracts, what the worker really sends, and the example that reads it."""

import json
import os
import subprocess
import sys
from pathlib import Path

from jsonschema import validate

from deploy.local.process import CACHE, Process, require
from schemas.generate import FOLDER, contracts

PARSER = "@asyncapi/parser@3.6.3"
TESTS = Path(__file__).parents[1]


def asyncapi_problems(path):
    require("npm", "npm")
    modules = CACHE / "asyncapi" / "node_modules"
    if not (modules / "@asyncapi" / "parser").exists():
        install = ["npm", "install", "--prefix", modules.parent, "--ignore-scripts", "--no-audit", "--no-fund", PARSER]
        subprocess.run(install, check=True, capture_output=True)
    check = ["node", TESTS / "services" / "asyncapi.js", path]
    return json.loads(subprocess.check_output(check, env=os.environ | {"NODE_PATH": str(modules)}))


def test_contracts_match_the_models():
    assert {path.name: path.read_text() for path in FOLDER.glob("*.json")} == contracts(), "Run `make generate`."


def test_the_official_parser_accepts_the_asyncapi_document_and_not_a_broken_one(tmp_path):
    assert asyncapi_problems(FOLDER / "asyncapi.json") == []
    (tmp_path / "broken.json").write_text(contracts()["asyncapi.json"].replace('"send"', '"shout"'))
    assert asyncapi_problems(tmp_path / "broken.json")


def test_real_messages_fit_the_schemas_and_the_example_totals_them(rig, redis, tmp_path):
    for id, loss in ("1", 100), ("2", 20), ("2", 30), ("3", 4), ("3", 4), ("4", 5000):
        rig.send(id, {"text": "A server failure took online banking down for a day.", "loss_usd": loss})
    rig.send("4", None)
    rig.send("5", {"text": "", "loss_usd": None})
    rig.send("6", b"{")
    for id, category in ("1", "ET5"), ("2", "ET5"), ("3", "ET1"):
        rig.correct(id, category)
    rig.settle(rig.worker("--redis", redis.url, "--keep", "loss_usd"))

    schemas = {name.split(".")[0]: json.loads(text) for name, text in contracts().items()}
    for message in rig.read(rig.topics.labelled):
        if message.value():
            validate(json.loads(message.value()), schemas["result"])
    [letter] = rig.read(rig.topics.dead)
    validate({name: value.decode() for name, value in letter.headers()}, schemas["dead-letter-headers"])

    expected = {"Damage to physical assets 2 130", "Internal fraud 1 4", "No category 1 0"}
    command = [sys.executable, TESTS.parent / "examples" / "totals.py", rig.cluster.broker, rig.topics.labelled]
    with Process(command, tmp_path / "totals.txt") as example:

        def table():
            return {" ".join(row.split()) for row in example.log.rpartition("Loss\n")[2].splitlines()}

        example.wait_until(lambda: table() == expected, 30)
