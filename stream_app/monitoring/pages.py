"""/metrics and the two probes, on Faust's web server."""

import socket
from collections.abc import Callable
from http import HTTPStatus

import faust
from faust.web import Request, Response, View
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder

from risktag.errors import InputError
from stream_app.monitoring.health import Health


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Change --host or --port.") from error


def add_pages(app: faust.App, health: Health, registry: CollectorRegistry) -> None:
    async def metrics(view: View, request: Request) -> Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return view.bytes(encode(registry), headers={"Content-Type": content_type})

    def add_probe(path: str, find_problems: Callable[[], list[str]]) -> None:
        async def probe(view: View, request: Request) -> Response:
            if problems := find_problems():
                return view.text("\n".join(problems) + "\n", status=HTTPStatus.SERVICE_UNAVAILABLE)
            return view.text("ok\n")

        app.page(path, name=path)(probe)

    app.page("/metrics")(metrics)
    add_probe("/healthz", health.stalled)
    add_probe("/readyz", health.unready)
