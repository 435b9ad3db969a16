"""`risktag annotate`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option

from risktag.errors import InputError, RisktagError
from risktag_ui.cli.llm_options import DryRun, LlmConcurrency, LlmRate, RequiredLlm, RequiredLlmModel, to_endpoint
from risktag_ui.cli.options import Force, IdField, IncidentsArgument, ModelArgument, TextFields, to_fields

MAX_INCIDENTS = 100_000


def annotate(
    model: ModelArgument,
    file: IncidentsArgument,
    out: Annotated[Path, Option(metavar="labels.csv", help="The labels to write: .csv, .xlsx or .jsonl.")],
    llm: RequiredLlm,
    llm_model: RequiredLlmModel,
    count: Annotated[int, Option("-n", min=1, max=MAX_INCIDENTS, help="How many incidents.")] = 300,
    seed: Annotated[int, Option(min=0, max=2**32 - 1, help="Another seed gives another choice.")] = 0,
    llm_concurrency: LlmConcurrency = None,
    llm_rate: LlmRate = None,
    dry_run: DryRun = False,
    id_field: IdField = None,
    text_fields: TextFields = None,
    force: Force = False,
) -> None:
    """Have a language model label the incidents most worth labelling."""
    from model_builder.review.selection import choose
    from risktag.files import read_incidents
    from risktag.llm.cache import AnswerCache
    from risktag.llm.client import Client
    from risktag.llm.label_file import check_label_file, write_annotations
    from risktag.llm.labelling import Labeller
    from risktag.llm.opinion import Answer
    from risktag.model import Model
    from risktag_ui.cli.llm_output import asking, print_dry_run, print_unanswered

    client = Client(to_endpoint(llm, llm_model, llm_concurrency, llm_rate), AnswerCache())
    check_label_file(out, [file], force or dry_run)
    loaded = Model.load(model)
    incidents = choose(loaded, read_incidents(file, to_fields(id_field, text_fields)), count, seed)
    if not incidents:
        raise InputError(f"{file}: no incident is left to label. Each is empty, or already among the model's labels.")
    labeller = Labeller(client, loaded.taxonomy)
    if dry_run:
        requests = (request for incident in incidents for request in labeller.first_requests(incident.text))
        print_dry_run(client, requests, may_take_more=not labeller.takes_one_request)
        return
    with asking(client, len(incidents)) as advance:
        answers = labeller.label_all([incident.text for incident in incidents], advance)
    print_unanswered(Counter(str(answer) for answer in answers if not isinstance(answer, Answer)), "incidents")
    labelled = [
        (incident, answer) for incident, answer in zip(incidents, answers, strict=True) if isinstance(answer, Answer)
    ]
    if not labelled:
        raise RisktagError(f"No answer could be used, so {out} was not written. Try another language model.")
    write_annotations(out, loaded.taxonomy, labelled)
    print(f"Wrote {len(labelled):,} model-labelled incidents to {out}. Give it to `risktag build --labels`.")
