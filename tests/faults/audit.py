"""Reads the output topics and Redis from outside, and compares them with the plan."""

import json
from collections import Counter, defaultdict
from itertools import groupby

from risktag.llm.opinion import is_doubtful
from tests.faults.endpoint import belief_about


def audit(rig, plan, sent, models, redis, below):
    """The number of failures of each check. `sent` has the partition and offset of each planned record."""
    published, last = set(), {}
    messages = rig.read(rig.topics.labelled)
    for message in messages:
        published.add(tuple(json.loads(dict(message.headers())["risktag.position"])[:2]))
        last[message.key().decode()] = message.value()
    dead, refused = {}, set()
    for letter in rig.read(rig.topics.dead):
        headers = dict(letter.headers())
        place = int(headers["risktag.partition"]), int(headers["risktag.offset"])
        if headers["risktag.reason"] == b"unknown_category" and json.loads(letter.value())["category"] == "ET5":
            refused.add(place)
        else:
            dead[place] = letter.value()

    places = {kind: {} for kind in ("incident", "bad", "correction")}
    for record, place in zip(plan.records, sent, strict=True):
        places[record.kind][place] = record.value
    live = {id: value for id, value in last.items() if value}
    counts = Counter(step["code"] for value in live.values() for step in json.loads(value)["path"])
    prefix = f"risktag:{rig.topics.labelled}"
    stored_counts = {code.decode(): int(count) for code, count in redis.hgetall(f"{prefix}:counts").items()}
    stored = {id.decode(): value for id, value in redis.hscan_iter(f"{prefix}:results", count=5000)}
    print(f"Read {len(messages):,} messages for {len(last):,} keys, and {len(dead):,} dead letters.")
    opinions = Counter(result["decided_by"] for result in map(json.loads, live.values()))["llm"]
    print(f"The language model decided {opinions:,} of {len(live):,} last results.")
    return {
        "incidents lost": len(places["incident"].keys() - published - _replaced_elsewhere(plan, sent)),
        "dead letters lost or wrong": len(places["bad"].items() ^ dead.items()),
        "keys with a wrong last message": _wrong_keys(plan, last, live, models, _corrections(plan, sent, refused)),
        "opinions missing": sum(is_doubtful(result, below) for result in map(json.loads, live.values())),
        "opinions about another text": sum(map(_has_wrong_opinion, map(json.loads, live.values()))),
        "results that differ in Redis": len({id for id, _ in stored.items() ^ live.items()}),
        "counts that differ in Redis": len({code for code, _ in stored_counts.items() ^ counts.items()}),
    }


def _has_wrong_opinion(result):
    if "opinion" not in result:
        return result["decided_by"] == "llm"
    verdict = result["correction"]["overruled"] if "correction" in result else result
    names = [step["name"] for step in verdict["path"]] or ["none"]
    return (result["opinion"]["why"], names) != (result["text_hash"], [belief_about(result["text_hash"])])


def _replaced_elsewhere(plan, sent):
    """The records whose id has a later one in another partition. A worker may rightly find them stale."""
    replaced, later_partitions = set(), defaultdict(set)
    for record, (partition, offset) in reversed(list(zip(plan.records, sent, strict=True))):
        if record.kind == "incident":
            if later_partitions[record.key] - {partition}:
                replaced.add((partition, offset))
            later_partitions[record.key].add(partition)
    return replaced


def _corrections(plan, sent, refused):
    """For each id, the corrections that it may end under. There is one, but for this case:

    a correction to ET5 that still awaits its incident when Redis is flushed is left out by a model with no ET5.
    """
    allowed, arrived = defaultdict(lambda: [None]), set()
    for record, place in zip(plan.records, sent, strict=True):
        if record.kind == "incident":
            arrived.add(record.key)
        elif record.kind == "correction" and place not in refused:
            correction = record.value and json.loads(record.value)
            may_be_left_out = correction and correction["category"] == "ET5" and record.key not in arrived
            allowed[record.key] = [correction, *(allowed[record.key] if may_be_left_out else [])]
    return allowed


def _wrong_keys(plan, last, live, models, corrections):
    wrong = last.keys() ^ plan.texts.keys() | live.keys() ^ {id for id, text in plan.texts.items() if text}
    model_of = {id: json.loads(live[id])["model"] for id in live.keys() - wrong}
    for model_id, group in groupby(sorted(model_of, key=model_of.get), model_of.get):
        ids = list(group)
        for start in range(0, len(ids), 5000):
            some = ids[start : start + 5000]
            for expected in models[model_id].label([plan.texts[id] for id in some], some).results:
                id = expected["id"]
                if not any(_is_right(json.loads(live[id]), expected, each) for each in corrections[id]):
                    wrong.add(id)
    for id in sorted(wrong)[:3]:
        print(f"Wrong: {id}, with {plan.texts.get(id)!r} and {corrections[id]}, ends as {last.get(id)}")
    return len(wrong)


def _is_right(result, expected, correction):
    applied = result.get("correction")
    if bool(applied) != bool(correction):
        return False
    if correction:
        missing = applied["category_missing"] and correction["category"] == "ET5"
        if not (
            (result["status"], result["decided_by"]) == ("corrected", "person")
            and [step["code"] for step in result["path"]] == ([] if missing else [correction["category"]])
            and correction.items() <= applied.items()
            and applied["text_changed"] == (correction["text_hash"] != expected["text_hash"])
        ):
            return False
        result |= applied["overruled"] | {"decided_by": "model"}
    if "opinion" in result:
        result |= result["opinion"]["overruled"] | {"decided_by": "model"}
    return all(result[name] == value for name, value in expected.items())
