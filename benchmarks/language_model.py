"""What a language model adds, as a teacher and for a second opinion. Arguments: the sets to run.

The product's own commands run against a stand-in server, which replays a large language model's recorded answers.
It refuses any text that has none. Gold labels are read only to score the results.
"""

import json
import os
import subprocess
import sys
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

SETS = ("osha", "vcdb", "cfpb", "pcold", "construction")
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
        self.has_corpus = (self.data / "corpus.jsonl.gz").exists()
        self.taxonomy_source = self.data / "taxonomy.csv" if self.has_corpus else "basel"
        self.taxonomy = read_taxonomy(self.taxonomy_source)
        self.gold = {label.id: label.category for label in read_labels(self.data / "gold.jsonl.gz", self.taxonomy)}
        self.notes = []

    def measure(self) -> Column:
        models = {ALONE: self.build("alone")}
        if self.has_corpus:
            models[REBUILT] = self.build("rebuilt", "--labels", self.annotate(models[ALONE]))
        results = {row: self.classify(model, self.data / "gold.jsonl.gz") for row, model in models.items()}
        all_gold = {row: cell(self.f1(found)) for row, found in results.items()}
        if not (self.data / "llm-gold-labels.jsonl.gz").exists():
            return Column({}, all_gold, self.notes)
        texts, answers = self.recorded("gold")
        ids = {incident.id for incident in read_incidents(texts)}
        results = {row: [result for result in found if result["id"] in ids] for row, found in results.items()}
        best = REBUILT if self.has_corpus else ALONE
        scores = sorted(map(leaf_score, results[best]))
        quarter = max(scores[len(scores) // 4], 0.001)  # At 0, not even abstentions would be asked about.
        with StandIn(replaying(answers)) as server:
            for row, flags in {QUARTER: ["--llm-below", quarter], DEFAULT: [], EVERY: ["--llm-below", 1]}.items():
                results[row] = self.classify(models[best], texts, *server.flags, *flags)
        f1 = {row: self.f1(found) for row, found in results.items()}
        cells = {row: cell(levels) for row, levels in f1.items()}
        for row in (QUARTER, DEFAULT):
            cells[row] += f" ({sum(result['decided_by'] == 'llm' for result in results[row]) / len(ids):.0%} asked)"
        cells[SHARE] = f"{f1[QUARTER][0].weighted / f1[EVERY][0].weighted:.1%}"
        self.notes.append(f"{len(ids)} gold texts have a recorded answer. The quarter is `--llm-below {quarter}`.")
        return Column(cells, all_gold, self.notes)

    def annotate(self, model: Path) -> Path:
        recorded_texts, answers = self.recorded("corpus")
        out = self.folder / "labels.csv"
        with StandIn(replaying(answers)) as server:
            flags = ["--out", out, "--force", "-n", len(answers), *server.flags]
            self.risktag("annotate", model, self.data / "corpus.jsonl.gz", *flags, may_fail=True)
            picked = {request.incident for request in server.requests}
            if missing := picked - set(answers):
                self.notes.append(
                    f"{len(missing)} of the {len(picked)} texts that `annotate` picked have NO RECORDED ANSWER. It was"
                    " run again on only the texts that have one, so the figures do not measure its choice."
                )
            if missing or not out.exists():
                self.risktag("annotate", model, recorded_texts, *flags)
        self.notes.append(f"The rebuild had {len(read_labels(out, self.taxonomy))} answers.")
        return out

    def recorded(self, part: str) -> tuple[Path, dict[str, str]]:
        """A file of the texts that have a recorded answer, without labels, and those answers by text."""
        texts = {incident.id: incident.text for incident in read_incidents(self.data / f"{part}.jsonl.gz")}
        labels = read_labels(self.data / f"llm-{part}-labels.jsonl.gz", self.taxonomy)
        path = self.folder / f"recorded-{part}.jsonl"
        write_rows(path, ["id", "text"], ([label.id, escaped(texts[label.id])] for label in labels))
        paths = ("none" if label.category is None else str(self.taxonomy[label.category]) for label in labels)
        return path, dict(zip((as_sent(texts[label.id]) for label in labels), paths, strict=True))

    def build(self, name: str, *flags) -> Path:
        corpus = ["--corpus", self.data / "corpus.jsonl.gz"] if self.has_corpus else []
        self.risktag("build", "--taxonomy", self.taxonomy_source, *corpus, *flags, "--out", self.folder / name)
        return self.folder / name

    def classify(self, model: Path, texts: Path, *flags) -> list[dict]:
        return [json.loads(line) for line in self.risktag("classify", model, texts, *flags).splitlines()]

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


def print_columns(title: str, columns: dict[str, dict[str, str]], rows: list[str]) -> None:
    columns = {name: cells for name, cells in columns.items() if cells}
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
