"""Time vcsdd against a process that only imports its libraries, and against itself on ten times the input.

Run it with the Python that has vcsdd installed. It exits 1 if a target is missed.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from large_repository import LARGE_FILES, MOST_RATIO, TINY_FILES, UNLINKED_SPEC, prepare
from workloads import VCSDD, Run, lay_out, paired

IMPORTS = (
    "import click, yaml, transitions, markdown_it, filelock, pydantic\n"
    "class Model(pydantic.BaseModel):\n    name: str"
)
MOST_MIB = 150
DRY_RUN = [VCSDD, "feedback", "--dry-run"]
ROUTED = "Routing: 3 -> 4 ->"
ENOUGH_SECONDS = 15

# What is timed, its run, the run to compare with, and the greatest ratio allowed.
Comparison = tuple[str, Run, Run, float]


def comparisons(folder: Path) -> Iterator[Comparison]:
    """The rows on generated reviews, specs and checks."""

    def project(**sizes: int) -> Path:
        return lay_out(Path(tempfile.mkdtemp(dir=folder)), **sizes)

    imports = Run([sys.executable, "-c", IMPORTS], folder)
    yield "--help / imports", Run([VCSDD, "--help"], folder, "Usage"), imports, 0.5
    yield "dry run, 10 findings / imports", Run(DRY_RUN, project(spec_gaps=2), ROUTED), imports, 1.8
    routing = Run([VCSDD, "feedback"], project(findings=1000), ROUTED, writes=True)
    yield "routing 1,000 findings / imports", routing, imports, 3.5
    many = Run(DRY_RUN, project(findings=10_000), ROUTED)
    yield "dry run, 10,000 findings / imports", many, imports, 5.5

    apply = [VCSDD, "feedback", "--apply"]
    for label, size, few, command, prints in (
        ("features, status --all", "features", 100, [VCSDD, "status", "--all"], "feature-99"),
        ("features, audit", "features", 100, [VCSDD, "audit"], "0 failed"),
        ("requirements, feedback --apply", "requirements", 1000, apply, "Applied 2"),
        ("findings, feedback --apply", "findings", 1000, apply, "Applied 2"),
        ("amendments, feedback --apply", "spec_gaps", 100, apply, "skipped 0"),
        ("past events, feedback --apply", "history", 10_000, apply, "Applied 2"),
    ):
        sizes = [{"spec_gaps": 2, size: number} for number in (10 * few, few)]
        sizes = [{"findings": max(10, each["spec_gaps"])} | each for each in sizes]
        large, small = (Run(command, project(**each), prints, command is apply) for each in sizes)
        yield f"{10 * few:,} / {few:,} {label}", large, small, 12

    checks = project()
    listed = "".join(f"  - {{id: wait-{number}, command: sleep 1}}\n" for number in range(4))
    (checks / "specs/feature-0/acceptance.yaml").write_text(f"checks:\n{listed}")
    side_by_side, in_turn = (Run([VCSDD, "verify", "--jobs", jobs], checks, "4 passed") for jobs in "41")
    yield "verify --jobs 4 / --jobs 1, four 1 s checks", side_by_side, in_turn, 0.5


def repository_comparisons(folder: Path) -> Iterator[Comparison]:
    """The rows in the large repository and in a tenth of it. Each is built when a row first needs it."""

    def run(arguments: list[str], files: int, phase: str, prints: str) -> Run:
        root = folder / f"repository-{files}"
        return Run([VCSDD, *arguments], root, prints, prepare=partial(prepare, root, files, phase))

    imports, tenth = Run([sys.executable, "-c", IMPORTS], folder), LARGE_FILES // 10
    tiny = run(["status"], TINY_FILES, "3", "is approved")
    # With imports at a quarter of a second, these are 5 s for a gate, 15 s for mutants and 10 s for links.
    for arguments, phase, prints, baseline, other, most in (
        (["status"], "3", "is approved", f"{TINY_FILES} files", tiny, MOST_RATIO),
        (["advance"], "2b", "2c", "imports", imports, 20),
        (["mutate"], "3", "caught", "imports", imports, 60),
        (["link", UNLINKED_SPEC], "3", "--accept", "imports", imports, 40),
    ):
        large, small = (run(arguments, files, phase, prints) for files in (LARGE_FILES, tenth))
        yield f"{arguments[0]}, {LARGE_FILES:,} files / {baseline}", large, other, most
        yield f"{LARGE_FILES:,} / {tenth:,} files, {arguments[0]}", large, small, 12


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run only the rows whose label holds this")
    parser.add_argument("--runs", type=int, default=11)
    options = parser.parse_args()
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        for label, run, other, most in chain(comparisons(Path(folder)), repository_comparisons(Path(folder))):
            if options.only in label:
                seconds, against, ratio = paired(run, other, options.runs, ENOUGH_SECONDS)
                # A child's peak starts at this process's own, which the later, larger projects raise.
                is_weighed = "10,000 findings" in label
                used = max(ratio / most, run.peak_mib / MOST_MIB if is_weighed else 0)
                figures = f"{seconds:6.3f} s / {against:.3f} s = {ratio:5.2f}, at most {most:<4}"
                memory = f" {run.peak_mib:.0f} MiB" if is_weighed else ""
                print(f"{label:52} {figures} {1 - used:4.0%} to spare{memory}", flush=True)
                if used > 1:
                    missed.append(label)
    print(f"Missed: {'; '.join(missed) or 'none'}.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
