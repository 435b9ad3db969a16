"""What the pages need from a register, and the check that keeps two reviewers from overwriting each other."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager

from risktag.corrections import correction_of
from risktag.errors import RisktagError
from risktag.messages import Correction, text_hash
from risktag_ui.web.index import Index, Row


class ChangedMeanwhileError(RisktagError):
    """The incident or its answer is no longer what the reviewer saw."""


class TextUnavailableError(RisktagError):
    """The message says why, for the reviewer."""


class Register(ABC):
    name: str  # Of the file or topic.
    searches: str  # What a search covers.
    why_empty: str  # For when it has no incidents.
    index: Index
    queues: tuple[str, ...]  # Those that it can offer, the default first.

    def save(self, key: str, seen: str, answer: Correction | None) -> Correction | None:
        """Stores an answer, or with None withdraws it, if the row's `version` is still `seen`.

        Returns the answer that it replaced, and only once the new one would survive a crash.
        """
        with self._locked(key):
            row = self.index.get(key)
            if row is None or version(row) != seen:
                raise ChangedMeanwhileError
            self._store(row, answer)
            return answer_of(row)

    @abstractmethod
    def text_of(self, row: Row) -> str:
        """Raises TextUnavailableError."""

    @abstractmethod
    def refresh(self) -> str | None:
        """Called before each page. Returns the reason, if the page may be out of date."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _locked(self, key: str) -> AbstractContextManager[None]:
        """Keeps out other threads and other servers, and brings the incident's row up to date."""

    @abstractmethod
    def _store(self, row: Row, answer: Correction | None) -> None: ...


def answer_of(row: Row) -> Correction | None:
    correction = correction_of(row.result)
    return Correction.model_validate(correction) if correction else None


def version(row: Row) -> str:
    """Changes with the incident's text and with its answer."""
    answer = answer_of(row)
    given = (answer.category, answer.who, answer.when.timestamp(), answer.why) if answer else None
    return text_hash(repr((row.result["text_hash"], given)))
