"""The worker beside its peers on Apache Kafka: CPU a record, latency, memory, two workers, start-up and `export`.

Linux only.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from threading import Thread

from confluent_kafka import TopicPartition

from benchmarks import workload
from benchmarks.backfill import measure_writing
from deploy.local.process import Process, wait_for
from deploy.local.servers import Kafka, Redis
from tests.services.rig import RISKTAG, Rig

PEERS = Path(__file__).with_name("worker_peers")
RECORDS = {40: 12_000, 2_150: 1_600, 14_000: 240}  # In one round, by words.
ROUNDS = 3
RATE, LATENCY_RECORDS = 100, 1_500
PARTITIONS = 6
EXPORTED = 20_000, 200_000

ids = count()


def quix_python():
    """Quix Streams pins other versions of our libraries, so it has an environment of its own."""
    folder = workload.FOLDER / "quix"
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "quixstreams", "fasttext-wheel"], check=True)
        (folder / "installed").touch()
    return folder / "bin" / "python"


def cpu_seconds(process):
    return time.clock_gettime(~process.pid << 3 | 2)  # What clock_getcpuclockid gives: all threads, in nanoseconds.


class Contender(Rig):
    """Topics of its own, and the processes that work on them."""

    def __init__(self, kafka, folder):
        super().__init__(kafka, folder, workload.model_path(), PARTITIONS)
        self.producer = self.new_producer({"linger.ms": 20})
        self.reader = self.enter_context(closing(self.new_consumer()))
        self.outputs = [TopicPartition(self.topics.labelled, partition) for partition in range(PARTITIONS)]
        self.processes = []

    def with_workers(self, *flags, workers=1):
        started = [self.worker(*flags) for _ in range(workers)]
        wait_for(lambda: all(f"Reading {2 * PARTITIONS // workers} partitions" in worker.log for worker in started))
        return self._warmed(started)

    def with_peer(self, script, python=sys.executable):
        arguments = self.cluster.broker, self.topics.incidents, self.topics.labelled, workload.fasttext_path()
        peer = Process([python, PEERS / script, *arguments], self.folder / f"{script}.log", cwd=self.folder)
        return self._warmed([self.enter_context(peer)])

    def _warmed(self, started):
        self.send_incidents(workload.texts(40, 2_000))
        started[0].wait_until(lambda: self.published() >= 2_000)
        self.processes = [each.process for each in started]
        return self

    def published(self):
        return sum(self.reader.get_watermark_offsets(partition)[1] for partition in self.outputs)

    def work_off(self, texts, also=()):
        """Wall seconds for a backlog, then the CPU seconds of each process."""
        target, watched = self.published() + len(texts), [*self.processes, *also]
        for process in self.processes:
            process.send_signal(signal.SIGSTOP)
        self.send_incidents(texts, first=next(ids) * 1_000_000)
        before = [time.perf_counter(), *map(cpu_seconds, watched)]
        for process in self.processes:
            process.send_signal(signal.SIGCONT)
        while self.published() < target:
            time.sleep(0.02)
        return [
            end - start for start, end in zip(before, [time.perf_counter(), *map(cpu_seconds, watched)], strict=True)
        ]

    def peak_megabytes(self):
        return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.processes[0].pid}/status").read_text())[1]) / 1000


def compare_cpu(ours, stateful, peers, redis):
    print("| CPU µs a record | Words | risktag | Other | Other ÷ risktag |\n|---|---|---|---|---|")
    for words, size in RECORDS.items():
        texts, rounds = workload.texts(words, size), []
        for _ in range(ROUNDS):
            _, worker, server = stateful.work_off(texts, also=[redis.process])
            seconds = {
                "ours": ours.work_off(texts)[1],
                "With Redis": worker,
                "With Redis, and its CPU": worker + server,
            }
            for name, (peer, share) in peers.items():
                seconds[name] = peer.work_off(texts[: size // share])[1] * share
            rounds.append(seconds)
        costs = {name: median(seconds[name] for seconds in rounds) / size * 1e6 for name in rounds[0]}
        own = costs.pop("ours")
        for name, cost in costs.items():
            print(f"| {name} | {words:,} | {own:,.0f} | {cost:,.0f} | {cost / own:.2f} |", flush=True)
    print(f"\nPeak memory: {ours.peak_megabytes():.0f} MB, and {stateful.peak_megabytes():.0f} MB with Redis.\n")


def compare_workers(one, two):
    print("| Records a second | One worker | Two | Ratio |\n|---|---|---|---|")
    for words in 40, 2_150:
        texts = workload.texts(words, RECORDS[words]) * 3
        alone, both = (len(texts) / min(each.work_off(texts)[0] for _ in range(2)) for each in (one, two))
        print(f"| {words:,} words | {alone:,.0f} | {both:,.0f} | {both / alone:.2f} |", flush=True)


def latencies(contenders, words):
    """Milliseconds from sending to receiving. The contenders take turns of a second, and so share any noise."""
    values = [json.dumps({"id": n, "text": text}) for n, text in enumerate(workload.texts(words, LATENCY_RECORDS))]
    sent, waits = [{} for _ in contenders], [[] for _ in contenders]

    def receive(contender, sent, waits):
        with closing(contender.new_consumer(options={"fetch.wait.max.ms": 500})) as consumer:
            ends = [(p.topic, p.partition, consumer.get_watermark_offsets(p)[1]) for p in contender.outputs]
            consumer.assign([TopicPartition(*end) for end in ends])
            while len(waits) < LATENCY_RECORDS:
                if (message := consumer.poll(1)) and not message.error():
                    waits.append((time.perf_counter() - sent[int(message.key())]) * 1000)

    threads = [Thread(target=receive, args=each, daemon=True) for each in zip(contenders, sent, waits, strict=True)]
    producers = [contender.new_producer({"linger.ms": 0}) for contender in contenders]
    for thread in threads:
        thread.start()
    time.sleep(1.5)
    due = count(time.perf_counter(), 1 / RATE)
    for first in range(0, LATENCY_RECORDS, RATE):
        for contender, producer, times in zip(contenders, producers, sent, strict=True):
            for number in range(first, first + RATE):
                time.sleep(max(0, next(due) - time.perf_counter()))
                times[number] = time.perf_counter()
                producer.produce(contender.topics.incidents, values[number], str(number))
    for thread in threads:
        thread.join(60)
    return [quantiles(each[RATE:], n=100) for each in waits]  # The first second has the clients' connecting in it.


def compare_latency(ours, loops):
    print(
        f"\n| Latency in ms at {RATE} a second, p50 / p99 | Words | risktag | Loop | p99 ratio |\n|---|---|---|---|---|"
    )
    for words in 40, 2_150:
        own, *others = latencies([ours, *loops.values()], words)
        for name, other in zip(loops, others, strict=True):
            shown = " | ".join(f"{each[49]:.1f} / {each[98]:.1f}" for each in (own, other))
            print(f"| {name} | {words:,} | {shown} | {own[98] / other[98]:.2f} |", flush=True)


def time_start_up(rig):
    for name in "first run, which compiles", "warm":
        started = time.perf_counter()
        worker = rig.worker(env=os.environ | {"NUMBA_CACHE_DIR": str(rig.folder / "numba")}).ready()
        seconds, cpu = time.perf_counter() - started, cpu_seconds(worker.process)
        print(f"`serve` until ready, {name}: {seconds:.1f} s ({cpu:.1f} s of CPU).", flush=True)
        worker.stop()


def time_export(rig):
    out = rig.folder / "results.csv"
    for size in EXPORTED:
        while missing := size - rig.published():
            rig.work_off(workload.texts(40, min(missing, RECORDS[40])))  # The producer's queue is bounded.
        cost = measure_writing(out, *RISKTAG, "export", "--out", out, *rig.flags)
        print(f"`export` of {size:,} results: {cost}", flush=True)


def main():
    python = quix_python()
    with TemporaryDirectory() as scratch, Kafka(Path(scratch)) as kafka, Redis(Path(scratch)) as redis:
        contender = partial(Contender, kafka, Path(scratch))
        with contender() as ours:
            time_start_up(ours)
            ours.with_workers()
            with contender() as stateful, contender() as faust, contender() as quix:
                peers = {  # With how many times fewer records it gets, to save time.
                    "Per-event Faust with fastText": (faust.with_peer("faust_agent.py"), 4),
                    "Quix Streams with fastText": (quix.with_peer("quix_streams.py", python), 1),
                }
                compare_cpu(ours, stateful.with_workers("--redis", redis.url), peers, redis)
            with contender() as two:
                compare_workers(ours, two.with_workers(workers=2))
            with contender() as compiled, contender() as asynchronous:
                loops = {
                    "Bare loop on librdkafka": compiled.with_peer("bare_loop.py"),
                    "Bare loop on aiokafka": asynchronous.with_peer("bare_asyncio_loop.py"),
                }
                compare_latency(ours, loops)
        with contender() as exported:
            time_export(exported.with_workers())


if __name__ == "__main__":
    main()
