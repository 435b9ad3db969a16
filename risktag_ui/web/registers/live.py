"""Live mode: the results on the labelled topic, with answers published as corrections."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread
from typing import Any

from kafka import KafkaAdminClient
from pydantic import ValidationError
from redis import Redis, RedisError

from model_builder.review.selection import AMOUNT, DOUBT
from risktag.corrections import correction_of, with_correction
from risktag.errors import InputError, RisktagError
from risktag.fields import Incident
from risktag.messages import Correction, Result, text_hash
from risktag.model import Model
from risktag_ui.web.index import Index, Row
from risktag_ui.web.registers.base import Register, TextUnavailableError
from risktag_ui.web.registers.following import Follower
from risktag_ui.web.settings import LiveSource, Settings
from stream_app.kafka.admin import connect, offsets_of, require_topics
from stream_app.kafka.envelopes import BadRecordError, read_correction, read_incident
from stream_app.kafka.records import Record
from stream_app.state.access import current_state
from stream_app.state.store import BAD_URL, TIMEOUTS, explain
from stream_app.tools.corrections import publish_corrections
from stream_app.tools.reading import read_records
from stream_app.tools.results import read_result

POLL_SECONDS = 1
LOCK_SECONDS = 180  # Longer than a publication can take. It frees the lock of a server that was killed.
LOCK_WAIT_SECONDS = 10

Json = dict[str, Any]

log = logging.getLogger(__name__)


class LiveRegister(Register):
    """It also reads the corrections topic, so that an answer shows before a worker has applied it."""

    searches = "Ids, evidence and kept fields"

    def __init__(self, source: LiveSource, settings: Settings, model: Model) -> None:
        self._cluster, self._redis_url, self._topics = source.cluster, source.redis, source.cluster.topics
        self._fields, self._taxonomy = settings.fields, model.taxonomy
        self.name = self._topics.labelled
        self.why_empty = f'Results show here as soon as a worker publishes them on "{self.name}".'
        self.index = Index(model, settings.amount)
        self.queues = (DOUBT, AMOUNT) if settings.amount else (DOUBT,)
        try:
            self._redis = Redis.from_url(source.redis, **TIMEOUTS)
        except ValueError:
            raise InputError(BAD_URL) from None

        self._corrections: dict[str, Json | None] = {}  # By id. None for one that was withdrawn.
        self._changing = Lock()
        self._corrections_topic = Follower(self._cluster, self._topics.corrections, self._take_corrections)
        self._labelled_topic = Follower(self._cluster, self._topics.labelled, self._take_results)
        self._problem: str | None = None
        self._closed = Event()
        log.info('Reading "%s".', self.name)
        with connect(self._cluster) as admin:
            require_topics(admin, self._topics.labelled, self._topics.corrections)
            self._catch_up(admin)
        Thread(target=self._follow, daemon=True).start()

    def text_of(self, row: Row) -> str:
        if self._problem:
            raise TextUnavailableError("The text is in Kafka, which does not answer.")
        try:
            record = self._source_record(source) if (source := row.result.get("source")) else None
        except RisktagError as error:
            raise TextUnavailableError(f"The text cannot be read. {error}") from error
        if record is None:
            raise TextUnavailableError(
                "The text has expired: Kafka no longer holds this incident's record, and risktag keeps no copy."
                " Look it up by its id in the system that it came from."
            )
        with suppress(BadRecordError):
            incident = read_incident(record.key, record.value, self._fields)
            if isinstance(incident, Incident) and text_hash(incident.text) == row.result["text_hash"]:
                return incident.text
        raise TextUnavailableError(
            "The source record does not hold the text that was labelled."
            " Start this server with the same --id-field and --text-field as the workers."
        )

    def refresh(self) -> str | None:
        return self._problem

    def close(self) -> None:
        self._closed.set()

    @contextmanager
    def _locked(self, key: str) -> Iterator[None]:
        if self._problem:
            raise RisktagError("Kafka does not answer. Try again when it is back.")
        # Raises unless the workers keep their state here. A correction would stop a worker that has no Redis.
        current_state(self._redis_url, self._topics.labelled, key)
        name = f"risktag:{self._topics.labelled}:answering:{text_hash(key)}"
        lock = self._redis.lock(name, timeout=LOCK_SECONDS, blocking_timeout=LOCK_WAIT_SECONDS)
        try:
            acquired = lock.acquire()
        except RedisError as error:
            raise explain(error) from None
        if not acquired:
            raise RisktagError("Someone else's answer to this incident is being saved. Try again.")
        try:
            with connect(self._cluster) as admin:
                self._corrections_topic.catch_up(admin)
            yield
        finally:
            with suppress(RedisError):  # The answer is in Kafka all the same, and the lock expires.
                lock.release()

    def _store(self, row: Row, answer: Correction | None) -> None:
        # Paused, or a later answer from elsewhere could be read first and then hidden by this one.
        with self._corrections_topic.paused:
            publish_corrections(self._cluster, [answer] if answer else [], withdraw=[] if answer else [row.key])
            self._correct(row.key, answer)

    def _source_record(self, source: Json) -> Record | None:
        topic, partition, offset = source["topic"], source["partition"], source["offset"]
        with connect(self._cluster) as admin:
            require_topics(admin, topic)
            if offset not in offsets_of(admin, topic).get(partition, ()):
                return None
        records = list(read_records(self._cluster, topic, {partition: range(offset, offset + 1)}))
        return records[0] if records else None  # Compaction leaves gaps.

    def _follow(self) -> None:
        while not self._closed.wait(POLL_SECONDS):
            try:
                with connect(self._cluster) as admin:
                    while not self._closed.is_set():
                        self._catch_up(admin)
                        self._problem = None
                        self._closed.wait(POLL_SECONDS)
            except Exception as error:  # If this thread ended, the pages would go stale in silence.
                is_known = isinstance(error, RisktagError)
                problem = f"This page may be out of date. {error if is_known else 'The log says why.'}"
                if problem != self._problem:
                    log.warning(problem, exc_info=not is_known)
                self._problem = problem

    def _catch_up(self, admin: KafkaAdminClient) -> None:
        self._corrections_topic.catch_up(admin)
        self._labelled_topic.catch_up(admin)

    def _take_corrections(self, records: list[Record]) -> None:
        for record in records:
            with suppress(BadRecordError):  # The workers make it a dead letter.
                read = read_correction(record.key, record.value)
                self._correct(read.id, read if isinstance(read, Correction) else None)

    def _correct(self, incident_id: str, correction: Correction | None) -> None:
        with self._changing:
            self._corrections[incident_id] = correction.model_dump(mode="json") if correction else None
            self.index.put([self._row(row.result) for row in self.index.with_id(incident_id)])

    def _take_results(self, records: list[Record]) -> None:
        latest: dict[str, Json | None] = {}
        for record in records:
            if record.value is None:
                latest[(record.key or b"").decode(errors="replace")] = None
            elif result := read_result(record):
                with suppress(ValidationError):  # No worker wrote it.
                    latest[Result.model_validate(result).id] = result
        with self._changing:
            self.index.remove(incident_id for incident_id, result in latest.items() if result is None)
            self.index.put(self._row(result) for result in latest.values() if result)

    def _row(self, result: Json) -> Row:
        """The result as it will be once the workers have applied the latest correction."""
        applied = correction_of(result)
        latest = self._corrections.get(result["id"], applied)
        if _identity(latest) != _identity(applied):
            result = with_correction(result, latest, self._taxonomy)
        return Row(result["id"], result, None)


def _identity(correction: Json | None) -> list[str] | None:
    return [correction[name] for name in ("category", "who", "when")] if correction else None
