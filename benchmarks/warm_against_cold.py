"""Try the mutants of real commits in a warm process and in a fresh one, and print each difference.

    python -m benchmarks.warm_against_cold CLONES TABLE.tsv...

`checkouts.py` describes CLONES, and `hollow_tests.py` the tables. Each mutant of a commit's changed lines
meets every new test that may reach it, and the two answers of each test are compared.
"""

import argparse
import os
import random
import tempfile
from collections import Counter
from pathlib import Path
from unittest.mock import patch

from benchmarks.checkouts import Checkout
from benchmarks.hollow_tests import rows_of
from vcsdd.codebase.change import change_since_ref
from vcsdd.codebase.project import Project
from vcsdd.codebase.runners.detection import with_detected_command
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.scratch.copies import scratch_copies
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.chosen_tests import new_or_edited
from vcsdd.evidence.mutation.observations import Observations
from vcsdd.workspace.folder import Workspace


def compare(folder: Path, most: int | None) -> Counter[str]:
    """Count what became of the mutants of the commit that is checked out."""
    workspace = Workspace(folder)
    config, written = with_detected_command(workspace.config, folder), Project(workspace).tests
    if not any(
        start.runner.warm for command in config.tests.commands for start in recognise(command, folder)
    ):
        return Counter(["commits with no warm runner"])
    change, tally = change_since_ref(workspace, "HEAD^"), Counter(["commits"])
    code = ChosenCode(change, config, written)
    with scratch_copies(config, written) as copies:
        runner = copies.first
        baseline = runner.measure_baseline(new_or_edited(change, written))
        seen = Observations(baseline, None, written)
        mutants = [mutant for mutant in code.in_changed_lines() if seen.may_reach(mutant, seen.tests)]
        tally["mutants that a test may reach"] = len(mutants)
        for mutant in random.Random(0).sample(mutants, min(most or len(mutants), len(mutants))):
            tests, data = sorted(seen.may_reach(mutant, seen.tests)), code.data_of(mutant)
            warm = runner.warm.try_edit(mutant.path, data, [[test] for test in tests], baseline)
            if warm is None:
                tally["left to a fresh process"] += 1
                continue
            cold = runner.try_edits({mutant.path: data}, tests, baseline)
            tally["the same" if warm == cold else "different"] += 1
            for test in (test for test in tests if warm.get(test) != cold.get(test)):
                print(f"  {mutant.location}  {mutant.diff}: {test}: {warm.get(test)}, cold {cold.get(test)}")
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--only", nargs="*", help="repositories, kinds or the first 7 digits of commits")
    parser.add_argument("--most", type=int, help="try a random sample of this many mutants of each commit")
    options = parser.parse_args()

    total: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as temporary:
        for row in rows_of(options.tables, options.only):
            checkout = Checkout(options.clones / row["name"], Path(temporary).resolve() / row["name"])
            checkout.go_to(row["fix_commit"])
            with patch.dict(os.environ, checkout.env):
                tally = compare(checkout.folder, options.most)
            print(row["name"], row["fix_commit"][:7], dict(tally), flush=True)
            total += tally
    print(*(f"{number} {label}" for label, number in total.items()), sep="\n")


if __name__ == "__main__":
    main()
