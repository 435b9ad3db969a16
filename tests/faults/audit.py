"""Reads the output topics and Redis from outside, and compares them with the plan."""

import json
from collections import Counter
from itertools import groupby


def audit(rig, plan, sent, models, redis):
    """The number of failures of each check. `sent` has the partition and offset of each planned record."""
    published, last = set(), {}
    messages = rig.read(rig.topics.labelled)
    for message in messages:
        published.add(tuple(json.loads(dict(message.headers())["risktag.position"])[:2]))
        last[message.key().decode()] = message.value()
    dead = {}
    for letter in rig.read(rig.topics.dead):
        headers = dict(letter.headers())
        dead[int(headers["risktag.partition"]), int(headers["risktag.offset"])] = letter.value()

    places = {kind: {} for kind in ("incident", "bad", "correction")}
    for record, place in zip(plan.records, sent, strict=True):
        places[record.kind][place] = record.value
    live = {id: value for id, value in last.items() if value}
    counts = Counter(step["code"] for value in live.values() for step in json.loads(value)["path"])
    prefix = f"risktag:{rig.topics.labelled}"
    stored_counts = {code.decode(): int(count) for code, count in redis.hgetall(f"{prefix}:counts").items()}
    stored = {id.decode(): value for id, value in redis.hscan_iter(f"{prefix}:results", count=5000)}
    print(f"Read {len(messages):,} messages for {len(last):,} keys, and {len(dead):,} dead letters.")
    return {
        "incidents lost": len(places["incident"].keys() - published),
        "dead letters lost or wrong": len(places["bad"].items() ^ dead.items()),
        "keys with a wrong last message": _wrong_keys(plan, last, live, models),
        "results that differ in Redis": len({id for id, _ in stored.items() ^ live.items()}),
        "counts that differ in Redis": len({code for code, _ in stored_counts.items() ^ counts.items()}),
    }


def _wrong_keys(plan, last, live, models):
    wrong = last.keys() ^ plan.texts.keys() | live.keys() ^ {id for id, text in plan.texts.items() if text}
    model_of = {id: json.loads(live[id])["model"] for id in live.keys() - wrong}
    for model_id, group in groupby(sorted(model_of, key=model_of.get), model_of.get):
        ids = list(group)
        for start in range(0, len(ids), 5000):
            some = ids[start : start + 5000]
            for expected in models[model_id].label([plan.texts[id] for id in some], some).results:
                id = expected["id"]
                if not _is_right(json.loads(live[id]), expected, plan.corrections.get(id)):
                    wrong.add(id)
    for id in sorted(wrong)[:3]:
        print(f"Wrong: {id}, with {plan.texts.get(id)!r} and {plan.corrections.get(id)}, ends as {last.get(id)}")
    return len(wrong)


def _is_right(result, expected, correction):
    applied = result.get("correction")
    if bool(applied) != bool(correction):
        return False
    if correction:
        missing = applied["category_missing"] and correction["category"] == "ET5"
        if not (
            result["status"] == "corrected"
            and [step["code"] for step in result["path"]] == ([] if missing else [correction["category"]])
            and correction.items() <= applied.items()
            and applied["text_changed"] == (correction["text_hash"] != expected["text_hash"])
        ):
            return False
        result |= applied["overruled"]
    return all(result[name] == value for name, value in expected.items())
