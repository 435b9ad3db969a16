"""The built-in taxonomies on real bank incidents and on held-out written ones, with and without a corpus."""

import gzip
import json

import numpy as np

from benchmarks import held_out
from benchmarks.datasets import DATA
from benchmarks.scoring import cell, f1_of, print_table
from model_builder.build import build
from risktag.files import read_taxonomy
from risktag.files.built_in_examples import built_in_examples

BASEL = read_taxonomy("basel")
HIGH_SCORE = 0.9


def records(name):
    with gzip.open(DATA / f"{name}.jsonl.gz") as lines:
        return list(map(json.loads, lines))


def texts(name):
    return [record["text"] for record in records(name)]


def gold(name, taxonomy=BASEL, field="label"):
    return [(r["text"], taxonomy.find(r[field])) for r in records(name) if r[field] and r[field] != "none"]


def built(corpus=(), name="basel"):
    taxonomy = read_taxonomy(name)
    return build(taxonomy, corpus, examples=built_in_examples(name, taxonomy))


def percent(flags):
    return f"{100 * np.mean(flags):.1f}%"


def measures(model):
    sets = {
        "`basel-mixed`": gold("basel-mixed/gold"),
        "`pcold`": gold("pcold/gold"),
        "`basel-yardstick`": gold("basel-yardstick/examples"),
        "Register entries": held_out.labelled("register", BASEL),
        "Newswire stories": held_out.labelled("newswire", BASEL),
    }
    for name, labelled in sets.items():
        yield name, cell(f1_of(model, labelled))
    yield "Texts with a negation", cell(f1_of(model, held_out.labelled("negation", BASEL))[:1])
    incidents = [[text for text, _ in labelled] for labelled in sets.values()]
    yield (
        "Incidents called `off_topic`, in the worst set",
        percent(max(model.score(t).off_topic.mean() for t in incidents)),
    )
    yield "Incidents called another language", percent(np.concatenate([model.score(t).foreign for t in incidents]))
    yield "Other languages recognised", percent(model.score(held_out.texts("other-languages")).foreign)
    business = [record["text"] for record in records("agnews/gold") if record["label"] == ["Business"]]
    others = {"real": texts("basel-mixed/not-incidents"), "written": held_out.texts("none"), "`agnews`": business}
    for name, news in others.items():
        yield f"Financial news labelled, {name}", percent(model.score(news).levels > 0)
    for name, some in ("`basel-mixed`", incidents[0]), ("register entries", incidents[3]):
        yield f"Top levels changed by boilerplate, {name}", percent(held_out.changed_by_boilerplate(model, some))
    scores = model.score(incidents[0])
    high = (scores.scores[:, 0, 0] >= HIGH_SCORE) & (scores.levels > 0)
    right = held_out.top_levels(model, incidents[0]) == [BASEL.lineages[c][0] for _, c in sets["`basel-mixed`"]]
    yield f"`basel-mixed` scores of {HIGH_SCORE} or more: right, and share", f"{percent(right[high])}, {percent(high)}"


def main():
    corpora = {
        "No corpus": [],
        "On `enforcement`": texts("enforcement/corpus"),
        "On `basel-mixed`'s corpus": texts("basel-mixed/corpus"),
    }
    columns = [dict(measures(built(corpus))) for corpus in corpora.values()]
    print_table(["", *corpora], ([name, *(column[name] for column in columns)] for name in columns[0]))
    dimensions = {
        field: built(name=name) for name, field in [("causes", "cause"), ("basel-business-lines", "business_line")]
    }
    print_table(
        ["No corpus", "`pcold`"],
        ([field, cell(f1_of(model, gold("pcold/gold", model.taxonomy, field)))] for field, model in dimensions.items()),
    )


if __name__ == "__main__":
    main()
