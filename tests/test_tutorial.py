import os
import re
import subprocess
import sys
from pathlib import Path

import openpyxl

ROOT = Path(__file__).parents[1]


def test_tutorial_runs_as_written(tmp_path):
    for folder in ("examples", "risktag"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for promised in ('"May" in 6.1', '"skiming" in 2.2', "among the model's training labels", "change category"):
        assert promised in done.stdout
    assert "Validation report" in (tmp_path / "afternoon/report.html").read_text()
    header, *rows = openpyxl.load_workbook(tmp_path / "afternoon/results.xlsx").active.values
    assert (header[-1], len(rows)) == ("loss_usd", 207)
