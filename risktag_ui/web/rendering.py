"""Renders pages and errors. Jinja escapes every value, so incident text stays text."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from risktag.fields import as_text
from risktag.files.writers import as_cell
from risktag.taxonomy import NO_INCIDENT, Taxonomy
from risktag_ui.web import wording
from risktag_ui.web.index import is_no_incident
from risktag_ui.web.registers.base import version

API_PATHS = ("/classify", "/openapi.json")
SCALES = ((1e12, "tn"), (1e9, "bn"), (1e6, "m"), (1e3, "k"))


def page(request: Request, template: str, status_code: int = 200, **values: Any) -> HTMLResponse:
    state = request.scope.get("state", {})
    shared = {"site": state.get("site"), "problem": state.get("problem"), "who": request.scope.get("user")}
    return HTMLResponse(_templates.get_template(template).render(shared | values), status_code)


def error_response(request: Request, error: HTTPException) -> Response:
    """A page for a browser, and JSON for a program."""
    if request.scope["path"] in API_PATHS or "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    title = HTTPStatus(error.status_code).phrase.capitalize()
    message = "There is nothing at this address." if error.detail.capitalize() == title else error.detail
    return page(request, "error.html", error.status_code, title=title, message=message)


def link(path: str, **parameters: object) -> str:
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


def split_at_evidence(text: str, evidence: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """The text in pieces, each with whether it is evidence."""
    if not evidence:
        yield text, False
        return
    words = "|".join(map(re.escape, sorted(evidence, key=len, reverse=True)))
    # Bounded by letters, not \b: evidence may start with a symbol, or stand beside a digit or an underscore.
    pieces = re.split(rf"(?<![^\W\d_])({words})(?![^\W\d_])", text, flags=re.IGNORECASE)
    for place, piece in enumerate(pieces):
        yield piece, place % 2 == 1


def _in_tree_order(taxonomy: Taxonomy) -> list[int]:
    """Each category straight before its descendants."""
    return sorted(range(len(taxonomy)), key=taxonomy.lineages.__getitem__)


def _short_amount(amount: float) -> str:
    rounded = float(f"{amount:.3g}")
    for size, suffix in SCALES:
        if abs(rounded) >= size:
            return f"{rounded / size:g}{suffix}"
    return _amount(amount)


def _amount(amount: float) -> str:
    return f"{amount:,.2f}".removesuffix(".00")


def _time(when: str) -> str:
    return f"{datetime.fromisoformat(when):%Y-%m-%d %H:%M %Z}"


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {
    "link": link,
    "wording": wording,
    "version": version,
    "is_no_incident": is_no_incident,
    "NO_INCIDENT": NO_INCIDENT,
}
_templates.filters |= {
    "split_at_evidence": split_at_evidence,
    "number": "{:,}".format,
    "score": "{:.2f}".format,
    "percent": "{:.0%}".format,
    "in_tree_order": _in_tree_order,
    "amount": _amount,
    "short_amount": _short_amount,
    "time": _time,
    "field": lambda value: as_text(as_cell(value)),
}
