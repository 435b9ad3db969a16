"""`risktag examples`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Option

from risktag.errors import RisktagError
from risktag_ui.cli.llm_options import DryRun, LlmConcurrency, LlmRate, RequiredLlm, RequiredLlmModel, to_endpoint
from risktag_ui.cli.options import Force, IdField, TaxonomyOption, TextFields, to_fields

MAX_PER_LEAF = 200
CATEGORIES_NAMED = 5


def examples(
    taxonomy: TaxonomyOption,
    out: Annotated[Path, Option(metavar="examples.csv", help="The examples to write: .csv, .xlsx or .jsonl.")],
    llm: RequiredLlm,
    llm_model: RequiredLlmModel,
    corpus: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Incidents whose style to copy. Three are sent with each request. Repeatable."),
    ] = None,
    count: Annotated[int, Option("-n", min=1, max=MAX_PER_LEAF, help="How many examples for each leaf.")] = 10,
    llm_concurrency: LlmConcurrency = None,
    llm_rate: LlmRate = None,
    dry_run: DryRun = False,
    id_field: IdField = None,
    text_fields: TextFields = None,
    force: Force = False,
) -> None:
    """Have a language model write examples of each category, and of texts that are no incident."""
    from risktag.files import read_taxonomy
    from risktag.llm.cache import AnswerCache
    from risktag.llm.client import Client
    from risktag.llm.examples import ask_for_examples, plan_orders, read_style_samples
    from risktag.llm.label_file import check_label_file, write_example_file
    from risktag_ui.cli.llm_output import asking, print_dry_run, print_unanswered
    from risktag_ui.cli.terminal import printable

    client = Client(to_endpoint(llm, llm_model, llm_concurrency, llm_rate), AnswerCache())
    inputs = [source for source in (Path(taxonomy), *(corpus or ())) if source.exists()]
    check_label_file(out, inputs, force or dry_run)
    tree = read_taxonomy(taxonomy)
    orders = plan_orders(tree, count, read_style_samples(corpus or [], to_fields(id_field, text_fields)))
    if dry_run:
        print_dry_run(client, (order.request for order in orders))
        return
    with asking(client, len(orders)) as advance:
        written, failures = ask_for_examples(client, orders, advance)
    print_unanswered(Counter(map(str, failures)), "requests")
    if not written:
        raise RisktagError(f"No answer could be used, so {out} was not written. Try another language model.")
    write_example_file(out, tree, written, llm_model)
    if missing := sorted(set(tree.leaves) - set(written.values())):
        names = "; ".join(printable(str(tree[leaf])) for leaf in missing[:CATEGORIES_NAMED])
        print(f"{len(missing):,} categories have no example, among them: {names}.", file=sys.stderr)
    print(f"Wrote {len(written):,} model-written examples to {out}. Give it to `risktag build --examples`.")
