"""Run `vcsdd feedback` on real bugs, and count how often its suspects and its prompt hold the fault.

    python benchmarks/real_bugs.py CLONES TABLE

CLONES is a folder of git clones, which are only read. TABLE has a row for each fix, with tabs between the
columns repo, fix_commit, pythonpath, test_args, faulty_file, faulty_ranges (`3-9;20-31`) and faulty_lines
(`4;22`). The buggy tree is the fix's parent with the fix's tests, and no history. Its tests are run with
pytest, so give only projects that you trust.
"""

import argparse
import csv
import io
import json
import os
import re
import shlex
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path

SPEC = "specs/bug"


def lay_out(row: dict[str, str], clones: Path, tree: Path) -> str:
    """Write the buggy tree with a spec of one check, and return that check's command."""
    clone = clones / row["repo"].rpartition("/")[2]
    test_folder = row["test_args"].partition("/")[0]
    for part in ([f"{row['fix_commit']}^"], [row["fix_commit"], test_folder]):
        archive = subprocess.run(["git", "archive", *part], cwd=clone, capture_output=True, check=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(tree, filter="data")
    command = f"PYTHONPATH={row['pythonpath']} {shlex.quote(sys.executable)} -m pytest {row['test_args']}"
    for folder in (SPEC, ".vcsdd"):
        (tree / folder).mkdir(parents=True, exist_ok=True)
    (tree / SPEC / "requirements.md").write_text("# Bug\n\n### FR-001: Tests\n\nThe tests SHALL pass.\n")
    (tree / SPEC / "acceptance.yaml").write_text(
        json.dumps({"checks": [{"id": "tests", "command": command}]})
    )
    return command


def processor_seconds() -> float:
    """The processor time of all the commands that have ended."""
    return os.times().children_user + os.times().children_system


def feedback(tree: Path, *options: str) -> tuple[dict, float]:
    """The command's JSON, and its processor time."""
    started = processor_seconds()
    command = [sys.executable, "-P", "-m", "vcsdd", "feedback", SPEC, "--format", "json", *options]
    done = subprocess.run(command, cwd=tree, capture_output=True, text=True, check=True)
    return json.loads(done.stdout), processor_seconds() - started


def place_of_fault(row: dict[str, str], locations: list[str]) -> int | None:
    """The position, from 1, of the first location that lies in a faulty function."""
    ranges = [[int(end) for end in span.split("-")] for span in row["faulty_ranges"].split(";")]
    for position, location in enumerate(locations, 1):
        path, _, line = location.rpartition(":")
        if path == row["faulty_file"] and any(first <= int(line) <= last for first, last in ranges):
            return position
    return None


def shows_fault(row: dict[str, str], prompt: str) -> bool:
    """Whether the prompt quotes one of the lines that the fix changed."""
    sources = re.findall(rf"(?ms)^# Source: {re.escape(row['faulty_file'])}\n(.*?)(?=^# |\Z)", prompt)
    quoted = re.findall(r"(?m)^ *(\d+)(?:  |$)", "".join(sources))
    return not set(quoted).isdisjoint(row["faulty_lines"].split(";"))


def measure(row: dict[str, str], clones: Path, folder: Path, is_timed: bool) -> dict[str, bool]:
    """Print one bug's result, and return the targets that it meets. Only the first failure counts."""
    tree, prompt = folder / "tree", folder / "prompt"
    command = lay_out(row, clones, tree)
    # This stand-in for a model keeps the prompt and fails, so the answer is that of the rules.
    keeper = f"cat > {shlex.quote(str(prompt))}; exit 1"
    (tree / ".vcsdd/config.yaml").write_text(json.dumps({"llm": {"command": keeper}}))
    failure = feedback(tree)[0]["failures"][0]
    place = place_of_fault(row, [suspect["location"] for suspect in failure["suspects"]])
    met = {
        "watched": failure["located_by"] == "running",
        "first": place == 1,
        "top five": place is not None,
        "in the prompt": shows_fault(row, prompt.read_text()),
    }
    timing = ""
    if is_timed:
        started = processor_seconds()
        subprocess.run(command, shell=True, cwd=tree, capture_output=True, check=False)
        own, whole = processor_seconds() - started, feedback(tree, "--analyzer", "rules")[1]
        met["in time"] = whole <= 3 * own + 1
        timing = f"check {own:.2f} s, feedback {whole:.2f} s"
    missed = ", ".join(f"not {name}" for name, is_met in met.items() if not is_met)
    print(f"{row['repo']} {row['fix_commit'][:8]}: place {place or '-'}", timing, missed, flush=True)
    return met


def main() -> None:
    """Print a line for each bug, and then the totals."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("table", type=Path)
    parser.add_argument("--time", action="store_true", help="also time the check alone, and then feedback")
    arguments = parser.parse_args()
    rows = list(csv.DictReader(arguments.table.read_text().splitlines(), delimiter="\t"))
    totals: Counter[str] = Counter()
    for row in rows:
        with tempfile.TemporaryDirectory() as folder:
            met = measure(row, arguments.clones, Path(folder), arguments.time)
        totals.update({name: int(is_met) for name, is_met in met.items()})
    print(f"Of {len(rows)} bugs:", ", ".join(f"{name} {total}" for name, total in totals.items()))


if __name__ == "__main__":
    main()
