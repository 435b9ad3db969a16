"""Puts the routes together as one ASGI application."""

import logging
from functools import partial

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from risktag.errors import InputError, RisktagError
from risktag_ui.web.guard import Guard
from risktag_ui.web.metrics import Metrics
from risktag_ui.web.openapi import describe_api
from risktag_ui.web.rendering import error_response
from risktag_ui.web.routes import api, incidents, overview, review
from risktag_ui.web.site import Site

log = logging.getLogger(__name__)


class Application:
    """The guard, around FastAPI so that even the answer to a crash gets its headers."""

    def __init__(self, site: Site) -> None:
        self._metrics = Metrics()
        # FastAPI's own documentation pages load scripts from a CDN.
        self._app = app = FastAPI(docs_url=None, redoc_url=None, redirect_slashes=False)
        app.openapi = partial(describe_api, app, site.settings)  # type: ignore[method-assign]
        app.state.metrics = self._metrics
        app.include_router(api.router)
        for pages in overview, incidents, review:
            app.include_router(pages.router, include_in_schema=False)
        app.mount("/static", StaticFiles(packages=[(__package__, "static")]))
        for kind in HTTPException, RequestValidationError, RisktagError, ClientDisconnect, Exception:
            app.add_exception_handler(kind, _explain)
        self.asgi: ASGIApp = Guard(app, site.settings.access, self._metrics)
        self._use(site)

    @property
    def site(self) -> Site:
        site: Site = self._app.state.site
        return site

    def reload(self) -> None:
        """Loads the models and the incidents again. The old ones serve until then, and stay if that fails."""
        old = self.site
        try:
            self._use(Site.load(old.settings))
        except (RisktagError, OSError) as error:
            self._metrics.load_failures.inc()
            log.error("Keeping model %s. %s", old.classifier.model.id, error)
        else:
            old.close()

    def _use(self, site: Site) -> None:
        self._app.state.site = site
        self._metrics.use(site.classifier.model.id)
        log.info("Using model %s.", site.classifier.model.id)


async def _explain(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            refusal = error
        case RequestValidationError():
            first = error.errors()[0]
            refusal = HTTPException(422, f'"{first["loc"][-1]}" cannot be used. {first["msg"]}.')
        case InputError():
            refusal = HTTPException(422, str(error))
        case RisktagError():
            refusal = HTTPException(503, str(error))
        case ClientDisconnect():
            refusal = HTTPException(400, "The request was cut short.")
        case _:
            log.error("A request failed.", exc_info=error)
            refusal = HTTPException(500, "Something went wrong on the server, and its log says where.")
    return error_response(request, refusal)
