"""What every request passes through: access checks, the size limit, security headers and metrics."""

from time import perf_counter

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from risktag_ui.web.access import Access
from risktag_ui.web.metrics import Metrics
from risktag_ui.web.rendering import API_PATHS, error_response

MAX_BODY_BYTES = 10_000_000  # Room for the longest text with every character escaped.
PROBES = ("/healthz", "/readyz")
SECURITY_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; form-action 'self'; "
        b"base-uri 'none'; frame-ancestors 'none'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
NO_STORE = (b"cache-control", b"no-store")  # Keeps incident text out of the browser's cache.
REVALIDATE = (b"cache-control", b"no-cache")


class Guard:
    """Plain ASGI middleware, since Starlette's BaseHTTPMiddleware costs more than classifying a text does."""

    def __init__(self, app: ASGIApp, access: Access, metrics: Metrics) -> None:
        self._app, self._access, self._metrics = app, access, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        started, status = perf_counter(), 500
        caching = REVALIDATE if scope["path"].startswith("/static/") else NO_STORE

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *SECURITY_HEADERS, caching]
            await send(message)

        try:
            self._admit(scope)
        except HTTPException as refusal:
            await error_response(Request(scope), refusal)(scope, receive, send_with_headers)
        else:
            await self._app(scope, _limited(receive), send_with_headers)
        finally:
            route = getattr(scope.get("route"), "path", "other")  # Never the client's path: labels must be few.
            self._metrics.count_request(route, status, perf_counter() - started)

    def _admit(self, scope: Scope) -> None:
        path, headers = scope["path"], Headers(scope=scope)
        if path in PROBES:
            return
        peer = scope["client"][0] if scope.get("client") else ""
        self._access.check_host(headers)
        if scope["method"] not in ("GET", "HEAD"):
            self._access.check_same_site(headers)
        if path in API_PATHS:
            self._access.check_api_caller(headers, peer)
        elif path != "/metrics" and not path.startswith("/static/"):
            scope["user"] = self._access.person(headers, peer)
        _check_size(int(headers.get("content-length", 0)))


def _limited(receive: Receive) -> Receive:
    """For a chunked body, which does not declare its size."""
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        _check_size(received)
        return message

    return receive_within_limit


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"The request is larger than {MAX_BODY_BYTES:,} bytes, which is the limit.")
