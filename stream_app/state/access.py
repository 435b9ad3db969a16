"""The workers' Redis for commands and pages: reading current results, and erasing incidents. Each call blocks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from redis import Redis, exceptions

from risktag.corrections import Json
from risktag.errors import InputError, RisktagError
from stream_app.kafka import exact_json
from stream_app.state.incident_state import IncidentState
from stream_app.state.store import BAD_URL, SCRIPT, TIMEOUTS, Keys, explain

AT_ONCE = 1_000
INCOMPLETE = "Redis does not hold all the results now. A running worker rebuilds it: start one, or wait for it."


class Connection(NamedTuple):
    redis: Redis
    keys: Keys
    call: Callable[..., Any]  # An operation of store.lua.


def current_results(url: str, labelled_topic: str) -> Iterator[Json]:
    """The nested result of each incident that is not deleted, corrections included, in no order."""
    with _connect(url, labelled_topic) as connection:
        generation = _read(connection)[0]
        seen = set()  # A scan may return an id twice.
        for incident_id, result in connection.redis.hscan_iter(connection.keys.results, count=AT_ONCE):
            if incident_id not in seen:
                seen.add(incident_id)
                yield exact_json.loads(result)
        if _read(connection)[0] != generation:
            raise RisktagError(INCOMPLETE)


def current_state(url: str, labelled_topic: str, incident_id: str) -> tuple[Json | None, Json | None]:
    """An incident's result and its correction."""
    with _connect(url, labelled_topic) as connection:
        _, _, [summary], [result] = _read(connection, incident_id)
    return exact_json.loads(result) if result else None, IncidentState.load(summary, result).correction


def forget(url: str, labelled_topic: str, ids: Sequence[str]) -> int:
    """Erases the ids, and returns how many Redis knew. Their tombstones must be on Kafka, or a rebuild undoes this."""
    with _connect(url, labelled_topic) as connection:
        return sum(connection.call("forget", *ids[start : start + AT_ONCE]) for start in range(0, len(ids), AT_ONCE))


def _read(connection: Connection, *ids: str) -> Any:
    reply = connection.call("read", *ids)
    generation, rebuilding, *_ = reply
    if rebuilding or not generation:
        raise RisktagError(INCOMPLETE)
    return reply


@contextmanager
def _connect(url: str, labelled_topic: str) -> Iterator[Connection]:
    try:
        redis = Redis.from_url(url, **TIMEOUTS)
    except ValueError:
        raise InputError(BAD_URL) from None
    keys, script = Keys.of(labelled_topic), redis.register_script(SCRIPT)
    try:
        yield Connection(redis, keys, lambda *arguments: script(keys, arguments))
    except exceptions.RedisError as error:
        raise explain(error) from None
    finally:
        redis.close()
