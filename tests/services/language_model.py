"""A stand-in for a language model's server. It answers as it is told to, and keeps the requests that it got."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    """A request, as it arrived."""

    path: str
    headers: dict  # With lower-case names.
    body: dict
    when: float = field(default_factory=time.monotonic)

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][-1]["content"])

    @property
    def incident(self):
        return self.data.get("incident")

    @property
    def options(self):
        """The categories that the schema allows."""
        category = self.body["response_format"]["json_schema"]["schema"]["properties"]["category"]
        return [value for part in category.get("anyOf", [category]) for value in part["enum"]]


@dataclass
class Reply:
    body: object  # JSON, or bytes to send as they are.
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Reply(None)  # Closes the connection without a word.


def completion(content, finish_reason="stop", refusal=None):
    content = json.dumps(content) if isinstance(content, dict) else content
    choice = {"finish_reason": finish_reason, "message": {"role": "assistant", "content": content, "refusal": refusal}}
    return Reply({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}})


def answer(category, why="The stand-in was told to say so."):
    return completion({"why": why, "category": category})


def refusal():
    return completion(None, refusal="I cannot help with that.")


def failure(status, message="The stand-in was told to fail.", param=None):
    """An HTTP error that asks for a retry at once, so that tests do not wait."""
    return Reply({"error": {"message": message, "param": param}}, status, {"Retry-After-Ms": "1"})


def towards(path, request):
    """The answer of a model that believes in `path`: the deepest option on it, or else the request's way out."""
    on_path = [option for option in request.options if f"{path} > ".startswith(f"{option} > ")]
    return answer(max(on_path, key=len, default=request.options[-1]))


def replaying(paths):
    """Answers from a mapping of texts, as they are sent, to paths or "none". It refuses any other text."""
    return lambda request: towards(paths[request.incident], request) if request.incident in paths else refusal()


class StandIn:
    """`respond` turns a Seen into a Reply, and may be replaced or may sleep. `stop` and `start` keep the port."""

    def __init__(self, respond=lambda request: answer(request.options[0])):
        self.respond = respond
        self.requests = []
        self.port = 0
        self._server = None

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    @property
    def flags(self):
        return ["--llm", self.url, "--llm-model", "stand-in"]

    def start(self):
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.stand_in = self
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def stop(self):
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        self._server = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        try:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        except (ValueError, ConnectionError):  # The client was killed while it sent.
            return
        request = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.stand_in.requests.append(request)
        reply = self.server.stand_in.respond(request)
        if reply is HANG_UP:
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        with suppress(ConnectionError):  # The client may have given up.
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(content),
                **reply.headers,
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass
