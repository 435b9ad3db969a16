"""The answers file: a CSV file with a row for each answered incident, which `read_labels` also reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import ValidationError

from risktag.errors import InputError, RisktagError
from risktag.fields import as_text
from risktag.files.formats.opening import open_table
from risktag.files.own_files import ANSWERS_FORMAT, ANSWERS_VERSION, QUEUE, defused, restore
from risktag.files.writers import write_rows
from risktag.messages import Correction, text_hash
from risktag.taxonomy import PATH_SEPARATOR
from risktag.text.markup import escaped, plain_text

COLUMNS = ("id", "text", "label", "who", "when", "note", QUEUE, ANSWERS_FORMAT)
LOCK_SECONDS = 10

Answered = tuple[str, str]  # An incident's id and the hash of its text. Another file may use the same ids.
Cells = dict[str, str]


class AnswersFile:
    """Each change replaces the whole file by a rename, so a kill at any moment leaves it whole.

    Rows about other incidents, and columns that someone has added, are kept.
    """

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() != ".csv":
            raise InputError(f"--answers {path}: give a file whose name ends in .csv.")
        self.path = path
        self.answers: dict[Answered, Correction] = {}
        self._columns = list(COLUMNS)
        self._rows: dict[Answered, Cells] = {}
        self._stamp: tuple[int, ...] | None = None
        self._lock = FileLock(path.resolve().with_name(f".{path.resolve().name}.lock"), LOCK_SECONDS)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps out any other server that was given the same file."""
        try:
            with self._lock:
                yield
        except Timeout:
            raise RisktagError(f"Another program has held {self.path} for {LOCK_SECONDS} seconds. Try again.") from None
        except OSError as error:
            raise RisktagError(
                f"{self.path} cannot be written: {error.strerror}. Mend that, or change --answers."
            ) from error

    def reread(self) -> set[Answered]:
        """Reads the file if it has changed since last time, and returns whose answers differ."""
        if (stamp := self._current_stamp()) == self._stamp:
            return set()
        before = self.answers
        self._read()
        self._stamp = stamp
        return {key for key in before.keys() | self.answers.keys() if before.get(key) != self.answers.get(key)}

    def put(self, incident_id: str, text: str, answer: Correction | None) -> None:
        key = incident_id, text_hash(text)
        rows, answers = dict(self._rows), dict(self.answers)
        # Moved to the end, since among labels for one text a build takes the last.
        earlier = rows.pop(key, {})
        answers.pop(key, None)
        if answer:
            rows[key] = earlier | _cells(answer, text)
            answers[key] = _answer(rows[key], key)  # As it will be read after a restart.
        write_rows(
            self.path, self._columns, ([defused(row.get(name, "")) for name in self._columns] for row in rows.values())
        )
        self._rows, self.answers, self._stamp = rows, answers, self._current_stamp()

    def _current_stamp(self) -> tuple[int, ...] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return (status.st_ino, status.st_size, status.st_mtime_ns) if status.st_size else None

    def _read(self) -> None:
        columns, rows, answers = list(COLUMNS), {}, {}
        if self._current_stamp():
            with open_table(self.path, lambda names: len(set(COLUMNS).intersection(names))) as table:
                if not set(COLUMNS).issubset(columns := table.columns):
                    problem = f"{self.path} is not an answers file of `risktag web`, so it is left alone."
                    raise InputError(f"{problem} Choose another name with --answers.")
                restore(table)
                for number, record in table.records:
                    cells = {name: as_text(value) for name, value in record.items()}
                    key = cells["id"].strip(), text_hash(plain_text(cells.get("text", "")))
                    rows[key] = cells
                    try:
                        if cells.get("label"):
                            answers[key] = _answer(cells, key)
                    except ValidationError as error:
                        first = error.errors()[0]
                        raise table.error(f'"{first["loc"][0]}" cannot be read. {first["msg"]}.', number) from None
        self._columns, self._rows, self.answers = columns, rows, answers


def _cells(answer: Correction, text: str) -> Cells:
    when = answer.when.isoformat()
    # A path and not a code, which a spreadsheet would turn from 1.10 into 1.1.
    label = PATH_SEPARATOR.join(answer.names) if answer.names else answer.category
    values = answer.id, escaped(text), label, answer.who, when, answer.why, answer.review_queue, ANSWERS_VERSION
    return dict(zip(COLUMNS, map(as_text, values), strict=True))


def _answer(cells: Cells, key: Answered) -> Correction:
    return Correction.model_validate(
        {
            "id": key[0],
            "text_hash": key[1],
            "category": cells["label"],
            "who": cells.get("who"),
            "when": cells.get("when"),
            "why": cells.get("note") or None,
            "review_queue": cells.get(QUEUE) or None,
        }
    )
