"""Generated projects of any size, and paired timing of whole processes on them."""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

VCSDD = str(Path(sys.executable).with_name("vcsdd"))
_CATEGORIES = ["implementation_bug", "test_coverage", "naming", "error_handling", "proof_gap"]
_WORDS = (
    "The handler for {id} accepts a request with a missing field, stores a partial record and reports "
    "success, so that a later read of case {number} returns data which the requirement says must never exist."
)


def lay_out(
    root: Path,
    features: int = 1,
    requirements: int = 20,
    findings: int = 10,
    history: int = 0,
    spec_gaps: int = 0,
) -> Path:
    """Each feature is at phase 3 with a failed review. `history` counts its past events and moves."""
    _write(
        root / "src/handlers.py",
        "".join(f"def handle_{n}(request):\n    return request\n\n\n" for n in range(50)),
    )
    for name in (f"feature-{number}" for number in range(features)):
        folder = root / ".vcsdd/features" / name
        spec = (
            f"### FR-{n:03}: Rule {n}\n\nThe system SHALL keep rule {n}.\n\n"
            for n in range(1, requirements + 1)
        )
        _write(root / f"specs/{name}/requirements.md", "# Requirements\n\n" + "".join(spec))
        moves = [{"from": "2c", "to": "3", "timestamp": "2026-01-01T00:00:00Z"}] * history
        state = {
            "featureName": name,
            "mode": "lean",
            "currentPhase": "3",
            "phaseHistory": moves,
            "sprintCount": 1,
        }
        _write(folder / "state.json", json.dumps(state, indent=2))
        _write(folder / "reviews/spec/output/verdict.json", '{"overallVerdict": "PASS"}')
        _write(folder / "reviews/sprint-1/output/verdict.json", '{"overallVerdict": "FAIL"}')
        for number in range(1, findings + 1):
            finding = _finding(number, f"FR-{number % requirements + 1:03}", number <= spec_gaps)
            _write(
                folder / f"reviews/sprint-1/output/findings/FIND-{number:03}.json",
                json.dumps(finding, indent=2),
            )
    event = {"timestamp": "2026-01-01T00:00:00Z", "event": "phase_transition", "featureName": "feature-0"}
    _write(root / ".vcsdd/history.jsonl", f"{json.dumps(event)}\n" * history)
    _write(root / ".vcsdd/active-feature.txt", "feature-0\n")
    return root


def _finding(number: int, requirement: str, is_spec_gap: bool) -> dict[str, object]:
    return {
        "findingId": f"FIND-{number:03}",
        "dimension": "implementation_correctness",
        "category": "spec_gap" if is_spec_gap else _CATEGORIES[number % len(_CATEGORIES)],
        "severity": ["critical", "high", "medium", "low"][number % 4],
        "description": _WORDS.format(id=requirement, number=number),
        "evidence": {"filePath": "src/handlers.py", "lineRange": f"{number % 190 + 1}-{number % 190 + 3}"},
        "routeToPhase": "2b",
    }


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@dataclass
class Run:
    """`prints` must be in the output, so that a quick failure is never taken for speed."""

    command: list[str]
    folder: Path
    prints: str = ""
    # It changes the project, so each run gets a fresh copy.
    writes: bool = False
    environment: dict[str, str] = field(default_factory=dict)
    # It is called before each run, and is not timed.
    prepare: Callable[[], None] = lambda: None
    peak_mib: float = 0

    def seconds(self) -> float:
        self.prepare()
        folder = self.folder.with_name(f"{self.folder.name}-copy") if self.writes else self.folder
        if self.writes:
            shutil.rmtree(folder, ignore_errors=True)
            shutil.copytree(self.folder, folder)
            os.sync()
        environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        start = time.perf_counter()
        process = subprocess.Popen(
            self.command,
            cwd=folder,
            env=environment | self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
        if status or self.prints not in output:
            sys.exit(f"{' '.join(self.command)} went wrong:\n{output[-2000:]}")
        self.peak_mib = max(self.peak_mib, usage.ru_maxrss / 1024)
        return elapsed


def paired(one: Run, other: Run, runs: int, enough: float = math.inf) -> tuple[float, float, float]:
    """The median seconds of each, and of their ratios. They alternate, so both meet the same load.

    Slow commands vary less, so after three pairs no more are run once they have taken `enough` seconds.
    """
    one.seconds(), other.seconds()
    pairs: list[tuple[float, float]] = []
    while len(pairs) < runs and (len(pairs) < 3 or sum(map(sum, pairs)) < enough):
        pairs.append((one.seconds(), other.seconds()))
    first, second = (statistics.median(column) for column in zip(*pairs, strict=True))
    return first, second, statistics.median(a / b for a, b in pairs)
