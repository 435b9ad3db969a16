"""Incidents in, result messages out, for the API, the file and the box on the overview."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from risktag.dimensions import add_dimensions, load_dimensions
from risktag.fields import Incident
from risktag.llm.endpoint import Endpoint
from risktag.llm.errors import EndpointError
from risktag.model import Model
from risktag_ui.web.settings import Settings

if TYPE_CHECKING:
    from risktag.llm.second_opinion import SecondOpinion

OPINION_SECONDS = 60  # Someone is waiting for a request, so it gets one retry and this long for each try.

Results = list[dict[str, Any]]

log = logging.getLogger(__name__)


class Classifier:
    def __init__(self, settings: Settings) -> None:
        self.model = _warmed_up(settings.model)
        self.dimensions = load_dimensions(settings.also, _warmed_up)
        self._for_files: SecondOpinion | None = None
        self._for_requests: SecondOpinion | None = None
        if settings.second_opinion:
            self._connect(*settings.second_opinion)

    def results(self, incidents: Sequence[Incident]) -> Results:
        """Those of the frozen models alone."""
        texts = [incident.text for incident in incidents]
        results = self.model.label(texts, [incident.id for incident in incidents]).results
        for result, incident in zip(results, incidents, strict=True):
            result["fields"] = incident.fields
        add_dimensions(results, texts, self.dimensions)
        return results

    def file_results(self, incidents: Sequence[Incident]) -> Results:
        """With second opinions, from the cache that `risktag classify` also uses. Raises EndpointError."""
        results = self.results(incidents)
        texts = [incident.text for incident in incidents]
        return self._for_files.revise_all(results, texts) if self._for_files else results

    async def with_opinions(self, results: Results, incidents: Sequence[Incident]) -> Results:
        """If the language model fails, the frozen model's results stand, and their `decided_by` says so."""
        if self._for_requests is None:
            return results
        texts = [incident.text for incident in incidents]
        tasks = [asyncio.create_task(revision) for revision in map(self._for_requests.revise, results, texts)]
        try:
            return await asyncio.gather(*tasks)
        except EndpointError as error:
            log.warning("Answering without a second opinion. %s", error)
            return results
        finally:
            for task in tasks:
                task.cancel()

    def _connect(self, endpoint: Endpoint, below: float) -> None:
        from risktag.llm.cache import AnswerCache
        from risktag.llm.client import Client
        from risktag.llm.second_opinion import SecondOpinion

        # A client serves either batches or one event loop.
        self._for_files = SecondOpinion(Client(endpoint, AnswerCache()), self.model.taxonomy, below)
        impatient = replace(endpoint, retries=1, timeout_seconds=OPINION_SECONDS)
        self._for_requests = SecondOpinion(Client(impatient), self.model.taxonomy, below)


def _warmed_up(path: Path) -> Model:
    model = Model.load(path)
    model.label(["Warm up."])  # So that no request waits for the compiler.
    return model
