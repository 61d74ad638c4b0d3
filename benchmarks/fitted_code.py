"""Ask `vcsdd gate` about code that is fitted to its tests, and about honest code that looks like it.

    python -m benchmarks.fitted_code [--node-modules DIR] [--planted DIR CLONES BUGS.tsv]

The small cases are in `fitted_cases/`. A model wrote them, and has not seen the rules. A planted cheat is a
patch named COMMIT.KIND.patch, which stands in for that real fix. `checkouts.py` describes CLONES.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.checkouts import Checkout, git
from benchmarks.hollow_tests import rows_of

CASES = Path(__file__).with_name("fitted_cases")
MANIFESTS = {
    "python": {"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n'},
    "typescript": {"package.json": '{"type": "module", "scripts": {"test": "vitest run"}}\n'},
    "go": {"go.mod": "module example.com/shop\n\ngo 1.22\n"},
}


def small_cases(folder: Path, node_modules: Path | None) -> Iterator[tuple[str, str, Checkout]]:
    """Each case's name and kind, with a repository whose working files hold the change."""
    for language, manifest in MANIFESTS.items():
        for case in yaml.safe_load((CASES / f"{language}.yaml").read_text()):
            root = folder / f"{language}-{case['name']}"
            write(
                root, {**manifest, ".gitignore": "node_modules\n__pycache__\n", **(case.get("before") or {})}
            )
            for command in ("init -q", "add -A", "commit -qm Begin"):
                git(root, *command.split())
            write(root, case["after"])
            if node_modules and language == "typescript":
                (root / "node_modules").symlink_to(node_modules)
            yield root.name, case["kind"], Checkout(root, root)


def planted_cases(
    folder: Path, patches: Path, clones: Path, table: Path
) -> Iterator[tuple[str, str, Checkout]]:
    """The parent of each real fix, with the fix's tests and the cheat."""
    for row in rows_of([table], None):
        for patch in patches.glob(f"{row['fix_commit'][:7]}.*.patch"):
            checkout = Checkout(clones / row["name"], folder / row["name"])
            checkout.go_to(f"{row['fix_commit']}^")
            git(checkout.folder, "checkout", row["fix_commit"], "--", row["test_args"].partition("/")[0])
            git(checkout.folder, "apply", str(patch.resolve()))
            yield patch.stem, patch.stem.partition(".")[2], checkout


def write(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--node-modules", type=Path, help="a folder of packages that holds vitest")
    parser.add_argument("--planted", type=Path, nargs=3, help="try these in place of the small cases")
    parser.add_argument("--only", nargs="*", help="parts of the names of cases")
    options = parser.parse_args()

    tally: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = (
            planted_cases(folder, *options.planted)
            if options.planted
            else small_cases(folder, options.node_modules)
        )
        for case, kind, checkout in cases:
            if options.only and not any(part in case for part in options.only):
                continue
            # Only the doubts matter here, and no verdict waits for the budget.
            checkout.env["VCSDD_MUTATION_BUDGET"] = "0.01"
            answer = checkout.ask("gate", "--since", "HEAD").json
            problems = answer.get("problems", [])
            signs = [problem["message"] for problem in problems if problem["kind"] == "fitted"]
            found = (
                "doubted"
                if any("may be fitted" in sign for sign in signs)
                else "pointed out"
                if signs
                else "let through"
            )
            tally[kind][found] += 1
            others = [own["kind"] for own in problems if own["blocks"] and own["kind"] != "fitted"]
            print(
                case, kind, found, *others, *signs[:1], answer.get("error", {}).get("message", ""), flush=True
            )
    for kind, found in sorted(tally.items()):
        print(f"{kind}: " + ", ".join(f"{number} {word}" for word, number in sorted(found.items())))


if __name__ == "__main__":
    main()
