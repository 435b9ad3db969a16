"""`risktag demo --web`: the pages on the sample incidents."""

from pathlib import Path
from tempfile import TemporaryDirectory

from risktag.files import SAMPLE
from risktag_ui.sample_model import build_sample_model
from risktag_ui.web.server import serve
from risktag_ui.web.settings import FileSource, Settings


def serve_demo(port: int) -> None:
    with TemporaryDirectory() as scratch:
        print("Building a Basel model, with no labelled incidents.", flush=True)
        model = Path(scratch, "basel")
        build_sample_model().save(model)
        print("The demo's answers end with it. To keep yours: risktag web MODEL FILE", flush=True)
        serve(Settings(model, FileSource(SAMPLE, Path(scratch, "answers.csv")), amount="loss_usd", port=port))
