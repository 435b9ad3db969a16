"""Asks for second opinions on a model's results: a batch at a time, or one at a time from an event loop."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from risktag.llm.client import Client
from risktag.llm.endpoint import DEFAULT_BELOW
from risktag.llm.errors import NoAnswerError
from risktag.llm.labelling import Labeller
from risktag.llm.opinion import Answer, apply_opinion, wants_opinion
from risktag.taxonomy import Taxonomy


class SecondOpinion:
    """Results are dictionaries, as `Model.label` gives them. Each method raises EndpointError if the server fails."""

    def __init__(self, client: Client, taxonomy: Taxonomy, below: float = DEFAULT_BELOW) -> None:
        self.labeller = Labeller(client, taxonomy)
        self.unanswered: Counter[str] = Counter()  # Why results that were asked about stayed the frozen model's.
        self._taxonomy = taxonomy
        self._below = below

    def wants(self, result: dict[str, Any], text: str) -> bool:
        return wants_opinion(result, text, self._below)

    async def revise(self, result: dict[str, Any], text: str) -> dict[str, Any]:
        """The result as the language model would have it, if it is worth asking about."""
        if not self.wants(result, text):
            return result
        try:
            return self._applied(result, await self.labeller.label(text))
        except NoAnswerError as error:
            return self._applied(result, error)

    def revise_all(
        self, results: Sequence[dict[str, Any]], texts: Sequence[str], on_done: Callable[[], object] = lambda: None
    ) -> list[dict[str, Any]]:
        """`revise` for each result, in order. It blocks, and calls `on_done` after each text that it asks about."""
        doubtful = [i for i, result in enumerate(results) if self.wants(result, texts[i])]
        revised = list(results)
        for i, answer in zip(doubtful, self.labeller.label_all([texts[i] for i in doubtful], on_done), strict=True):
            revised[i] = self._applied(results[i], answer)
        return revised

    def _applied(self, result: dict[str, Any], answer: Answer | NoAnswerError) -> dict[str, Any]:
        if isinstance(answer, NoAnswerError):
            self.unanswered[str(answer)] += 1
            return result
        return apply_opinion(result, answer, self._taxonomy)
