"""Writes the contracts in this folder from the message models: `make generate`."""

import json
import tomllib
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from risktag.messages import Correction, DeadLetterHeaders, Incident, Result
from stream_app.kafka.cluster import Cluster

FOLDER = Path(__file__).parent
VERSION = tomllib.loads((FOLDER.parent / "pyproject.toml").read_text())["project"]["version"]
MODELS = {"incident": Incident, "result": Result, "correction": Correction, "dead-letter-headers": DeadLetterHeaders}
MODE = "serialization"  # Names fields as they are on the wire.

BY_ID = {"kafka": {"key": {"type": "string", "description": "The incident's id, as UTF-8."}}}
TRACE = {"type": "object", "properties": {"traceparent": {"type": "string"}, "tracestate": {"type": "string"}}}


def schema_of(model):
    return {"$ref": f"#/components/schemas/{model.__name__}"}


MESSAGES = {
    "incident": {"summary": "A new incident, or an update.", "payload": schema_of(Incident), "headers": TRACE},
    "result": {"summary": "Replaces any earlier result for its key.", "payload": schema_of(Result), "headers": TRACE},
    "delete": {"summary": "A tombstone: the incident is gone.", "payload": {"type": "null"}, "headers": TRACE},
    "correction": {"summary": "Overrules the model.", "payload": schema_of(Correction), "headers": TRACE},
    "withdrawal": {"summary": "A tombstone: the correction is gone.", "payload": {"type": "null"}, "headers": TRACE},
}
DEAD_LETTER = {
    "summary": "A record that could not be used, with its own key and bytes.",
    "contentType": "application/octet-stream",
    "headers": schema_of(DeadLetterHeaders),
}
CHANNELS = {  # What the worker does with each topic, and the messages on it.
    "incidents": ("receive", ["incident", "delete"]),
    "corrections": ("receive", ["correction", "withdrawal"]),
    "labelled": ("send", ["result", "delete"]),
    "dead": ("send", ["deadLetter"]),
}


def asyncapi():
    models = [(model, MODE) for model in MODELS.values()]
    _, schemas = models_json_schema(models, ref_template="#/components/schemas/{model}")
    messages = {name: message | {"bindings": BY_ID} for name, message in MESSAGES.items()}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "risktag",
            "version": VERSION,
            "description": "Labels incidents. Delivery is at least once, and the last message for a key is the truth.",
        },
        "defaultContentType": "application/json",
        "servers": {"kafka": {"host": Cluster.broker, "protocol": "kafka"}},
        "channels": {
            channel: {
                "address": getattr(Cluster().topics, channel),
                "messages": {name: {"$ref": f"#/components/messages/{name}"} for name in names},
            }
            for channel, (_, names) in CHANNELS.items()
        },
        "operations": {
            f"{action}{channel.title()}": {"action": action, "channel": {"$ref": f"#/channels/{channel}"}}
            for channel, (action, _) in CHANNELS.items()
        },
        "components": {"messages": messages | {"deadLetter": DEAD_LETTER}, "schemas": schemas["$defs"]},
    }


def contracts():
    """The text of each file, by its name."""
    dialect = {"$schema": GenerateJsonSchema.schema_dialect}
    documents = {f"{name}.schema.json": dialect | model.model_json_schema(mode=MODE) for name, model in MODELS.items()}
    documents["asyncapi.json"] = asyncapi()
    return {name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()}


if __name__ == "__main__":
    for name, text in contracts().items():
        (FOLDER / name).write_text(text)
