"""Small files that would take gigabytes get a result or a clear refusal, under a cap of 1 GB."""

import gzip
import subprocess
import sys
from zipfile import ZipFile

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="caps memory with RLIMIT_AS")

READ = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
from risktag import InputError
from risktag.files import read_incidents
try:
    print([len(incident.text) for incident in read_incidents(sys.argv[1])])
except InputError as error:
    print(error)
"""


def read_capped(path):
    done = subprocess.run([sys.executable, "-c", READ, path], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("name", "start", "repeated"),
    [
        ("a.csv", b"id,text\n1,", b"a"),
        ("a.csv", b"", b","),
        ("a.jsonl", b'{"text": "', b"a"),
        ("a.json", b'[{"text": "', b"a"),
    ],
)
def test_endless_line_is_refused(tmp_path, name, start, repeated):
    (path := tmp_path / f"{name}.gz").write_bytes(gzip.compress(start) + gzip.compress(repeated * 10**7) * 300)
    assert "which is the limit" in read_capped(path)


def test_workbook_with_a_stray_cell_is_refused_by_its_name(save):
    path = save("a.xlsx", [["id", "text"], [1, "Fire"]], edit=lambda sheet: sheet.cell(1_048_576, 78, " "))
    assert "BZ1048576" in read_capped(path)


def test_open_document_with_a_stray_cell_is_refused_by_its_name(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>text</text:p></table:table-cell>'
    rows = f'<table:table-row>{cell}</table:table-row><table:table-row table:number-rows-repeated="1048574"/>'
    rows += f'<table:table-row><table:table-cell table:number-columns-repeated="77"/>{cell}</table:table-row>'
    with ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("content.xml", f"<table:table>{rows}</table:table>")
    assert "BZ1048576" in read_capped(tmp_path / "a.ods")


def test_tags_that_are_never_closed_take_little_memory(save):
    text = "".join(f"<dd><b id={i}>x" for i in range(9999))
    assert read_capped(save("a.csv", [["text"], [text]])) == f"[{2 * 9999 - 1}]\n"
