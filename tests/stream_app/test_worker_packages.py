"""A worker runs on deploy/worker-packages.txt alone, as it must in the Dockerfile's worker target."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
LINES = (ROOT / "deploy" / "worker-packages.txt").read_text().splitlines()
LISTED = [Requirement(line) for line in LINES if not line.startswith("#")]
PYTHON = [sys.executable, "-S"]  # Without site-packages.

# `serve` imports some of these only when a flag asks for them.
IMPORT_WORKER_MODULES = """
from importlib import import_module
from pkgutil import walk_packages

import risktag_ui.cli.app
from stream_app import monitoring, opinions, state, worker

for package in monitoring, opinions, state, worker:
    for module in walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)
"""


def with_dependencies(requirements):
    """The names of the distributions that pip would install."""
    seen, waiting = set(), list(requirements)
    while waiting:
        requirement = waiting.pop()
        if requirement in seen:
            continue
        seen.add(requirement)
        extras = ["", *requirement.extras]
        for needed in map(Requirement, distribution(requirement.name).requires or []):
            if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in extras):
                waiting.append(needed)
    return {requirement.name for requirement in seen}


def environment_with(requirements, folder):
    """Variables under which PYTHON finds only the project and these packages, through links in `folder`."""
    for package in map(distribution, with_dependencies(requirements)):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (folder / name).is_symlink():
                (folder / name).symlink_to(package.locate_file(name))
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(folder)])}


def import_worker_modules(environment):
    return subprocess.run([*PYTHON, "-c", IMPORT_WORKER_MODULES], env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    return environment_with(LISTED, tmp_path_factory.mktemp("packages"))


def test_listed_packages_are_dependencies_of_the_project():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert {package.name for package in LISTED} <= {Requirement(line).name for line in project["dependencies"]}


def test_worker_modules_import_only_listed_packages(environment):
    run = import_worker_modules(environment)
    assert run.returncode == 0, run.stderr


def test_a_package_missing_from_the_list_is_noticed(tmp_path):
    shorter = [package for package in LISTED if package.name != "typer"]
    assert "No module named 'typer'" in import_worker_modules(environment_with(shorter, tmp_path)).stderr


def test_worker_serves_with_only_listed_packages(environment, rig, redis):
    rig.send("labelled", {"text": "<p>A teller stole cash from the vault and forged the ledger.</p>"})
    rig.send("corrected", {"text": "A storm flooded the branch."})
    rig.correct("corrected", "ET5")
    worker = rig.worker("--redis", redis.url, program=[*PYTHON, "-m", "risktag_ui"], env=environment)
    results = rig.settle(worker)
    assert results["labelled"]["candidates"] and results["corrected"]["status"] == "corrected"
    assert worker.stop() == 0
