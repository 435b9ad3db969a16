"""The site as a process: its socket, its signals and its log."""

import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import uvicorn

from risktag.errors import InputError
from risktag_ui.web.app import Application
from risktag_ui.web.settings import Settings
from risktag_ui.web.site import Site
from stream_app.monitoring import logs

DRAIN_SECONDS = 15  # Well inside the 30 that Kubernetes allows by default.

log = logging.getLogger(__name__)


def serve(settings: Settings) -> None:
    """Until SIGINT or SIGTERM. SIGHUP loads the model again."""
    settings.access.require_safe(shows_incidents=settings.source is not None)
    logs.configure()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Uvicorn raises it again once it has drained.
    _on_hang_up(lambda: None)
    with _bind(settings.access.host, settings.port) as listener, suppress(KeyboardInterrupt):
        application = Application(Site.load(settings))
        reloads = ThreadPoolExecutor(max_workers=1)
        _on_hang_up(lambda: reloads.submit(application.reload))
        config = uvicorn.Config(
            application.asgi,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,  # Addresses hold ids and what people searched for.
            proxy_headers=False,  # The peer's own address decides whether it is the trusted proxy.
            server_header=False,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        gc.freeze()  # Or full collections would walk all the libraries' objects, in the middle of a request.
        listener.listen()
        host = f"[{settings.access.host}]" if listener.family == socket.AF_INET6 else settings.access.host
        print(f"Serving on http://{host}:{listener.getsockname()[1]}/ until you press Ctrl-C.", flush=True)
        try:
            uvicorn.Server(config).run([listener])
        finally:
            application.site.close()


def _on_hang_up(action: Callable[[], object]) -> None:
    if sys.platform != "win32":
        signal.signal(signal.SIGHUP, lambda *_: action())


def _bind(host: str, port: int) -> socket.socket:
    """Before the model is loaded, so that a port in use is reported at once."""
    # asyncio turns off Nagle's algorithm only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Change --host or --port.") from error
    return listener
