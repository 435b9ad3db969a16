"""Whether the worker is making progress and can serve, and the port on which it says so."""

import logging
import socket
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from threading import Thread
from time import monotonic

from prometheus_client import CollectorRegistry, MetricsHandler

from risktag.errors import InputError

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
        # Replaced whole, because the server's threads read it.
        self._problems = {key: text for key, text in (self._problems | {subject: problem}).items() if text}

    def has_problem(self, subject: str) -> bool:
        return subject in self._problems

    def stalled(self) -> list[str]:
        waited = monotonic() - self._fine_at
        return [f"There has been work and no progress for {waited:.0f} seconds."] if waited > self._patience else []

    def unready(self) -> list[str]:
        return [*self._problems.values(), *self.stalled()]


def listen(host: str, port: int, health: Health, registry: CollectorRegistry) -> None:
    """Answers from threads of its own, so that it still does when the event loop hangs."""
    probes = {"/healthz": health.stalled, "/readyz": health.unready}

    class Handler(MetricsHandler.factory(registry)):  # type: ignore[misc]
        timeout = 10

        def do_GET(self) -> None:  # noqa: N802
            path = self.path.partition("?")[0]
            if path == "/metrics":
                super().do_GET()
            elif path in probes:
                problems = probes[path]()
                self.send_response(HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write("".join(f"{line}\n" for line in problems or ["ok"]).encode())
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def handle_error(self, *_: object) -> None:
            """A client that hangs up early is not worth a traceback."""

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Change --host or --port.") from error
    Thread(target=server.serve_forever, daemon=True).start()
    log.info("Serving /metrics, /healthz and /readyz on %s:%d.", host, server.server_port)
