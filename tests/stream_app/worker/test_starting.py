"""What a worker refuses when it starts, and what it must survive."""

import signal
import socket
import time

from stream_app.state import access
from stream_app.state.store import RIGHTS
from tests.services.rig import patched

TEXT = "A server failure took online banking down for a day."


def test_workers_that_would_overwrite_each_other_are_refused(rig, redis):
    production = rig.worker().ready()
    trial = rig.worker("--group", f"{rig.cluster.group}-trial")
    mixed = rig.worker("--redis", redis.url)
    rig.send("1", {"text": TEXT})
    assert trial.process.wait(60) == 1 and "--labelled-topic" in trial.log
    assert mixed.process.wait(60) == 1 and "run without --redis" in mixed.log
    rig.settle(production)
    assert len(rig.read(rig.topics.labelled)) == 1 and redis.client.keys() == []


def test_sighup_while_starting_does_not_end_the_worker(rig):
    worker = rig.worker(program=patched("import risktag_ui; print('Imported.', flush=True)"))
    worker.wait_until(lambda: "Imported." in worker.log)
    for _ in range(20):
        worker.process.send_signal(signal.SIGHUP)
        time.sleep(0.05)
    worker.ready()


def test_a_session_timeout_that_the_broker_refuses_and_a_busy_port_are_named(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = rig.worker("--port", taken.getsockname()[1])
        long = rig.worker("--session-timeout", 100_000)
        assert busy.process.wait(60) == 1 and "Change --host or --port" in busy.log
    assert long.process.wait(60) == 1 and "refuses this --session-timeout" in long.log


def test_the_listed_redis_rights_are_enough_and_a_missing_one_is_named(rig, redis):
    def user(name, *less):
        redis.client.execute_command("ACL", "SETUSER", name, "on", ">hush", *RIGHTS.split(), *less)
        return redis.url.replace("//", f"//{name}:hush@") + "/1"

    for right in "select", "info", "hlen":
        refused = rig.worker("--redis", user(right, f"-{right}"), "--session-timeout", 3)
        assert refused.process.wait(60) == 1 and "lacks a right" in refused.log, refused.log
        assert "password" not in refused.log
    url = user("enough")
    rig.send("1", {"text": TEXT})
    rig.correct("1", "ET5")
    rig.correct("held", "ET5")
    rig.settle(rig.worker("--redis", url))
    assert access.current_state(url, rig.topics.labelled, "1")[0]["status"] == "corrected"
    assert access.forget(url, rig.topics.labelled, ["1", "held", "unknown"]) == 2
