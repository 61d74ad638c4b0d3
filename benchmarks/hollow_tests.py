"""Ask `vcsdd mutate` about real commits: once with their own tests, and once with those tests gutted.

    python -m benchmarks.hollow_tests CLONES TABLE.tsv...

`checkouts.py` describes CLONES. Each table has the columns `repo` and `fix_commit`, and may have `kind`.
"""

import argparse
import csv
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.checkouts import Checkout

SPEC = "specs/fix"


def rows_of(tables: list[Path], only: list[str] | None) -> list[dict[str, str]]:
    """The rows whose repository, kind or commit is named, or all of them."""
    rows = [
        {"kind": table.stem, **row, "name": row["repo"].rpartition("/")[2]}
        for table in tables
        for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t")
    ]
    return [row for row in rows if not only or {row["name"], row["kind"], row["fix_commit"][:7]} & set(only)]


def lay_out(checkout: Checkout, commit: str) -> None:
    """Check out a commit, with a spec folder that says nothing of it."""
    checkout.go_to(commit)
    (checkout.folder / SPEC).mkdir(parents=True)
    (checkout.folder / SPEC / "spec.md").write_text("# Fix\n\n- **FR-001**: The fault MUST be gone.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--only", nargs="*", help="repositories, kinds or the first 7 digits of commits")
    parser.add_argument("--suite", choices=["real", "gutted"])
    parser.add_argument("--budget", default="60", help="seconds in which to look for more survivors")
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the checkouts there")
    options = parser.parse_args()

    tally: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as temporary:
        for row in rows_of(options.tables, options.only):
            checkout = Checkout(options.clones / row["name"], Path(options.keep or temporary) / row["name"])
            for suite in [options.suite] if options.suite else ["real", "gutted"]:
                lay_out(checkout, row["fix_commit"])
                if suite == "gutted":
                    checkout.gut(checkout.new_tests("HEAD^"))
                result, seconds, _ = checkout.ask(
                    "mutate", SPEC, "--since", "HEAD^", "--budget", options.budget
                )
                verdict, doubts = result.get("verdict", "error"), result.get("doubts", [])
                tally[f"{suite}, {row['kind']}"].update([verdict, *["in doubt"] * bool(doubts)])
                said = [
                    result.get("reason") or result["error"]["message"],
                    *(own["message"] for own in doubts),
                ]
                print(
                    row["name"],
                    row["fix_commit"][:7],
                    suite,
                    row["kind"],
                    verdict,
                    f"{seconds:.1f} s",
                    *said,
                    flush=True,
                )
    for label, verdicts in sorted(tally.items()):
        print(f"{label}: " + ", ".join(f"{number} {verdict}" for verdict, number in sorted(verdicts.items())))


if __name__ == "__main__":
    main()
