"""The second Faust agent: asks a language model about doubtful results, and publishes its opinions as updates.

It follows the labelled topic in a consumer group of its own. So the fast result is always out first, the first agent
never waits for the language model, and the backlog outlives both the worker and Redis.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from weakref import WeakValueDictionary

from aiokafka.errors import GroupAuthorizationFailedError, KafkaError
from faust import StreamT
from prometheus_client import CollectorRegistry

from risktag.llm.client import Client
from risktag.llm.endpoint import Endpoint
from risktag.llm.errors import EndpointError, NoAnswerError
from risktag.llm.labelling import Labeller
from risktag.llm.opinion import Answer, answer_in, has_words
from risktag.taxonomy import Taxonomy
from stream_app.kafka.consumer import COMMIT_SECONDS
from stream_app.kafka.groups import RefusalError
from stream_app.opinions.backlog import Backlog, Case
from stream_app.opinions.metrics import OpinionMetrics, Outcome
from stream_app.opinions.texts import KAFKA_ANSWER_SECONDS, Texts
from stream_app.state.reconciliation import Reconciler
from stream_app.worker.driver import App
from stream_app.worker.outcomes import OpinionUpdate, Outcomes
from stream_app.worker.settings import Settings

FIRST_PAUSE_SECONDS = 1
LONGEST_PAUSE_SECONDS = 30
STORING_SECONDS = 0.02  # About how long after its publication a result is in Redis.
LEAVE_SECONDS = 5
LOG_REPEAT_SECONDS = 60

log = logging.getLogger(__name__)


class Opinions:
    def __init__(
        self,
        settings: Settings,
        endpoint: Endpoint,
        below: float,
        app: App,
        reconciler: Reconciler,
        settle: Callable[[Outcomes], Awaitable[None]],
        registry: CollectorRegistry,
    ) -> None:
        self._settings, self._app, self._reconciler, self._settle = settings, app, reconciler, settle
        self._client = Client(endpoint)
        self._metrics = OpinionMetrics(registry, self._client.usage)
        self._backlog = Backlog(settings.cluster, settings.session_timeout, below)
        self._texts = Texts(settings.cluster, settings.fields)
        self._turn = asyncio.Lock()  # One case at a time uses Redis or the producer, which the first agent needs too.
        self._asking: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self._logged_at = float("-inf")
        self._leaving = False

        self._questions = app.channel()
        app.agent(self._questions, name="opinion", concurrency=endpoint.concurrency)(self._answer)
        app.task(self._follow_results)

    def use(self, taxonomy: Taxonomy) -> None:
        self._taxonomy = taxonomy
        self._labeller = Labeller(self._client, taxonomy)

    async def leave(self) -> None:
        """Requests under way are given up. Their cases stay open, for the next worker."""
        self._leaving = True
        with suppress(TimeoutError, KafkaError):
            async with asyncio.timeout(LEAVE_SECONDS):
                await self._turn.acquire()  # For good, so that the process does not end in the middle of a publication.
                await self._backlog.leave()

    async def _follow_results(self) -> None:
        await self._app.feed.admitted.wait()
        try:
            await asyncio.gather(self._backlog.start(), self._texts.start())
            await asyncio.gather(self._repeat(self._find_questions), self._repeat(self._report_progress))
        except GroupAuthorizationFailedError:
            group = self._settings.cluster.opinions_group
            raise RefusalError(f'--llm needs the right to Read on the Kafka group "{group}". Grant it.') from None

    async def _repeat(self, action: Callable[[], Awaitable[None]]) -> None:
        """Goes on through Kafka's outages."""
        while not self._leaving:
            try:
                await action()
            except (KafkaError, TimeoutError) as error:
                if isinstance(error, KafkaError) and not error.retriable and not self._leaving:
                    raise
                self._warn(f"Kafka does not answer ({type(error).__name__}).")
                await asyncio.sleep(FIRST_PAUSE_SECONDS)

    async def _report_progress(self) -> None:
        await asyncio.sleep(COMMIT_SECONDS)
        await self._backlog.commit()
        cases = self._backlog.open_cases
        self._metrics.wait.set(max((case.age_seconds for case in cases), default=0))
        if (unread := await asyncio.wait_for(self._backlog.count_unread(), KAFKA_ANSWER_SECONDS)) is not None:
            self._metrics.backlog.set(unread + len(cases))

    async def _find_questions(self) -> None:
        await self._backlog.read()
        await asyncio.sleep(STORING_SECONDS)
        doubtful = await self._compare_with_redis([case for case in self._backlog.open_cases if case.text is None])
        texts = await self._texts.of(doubtful)
        for case in sorted(doubtful, key=lambda case: case.message.timestamp):
            case.text = texts.get(case)
            if case.text is None:
                self._close(case, "text_expired")
            elif has_words(case.text):
                await self._questions.send(value=case)
            else:
                self._backlog.close(case)

    async def _compare_with_redis(self, cases: list[Case]) -> list[Case]:
        """Returns the doubtful results that are current.

        A result is published before it is stored, so one that Redis lacks stays open for a session timeout. By then it
        has been replaced, or is an opinion whose worker died before storing it, and which may hide a newer result.
        """
        stored: set[Case] = set()
        async for states in self._reconciler.read_all({case.id for case in cases}):
            stored.update(case for case in cases if case.id in states and case.is_stored_in(states[case.id]))
        doubtful = []
        for case in cases:
            has_opinion = case.result["decided_by"] == "llm"
            if case in stored and not has_opinion:
                doubtful.append(case)
            elif case in stored:
                self._backlog.close(case)
            elif case.age_seconds > self._settings.session_timeout:
                if has_opinion:
                    await self._publish(case, answer_in(case.result, self._taxonomy))
                self._backlog.close(case)
        return doubtful

    async def _answer(self, cases: StreamT[Case]) -> None:
        """As many of these run as --llm-concurrency says."""
        pause = FIRST_PAUSE_SECONDS
        async for case in cases:
            try:
                # A result may be published twice, and its second case should find the opinion from the first.
                async with self._asking.setdefault((case.id, case.result["text_hash"]), asyncio.Lock()):
                    if case in self._backlog.open_cases:  # A rebalance leaves it to whoever reads it next.
                        self._close(case, await self._ask(case))
                pause = FIRST_PAUSE_SECONDS
            except EndpointError as error:
                self._metrics.failures.inc()
                self._warn(str(error))
                await asyncio.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
                await self._questions.send(value=case)  # At the back, since the fault may be with this text alone.
            except Exception as error:
                await self._app.crash(error)  # If it escaped, Faust's supervisor would restart the agent and go on.
                return

    async def _ask(self, case: Case) -> Outcome:
        assert case.text is not None
        while await self._awaits_opinion(case):
            labeller, started = self._labeller, monotonic()
            try:
                answer = await labeller.label(case.text)
            except NoAnswerError:
                return "unusable"
            self._metrics.seconds.observe(monotonic() - started)
            if labeller is self._labeller:  # Otherwise the model was swapped, and the answer is in its old taxonomy.
                return await self._conclude(case, answer)
        return "outdated"

    async def _conclude(self, case: Case, answer: Answer) -> Outcome:
        if not await self._awaits_opinion(case):
            return "outdated"
        if not await self._publish(case, answer):
            return "unusable"
        path = case.result["path"]
        return "agreed" if answer.code == (path[-1]["code"] if path else None) else "overruled"

    async def _awaits_opinion(self, case: Case) -> bool:
        async with self._turn:
            [states] = [states async for states in self._reconciler.read_all({case.id})]
        return states[case.id].awaits_opinion(case.result["text_hash"])

    async def _publish(self, case: Case, answer: Answer | None) -> bool:
        """False if the opinion would make the result too large for its topic."""
        outcomes = Outcomes(opinions=[OpinionUpdate(case.id, case.message, case.result["text_hash"], answer)])
        async with self._turn:
            await self._settle(outcomes)
        return not outcomes.rejected

    def _close(self, case: Case, outcome: Outcome) -> None:
        self._metrics.count(outcome)
        self._backlog.close(case)

    def _warn(self, problem: str) -> None:
        if monotonic() - self._logged_at > LOG_REPEAT_SECONDS:
            self._logged_at = monotonic()
            log.warning("Opinions are waiting. %s", problem)
