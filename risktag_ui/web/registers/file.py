"""File mode: the incidents of one file, with answers in an answers file."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock

from model_builder.review.selection import AMOUNT, DOUBT, RANDOM, WORTH_LABELLING
from risktag.corrections import with_correction
from risktag.errors import InputError
from risktag.files import read_incidents
from risktag.files.incidents import in_batches
from risktag.files.overwriting import check_overwrite
from risktag.messages import Correction
from risktag_ui.web.classifier import Classifier
from risktag_ui.web.index import Index, Row
from risktag_ui.web.registers.answers_file import AnswersFile
from risktag_ui.web.registers.base import Register
from risktag_ui.web.settings import FileSource, Settings

log = logging.getLogger(__name__)


class FileRegister(Register):
    searches = "Texts, ids and kept fields"

    def __init__(self, source: FileSource, settings: Settings, classifier: Classifier) -> None:
        self.name = source.incidents.name
        self.why_empty = f"{self.name} has no rows under its header."
        self.index = Index(classifier.model, settings.amount)
        self.queues = (WORTH_LABELLING, DOUBT, *([AMOUNT] if settings.amount else []), RANDOM)
        check_overwrite(source.answers, source.incidents, force=True)  # Refuses the input itself.
        self.answers_file = AnswersFile(source.answers)
        self._taxonomy = classifier.model.taxonomy
        self._lock = Lock()
        with self.answers_file.locked():  # Fails now, and not at the first answer, if the folder is read-only.
            self.answers_file.reread()

        log.info("Labelling %s.", source.incidents)
        fields = replace(settings.fields, keep=settings.shown_fields)
        uses: Counter[str] = Counter()
        for incidents in in_batches(read_incidents(source.incidents, fields)):
            rows = []
            for incident, result in zip(incidents, classifier.file_results(incidents), strict=True):
                uses[incident.id] += 1
                key = incident.id if uses[incident.id] == 1 else f"{incident.id}\n{uses[incident.id]}"
                rows.append(self._with_answer(Row(key, result, incident.text)))
            self.index.put(rows)

    def text_of(self, row: Row) -> str:
        return row.text or ""

    def refresh(self) -> str | None:
        try:
            with self._lock:
                self._reread()
        except (InputError, OSError) as error:
            return f"The answers file cannot be read. {error}"
        return None

    def close(self) -> None:
        """Nothing is left open."""

    @contextmanager
    def _locked(self, key: str) -> Iterator[None]:
        with self._lock, self.answers_file.locked():
            self._reread()
            yield

    def _store(self, row: Row, answer: Correction | None) -> None:
        if answer and not row.text:
            raise InputError("A label with no text would stop `build` and `evaluate`. Add the text to the file.")
        self.answers_file.put(row.result["id"], self.text_of(row), answer)
        self._apply(row.result["id"])

    def _reread(self) -> None:
        for incident_id, _ in self.answers_file.reread():
            self._apply(incident_id)

    def _apply(self, incident_id: str) -> None:
        self.index.put(map(self._with_answer, self.index.with_id(incident_id)))

    def _with_answer(self, row: Row) -> Row:
        answer = self.answers_file.answers.get((row.result["id"], row.result["text_hash"]))
        correction = answer.model_dump(mode="json") if answer else None
        return row._replace(result=with_correction(row.result, correction, self._taxonomy))
