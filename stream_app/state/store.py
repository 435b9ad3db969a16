"""The entries of all incidents, and the counts by category, in Redis."""

from collections.abc import Collection, Mapping
from importlib.resources import files
from secrets import token_hex
from typing import Any, NamedTuple

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from risktag.errors import InputError
from stream_app.state.incident_state import Entry

TIMEOUT_SECONDS = 10


class Snapshot(NamedTuple):
    epoch: bytes | None  # None when Redis was emptied or restarted.
    rebuilding: bool
    entries: dict[str, Entry]


class Store:
    def __init__(self, url: str, labelled_topic: str) -> None:
        try:
            self._redis = Redis.from_url(
                url,
                socket_timeout=TIMEOUT_SECONDS,
                socket_connect_timeout=TIMEOUT_SECONDS,
                retry=Retry(NoBackoff(), 1),  # Once, for a connection that was closed while idle.
            )
        except ValueError:
            raise InputError("--redis must be a URL such as redis://127.0.0.1:6379/0, or rediss:// for TLS.") from None
        self._keys = [f"risktag:{labelled_topic}:{name}" for name in ("epoch", "entries", "results", "counts")]
        self._script = self._redis.register_script(files(__package__).joinpath("store.lua").read_text())

    async def check_eviction(self) -> None:
        if (policy := (await self._redis.info("memory")).get("maxmemory_policy", "")).startswith("allkeys"):
            raise InputError(f"Redis may evict corrections, with maxmemory-policy {policy}. Set it to noeviction.")

    async def read(self, ids: Collection[str]) -> Snapshot:
        epoch, rebuilding, summaries, results = await self._call("read", *ids)
        return Snapshot(epoch, bool(rebuilding), dict(zip(ids, map(Entry.load, summaries, results), strict=True)))

    async def write(self, epoch: bytes, entries: Mapping[str, Entry]) -> set[str] | None:
        """Stores each entry that is unchanged since it was read, and returns the others. None if the epoch is over."""
        arguments: list[str | bytes] = []
        for incident_id, entry in entries.items():
            arguments += incident_id, entry.next_summary(), entry.result or b""
        conflicts = await self._call("write", epoch, *arguments)
        return None if conflicts is None else {incident_id.decode() for incident_id in conflicts}

    async def end_epoch(self) -> None:
        await self._redis.delete(self._keys[0])

    async def begin_epoch(self) -> bytes | None:
        """A new epoch for the caller alone to fill, or None if another worker was first."""
        epoch: bytes | None = await self._call("begin", token_hex(8))
        return epoch

    async def finish_epoch(self, epoch: bytes) -> bool:
        return bool(await self._call("finish", epoch))

    async def _call(self, *arguments: str | bytes) -> Any:
        return await self._script(self._keys, arguments)
