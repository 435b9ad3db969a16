"""A seeded stream of incidents, updates, deletes, corrections and bad records, and what must come of it."""

import json
import random
from dataclasses import dataclass, field
from typing import NamedTuple

from risktag.messages import text_hash

BAD = [b"{", b"\xff\xfe", b"\0\0\0\0\x01\x02avro", b'{"id": 1}', b"[" * 2000]
CATEGORIES = ["ET1", "ET2", "ET5", "ET6", "ET7"]  # The second model has no ET5.
RECENT = 50  # Changes go mostly to the newest ids, so that workers race for them.


class Planned(NamedTuple):
    kind: str  # "incident", "bad" or "correction"
    key: str
    value: bytes | None


@dataclass
class Plan:
    records: list[Planned] = field(default_factory=list)
    texts: dict[str, str | None] = field(default_factory=dict)  # Each id's last text, or None if it was deleted.


def make_plan(size, seed, sentences):
    choose, plan = random.Random(seed), Plan()
    for number in range(size):
        draw, known = choose.random(), len(plan.texts)
        old = str(choose.randrange(max(0, known - RECENT) if choose.random() < 0.7 else 0, known)) if known else "0"
        if draw < 0.01:
            plan.records.append(Planned("bad", f"bad {number}", choose.choice(BAD)))
        elif draw < 0.06:
            id = old if draw < 0.05 else str(known + choose.randrange(RECENT))  # Some come before their incident.
            correction = {
                "id": id,
                "category": choose.choice(CATEGORIES),
                "who": "analyst",
                "when": "2026-01-05T09:00:00Z",
                "why": f"Record {number}",
                "text_hash": text_hash(plan.texts.get(id) or ""),
            }
            plan.records.append(Planned("correction", id, _encode(None if draw < 0.02 else correction)))
        else:
            id = old if draw < 0.25 else str(known)
            plan.texts[id] = text = None if draw < 0.10 else " ".join(choose.sample(sentences, 2))
            plan.records.append(Planned("incident", id, _encode(text and {"id": id, "text": text})))
    return plan


def _encode(record):
    return record and json.dumps(record).encode()
