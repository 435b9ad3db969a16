"""A sentence encoder in ONNX form, used only while building."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from model_builder.cache import digest, remember
from model_builder.features.lsa import unit
from model_builder.progress import in_parallel
from risktag.errors import InputError
from risktag.files import file_hash
from risktag.inference.scorer import Floats

NETWORK_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
MAX_TOKENS = 256
TOKENS_IN_BATCH = 512


class Encoder:
    def __init__(self, source: str) -> None:
        self._network = _find(source, NETWORK_FILES)
        tokenizer_file = _find(source, ["tokenizer.json"])
        self.hash = digest(map(file_hash, (self._network, tokenizer_file)))
        try:
            tokenizer = Tokenizer.from_file(str(tokenizer_file))
        except Exception as error:  # The library raises nothing narrower.
            raise InputError(f"{tokenizer_file} is not a tokenizer: {error}") from None
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()

    @cached_property
    def words(self) -> list[str]:
        """The whole words that it knows. Such vocabularies list the most frequent first."""
        ids = self._tokenizer.get_vocab()
        return [
            word for word in sorted(ids, key=ids.__getitem__) if word.isascii() and word.isalpha() and word.islower()
        ]

    @cached_property
    def word_vectors(self) -> Floats:
        return self.embed(self.words, "Embedding English")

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
            for batch in np.array_split(positions, -(-len(positions) * length // TOKENS_IN_BATCH))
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


def _find(source: str, names: Sequence[str]) -> Path:
    """In a folder, or else on the Hugging Face Hub. A copy that was downloaded before is used without asking again."""
    folder = Path(source)
    if folder.exists() or len(folder.parts) != 2 or folder.parent.is_dir():  # A mistyped path starts no download.
        if found := [folder / name for name in names if (folder / name).is_file()]:
            return found[0]
        raise InputError(f"{source} is not an encoder's folder: it needs tokenizer.json and {NETWORK_FILES[-1]}.")
    for offline in (True, False):
        for name in names:
            with suppress(Exception):  # The client's errors have no common base.
                return Path(hf_hub_download(source, name, local_files_only=offline))
    raise InputError(
        f"Could not download {names[0]} of {source} from huggingface.co. Check the name and the connection, or copy"
        " tokenizer.json and the onnx folder to this machine and pass --encoder DIR."
    )
