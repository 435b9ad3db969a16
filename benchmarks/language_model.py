"""What a language model adds, as a teacher and for a second opinion. Arguments: the sets to run.

The product's own commands run against a stand-in server, which replays a large language model's recorded answers.
It refuses any text that has none. Gold labels are read only to score the results.
"""

import json
import os
import subprocess
import sys
from collections.abc import Container
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.datasets import DATA
from benchmarks.scoring import cell, print_table
from model_builder.evaluation.f1 import f1_by_level
from risktag.files import read_incidents, read_labels, read_taxonomy
from risktag.files.writers import write_rows
from risktag.llm.labelling import as_sent
from risktag.llm.opinion import leaf_score
from risktag.text.markup import escaped
from tests.services.language_model import StandIn, replaying

SETS = ("osha", "vcdb", "cfpb", "pcold", "construction", "basel-mixed")
ANSWERS = {"construction": 120}  # How many texts `annotate` picks, where it is not 300.
ALSO_SCORED_ON = {"basel-mixed": "pcold"}  # A set with the same taxonomy, and labels that people gave.
RECORDED = Path(__file__).parent / "recorded"

ALONE = "risktag alone"
REBUILT = "Rebuilt with its answers; none asked at run time"
QUARTER = "The same, asking about the least sure quarter"
DEFAULT = "The same, with the default `--llm-below`"
EVERY = "Asking about every text"
SHARE = "The quarter's top-level F1, as a share of that"


class Column(NamedTuple):
    recorded_gold: dict[str, str]  # Cells by row, on the gold texts that have a recorded answer.
    all_gold: dict[str, str]
    notes: list[str]


class Run:
    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.data = DATA / name
        self.folder = folder
        self.corpus = self.data / "corpus.jsonl.gz"
        self.taxonomy_source = self.data / "taxonomy.csv" if (self.data / "taxonomy.csv").exists() else "basel"
        self.taxonomy = read_taxonomy(self.taxonomy_source)
        self.gold = {label.id: label.category for label in read_labels(self.data / "gold.jsonl.gz", self.taxonomy)}
        self.gold_texts = read_texts(self.data / "gold.jsonl.gz")
        self.file_numbers = count()
        self.notes = []

    def measure(self) -> Column:
        model = alone = self.build()
        results = {ALONE: self.classify(model, self.gold)}
        if self.corpus.exists():
            model = self.build("--labels", self.annotate(model))
            results[REBUILT] = self.classify(model, self.gold)
        if self.name in ALSO_SCORED_ON:
            self.score_on(ALSO_SCORED_ON[self.name], alone, model)
        all_gold = {row: cell(self.f1(found)) for row, found in results.items()}
        if not (self.data / "llm-gold-labels.jsonl.gz").exists():
            return Column({}, all_gold, self.notes)
        paths = self.recorded(self.data / "llm-gold-labels.jsonl.gz")
        results = {row: [result for result in found if result["id"] in paths] for row, found in results.items()}
        scores = sorted(map(leaf_score, results.get(REBUILT, results[ALONE])))
        quarter = max(scores[len(scores) // 4], 0.001)  # At 0, not even abstentions would be asked about.
        with StandIn(replaying(by_text(paths, self.gold_texts))) as server:
            for row, flags in {QUARTER: ["--llm-below", quarter], DEFAULT: [], EVERY: ["--llm-below", 1]}.items():
                results[row] = self.classify(model, paths, *server.flags, *flags)
        f1 = {row: self.f1(found) for row, found in results.items()}
        cells = {row: cell(levels) for row, levels in f1.items()}
        for row in (QUARTER, DEFAULT):
            cells[row] += f" ({sum(result['decided_by'] == 'llm' for result in results[row]) / len(paths):.0%} asked)"
        cells[SHARE] = f"{f1[QUARTER][0].weighted / f1[EVERY][0].weighted:.1%}"
        self.notes.append(f"{len(paths)} gold texts have a recorded answer. The quarter is `--llm-below {quarter}`.")
        return Column(cells, all_gold, self.notes)

    def score_on(self, name: str, alone: Path, rebuilt: Path) -> None:
        """Note how both models do on all the gold texts of another set."""
        with TemporaryDirectory() as folder:
            other = Run(name, Path(folder))
            before, after = (cell(other.f1(other.classify(model, other.gold))) for model in (alone, rebuilt))
        self.notes.append(f"On `{name}`'s gold texts, the same models score {before} alone and {after} rebuilt.")

    def annotate(self, model: Path) -> Path:
        texts = read_texts(self.corpus)
        recordings = (self.data / "llm-corpus-labels.jsonl.gz", RECORDED / f"{self.name}.jsonl")
        answers = by_text(self.recorded(*(file for file in recordings if file.exists())), texts)
        out = self.new_path("labels.csv")
        with StandIn(replaying(answers)) as server:
            flags = ["--out", out, "--force", "-n", ANSWERS.get(self.name, 300), *server.flags]
            self.risktag("annotate", model, self.corpus, *flags, may_fail=True)
            picked = {request.incident for request in server.requests}
            if missing := picked - set(answers):
                self.notes.append(
                    f"{len(missing)} of the {len(picked)} texts that `annotate` picked have NO RECORDED ANSWER. It was"
                    " run again on only the texts that have one, so the figures do not measure its choice."
                )
            if missing or not out.exists():
                answered = {i: text for i, text in texts.items() if as_sent(text) in answers}
                self.risktag("annotate", model, self.write_texts(answered), *flags)
        self.notes.append(f"A rebuild had {len(read_labels(out, self.taxonomy))} answers.")
        return out

    def recorded(self, *files: Path) -> dict[str, str]:
        """The recorded answers by id, each a path or "none"."""
        labels = (label for file in files for label in read_labels(file, self.taxonomy))
        return {label.id: "none" if label.category is None else str(self.taxonomy[label.category]) for label in labels}

    def build(self, *flags) -> Path:
        out = self.new_path("model")
        corpus_flags = ["--corpus", self.corpus] if self.corpus.exists() else []
        self.risktag("build", "--taxonomy", self.taxonomy_source, *corpus_flags, *flags, "--out", out)
        return out

    def classify(self, model: Path, ids: Container[str], *flags) -> list[dict]:
        texts = self.write_texts({i: text for i, text in self.gold_texts.items() if i in ids})
        return [json.loads(line) for line in self.risktag("classify", model, texts, *flags).splitlines()]

    def write_texts(self, texts: dict[str, str]) -> Path:
        path = self.new_path("texts.jsonl")
        write_rows(path, ["id", "text"], ([i, escaped(text)] for i, text in texts.items()))
        return path

    def new_path(self, name: str) -> Path:
        return self.folder / f"{next(self.file_numbers)}-{name}"

    def f1(self, results: list[dict]):
        """Of the language model's path where it decided, and of the model's best full path elsewhere."""
        predicted = []
        for result in results:
            is_models = result["decided_by"] == "model" and result["candidates"]
            path = result["candidates"][0]["path"] if is_models else result["path"]
            predicted.append(self.taxonomy.by_code[path[-1]["code"]] if path else -1)
        return f1_by_level(self.taxonomy, [self.gold[result["id"]] for result in results], predicted)

    def risktag(self, *arguments, may_fail: bool = False) -> bytes:
        # Replayed answers stay out of the user's cache, which builds may still use.
        cache = {"RISKTAG_CACHE": str(self.folder / "cache")} if "--llm" in arguments else {}
        command = [sys.executable, "-m", "risktag_ui", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, env=os.environ | cache)
        if done.returncode and not may_fail:
            sys.exit(f"{self.name}: risktag {arguments[0]} failed.\n{done.stderr.decode()}")
        return done.stdout


def read_texts(file: Path) -> dict[str, str]:
    return {incident.id: incident.text for incident in read_incidents(file)}


def by_text(paths: dict[str, str], texts: dict[str, str]) -> dict[str, str]:
    """The answers for those of `texts` that have one, by the text as it is sent."""
    return {as_sent(texts[i]): path for i, path in paths.items() if i in texts}


def print_columns(title: str, columns: dict[str, dict[str, str]], rows: list[str]) -> None:
    columns = {name: cells for name, cells in columns.items() if cells}
    if not columns:
        return
    lines = ([row, *(cells.get(row, "") for cells in columns.values())] for row in rows)
    print_table([title, *(f"`{name}`" for name in columns)], lines)


def main() -> None:
    print("Weighted F1 by level. The language model's answers are recorded, and model-labelled. None was asked live.")
    columns = {}
    for name in sys.argv[1:] or SETS:
        with TemporaryDirectory() as folder:
            columns[name] = Run(name, Path(folder)).measure()
        print(f"`{name}`: {' '.join(columns[name].notes)}", flush=True)
    recorded_gold = {name: column.recorded_gold for name, column in columns.items()}
    print_columns("Gold texts with a recorded answer", recorded_gold, [ALONE, REBUILT, QUARTER, DEFAULT, EVERY, SHARE])
    print_columns("All gold texts", {name: column.all_gold for name, column in columns.items()}, [ALONE, REBUILT])


if __name__ == "__main__":
    main()
