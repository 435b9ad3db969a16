"""Live mode in Chromium, on Apache Kafka and Redis."""

import json

from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import AdminClient
from playwright.sync_api import expect

from tests.services.web import WebProcess, chromium, press, tab

INCIDENTS = [
    {"id": "big", "text": "A teller embezzled cash from the vault on Thursday.", "loss": 900, "unit": "Harbour"},
    {"id": "small", "text": "A flood damaged the branch.", "loss": 5, "unit": "Uptown"},
]


def test_answers_are_corrections_and_texts_stay_in_kafka(rig, redis, model_path, tmp_path):
    def open_page(path, shows):
        """Again, until the server has read what the worker published."""
        web.wait_until(lambda: shows in web.request("GET", path).text)
        page.goto(web.url + path)

    worker = rig.worker("--redis", redis.url, "--keep", "loss", "--keep", "unit")
    arguments = [model_path, *rig.flags, "--redis", redis.url, "--amount", "loss"]
    with WebProcess(arguments, tmp_path / "web.log") as web, chromium() as browser, tab(browser) as page:
        open_page("/", "No incidents yet")
        for incident in INCIDENTS:
            rig.send(incident["id"], incident)
        rig.settle(worker)
        open_page("/incidents?q=uptown", "id=small")
        open_page("/incidents?q=embezzled", "id=big")
        open_page("/incidents?q=thursday", "No incident matches")

        open_page("/review?queue=amount", INCIDENTS[0]["unit"])
        expect(page.locator(".story")).to_have_text(INCIDENTS[0]["text"])
        page.keyboard.type("nAn outsider did it\n/ET2")
        press(page, "Enter")
        assert page.inner_text(".id") == "small"
        assert json.loads(rig.read(rig.topics.corrections)[0].value())["id"] == "big"
        result = rig.settle(worker)["big"]
        assert (result["decided_by"], [step["code"] for step in result["path"]]) == ("person", ["ET2"])
        assert (result["correction"]["why"], result["correction"]["review_queue"]) == ("An outsider did it", "amount")

        press(page, "u")
        assert rig.settle(worker)["big"]["decided_by"] == "model"

        # With no worker to apply them, answers are still seen by other reviewers and after a restart.
        worker.stop()
        rig.correct("big", "ET1")
        press(page, "x")
        expect(page.locator("[role=alert]")).to_contain_text("analyst answered this incident")
        press(page, "x")
        web.kill()
        web.start()
        open_page("/incidents?category=n/a", "id=big")
        worker.start()
        result = rig.settle(worker)["big"]
        assert (result["status"], result["path"], result["correction"]["category_missing"]) == ("corrected", [], False)

        everything = [TopicPartition(rig.topics.incidents, number, OFFSET_END) for number in range(rig.partitions)]
        admin = AdminClient(rig.client)
        for deletion in admin.delete_records(everything).values():
            deletion.result()
        page.goto(f"{web.url}/review")
        expect(page.locator(".incident")).to_contain_text("The text has expired")
        press(page, "1")
        assert rig.settle(worker)["small"]["status"] == "corrected"

        rig.send("small", None)
        rig.settle(worker)
        open_page("/incident?id=small", "It may have been deleted")
