"""Turn sentences into vectors with a small pretrained model, on the CPU. This needs the semantic extra."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import one_line
from vcsdd.voice import hub
from vcsdd.voice.tables import ProgressBar

FETCH_SECONDS = 10
_MOST_TOKENS = 64
_TOKENS_IN_A_BATCH = 512
_SETTING = "Set voice.model to a name on the hub, to a folder with tokenizer.json and model.onnx, or to none."

Vectors = NDArray[np.float32]


class Embedder:
    """A sentence model in ONNX form. It remembers the vector of each text that it has read."""

    def __init__(self, tokenizer: Path, weights: Path) -> None:
        # Otherwise the runtime reports its use to its maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        settings = Tokenizer.from_file(tokenizer)
        settings.padding, settings.truncation = None, Truncation(_MOST_TOKENS)
        self._tokenizer = settings.compile()
        self._known: dict[str, Vectors] = {}

    def learn(self, texts: Iterable[str], progress: ProgressBar = lambda items, *_: items) -> None:
        """Work out the vectors of those texts that are new."""
        tokens = {text: self._tokenizer.encode(text).ids for text in set(texts).difference(self._known)}
        # A quantised model's output varies a little with its batch, so the order of rows must not set that.
        ordered = sorted(tokens, key=lambda text: (len(tokens[text]), text))
        vectors = self._run([tokens[text] for text in ordered])
        self._known.update(progress(zip(ordered, vectors, strict=True), "Reading for meaning", len(ordered)))

    def vectors(self, texts: list[str]) -> Vectors:
        """One row of length 1 for each text, so that the product of two rows is their likeness."""
        self.learn(texts)
        return np.array([self._known[text] for text in texts])

    def count_pieces(self, text: str) -> int:
        """How many tokens the text takes. A language that the model does not know takes many."""
        return len(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _run(self, sequences: list[list[int]]) -> Iterator[Vectors]:
        """Each batch holds sequences of one length, so no time is spent on padding."""
        for length, group in groupby(sequences, key=len):
            alike = np.array(list(group), dtype=np.int64)
            for ids in np.array_split(alike, len(alike) * length // _TOKENS_IN_A_BATCH + 1):
                known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
                inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
                yield from unit_length(self._session.run(None, inputs)[0].mean(axis=1))


def unit_length(vectors: Vectors) -> Vectors:
    """The same directions, each with a length of 1."""
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
    return scaled


def load_embedder(name: str, root: Path) -> Embedder | None:
    """The model in this folder, or of this name on the hub. None if the hub does not give it in time."""
    folder = root / os.path.expanduser(name)
    if folder.is_dir() or name.startswith((".", "~", "/")) or "\\" in name or name.count("/") > 1:
        weights = [folder / file for file in hub.WEIGHTS if (folder / file).is_file()]
        if not weights or not (folder / hub.TOKENIZER).is_file():
            raise InputError(f"There is no embedding model in the folder {name}.", _SETTING)
        files = [folder / hub.TOKENIZER, weights[0]]
    elif not (files := _fetched(name)):
        return None
    try:
        embedder = Embedder(*files)
        embedder.learn(["It works."])
    except Exception as error:  # Both libraries raise a plain Exception for a damaged file.
        problem = f"{name} cannot be run as an embedding model: {one_line(str(error), 200)}"
        raise InputError(problem, _SETTING) from None
    return embedder


def _fetched(name: str) -> list[Path]:
    command = [sys.executable, "-X", "utf8", "-P", hub.__file__, name]
    try:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=FETCH_SECONDS)
    except subprocess.TimeoutExpired:
        return []
    return [] if done.returncode else [Path(line) for line in done.stdout.splitlines()]
