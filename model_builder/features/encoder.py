"""A sentence encoder in ONNX form, used only while building."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from math import ceil
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import RemoteEntryNotFoundError
from tokenizers import Tokenizer

from model_builder.cache import digest, remember
from model_builder.features.english import common_words
from model_builder.features.lsa import unit
from model_builder.progress import in_parallel
from model_builder.settings import DEFAULT_ENCODER
from risktag.errors import InputError
from risktag.files import file_hash
from risktag.inference.scorer import Floats

NETWORK_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
TOKENIZER_FILE = "tokenizer.json"
HUB_PREFIX = "hf:"  # Any other name is a path, so that a mistyped one starts no download.
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MAX_TOKENS = 256
TOKENS_IN_BATCH = 512


class Encoder:
    def __init__(self, source: str) -> None:
        self._network, tokenizer_file = _find_files(source)
        self.hash = digest(map(file_hash, (self._network, tokenizer_file)))
        try:
            tokenizer = Tokenizer.from_file(str(tokenizer_file))
        except Exception as error:  # The library raises nothing narrower.
            raise InputError(f"{tokenizer_file} is not a tokenizer: {error}") from None
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    @cached_property
    def english(self) -> Floats:
        """A vector for each common English word."""
        return self.embed(list(common_words()), "Embedding English")

    def embed(self, texts: Sequence[str], description: str) -> Floats:
        """A unit vector for each text. There must be at least one."""
        return remember([self.hash, MAX_TOKENS, TOKENS_IN_BATCH, *texts], lambda: self._embed(texts, description))

    def _embed(self, texts: Sequence[str], description: str) -> Floats:
        tokens = [list(self._tokenizer.encode(text.encode(errors="replace").decode()).ids) for text in texts]
        tokens = [ids[: MAX_TOKENS - 1] + ids[-1:] if len(ids) > MAX_TOKENS else ids for ids in tokens]
        by_length = defaultdict(list)  # Texts of one length need no padding.
        for position, ids in enumerate(tokens):
            by_length[len(ids)].append(position)
        batches = [
            batch
            for length, positions in by_length.items()
            for batch in np.array_split(positions, ceil(len(positions) * length / TOKENS_IN_BATCH))
        ]
        session = self._session
        done = in_parallel(lambda batch: _run(session, [tokens[position] for position in batch]), batches, description)
        return unit(np.concatenate(done)[np.argsort(np.concatenate(batches))])

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A batch for each core scales better than the cores sharing one.
        try:
            return onnxruntime.InferenceSession(self._network, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # As above.
            raise InputError(f"{self._network} is not an ONNX model: {error}") from None


def _run(session: onnxruntime.InferenceSession, tokens: list[list[int]]) -> Floats:
    ids = np.array(tokens, np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    states = session.run(None, {needed.name: inputs[needed.name] for needed in session.get_inputs()})[0]
    return np.asarray(states.mean(axis=1))


def _find_files(source: str) -> tuple[Path, Path]:
    """The network and the tokenizer, in a folder or on the Hugging Face Hub."""
    if source == DEFAULT_ENCODER or source.startswith(HUB_PREFIX):
        name, _, revision = source.removeprefix(HUB_PREFIX).partition("@")
        revision = revision or (DEFAULT_REVISION if name == DEFAULT_ENCODER else "main")
        return _download(name, revision, NETWORK_FILES), _download(name, revision, [TOKENIZER_FILE])
    folder = Path(source)
    networks = [folder / name for name in NETWORK_FILES if (folder / name).is_file()]
    if not networks or not (folder / TOKENIZER_FILE).is_file():
        raise InputError(
            f"{source} is not an encoder's folder: it needs {TOKENIZER_FILE} and {NETWORK_FILES[-1]}."
            f" For a model on huggingface.co, write {HUB_PREFIX}OWNER/NAME."
        )
    return networks[0], folder / TOKENIZER_FILE


def _download(name: str, revision: str, files: Sequence[str]) -> Path:
    """The first of the files that the model has. A copy that was downloaded before is used without asking again."""
    for file in files:
        if isinstance(cached := try_to_load_from_cache(name, file, revision=revision), str):
            return Path(cached)
    for file in files:
        try:
            return Path(hf_hub_download(name, file, revision=revision))
        except RemoteEntryNotFoundError:
            continue
        except Exception as error:  # The client's errors have no common base.
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise InputError(
                f"Could not download {file} of {name} from huggingface.co: {cause}. To build offline, copy"
                f" {TOKENIZER_FILE} and the onnx folder to this machine and pass --encoder DIR."
            ) from None
    raise InputError(f"{name} on huggingface.co is not an ONNX encoder: it has no {files[0]}.")
