"""`risktag web`: requests a second beside a FastAPI route around the scikit-learn peer, and the time of each page.

Requests are counted for each second of the server's own CPU time, which is what one core would serve. Needs Linux.
"""

import json
import os
import re
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import urlencode, urlsplit

from benchmarks import workload
from deploy.local.process import Process, free_port, is_listening
from risktag import Model
from tests.services.web import WebProcess

REQUESTS_IN_ROUND = {40: 3000, 2_150: 1000}  # By words in a text.
CONNECTIONS = 8
ROUNDS = 5
PAGE_ROUNDS = 9
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def serve_peer(model_path, port):
    """As fast as such a route gets: async, so that it needs no thread, and with no access log."""
    import uvicorn
    from fastapi import FastAPI

    from benchmarks.scorer import sklearn_peer
    from risktag.messages import Incident

    app, best_leaves = FastAPI(), sklearn_peer(Model.load(model_path).taxonomy)

    @app.post("/classify")
    async def classify(incident: Incident):
        return {"id": incident.id, "leaves": best_leaves([incident.text])[0].tolist()}

    uvicorn.run(app, host="127.0.0.1", port=port, access_log=False)


def cpu_seconds(server):
    user, system = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def fetch(connection, path, body=None, content_type="application/json"):
    connection.request("POST" if body else "GET", path, body, {"Content-Type": content_type})
    response = connection.getresponse()
    content = response.read()
    assert response.status in (200, 303), content
    return content


def requests_a_second(server, port, bodies):
    def post(share):
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for body in share:
                fetch(connection, "/classify", body)

    before = cpu_seconds(server)
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        list(pool.map(post, [bodies[start::CONNECTIONS] for start in range(CONNECTIONS)]))
    return len(bodies) / (cpu_seconds(server) - before)


def time_api(model_path, folder):
    peer_port = free_port()
    command = [sys.executable, "-m", "benchmarks.web", "--model", model_path, "--serve-peer", peer_port]
    with (
        WebProcess([model_path], folder / "web.log", env=ONE_THREAD) as ours,
        Process(command, folder / "peer.log", env=ONE_THREAD) as peer,
    ):
        peer.wait_until(lambda: is_listening(peer_port), 300)
        servers = (ours, urlsplit(ours.url).port), (peer, peer_port)
        print("| Words | risktag, requests/s | FastAPI and scikit-learn | Ratio |\n|---|---|---|---|")
        for words, count in REQUESTS_IN_ROUND.items():
            bodies = [
                json.dumps({"id": n, "text": text}).encode() for n, text in enumerate(workload.texts(words, count))
            ]
            rounds = [[requests_a_second(*server, bodies) for server in servers] for _ in range(ROUNDS)]
            mine, theirs = map(median, zip(*rounds, strict=True))
            print(f"| {words:,} | {mine:,.0f} | {theirs:,.0f} | {mine / theirs:.1f}× |", flush=True)


def milliseconds(connection, *request):
    start = perf_counter()
    fetch(connection, *request)
    return (perf_counter() - start) * 1000


def time_answer(connection):
    page = fetch(connection, "/review?queue=random").decode()
    address, seen = re.search(r'action="(/answer[^"]*)">\s*<input[^>]*value="(\w+)"', page).groups()
    form = urlencode({"seen": seen, "category": "none"})
    return milliseconds(connection, address.replace("&amp;", "&"), form, "application/x-www-form-urlencoded")


def time_pages(model_path, folder, count):
    with (register := folder / f"{count}.jsonl").open("w") as file:
        for number, text in enumerate(workload.texts(40, count)):
            print(json.dumps({"id": f"E-{number}", "text": text, "loss": number * 7919 % 1_000_003}), file=file)
    category = Model.load(model_path).taxonomy[0].code
    pages = {
        "Overview": "/",
        "Overview of a category": f"/?category={category}",
        "Incidents": "/incidents",
        "The last page, by doubt": f"/incidents?sort=doubt&page={count}",
        "Filtered, by amount": f"/incidents?category={category}&decided_by=model&sort=amount",
        "Search for a rare word": "/incidents?q=embezzle",
        "Search for the commonest, last page by amount": f"/incidents?q=the&sort=amount&page={count}",
        "One incident": "/incident?id=E-5000",
        **{f"Review, {queue}": f"/review?queue={queue}" for queue in ("worth_labelling", "doubt", "amount", "random")},
    }
    arguments = [model_path, register, "--amount", "loss", "--answers", folder / f"answers-{count}.csv"]
    start = perf_counter()
    with WebProcess(arguments, folder / "web.log") as web, closing(HTTPConnection(urlsplit(web.url).netloc)) as client:
        times = {"Start-up": (perf_counter() - start) * 1000}
        for name, path in pages.items():
            times[name] = median(milliseconds(client, path) for _ in range(PAGE_ROUNDS))
        times["Saving an answer"] = median(time_answer(client) for _ in range(PAGE_ROUNDS))
    return times


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["api", "pages"])
    parser.add_argument("--model", type=Path, help="By default, the model that all speed benchmarks use.")
    parser.add_argument("--serve-peer", type=int, metavar="PORT", help="Used by the benchmark itself.")
    options = parser.parse_args()
    model_path = options.model or workload.model_path()
    if options.serve_peer:
        serve_peer(model_path, options.serve_peer)
        return
    with TemporaryDirectory() as scratch:
        if options.only != "pages":
            time_api(model_path, Path(scratch))
        if options.only != "api":
            small, large = (time_pages(model_path, Path(scratch), count) for count in (10_000, 100_000))
            print("\n| Median ms | 10,000 incidents | 100,000 |\n|---|---|---|")
            for name in small:
                print(f"| {name} | {small[name]:,.0f} | {large[name]:,.0f} |")


if __name__ == "__main__":
    main()
