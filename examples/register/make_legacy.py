"""Writes legacy.xlsx: the synthetic incidents under six old names, with every tenth row under a wrong one."""

import csv
import json
from pathlib import Path

from openpyxl import Workbook

from risktag.files import SAMPLE

OLD_NAMES = ["Staff dishonesty", "Crime by outsiders", "HR matters", "Compliance", "Outages and damage", "Back office"]

with Path("answers.csv").open() as file:
    codes = dict(csv.reader(file))
book = Workbook()
book.active.append(["Event ID", "Description", "Risk type", "Loss"])
for number, line in enumerate(SAMPLE.read_text("utf-8").splitlines(), 1):
    incident = json.loads(line)
    old_name = None
    if code := codes.get(incident["id"]):
        shift = 3 if number % 10 == 0 else 0
        old_name = OLD_NAMES[(int(code[0]) - 1 + shift) % len(OLD_NAMES)]
    book.active.append([incident["id"], incident["text"], old_name, incident.get("loss_usd")])
book.save("legacy.xlsx")
