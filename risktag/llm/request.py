"""One chat request: fixed instructions, which a server can cache, then the data, and the answer's JSON schema."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

# How chat templates begin their control tokens, such as <|im_start|>, </s> and [INST].
_CONTROL_TOKEN_START = re.compile(r"<(?=[^\s\d])|\[(?=/?[A-Z_]+\])")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Request:
    instructions: str
    data: Mapping[str, object]
    answer_fields: Mapping[str, object]  # The JSON schema of each, in the order in which to write them.
    temperature: float
    max_tokens: int

    def body(self, model: str) -> dict[str, Any]:
        schema = {
            "type": "object",
            "properties": self.answer_fields,
            "required": list(self.answer_fields),
            "additionalProperties": False,
        }
        return {
            "model": model,
            "messages": [
                {"role": "system", "content": self.instructions},
                {"role": "user", "content": _as_inert_json(self.data)},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": schema},
            },
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
        }


def one_line(text: str) -> str:
    """Without line breaks or control characters."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def shortened(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1]}…"


def _as_inert_json(data: Mapping[str, object]) -> str:
    """JSON in which no text can end its own string, or be read by the server as the end of the message."""
    encoded = _LONE_SURROGATE.sub("\N{REPLACEMENT CHARACTER}", json.dumps(data, ensure_ascii=False))
    return _CONTROL_TOKEN_START.sub(lambda start: f"\\u{ord(start[0]):04x}", encoded)
