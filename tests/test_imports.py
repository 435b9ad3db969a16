"""Imports point one way."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "risktag": set(),
    "model_builder": {"risktag"},
    "stream_app": {"risktag"},
    "risktag_ui": {"risktag", "model_builder", "stream_app"},
}


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]
        elif isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_package_imports_only_those_below_it(package):
    found = {name for path in (ROOT / package).rglob("*.py") for name in imported_packages(path)}
    assert found & set(MAY_IMPORT) - {package} == MAY_IMPORT[package]
