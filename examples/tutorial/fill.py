"""Stands in for the analyst: fills in review sheets from answers.csv, which is model-labelled."""

import csv
import sys
from pathlib import Path

from openpyxl import load_workbook

with Path(__file__).with_name("answers.csv").open() as file:
    answers = dict(csv.reader(file))
for name in sys.argv[1:]:
    book = load_workbook(name)
    for incident_id, _, category in book["Review"].iter_rows(min_row=3, max_col=3):
        category.value = answers.get(incident_id.value)
    book.save(name)
