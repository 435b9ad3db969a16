"""`POST /classify`, the probes and the metrics."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from risktag.fields import Fields, Incident
from risktag_ui.web.classifier import Results
from risktag_ui.web.site import CurrentSite, Site
from stream_app.kafka import exact_json
from stream_app.kafka.envelopes import BadRecordError, incident_in, parse

MAX_INCIDENTS = 1000
SMALL_BODY_BYTES = 100_000  # Up to here, the work takes less time than handing it to a thread would.
STATUS_CODES = {"not_utf8": 400, "not_json": 400, "binary_format": 400, "too_deep": 400, "too_large": 413}

router = APIRouter()


@router.post("/classify", operation_id="classify", summary="Classify one incident, or a list")
async def classify(request: Request) -> Response:
    """An incident is read as the worker reads a record from Kafka. Nothing is stored."""
    site, body = request.app.state.site, await request.body()
    if len(body) <= SMALL_BODY_BYTES:
        is_list, incidents, results = _classify(body, site)
    else:
        is_list, incidents, results = await run_in_threadpool(_classify, body, site)
    results = await site.classifier.with_opinions(results, incidents)
    request.app.state.metrics.count_results(results)
    return Response(exact_json.dumps(results if is_list else results[0]), media_type="application/json")


@router.get("/healthz", summary="Whether the server answers")
async def healthz() -> PlainTextResponse:
    return PlainTextResponse("ok\n")


@router.get("/readyz", summary="Whether it can also read its answers file, or Kafka")
def readyz(request: Request, _: CurrentSite) -> PlainTextResponse:
    # Not the reason itself: probes need no sign-in.
    return (
        PlainTextResponse("The pages say what is wrong.\n", 503) if request.state.problem else PlainTextResponse("ok\n")
    )


@router.get("/metrics", summary="Metrics for Prometheus")
async def metrics(request: Request) -> PlainTextResponse:
    return PlainTextResponse(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)


def _classify(body: bytes, site: Site) -> tuple[bool, Sequence[Incident], Results]:
    """Whether the body is a list, its incidents, and the frozen model's results."""
    fields = site.settings.fields
    try:
        parsed = parse(body, exact=bool(fields.keep))
    except BadRecordError as error:
        raise _refusal(error) from None
    if not isinstance(parsed, list):
        incidents = [_incident(parsed, fields, len(body))]
    elif len(parsed) > MAX_INCIDENTS:
        raise HTTPException(413, f"The list has more than {MAX_INCIDENTS:,} incidents, which is the limit.")
    else:
        incidents = [_incident(each, fields, 0, f"Incident {n} of the list: ") for n, each in enumerate(parsed, 1)]
    return isinstance(parsed, list), incidents, site.classifier.results(incidents)


def _incident(record: Any, fields: Fields, size: int, where: str = "") -> Incident:
    try:
        incident = incident_in(record, None, fields, size)
    except BadRecordError as error:
        raise _refusal(error, where) from None
    if not isinstance(incident, Incident):
        raise HTTPException(422, f"{where}The record is a deletion, so it has no text to classify.")
    return incident


def _refusal(error: BadRecordError, where: str = "") -> HTTPException:
    return HTTPException(STATUS_CODES.get(error.reason, 422), f"{where}{error}")
