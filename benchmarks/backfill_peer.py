"""The script that `risktag classify` replaces: `python backfill_peer.py FASTTEXT_MODEL TAXONOMY.json IN OUT`.

It writes the id and each level's name with the score. It has no candidates or evidence, and holds the file in memory.
"""

import json
import sys
from pathlib import Path

import fasttext
import pandas as pd

model, taxonomy, source, out = sys.argv[1:]
frame = {
    ".csv": pd.read_csv,
    ".jsonl": lambda path: pd.read_json(path, lines=True),
    ".json": pd.read_json,
    ".parquet": pd.read_parquet,
    ".xlsx": lambda path: pd.read_excel(path, engine="calamine"),
}[Path(source).suffix](source)

labels, scores = fasttext.load_model(model).predict(frame["text"].str.replace("\n", " ").tolist(), k=3)
paths = {f"__label__{i}": category["path"] for i, category in enumerate(json.loads(Path(taxonomy).read_text()))}
results = pd.DataFrame([paths[best[0]] for best in labels], columns=["level_1", "level_2", "level_3"])
results.insert(0, "id", frame["id"])
results["score"] = [best[0] for best in scores]

{
    ".csv": lambda: results.to_csv(out, index=False),
    ".jsonl": lambda: results.to_json(out, orient="records", lines=True),
    ".xlsx": lambda: results.to_excel(out, index=False, engine="xlsxwriter"),
}[Path(out).suffix]()
