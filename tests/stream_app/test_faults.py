"""The short, seeded form of `python -m tests.faults`, and a broker that goes away."""

import json
import signal
import sys
from pathlib import Path

import pytest

from tests.faults.run import FaultRun
from tests.services.rig import patched


@pytest.fixture(autouse=True)
def importable_tests(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


def test_nothing_is_lost_through_every_fault(rig, kafka, redis, model_path, other_model_path):
    run = FaultRun(rig, kafka, redis, [model_path, other_model_path], size=20_000, seed=1)
    assert not {check: count for check, count in run.run(run.schedule(rounds=1)).items() if count}


def test_the_fault_run_fails_when_the_ack_comes_before_delivery(rig, kafka, redis, model_path):
    program = [sys.executable, "-m", "tests.faults.early_ack"]
    run = FaultRun(rig, kafka, redis, [model_path], size=2_000, seed=1, program=program)
    failures = run.run(["kill_while_redis_is_down"])
    assert failures["incidents lost"] + failures["keys with a wrong last message"] > 0


def test_sigterm_ends_the_worker_within_30_seconds_while_the_broker_hangs(rig, kafka):
    worker = rig.worker().ready()
    kafka.process.send_signal(signal.SIGSTOP)
    try:
        worker.wait_until(lambda: "Kafka does not answer" in worker.get("/readyz")[1])
        assert worker.get("/healthz")[0] == 200  # With no work waiting, a restart would not help.
        worker.stop()  # Which waits 30 seconds at most.
    finally:
        kafka.process.send_signal(signal.SIGCONT)


def test_sigterm_is_a_clean_stop_when_the_broker_has_just_died(rig, kafka):
    worker = rig.worker().ready()
    kafka.kill()
    try:
        worker.stop()
    finally:
        kafka.start()
    assert all(json.loads(line) for line in worker.log.splitlines()) and "unexpected" not in worker.log


def test_a_stateless_worker_gives_up_a_delivery_before_its_partitions_can_move(rig, kafka):
    """The broker stops as the worker is about to publish. On a busy machine, stopping takes a moment."""
    pause = f"lambda *a: os.kill({kafka.process.pid}, signal.SIGSTOP) or time.sleep(1) or deliver(*a)"
    imports = "import os, signal, time; from stream_app.worker import agent"
    script = f"{imports}; deliver = agent.deliver; agent.deliver = {pause}"
    rig.send("1", {"text": "A flood closed the branch."})
    worker = rig.worker("--session-timeout", 3, program=patched(script))
    try:
        assert worker.process.wait(60) == 1 and "did not confirm a batch in time" in worker.log
    finally:
        kafka.process.send_signal(signal.SIGCONT)
    assert rig.uncommitted() == 1
