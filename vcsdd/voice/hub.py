"""Print the paths of a model's tokenizer and weights, fetching them from the hub unless they are cached.

This runs as a process of its own, so that a slow hub can be given up on without leaving a thread behind.
"""

import os
import sys
from contextlib import suppress

TOKENIZER = "tokenizer.json"
# The smallest first.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")


def _files(name: str, cached_only: bool) -> list[str]:
    from huggingface_hub import hf_hub_download

    tokenizer = hf_hub_download(name, TOKENIZER, local_files_only=cached_only)
    for weights in WEIGHTS:
        with suppress(OSError):
            return [tokenizer, hf_hub_download(name, weights, local_files_only=cached_only)]
    raise FileNotFoundError(f"{name} has no ONNX weights")


def _main(name: str) -> None:
    # Otherwise the client calls the hub even for a model that is cached.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        files = _files(name, cached_only=True)
    except OSError:
        files = _files(name, cached_only=False)
    print(*files, sep="\n")


if __name__ == "__main__":
    _main(sys.argv[1])
