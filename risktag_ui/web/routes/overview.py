"""The overview: totals by category, and a box to try one text."""

from typing import Annotated, Any

from anyio import from_thread
from fastapi import APIRouter, Form, Request, Response

from model_builder.review.suggestions import suggest
from risktag.errors import InputError
from risktag.fields import Fields
from risktag_ui.web.rendering import page
from risktag_ui.web.routes.lookup import category_with_code
from risktag_ui.web.site import CurrentSite, Site
from risktag_ui.web.totals import summarise

router = APIRouter()


@router.get("/")
def overview(request: Request, site: CurrentSite, category: str = "") -> Response:
    return _overview(request, site, category)


@router.post("/")
def try_text(request: Request, site: CurrentSite, category: str = "", text: Annotated[str, Form()] = "") -> Response:
    try:
        incident = Fields().extract({"id": "pasted", "text": text})
    except InputError as error:
        return _overview(request, site, category, 422, pasted=text, refusal=str(error))
    (result,) = from_thread.run(site.classifier.with_opinions, site.classifier.results([incident]), [incident])
    (suggestions,) = suggest(site.classifier.model, [incident.text])
    return _overview(request, site, category, pasted=text, result=result, suggestions=suggestions)


def _overview(request: Request, site: Site, code: str, status_code: int = 200, **trial: Any) -> Response:
    taxonomy = site.classifier.model.taxonomy
    parent = category_with_code(taxonomy, code) if code else None
    summary = summarise(site.register.index.totals(), taxonomy, parent) if site.register else None
    return page(request, "overview.html", status_code, parent=parent, summary=summary, trial=trial)
