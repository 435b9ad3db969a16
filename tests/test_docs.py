"""The manual agrees with the code."""

from pathlib import Path

from docs.generate import PAGE, reference
from model_builder.settings import BuildSettings, Resources

ROOT = Path(__file__).parents[1]


def test_command_reference_is_current():
    assert PAGE.read_text("utf-8") == reference(), "Run `make generate`."


def test_example_settings_are_the_defaults():
    shown = BuildSettings.read(ROOT / "examples" / "build.toml")
    assert shown.for_method(Resources()).model_dump() == BuildSettings().for_method(Resources()).model_dump()
