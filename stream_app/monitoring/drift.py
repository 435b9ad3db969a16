"""How far recent incidents are from the corpus that the model was built on."""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from itertools import repeat

WINDOW = 1_000  # Incidents rather than hours, because a feed may bring one a day.


class Drift:
    def __init__(self) -> None:
        self._built_mix: Mapping[str, float] = {}
        self._codes: deque[str] = deque(maxlen=WINDOW)
        self._words: deque[tuple[float, float]] = deque(maxlen=WINDOW)  # All and unknown, spread evenly over a batch.

    def start(self, built_mix: Mapping[str, float]) -> None:
        self._built_mix = built_mix
        self._codes.clear()
        self._words.clear()

    def add(self, codes: Sequence[str], words: int, unknown_words: int) -> None:
        """A batch, with each incident's top-level code, or "" if it got none."""
        if codes:
            self._codes.extend(codes)
            self._words.extend(repeat((words / len(codes), unknown_words / len(codes)), len(codes)))

    def incidents(self) -> int:
        return len(self._codes)

    def unknown_words(self) -> float:
        recent = self._words.copy()  # A scrape runs on another thread.
        words = sum(count for count, _ in recent)
        return sum(unknown for _, unknown in recent) / words if words else 0.0

    def distance(self) -> float:
        """The share of labelled incidents that would have to change category for the two mixes to match."""
        counts, built = Counter(filter(None, self._codes.copy())), self._built_mix
        if not (total := counts.total()) or not built:
            return 0.0
        return sum(abs(counts[code] / total - built.get(code, 0)) for code in counts.keys() | built.keys()) / 2
