"""Feeds two workers while things break around them, then audits what they left."""

import random
import signal
import time

from redis import Redis as RedisClient

from deploy.local.process import wait_for
from risktag import Model
from risktag.files import SAMPLE, read_incidents
from stream_app.kafka.positions import ORIGIN_HEADER, Position
from tests.faults.audit import audit
from tests.faults.endpoint import FAILURES, believe, doubt_threshold
from tests.faults.plan import make_plan
from tests.services.language_model import StandIn
from tests.services.rig import RISKTAG
from tests.services.topic_admin import set_partitions

SESSION_SECONDS = 4  # How long the group waits for a worker that was killed.
CALM_SHARE = 0.4  # The last records meet no fault, so that memory is measured in processes that live on.
MAX_GROWTH_BYTES = 25_000_000
FAULTS = ["kill", "flush_redis", "restart_redis", "kill_while_redis_is_down", "rebalance", "freeze", "fail_endpoint"]
ORDERING_FAULTS = ["switch_partitioner", "skew_clock", "replay_old_records", "evict_redis_key"]
PARTITIONERS = ["murmur2_random", "consistent_random"]  # Java's and librdkafka's.
CLOCK_ERRORS_MS = [-3_600_000, 120_000]
REPLAYS = 200


class FaultRun:
    def __init__(self, rig, kafka, redis, model_paths, size, seed, program=RISKTAG):
        self.rig, self.kafka, self.redis, self.model_paths = rig, kafka, redis, model_paths
        self.random, self.client = random.Random(seed), RedisClient.from_url(redis.url, socket_timeout=120)
        self.plan = make_plan(size, seed, [incident.text for incident in read_incidents(SAMPLE)])
        self.sent, self.next = [None] * size, 0
        self.partitioner, self.clock_error_ms, self.partitions = 0, 0, rig.partitions
        self.origins = {}  # The position of each incident record, as a dead letter would have it.
        rig.model = rig.folder / "current"
        rig.model.symlink_to(model_paths[0])
        self.endpoint = rig.enter_context(StandIn(believe))
        self.below = doubt_threshold(Model.load(model_paths[0]), self.plan)
        flags = (
            "--redis",
            redis.url,
            "--session-timeout",
            SESSION_SECONDS,
            *self.endpoint.flags,
            "--llm-below",
            self.below,
        )
        self.workers = [rig.worker(*flags, program=program) for _ in range(2)]

    def schedule(self, rounds):
        faults = [*(FAULTS + ORDERING_FAULTS) * rounds, "restart_kafka", "swap_model", "add_partitions"]
        self.random.shuffle(faults)
        return faults

    def run(self, faults):
        """The number of failures of each check."""
        self.share = int(len(self.sent) * (1 - CALM_SHARE)) // len(faults) // 2
        for fault in faults:
            self.supervise(lambda: all(worker.is_ready() for worker in self.workers))
            print(f"{self.next:>9,} sent: {fault.replace('_', ' ')}", flush=True)
            is_endpoint_failing = self.endpoint.respond is not believe
            self.send(self.share)
            getattr(self, fault)()
            if is_endpoint_failing and fault != "fail_endpoint":  # So it has failed through one more fault.
                self.mend_endpoint()
        self.mend_endpoint()
        growth = self.calm()
        models = {model.id: model for model in map(Model.load, self.model_paths)}
        expected = list(models)["swap_model" in faults]
        return audit(self.rig, self.plan, self.sent, models, self.client, self.below) | {
            "workers with the wrong model": sum(
                not w.metric("risktag_model_info", model=expected) for w in self.workers
            ),
            "workers whose memory grew": sum(grown > MAX_GROWTH_BYTES for grown in growth),
            "unexpected errors": sum(worker.log.count("unexpected error") for worker in self.workers),
        }

    def calm(self):
        """How much each worker's memory grows over the last two thirds of the calm."""
        self.supervise(lambda: all(worker.is_ready() for worker in self.workers))
        memory = []
        for count in (len(self.sent) - self.next) // 3, len(self.sent):
            self.send(count)
            self.supervise(self.is_idle)
            memory.append([worker.metric("process_resident_memory_bytes") for worker in self.workers])
            print(f"{self.next:>9,} done: memory", " and ".join(f"{size / 1e6:.0f} MB" for size in memory[-1]))
        return [after - before for before, after in zip(*memory, strict=True)]

    def is_idle(self):
        has_work = self.rig.uncommitted() or self.rig.awaiting_opinions()
        return not has_work and all(worker.is_ready() for worker in self.workers)

    def send(self, count):
        topics, producer = self.rig.topics, self.rig.producer
        for number, record in enumerate(self.plan.records[self.next : self.next + count], self.next):

            def note(error, message, number=number):
                assert not error, error
                self.sent[number] = message.partition(), message.offset()
                self.origins[number] = Position(*self.sent[number], message.timestamp()[1], broker_clock=True)

            topic = topics.corrections if record.kind == "correction" else topics.incidents
            timestamp = int(time.time() * 1000) + self.clock_error_ms
            producer.produce(topic, record.value, record.key, on_delivery=note, timestamp=timestamp)
            self.next = number + 1
            if self.next % 2000 == 0:
                producer.flush(120)
        assert producer.flush(120) == 0

    def new_producer(self):
        time.sleep(0.01)  # The broker's clock, which orders an id's partitions, has milliseconds.
        self.rig.producer = self.rig.new_producer({"partitioner": PARTITIONERS[self.partitioner]})

    def supervise(self, condition):
        """Waits, starting any worker that has ended, as systemd or Kubernetes would."""

        def check():
            for worker in self.workers:
                if worker.process.poll() is not None:
                    worker.start()
            return condition()

        wait_for(check, 300, lambda: "\n".join(worker.log[-2000:] for worker in self.workers))

    def kill(self):
        self.send(self.share)
        time.sleep(self.random.random() / 20)
        self.random.choice(self.workers).kill()

    def flush_redis(self):
        self.client.flushall()
        self.send(self.share)
        self.client.flushall()  # Most likely in the middle of the rebuild.

    def restart_redis(self):
        self.client.save()
        self.send(self.share)
        time.sleep(0.5)
        self.redis.kill()
        self.redis.start()  # With a snapshot that looks complete, and is out of date.

    def kill_while_redis_is_down(self):
        self.supervise(lambda: self.rig.uncommitted() == 0)  # So that the batch which waits is not yet published.
        self.redis.kill()
        self.send(self.share)
        time.sleep(2.5)  # Long enough to commit, for a worker that acks what it has not delivered.
        for worker in self.workers:
            worker.kill()
        self.redis.start()

    def rebalance(self):
        worker = self.random.choice(self.workers)
        worker.process.send_signal(signal.SIGTERM)
        self.send(self.share)
        worker.process.wait(30)

    def freeze(self):
        worker = self.random.choice(self.workers)
        worker.process.send_signal(signal.SIGSTOP)
        self.send(self.share)
        time.sleep(SESSION_SECONDS + 2)
        worker.process.send_signal(signal.SIGCONT)

    def fail_endpoint(self):
        self.endpoint.respond = self.random.choice(FAILURES)
        if self.random.random() < 1 / (len(FAILURES) + 1):
            self.endpoint.stop()
        self.send(self.share)
        self.supervise(lambda: self.rig.uncommitted() == 0)  # Labelling goes on.

    def mend_endpoint(self):
        self.endpoint.stop()
        self.endpoint.respond = believe
        self.endpoint.start()

    def switch_partitioner(self):
        """The workers are paused, so that they find each id's old and new partitions in one backlog."""
        for worker in self.workers:
            worker.process.send_signal(signal.SIGSTOP)
        self.send(self.share // 2)
        self.partitioner = 1 - self.partitioner
        self.new_producer()
        self.send(self.share // 2)
        for worker in self.workers:
            worker.process.send_signal(signal.SIGCONT)

    def skew_clock(self):
        self.clock_error_ms = self.random.choice([ms for ms in CLOCK_ERRORS_MS if ms != self.clock_error_ms])
        self.switch_partitioner()

    def replay_old_records(self):
        """As `replay-dead` sends them, but with no check that they are still the latest."""
        old = [number for number in range(self.next) if self.plan.records[number].kind == "incident"]
        for number in self.random.sample(old, min(REPLAYS, len(old))):
            _, key, value = self.plan.records[number]
            origin = self.origins[number]
            headers = {ORIGIN_HEADER: origin.dump()}
            self.rig.producer.produce(self.rig.topics.incidents, value, key, origin.partition, headers=headers)
        self.send(self.share)

    def evict_redis_key(self):
        name = self.random.choice(["entries", "results", "counts"])
        self.client.delete(f"risktag:{self.rig.topics.labelled}:{name}")
        self.send(self.share)

    def add_partitions(self):
        self.partitions += 2
        for topic in self.rig.topics.incidents, self.rig.topics.corrections:
            set_partitions(self.rig, topic, self.partitions)
        self.new_producer()
        self.send(self.share)

    def restart_kafka(self):
        self.send(self.share)
        self.kafka.kill()
        self.kafka.start()

    def swap_model(self):
        self.rig.model.unlink()
        self.rig.model.symlink_to(self.model_paths[1])
        for worker in self.workers:
            worker.process.send_signal(signal.SIGHUP)
        self.send(self.share)
