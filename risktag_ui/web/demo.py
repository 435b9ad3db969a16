"""`risktag demo --web`: the pages on the sample incidents."""

from pathlib import Path
from tempfile import TemporaryDirectory

from model_builder.build import build
from risktag.files import SAMPLE, read_incidents, read_taxonomy
from risktag_ui.web.server import serve
from risktag_ui.web.settings import FileSource, Settings


def serve_demo(port: int) -> None:
    texts = [incident.text for incident in read_incidents(SAMPLE)]
    with TemporaryDirectory() as scratch:
        print(f"Building a Basel model from {len(texts)} invented incidents, with no labels.", flush=True)
        model = Path(scratch, "basel")
        build(read_taxonomy("basel"), texts).save(model)
        print("The demo's answers end with it. To keep yours: risktag web MODEL FILE", flush=True)
        serve(Settings(model, FileSource(SAMPLE, Path(scratch, "answers.csv")), amount="loss_usd", port=port))
