"""The OpenAPI description, with the same message schemas as schemas/ has."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from risktag.messages import Incident, Result
from risktag_ui.web.guard import MAX_BODY_BYTES
from risktag_ui.web.routes.api import MAX_INCIDENTS
from risktag_ui.web.settings import Settings

REFERENCE = "#/components/schemas/{model}"
REFUSALS = {
    400: "The body is not JSON, or the Host header does not name this server.",
    401: "The token is missing or wrong.",
    403: "The request came from a page on another site.",
    413: f"The body is over {MAX_BODY_BYTES:,} bytes or {MAX_INCIDENTS:,} incidents, or a text or an id is too long.",
    422: "An incident has no id or no text.",
}


class Refusal(BaseModel):
    detail: str = Field(description="The cause, in a sentence that never quotes the incident.")


def describe_api(app: FastAPI, settings: Settings) -> dict[str, Any]:
    """The route reads its body itself, for speed and for Kafka's envelopes, so FastAPI cannot infer this."""
    document = get_openapi(title="risktag", version=version("risktag"), routes=app.routes)
    _, schemas = models_json_schema([(m, "validation") for m in (Incident, Result, Refusal)], ref_template=REFERENCE)
    document["components"] = {"schemas": schemas["$defs"]}
    _rename_fields(schemas["$defs"]["Incident"], settings)

    classify = document["paths"]["/classify"]["post"]
    classify["requestBody"] = {"required": True, **_json(_one_or_many("Incident"))}
    classify["responses"] = {
        "200": {"description": "A result, or for a list the results in order.", **_json(_one_or_many("Result"))},
        **{str(code): {"description": cause, **_json(_reference("Refusal"))} for code, cause in REFUSALS.items()},
    }
    if settings.access.token:
        document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        classify["security"] = [{"token": []}]
    return document


def _rename_fields(incident: dict[str, Any], settings: Settings) -> None:
    """To the names given with --id-field and --text-field. A dotted name is a path into nested objects."""
    fields, properties = settings.fields, incident["properties"]
    if fields.id_field:
        properties[fields.id_field] = properties.pop("id")
        incident["required"].remove("id")
    if fields.text_fields:
        del properties["title"]
        properties |= dict.fromkeys(fields.text_fields, properties.pop("text"))
        incident["required"].remove("text")


def _reference(name: str) -> dict[str, Any]:
    return {"$ref": REFERENCE.format(model=name)}


def _one_or_many(name: str) -> dict[str, Any]:
    return {"oneOf": [_reference(name), {"type": "array", "items": _reference(name), "maxItems": MAX_INCIDENTS}]}


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
