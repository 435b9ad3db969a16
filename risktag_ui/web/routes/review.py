"""One incident at a time, from a queue or by its id, and the forms that answer it."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from model_builder.review.suggestions import published_suggestions, suggest
from risktag.errors import RisktagError
from risktag_ui.web.index import Row
from risktag_ui.web.registers.base import ChangedMeanwhileError, TextUnavailableError, answer_of
from risktag_ui.web.rendering import link, page
from risktag_ui.web.reviewing import OPENED_DIRECTLY, Reviewing
from risktag_ui.web.routes.lookup import category_with_code, register_of, row_with_key
from risktag_ui.web.site import CurrentSite, Site

MAX_NOTE_CHARACTERS = 2000

Key = Annotated[str, Query(alias="id")]
Seen = Annotated[str, Form(description="The `version` of the incident that the page showed.")]

router = APIRouter()


@router.get("/review")
def review(request: Request, site: CurrentSite, queue: str = "", key: Key = "") -> Response:
    if site.register is None:
        return page(request, "no_incidents.html", section="review")
    queue = _checked_queue(site, queue) or site.register.queues[0]
    row = row_with_key(site, key) if key else _reviewing(site).next_row(request.user, queue)
    return _incident_page(request, site, row, queue)


@router.get("/incident")
def incident(request: Request, site: CurrentSite, key: Key) -> Response:
    return _incident_page(request, site, row_with_key(site, key), queue="")


@router.post("/answer")
def answer(
    request: Request,
    site: CurrentSite,
    key: Key,
    seen: Seen,
    category: Annotated[str, Form()],
    note: Annotated[str, Form(max_length=2 * MAX_NOTE_CHARACTERS)] = "",  # Browsers send a line break as two.
    queue: str = "",
) -> Response:
    taxonomy, row = site.classifier.model.taxonomy, row_with_key(site, key)
    chosen = None if taxonomy.means_no_incident(category) else taxonomy[category_with_code(taxonomy, category)]
    queue = _checked_queue(site, queue)
    try:
        _reviewing(site).answer(request.user, row, seen, chosen, note, queue or OPENED_DIRECTLY)
    except RisktagError as error:
        return _not_saved(request, site, key, queue, error, note)
    return _go_to(link("/review", queue=queue) if queue else link("/incident", id=key))


@router.post("/undo")
def undo(request: Request, site: CurrentSite, key: Key, seen: Seen) -> Response:
    """Goes back to the incident in the queue that it was answered in, so that its next answer records that queue."""
    row = row_with_key(site, key)
    undone = answer_of(row)
    queue = undone.review_queue if undone and undone.review_queue in register_of(site).queues else ""
    try:
        _reviewing(site).undo(row, seen)
    except RisktagError as error:
        return _not_saved(request, site, key, queue or "", error)
    return _go_to(link("/review" if queue else "/incident", queue=queue, id=key))


@router.post("/withdraw")
def withdraw(request: Request, site: CurrentSite, key: Key, seen: Seen) -> Response:
    try:
        register_of(site).save(key, seen, None)
    except RisktagError as error:
        return _not_saved(request, site, key, "", error)
    return _go_to(link("/incident", id=key))


@router.post("/skip")
def skip(request: Request, site: CurrentSite, key: Key, queue: str = "") -> Response:
    _reviewing(site).skip(request.user, row_with_key(site, key).key)
    return _go_to(link("/review", queue=queue))


@router.post("/unskip")
def unskip(request: Request, site: CurrentSite, queue: str = "") -> Response:
    _reviewing(site).forget_skips(request.user)
    return _go_to(link("/review", queue=queue))


def _incident_page(
    request: Request, site: Site, row: Row | None, queue: str, status_code: int = 200, alert: str = "", note: str = ""
) -> Response:
    register, model = register_of(site), site.classifier.model
    text, why_no_text, suggestions = None, None, []
    if row:
        try:
            text = register.text_of(row)
            (suggestions,) = suggest(model, [text])
        except TextUnavailableError as error:
            why_no_text = str(error)
            suggestions = published_suggestions(row.result, model.taxonomy)
    return page(
        request,
        "review.html",
        status_code,
        row=row,
        queue=queue,
        text=text,
        why_no_text=why_no_text,
        suggestions=suggestions,
        alert=alert,
        note=note,
        max_note=MAX_NOTE_CHARACTERS,
        last=register.index.last_answered_by(request.user),
        answered=register.index.count_answers(),
        skipped=_reviewing(site).count_skipped(request.user),
    )


def _not_saved(request: Request, site: Site, key: str, queue: str, error: RisktagError, note: str = "") -> Response:
    """The incident as it now stands, with the reason and the reviewer's note."""
    row = row_with_key(site, key)
    if not isinstance(error, ChangedMeanwhileError):
        return _incident_page(request, site, row, queue, 503, f"Not saved. {error}", note)
    if theirs := answer_of(row):
        alert = f"Not saved: {theirs.who} answered this incident while you had it open. Answer again to replace that."
    else:
        alert = "Not saved: this incident changed while you had it open. Read it again, then answer."
    return _incident_page(request, site, row, queue, 409, alert, note)


def _checked_queue(site: Site, queue: str) -> str:
    queues = register_of(site).queues
    if queue and queue not in queues:
        raise HTTPException(404, f'There is no queue "{queue}" here. The queues are: {", ".join(queues)}.')
    return queue


def _reviewing(site: Site) -> Reviewing:
    register_of(site)
    assert site.reviewing
    return site.reviewing


def _go_to(address: str) -> Response:
    return RedirectResponse(address, 303)
