import csv
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import openpyxl

ROOT = Path(__file__).parents[1]


def run_guide(name, tmp_path):
    for folder in ("examples", "risktag"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_tutorial_runs_as_written(tmp_path):
    output = run_guide("building.md", tmp_path)
    for promised in ('"May" in 6.1', '"skiming" in 2.2', "among the model's training labels", "change category"):
        assert promised in output
    assert "Validation report" in (tmp_path / "afternoon/report.html").read_text()
    header, *rows = openpyxl.load_workbook(tmp_path / "afternoon/results.xlsx").active.values
    assert (header[-1], len(rows)) == ("loss_usd", 207)
    with (tmp_path / "afternoon/flagged.csv").open(encoding="utf-8-sig") as file:
        flags = Counter(row["cyber_path"] for row in csv.DictReader(file))
    assert 4 <= flags["Cyber"] <= 15  # About ten of the incidents are attacks on computers.


def test_register_guide_runs_as_written(tmp_path):
    output = run_guide("register.md", tmp_path)
    legacy, migrated, suspects = (
        list(openpyxl.load_workbook(tmp_path / "register" / name).active.values)
        for name in ("legacy.xlsx", "migrated.xlsx", "suspects.xlsx")
    )
    assert [row[:4] for row in migrated] == legacy
    wrong = {row[0] for row in legacy[10::10]}
    assert sum(row[0] in wrong for row in suspects) >= 6  # Two of the twenty would be chance.
    assert re.search(rf"Total +207 +\d+ +{sum(row[3] or 0 for row in legacy[1:]):,.2f}", output)
    assert "PASS" in output
    assert "Sign-off" in (tmp_path / "register/report.html").read_text()
