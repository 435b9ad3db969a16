"""Whether the worker is making progress, and whether it can serve."""

import logging
from time import monotonic

log = logging.getLogger(__name__)


class Health:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._fine_at = monotonic()
        self._problems: dict[str, str] = {}

    def progress(self) -> None:
        """Work was done, or there is none to do."""
        self._fine_at = monotonic()

    def report(self, subject: str, problem: str | None, quietly: bool = False) -> None:
        """Set, or with None clear, a reason why the worker cannot serve. Each change is logged once."""
        if problem and problem != self._problems.get(subject) and not quietly:
            log.warning(problem)
        # Replaced whole, because the web server's thread reads it.
        self._problems = {key: text for key, text in (self._problems | {subject: problem}).items() if text}

    def has_problem(self, subject: str) -> bool:
        return subject in self._problems

    def stalled(self) -> list[str]:
        waited = monotonic() - self._fine_at
        return [f"There has been work and no progress for {waited:.0f} seconds."] if waited > self._patience else []

    def unready(self) -> list[str]:
        return [*self._problems.values(), *self.stalled()]
