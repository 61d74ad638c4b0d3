"""Wait with the tests collected, and fork for each mutant. `scratch/warm.py` describes the messages."""

from __future__ import annotations

import gc
import json
import os
import select
import signal
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from .patching import LoadedFile
from .preloading import loaded_since, mark, preload

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# Tests replace these, so the real ones are kept.
_write, _exit, _dumps = os.write, os._exit, json.dumps


def parts_of(error: BaseException) -> tuple[str, list[tuple[str, int]]]:
    """What an error says, and the file and line of each frame, outermost first."""
    said = "".join(traceback.format_exception_only(type(error), error))[:2000]
    return said, [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]


def case_id(file: str, name: str) -> str:
    """The id of a case in a file, without the parameters of its row."""
    with open(os.path.join(FOLDER, "root"), encoding="utf-8", errors="surrogateescape") as root:
        path = os.path.relpath(os.path.realpath(file), root.read())
    return f"{path}::{name.partition('[')[0]}"


def serve(
    tests: Mapping[str, Iterable[Any]], run: Callable[[Any], dict[str, str]], finish: Callable[[], None]
) -> None:
    """Answer requests until there are no more. `run` runs one of the `tests`, in a child process."""
    files: dict[str, LoadedFile] = {}
    tried: set[str] = set()
    wanted: list[Any] = []
    incoming, outgoing = (os.path.join(FOLDER, name) for name in ("requests", "replies"))
    with open(incoming) as requests, open(outgoing, "w") as out:

        def reply(message: object) -> None:
            print(_dumps(message), file=out, flush=True)

        reply({"pid": os.getpid()})
        for request in map(json.loads, requests):
            if "prepare" in request:
                if has_changed := preload(wanted, tried):
                    files.clear()
                if request["prepare"] not in files:
                    # Objects that are frozen are not listed.
                    gc.unfreeze()
                    files[request["prepare"]] = LoadedFile(request["prepare"])
                reply({"changed": has_changed})
                continue
            # A collection in the child would otherwise copy every page of the parent's memory.
            gc.freeze()
            results, sink = os.pipe()
            if (child := os.fork()) == 0:
                try:
                    os.setpgid(0, 0)
                    before = mark()
                    if "file" not in request or files[request["file"]].patch(request["line"]):
                        _run_batches(request["tests"], tests, run, sink)
                        finish()
                        _write(sink, _dumps(loaded_since(before)).encode() + b"\n")
                finally:
                    _exit(0)
            os.close(sink)
            reply(_follow(child, results, request["seconds"], wanted))
            os.waitpid(child, 0)
    _exit(0)


def _run_batches(
    batches: list[list[str]],
    tests: Mapping[str, Iterable[Any]],
    run: Callable[[Any], dict[str, str]],
    sink: int,
) -> None:
    has_failed: dict[str, bool] = {}
    for batch in batches:
        for name in () if any(map(has_failed.get, batch)) else batch:
            if name in has_failed:
                continue
            # A test that was not collected ends the child, and a fresh process is asked instead.
            for test in tests[name.partition("[")[0]]:
                result = run(test)
                _write(sink, _dumps({"id": name, **result}).encode() + b"\n")
                has_failed[name] = has_failed.get(name, False) or result["outcome"] == "failed"
                if has_failed[name] and len(batch) > 1:
                    break
            if has_failed.get(name):
                break


def _follow(child: int, results: int, seconds: float, wanted: list[Any]) -> dict[str, object]:
    """Gather the child's results, and end it if it falls silent. Its last line adds to what is `wanted`."""
    data, is_late = b"", False
    while not (is_done := data.endswith(b"]\n")):
        is_late = not select.select([results], [], [], seconds)[0]
        if is_late or not (chunk := os.read(results, 2**16)):
            break
        data += chunk
    with suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    os.close(results)
    cases = [json.loads(line) for line in data.split(b"\n")[:-1]]
    wanted += cases.pop() if is_done else []
    return {"ending": "timeout" if is_late else "done" if is_done else "refused", "report": cases}
