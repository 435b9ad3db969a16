"""`risktag explain`."""

from typing import Annotated

from typer import Argument, echo

from risktag.options import ModelArgument


def explain(model: ModelArgument, text: Annotated[str, Argument(metavar="TEXT", help="An incident.")]) -> None:
    """Show a text's cleaned terms, its best paths, and the words that drove them."""
    from model_builder.explanation import describe
    from risktag.model import Model

    echo(describe(Model.load(model), text))
