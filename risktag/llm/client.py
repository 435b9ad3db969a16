"""The one client, for any server that speaks OpenAI's chat protocol."""

import asyncio
import json
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import openai
from pydantic import ValidationError

from risktag.llm.cache import AnswerCache
from risktag.llm.completion import Completion
from risktag.llm.endpoint import KEY_VARIABLE, Endpoint
from risktag.llm.errors import EndpointError, NoAnswerError
from risktag.llm.request import Request, one_line, shortened

Item = TypeVar("Item")
Output = TypeVar("Output")

CONNECT_SECONDS = 10
REJECTIONS = (400, 413, 422)
STATUSES_OF_ONE_TEXT = (*REJECTIONS, 500)  # A text can cause these: by its length, a content filter or a server's bug.
OPTIONAL_PARAMETERS = ("temperature", "max_tokens")  # Hosted reasoning models refuse these.
MAX_QUOTED_CHARACTERS = 300
MAX_FAILURES_AT_START = 20  # With no usable answer among these, the fault is in the set-up and not in the texts.
THIS_MACHINE = ("localhost", "127.0.0.1", "[::1]")


@dataclass
class Usage:
    requests: int = 0  # Every try counts.
    cached_answers: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Client:
    """Either call `ask_each`, from any thread, or await `ask` in one event loop and `close` before that loop ends."""

    def __init__(self, endpoint: Endpoint, cache: AnswerCache | None = None) -> None:
        self.endpoint = endpoint
        self.usage = Usage()
        self._cache = cache
        self._api: openai.AsyncOpenAI | None = None
        self._slots = asyncio.Semaphore(endpoint.concurrency)
        self._one_batch_at_a_time = threading.Lock()
        self._next_start = 0.0
        self._refused_parameters: set[str] = set()
        self._has_answered = False
        self._failures = 0

    async def ask(self, request: Request, parse: Callable[[str], Output]) -> Output:
        """The parsed answer. Only answers that `parse` accepts are cached."""
        if self._cache and (content := self._cache.get(self._cache_key(request))):
            self.usage.cached_answers += 1
            return parse(content)
        async with self._slots:
            content = (await self._complete(request)).content()
        try:
            answer = parse(content)
        except ValidationError:
            raise NoAnswerError("the answer was not the JSON that was asked for") from None
        if self._cache:
            self._cache.put(self._cache_key(request), content)
        return answer

    def ask_each(
        self, ask: Callable[[Item], Awaitable[Output]], items: Sequence[Item], on_done: Callable[[], object]
    ) -> list[Output | NoAnswerError]:
        """Runs `ask` for every item, several at once, and blocks until all are done or the server has failed."""
        outputs: dict[int, Output | NoAnswerError] = {}
        waiting = enumerate(items)
        failures: list[EndpointError] = []

        async def work() -> None:
            for position, item in waiting:
                try:
                    outputs[position] = await self._output_or_failure(ask(item))
                except EndpointError as error:
                    failures.append(error)
                if failures:  # Requests under way are left to finish, since they will be paid for.
                    return
                on_done()

        async def run() -> None:
            try:
                await asyncio.gather(*(work() for _ in range(self.endpoint.concurrency)))
            finally:
                await self.close()

        with self._one_batch_at_a_time:
            asyncio.run(run())
        if failures:
            raise failures[0]
        return [outputs[position] for position in range(len(items))]

    def is_cached(self, request: Request) -> bool:
        return bool(self._cache and self._cache.get(self._cache_key(request)))

    async def close(self) -> None:
        if self._api:
            await self._api.close()
        self._api = None
        self._slots = asyncio.Semaphore(self.endpoint.concurrency)  # The old one is tied to its event loop.

    async def _output_or_failure(self, asking: Awaitable[Output]) -> Output | NoAnswerError:
        try:
            output = await asking
        except NoAnswerError as error:
            self._failures += 1
            if self._failures >= MAX_FAILURES_AT_START and not self._has_answered:
                raise self._error(f"gave no usable answer in {self._failures} tries: {error}. Try another.") from None
            return error
        self._has_answered = True
        return output

    def _cache_key(self, request: Request) -> str:
        return json.dumps([self.endpoint.base_url, request.body(self.endpoint.model)])

    async def _complete(self, request: Request) -> Completion:
        try:
            return await self._post(request)
        except openai.APIStatusError as error:
            if error.status_code not in STATUSES_OF_ONE_TEXT:
                raise self._status_error(error.status_code) from None
        await self._check_without_data(request)
        try:
            return await self._post(request)  # The server works now, but may have only just recovered.
        except openai.APIStatusError as error:
            if error.status_code not in STATUSES_OF_ONE_TEXT:
                raise self._status_error(error.status_code) from None
            raise NoAnswerError("the server rejected the text, perhaps as too long or through a filter") from None

    async def _check_without_data(self, request: Request) -> None:
        """Raises EndpointError if the fault is not in the text. With no text sent, the server's words can be quoted."""
        try:
            await self._post(replace(request, data={}))
        except openai.APIStatusError as error:
            if error.status_code not in REJECTIONS:
                raise self._status_error(error.status_code) from None
            said = error.message.replace(self.endpoint.key, "…") if self.endpoint.key else error.message
            raise self._error(f"rejects the request: {shortened(one_line(said), MAX_QUOTED_CHARACTERS)}") from None

    async def _post(self, request: Request) -> Completion:
        body = request.body(self.endpoint.model)
        if "temperature" in self._refused_parameters:
            del body["temperature"]
        if "max_tokens" in self._refused_parameters:  # Tried first, since Ollama ignores the newer name.
            body["max_completion_tokens"] = body.pop("max_tokens")
        self._api = self._api or self._connect()
        try:
            reply = await self._api.post("/chat/completions", body=body, cast_to=bytes)
            completion = Completion.model_validate_json(reply)
        except openai.BadRequestError as error:
            if error.param not in OPTIONAL_PARAMETERS or error.param not in body:
                raise
            self._refused_parameters.add(error.param)
            return await self._post(request)
        except openai.APITimeoutError:
            raise self._error("did not answer in time. Check the server, or lower --llm-concurrency.") from None
        except openai.APIConnectionError as error:
            is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error.__cause__)
            advice = (
                "Name its certificate authority in SSL_CERT_FILE." if is_untrusted else "Check --llm and the server."
            )
            raise self._error(f"cannot be reached. {advice}") from None
        except ValidationError:
            raise self._error("did not reply with a chat completion. Check --llm, which often ends in /v1.") from None
        if completion.usage:
            self.usage.input_tokens += completion.usage.prompt_tokens or 0
            self.usage.output_tokens += completion.usage.completion_tokens or 0
        return completion

    def _connect(self) -> openai.AsyncOpenAI:
        return openai.AsyncOpenAI(
            base_url=self.endpoint.base_url,
            default_query=dict(parse_qsl(urlsplit(self.endpoint.url).query)),
            api_key="unused",  # The library insists on one. `_before_each_try` sets the real header.
            max_retries=self.endpoint.retries,
            timeout=openai.Timeout(self.endpoint.timeout_seconds, connect=CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,  # Texts go only to the address that the user gave.
                mounts={f"all://{host}": None for host in THIS_MACHINE},  # Never through a proxy.
                event_hooks={"request": [self._before_each_try]},
            ),
        )

    async def _before_each_try(self, request: Any) -> None:
        # The library fills headers from OPENAI_* variables, which were set for some other server.
        request.headers.clear()
        request.headers["Host"] = request.url.netloc.decode()
        request.headers["User-Agent"] = "risktag"
        request.headers["Accept"] = request.headers["Content-Type"] = "application/json"
        request.headers["Content-Length"] = str(len(request.content))
        if self.endpoint.key:
            request.headers["Authorization"] = f"Bearer {self.endpoint.key}"
        if self.endpoint.requests_per_minute:
            start = max(self._next_start, time.monotonic())
            self._next_start = start + 60 / self.endpoint.requests_per_minute
            await asyncio.sleep(start - time.monotonic())
        self.usage.requests += 1

    def _status_error(self, status: int) -> EndpointError:
        if status in (401, 403):
            advice = f"Check the key in {KEY_VARIABLE}." if self.endpoint.key else f"Put its key in {KEY_VARIABLE}."
        elif status in (404, 405):
            advice = "Check --llm-model, and --llm, which often ends in /v1."
        elif status == 429:
            advice = "It is over its rate limit or quota. Try again later, or lower --llm-rate."
        elif status < 400:
            advice = "That is a redirect, which is not followed. Give --llm the final address."
        else:
            advice = "See the server's log, and try again."
        return self._error(f"answered with HTTP {status}. {advice}")

    def _error(self, what: str) -> EndpointError:
        return EndpointError(f'The language model "{self.endpoint.model}" at {self.endpoint.base_url} {what}')
