"""The workers' Redis for commands and pages: reading one incident, and erasing some. Each call blocks."""

from collections.abc import Sequence
from typing import Any

from redis import Redis, RedisError

from risktag.corrections import Json
from risktag.errors import InputError, RisktagError
from stream_app.kafka import exact_json
from stream_app.state.incident_state import IncidentState
from stream_app.state.store import BAD_URL, SCRIPT, TIMEOUTS, Keys, explain


def current_state(url: str, labelled_topic: str, incident_id: str) -> tuple[Json | None, Json | None]:
    """An incident's result and its correction."""
    generation, rebuilding, [summary], [result] = _call(url, labelled_topic, "read", incident_id)
    if rebuilding or not generation:
        raise RisktagError("Redis does not hold all the results now. A running worker rebuilds it: start one, or wait.")
    return exact_json.loads(result) if result else None, IncidentState.load(summary, result).correction


def forget(url: str, labelled_topic: str, ids: Sequence[str]) -> int:
    """Erases the ids, and returns how many Redis knew. Their tombstones must be on Kafka, or a rebuild undoes this."""
    return int(_call(url, labelled_topic, "forget", *ids))


def _call(url: str, labelled_topic: str, *arguments: str) -> Any:
    """An operation of store.lua."""
    try:
        redis = Redis.from_url(url, **TIMEOUTS)
    except ValueError:
        raise InputError(BAD_URL) from None
    try:
        with redis:
            return redis.register_script(SCRIPT)(Keys.of(labelled_topic), arguments)
    except RedisError as error:
        raise explain(error) from None
