"""`risktag classify --llm`."""

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from risktag.dimensions import load_dimensions
from risktag.fields import Fields
from risktag.llm.backfill import backfill_with_opinions, planned_requests
from risktag.llm.cache import AnswerCache
from risktag.llm.client import Client
from risktag.llm.endpoint import Endpoint
from risktag.llm.second_opinion import SecondOpinion
from risktag.model import Model
from risktag_ui.cli.llm_output import asking, print_dry_run, print_unanswered


def classify_with_opinions(
    model_path: Path,
    source: Path,
    out: Path | None,
    fields: Fields,
    force: bool,
    endpoint: Endpoint,
    below: float,
    also: Sequence[str] = (),
) -> Counter[str]:
    """Returns the statuses of the results."""
    model, client = Model.load(model_path), Client(endpoint, AnswerCache())
    opinion = SecondOpinion(client, model.taxonomy, below)
    with asking(client, total=None, hidden=out is None) as advance:
        statuses, decided = backfill_with_opinions(
            model, opinion, source, out, fields, advance, force, load_dimensions(also)
        )
    print_unanswered(opinion.unanswered, "incidents, which keep the model's result")
    print(f"The language model decided {decided:,} incidents.", file=sys.stderr)
    return statuses


def print_planned_opinions(model_path: Path, source: Path, fields: Fields, endpoint: Endpoint, below: float) -> None:
    model, client = Model.load(model_path), Client(endpoint, AnswerCache())
    opinion = SecondOpinion(client, model.taxonomy, below)
    requests = planned_requests(model, opinion, source, fields)
    print_dry_run(client, requests, may_take_more=not opinion.labeller.takes_one_request)
