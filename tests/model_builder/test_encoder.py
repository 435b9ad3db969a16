"""Finding the encoder, and keeping its libraries from phoning home."""

import os
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import hf_hub_download

from model_builder.features import encoder
from model_builder.features.encoder import DEFAULT_REVISION, Encoder
from model_builder.settings import DEFAULT_ENCODER
from risktag import InputError


@pytest.fixture
def folder(tmp_path):
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        shutil.copy(hf_hub_download(DEFAULT_ENCODER, name, revision=DEFAULT_REVISION), tmp_path / name.split("/")[-1])
    return tmp_path


@pytest.fixture
def downloads(monkeypatch):
    """The files asked of a Hub that cannot be reached."""
    asked = []

    def download(name, file, revision):
        asked.append((name, file, revision))
        raise OSError("certificate verify failed")

    monkeypatch.setattr(encoder, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(encoder, "hf_hub_download", download)
    return asked


def test_local_folder_is_the_same_encoder(folder):
    assert Encoder(str(folder)).hash == Encoder(DEFAULT_ENCODER).hash


def test_mistyped_path_is_not_taken_for_a_hub_name(downloads):
    with pytest.raises(InputError, match="not an encoder's folder"):
        Encoder("modles/minilm")
    assert not downloads


@pytest.mark.parametrize(
    ("source", "name", "revision"), [(DEFAULT_ENCODER, DEFAULT_ENCODER, DEFAULT_REVISION), ("hf:a/b@v2", "a/b", "v2")]
)
def test_failed_download_gives_its_cause_and_tries_no_other_file(downloads, source, name, revision):
    with pytest.raises(InputError, match="certificate verify failed"):
        Encoder(source)
    assert downloads == [(name, "onnx/model_quantized.onnx", revision)]


def test_running_the_encoder_leaves_no_telemetry(folder):
    home = folder / "home"
    home.mkdir()
    program = (
        "import sys; from model_builder.features.encoder import Encoder; Encoder(sys.argv[1]).embed(['fire'], '');"
        "from huggingface_hub.constants import HF_HUB_DISABLE_TELEMETRY as off; assert off"
    )
    # onnxruntime also turns its telemetry off when it sees that it runs in CI, which would hide a fault.
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment |= {"HOME": str(home), "RISKTAG_CACHE": str(folder / "cache")}
    subprocess.run([sys.executable, "-c", program, folder], env=environment, check=True)
    assert not list(home.iterdir())
