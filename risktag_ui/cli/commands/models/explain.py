"""`risktag explain`."""

from typing import Annotated

from typer import Argument, echo

from risktag_ui.cli.options import ModelArgument


def explain(model: ModelArgument, text: Annotated[str, Argument(metavar="TEXT", help="An incident.")]) -> None:
    """Show a text's cleaned terms, its best paths, and the words that drove them."""
    from risktag.model import Model
    from risktag_ui.cli.explanation import describe

    echo(describe(Model.load(model), text))
