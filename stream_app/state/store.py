"""The states of all incidents, and the counts by category, in Redis."""

from collections.abc import Collection, Mapping
from importlib.resources import files
from secrets import token_hex
from typing import Any, NamedTuple, Self

import hiredis
from redis import exceptions
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from risktag.errors import InputError, RisktagError
from stream_app.state.incident_state import IncidentState

TIMEOUTS: dict[str, Any] = {"socket_timeout": 10, "socket_connect_timeout": 10}
SCRIPT = files(__package__).joinpath("store.lua").read_text()
RIGHTS = (
    "~risktag:* +evalsha +script|load +info +select +get +set +del +unlink +ttl +expire +persist "
    "+hget +hmget +hset +hdel +hincrby +hlen"
)
BAD_URL = "--redis must be a URL such as redis://127.0.0.1:6379/0, or rediss:// for TLS."

OUTAGES = (exceptions.ConnectionError, exceptions.TimeoutError, exceptions.ReadOnlyError, exceptions.OutOfMemoryError)
OUTAGE_CODES = ("NOREPLICAS", "MASTERDOWN", "MISCONF", "BUSY")  # Replies that say "not now".
SIGN_IN_ERRORS = (exceptions.AuthenticationError, exceptions.AuthorizationError)


class Keys(NamedTuple):
    generation: str
    summaries: str
    results: str
    counts: str
    sizes: str
    held: str

    @classmethod
    def of(cls, labelled_topic: str) -> Self:
        names = "epoch", "entries", "results", "counts", "sizes", "held"  # The first four are format 1's.
        return cls(*(f"risktag:{labelled_topic}:{name}" for name in names))


class Snapshot(NamedTuple):
    generation: bytes | None  # None when Redis was emptied or restarted, or has lost a key.
    rebuilding: bool
    states: dict[str, IncidentState]


def outage_of(error: exceptions.RedisError) -> str | None:
    """The name of the error, if it will pass without any change to the worker's settings."""
    if isinstance(error, OUTAGES) and not isinstance(error, SIGN_IN_ERRORS):
        return type(error).__name__
    code = getattr(error, "status_code", None) or str(error).partition(" ")[0]
    return code if code in OUTAGE_CODES else None


def explain(error: exceptions.RedisError) -> RisktagError:
    lacks_right = any(words in str(error) for words in ("no permissions", "can't run", "can't access", "ACL failure"))
    if lacks_right or isinstance(error, exceptions.NoPermissionError):
        return RisktagError(f"The Redis user lacks a right. Grant it: {RIGHTS}")
    if isinstance(error, SIGN_IN_ERRORS):
        return RisktagError("Redis refused the user or password in --redis.")
    if outage := outage_of(error):
        return RisktagError(f"Redis is not available ({outage}). Check --redis, and try again.")
    return RisktagError(f"Redis refused a command: {error}")


def _with_compiled_packing(connection_class: Any) -> Any:
    """redis-py's asyncio client packs commands in Python, which is slow for the thousands of arguments of a batch."""

    class Connection(connection_class):  # type: ignore[misc]
        def pack_command(self, name: str, *arguments: Any) -> list[bytes]:
            command: Any = (*name.split(), *arguments)  # hiredis is annotated as taking a tuple of one.
            return [hiredis.pack_command(command)]

    return Connection


class Store:
    def __init__(self, url: str, labelled_topic: str) -> None:
        try:
            # One retry, for a connection that was closed while idle.
            self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 1), **TIMEOUTS)
        except ValueError:
            raise InputError(BAD_URL) from None
        pool = self._redis.connection_pool
        pool.connection_class = _with_compiled_packing(pool.connection_class)
        self._keys = Keys.of(labelled_topic)
        self._script = self._redis.register_script(SCRIPT)

    async def check_eviction(self) -> None:
        if (policy := (await self._redis.info("memory")).get("maxmemory_policy", "")).startswith("allkeys"):
            raise InputError(f"Redis may evict corrections, with maxmemory-policy {policy}. Set it to noeviction.")

    async def read(self, ids: Collection[str]) -> Snapshot:
        """The states of these ids, or of only some if their results are large."""
        generation, rebuilding, summaries, results = await self._call("read", *ids)
        states = dict(zip(ids, map(IncidentState.load, summaries, results), strict=False))
        return Snapshot(generation, bool(rebuilding), states)

    async def read_held(self, ids: list[str]) -> dict[str, IncidentState]:
        """What earlier generations knew of corrections that had no result."""
        summaries: Any = await self._redis.hmget(self._keys.held, ids) if ids else []
        return dict(zip(ids, map(IncidentState.load, summaries), strict=True))

    async def write(self, generation: bytes, states: Mapping[str, IncidentState]) -> set[str] | None:
        """Stores each state that is unchanged since it was read, and returns the ids of the others.

        None if the generation is over.
        """
        arguments: list[str | bytes] = []
        for incident_id, state in states.items():
            arguments += incident_id, state.next_summary(), state.result or b""
        conflicts = await self._call("write", generation, *arguments)
        return None if conflicts is None else {incident_id.decode() for incident_id in conflicts}

    async def end_generation(self) -> None:
        await self._redis.delete(self._keys.generation)

    async def begin_generation(self) -> bytes | None:
        """A new generation for the caller alone to fill, or None if another worker was first."""
        generation: bytes | None = await self._call("begin", token_hex(8))
        return generation

    async def finish_generation(self, generation: bytes) -> bool:
        return bool(await self._call("finish", generation))

    async def _call(self, *arguments: str | bytes) -> Any:
        return await self._script(self._keys, arguments)
