"""Run `vcsdd feedback` on real bugs, and count how often it finds the fault and a fix that passes.

    python -m benchmarks.real_bugs CLONES TABLE.tsv...

`checkouts.py` describes CLONES. A table has a row for each fix, with the columns `repo` and `fix_commit`, and
either of these sets:

- pythonpath, test_args, faulty_file, faulty_ranges (`3-9;20-31`) and faulty_lines (`4;22`), for pytest;
- runner, test_files (`a;b`), faulty_ranges (`path:3-9;path:20-31`) and fault_rank, where `n/a` skips the row.

The buggy tree is the fix's parent with the fix's tests, all committed, so no recent edit points to the fault.
A stand-in for a model writes each prompt to EXCHANGES/NAME.N.prompt, for the Nth call, and replies with
NAME.N.json. Where that is missing it fails, so the answer is that of the rules and the search.
VCSDD_FEEDBACK_TRY_FIXES=false leaves the search out.
"""

import argparse
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.checkouts import Checkout, git
from benchmarks.hollow_tests import SPEC, lay_out, rows_of

Row = dict[str, str]


def buggy_checkout(row: Row, clones: Path, folder: Path) -> Checkout:
    """Check out the buggy tree. Where the runner can be given files, the tests are those of the fix."""
    checkout = Checkout(clones / row["name"], folder)
    lay_out(checkout, f"{row['fix_commit']}^")
    tests = row["test_files"].split(";") if "test_files" in row else [row["test_args"].partition("/")[0]]
    git(folder, "checkout", row["fix_commit"], "--", *tests)
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "Add the tests")
    if "test_args" in row:
        pytest = f"PYTHONPATH={row['pythonpath']} {shlex.quote(sys.executable)} -m pytest"
        checkout.env["VCSDD_TESTS_COMMAND"] = f"{pytest} {row['test_args']}"
    elif row["runner"] == "mocha":
        # A project's own script may lint first.
        checkout.env["VCSDD_TESTS_COMMAND"] = "npx --no-install mocha"
    elif "VCSDD_TESTS_COMMAND" in checkout.env:
        checkout.env["VCSDD_TESTS_COMMAND"] += "".join(f" {file}" for file in tests if "__" not in file)
    shutil.rmtree(folder / ".vcsdd", ignore_errors=True)
    return checkout


def stand_in(exchange: Path) -> str:
    """The command that plays a model."""
    for earlier in exchange.parent.glob(f"{exchange.name}.*.prompt"):
        earlier.unlink()
    stem = shlex.quote(str(exchange))
    return f"n=1; [ -e {stem}.1.prompt ] && n=2; cat > {stem}.$n.prompt; cat {stem}.$n.json"


def place_of_fault(row: Row, locations: list[str]) -> int | None:
    """The position, from 1, of the first location that lies in a faulty function."""
    ranges = re.findall(r"(?:([^;:]+):)?(\d+)-(\d+)", row["faulty_ranges"])
    for position, location in enumerate(locations, 1):
        path, _, line = location.rpartition(":")
        for file, first, last in ranges:
            if path == (file or row["faulty_file"]) and int(first) <= int(line) <= int(last):
                return position
    return None


def shows_fault(row: Row, prompt: str) -> bool:
    """Whether the prompt quotes one of the lines that the fix changed."""
    sources = re.findall(rf"(?ms)^# Source: {re.escape(row['faulty_file'])}\n(.*?)(?=^# |\Z)", prompt)
    quoted = re.findall(r"(?m)^ *(\d+)(?:  |$)", "".join(sources))
    return not set(quoted).isdisjoint(row["faulty_lines"].split(";"))


def seconds_of_check(checkout: Checkout) -> float:
    """The processor time of the tests alone."""
    before = sum(os.times()[2:4])
    command = checkout.env["VCSDD_TESTS_COMMAND"]
    subprocess.run(command, shell=True, cwd=checkout.folder, capture_output=True, check=False)
    return sum(os.times()[2:4]) - before


def measure(row: Row, checkout: Checkout, exchange: Path, is_timed: bool) -> tuple[dict[str, bool], int]:
    """Print one bug's result. Gives the targets that it meets, and the prompt's size."""
    checkout.env["VCSDD_LLM_COMMAND"] = stand_in(exchange)
    answer = checkout.ask("feedback", SPEC, "--dry-run")
    failures, prompt = answer.json["failures"], Path(f"{exchange}.1.prompt").read_text()
    failure = next((failure for failure in failures if failure["suspects"]), failures[0])
    place = place_of_fault(row, [suspect["location"] for suspect in failure["suspects"]])
    fix = failure.get("fix") or {}
    met = {"watched": failure["located_by"] == "running", "first": place == 1, "top five": place is not None}
    if "faulty_lines" in row:
        met["in the prompt"] = shows_fault(row, prompt)
    if is_timed and "test_args" in row:
        met["in time"] = answer.processor_seconds <= 3 * seconds_of_check(checkout) + 1
    missed = ", ".join(f"not {name}" for name, is_met in met.items() if not is_met)
    tried = f"{fix['by']}: {fix['outcome']}. {fix['reason']}" if fix else ""
    print(f"{exchange.name}: place {place or '-'}, {answer.seconds:.1f} s", missed, tried, flush=True)
    return met | ({f"{fix['by']}'s fix {fix['outcome']}": True} if fix else {}), len(prompt.encode())


def main() -> None:
    """Print a line for each bug, and the totals of each table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--only", nargs="*", help="repositories, kinds or the first 7 digits of commits")
    parser.add_argument("--exchanges", type=Path, help="the folder of prompts and replies")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the checkouts there")
    parser.add_argument("--time", action="store_true", help="also time each pytest check alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        exchanges, trees = (Path(given or temporary).resolve() for given in (options.exchanges, options.keep))
        for table in options.tables:
            totals: Counter[str] = Counter()
            sizes = []
            for row in rows_of([table], options.only):
                if not row.get("fault_rank", "").startswith("n/a"):
                    name = f"{row['name']}-{row['fix_commit'][:7]}"
                    checkout = buggy_checkout(row, options.clones, trees / name)
                    met, size = measure(row, checkout, exchanges / name, options.time)
                    totals.update({target: int(is_met) for target, is_met in met.items()})
                    sizes.append(size)
            if sizes:
                counts = ", ".join(f"{target} {total}" for target, total in totals.items())
                print(f"Of {len(sizes)} bugs: {counts}; median prompt {statistics.median(sizes):,.0f} bytes")


if __name__ == "__main__":
    main()
