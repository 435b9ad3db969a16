import csv
import gzip
import io
import json

import openpyxl
import pytest


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Writes rows, or a string as it is, in the format of the name's ending."""

    def save(name, rows, encoding="utf-8", delimiter=",", edit=lambda sheet: None):
        path = tmp_path_factory.mktemp("files") / name
        if isinstance(rows, str):
            text = rows
        elif ".xlsx" in name:
            book = openpyxl.Workbook()
            for row in rows:
                book.active.append(row)
            edit(book.active)
            book.save(path)
            return path
        elif ".csv" in name or ".tsv" in name:
            csv.writer(lines := io.StringIO(), delimiter=delimiter).writerows(rows)
            text = lines.getvalue()
        else:
            records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
            if ".parquet" in name:
                from pyarrow import Table, parquet

                parquet.write_table(Table.from_pylist(records), path)
                return path
            text = "\n".join(map(json.dumps, records)) if ".jsonl" in name else json.dumps(records, ensure_ascii=False)
        data = text.encode(encoding)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return save
