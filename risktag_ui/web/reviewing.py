"""The review queues: what each reviewer sees next, and answering, skipping and undoing."""

from collections import defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from threading import Lock
from time import monotonic

from model_builder.review.selection import RANDOM, WORTH_LABELLING, choose
from risktag.fields import Incident
from risktag.messages import Correction
from risktag.model import Model
from risktag.taxonomy import NO_INCIDENT, Category
from risktag_ui.web.index import Row
from risktag_ui.web.registers.base import Register, answer_of

OPENED_DIRECTLY = "search"  # The queue of an answer given on an incident's own page.
CHOSEN_AT_ONCE = 100  # As many as `risktag review` puts in a workbook.
CHOSEN_AHEAD = 20  # With this many left, the next ones are chosen in the background, which takes seconds.
RESERVED_SECONDS = 600  # How long an incident on one reviewer's screen is kept from the others.


class Reviewing:
    """Answers are the register's to keep. Skips and reservations last only as long as the process."""

    def __init__(self, register: Register, model: Model) -> None:
        self._register, self._index, self._model = register, register.index, model
        self._lock = Lock()
        self._skipped: defaultdict[str, set[str]] = defaultdict(set)  # Keys, by reviewer.
        self._reserved: dict[str, tuple[str, float]] = {}  # By reviewer: a key, and until when.
        self._replaced: dict[tuple[str, datetime], Correction] = {}  # By the id and time of the answer that did it.
        self._chosen: list[str] = []
        self._chooser = ThreadPoolExecutor(1)
        self._upcoming: Future[list[str]] | None = None
        if WORTH_LABELLING in register.queues:
            self._chosen = self._choose(set())

    def next_row(self, who: str, queue: str) -> Row | None:
        with self._lock:
            now = monotonic()
            reserved = {key for other, (key, until) in self._reserved.items() if other != who and until > now}
            passed_over = self._skipped[who] | reserved
            if queue == WORTH_LABELLING:
                row = self._next_chosen(passed_over)
            else:
                row = self._index.first_unanswered(queue, passed_over)
            if row:
                self._reserved[who] = row.key, now + RESERVED_SECONDS
            return row

    def answer(self, who: str, row: Row, seen: str, category: Category | None, note: str, queue: str) -> None:
        """No category means that the text is no incident."""
        earlier = answer_of(row)
        if earlier and earlier.review_queue == RANDOM:
            queue = RANDOM  # Mending an answer does not take its incident out of the fair sample.
        answer = Correction(
            id=row.result["id"],
            category=category.code if category else NO_INCIDENT,
            names=list(category.path) if category else [],
            who=who,
            when=datetime.now(UTC),
            why=" ".join(note.split()) or None,
            text_hash=row.result["text_hash"],
            review_queue=queue,
        )
        if replaced := self._register.save(row.key, seen, answer):
            self._replaced[answer.id, answer.when] = replaced

    def undo(self, row: Row, seen: str) -> None:
        """Puts back the answer that the row's present one replaced, or none."""
        answer = answer_of(row)
        self._register.save(row.key, seen, self._replaced.get((answer.id, answer.when)) if answer else None)

    def skip(self, who: str, key: str) -> None:
        with self._lock:
            self._skipped[who].add(key)

    def count_skipped(self, who: str) -> int:
        return len(self._skipped.get(who, ()))

    def forget_skips(self, who: str) -> None:
        with self._lock:
            self._skipped.pop(who, None)

    def _first_open(self, keys: list[str], passed_over: set[str]) -> Row | None:
        rows = (self._index.get(key) for key in keys if key not in passed_over)
        return next((row for row in rows if row and "correction" not in row.result), None)

    def _next_chosen(self, passed_over: set[str]) -> Row | None:
        row = self._first_open(self._chosen, passed_over)
        while row is None:
            upcoming, self._upcoming = self._upcoming, None
            keys = upcoming.result() if upcoming else self._choose(set(self._chosen))
            if not keys and not upcoming:
                return None
            self._chosen += keys
            row = self._first_open(keys, passed_over)
        if self._upcoming is None and row.key in self._chosen[-CHOSEN_AHEAD:]:
            self._upcoming = self._chooser.submit(self._choose, set(self._chosen))
        return row

    def _choose(self, already_chosen: set[str]) -> list[str]:
        texts = self._index.unanswered_texts()
        incidents = (Incident(key, text, {}) for key, text in texts if key not in already_chosen)
        return [incident.id for incident in choose(self._model, incidents, CHOSEN_AT_ONCE, seed=0)]
