"""Ask `vcsdd mutate` about real bug fixes: once with their own tests, and once with those tests gutted.

Usage: python -m benchmarks.hollow_tests CLONES FIXES.tsv [options]

CLONES holds a clone of each repository, named as the repository is. FIXES.tsv has the columns `repo`,
`fix_commit`, `pythonpath` and `kind`. The projects must need only pytest.
"""

import argparse
import ast
import csv
import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

SPEC = "specs/fix"


class Gutter(ast.NodeTransformer):
    """Keeps a test's calls, but asserts only that something is not None.

    `rows[3] is not None` still checks that there are four rows. Where the gutter `is_thorough`, an assertion
    that picks a result apart is evaluated, but may fail.
    """

    def __init__(self, is_thorough: bool) -> None:
        self.is_thorough = is_thorough

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        weakened = _is_not_none(node.test)
        if self.is_thorough and any(isinstance(part, ast.Subscript) for part in ast.walk(weakened)):
            return _forgiving([weakened])
        return weakened

    def visit_With(self, node: ast.With) -> ast.AST:
        """A block that had to raise or warn now merely may."""
        self.generic_visit(node)
        expecting = [
            item
            for item in node.items
            if isinstance(item.context_expr, ast.Call)
            and ast.unparse(item.context_expr.func).lower().endswith(("raises", "warns", "raisesregex"))
        ]
        if not expecting:
            return node
        names = [ast.unparse(item.optional_vars) for item in expecting if item.optional_vars]
        body = "".join(f"{name} = __import__('unittest.mock').mock.MagicMock()\n" for name in names)
        others = [item for item in node.items if item not in expecting]
        block = [ast.With(others, node.body, lineno=0)] if others else node.body
        return _forgiving([*ast.parse(body).body, *block])

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        """unittest's assertions and a mock's checks are calls."""
        call = node.value
        if isinstance(call, ast.Call) and getattr(call.func, "attr", "").startswith("assert"):
            return _is_not_none(ast.Tuple(call.args))
        return node


def _forgiving(block: list[ast.stmt]) -> ast.stmt:
    return ast.Try(block, [ast.ExceptHandler(ast.Name("Exception"), None, [ast.Pass()])], [], [])


def _is_not_none(checked: ast.expr) -> ast.stmt:
    operands = [checked.left, *checked.comparators] if isinstance(checked, ast.Compare) else [checked]
    calls = [operand for operand in operands if any(isinstance(node, ast.Call) for node in ast.walk(operand))]
    subject = (calls or operands)[0]
    # What was expected to be None, or may be, is wrapped so that the gutted test still passes.
    may_be_none = not isinstance(checked, ast.Compare) or "None" in ast.unparse(checked) or len(calls) > 1
    subject = ast.List(calls or operands) if may_be_none else subject
    return ast.Assert(ast.Compare(subject, [ast.IsNot()], [ast.Constant(None)]))


def gutted(old: str, new: str, gutter: Gutter) -> str:
    """The new text of a test file, with each function that is new or edited gutted."""

    def functions(text: str) -> list[ast.FunctionDef]:
        scopes = [tree := ast.parse(text), *(node for node in tree.body if isinstance(node, ast.ClassDef))]
        return [node for scope in scopes for node in scope.body if isinstance(node, ast.FunctionDef)]

    unchanged, lines = set(map(ast.dump, functions(old))), new.split("\n")
    for function in sorted(functions(new), key=lambda function: -function.lineno):
        if ast.dump(function) not in unchanged:
            first, indent = function.body[0].lineno, " " * function.body[0].col_offset
            body = ast.unparse(ast.fix_missing_locations(gutter.visit(ast.Module(function.body, []))))
            lines[first - 1 : function.end_lineno] = [indent + line for line in body.split("\n")]
    return "\n".join(lines)


def git(folder: Path, *arguments: str, check: bool = True) -> str:
    return subprocess.run(["git", *arguments], cwd=folder, check=check, capture_output=True, text=True).stdout


def lay_out(clone: Path, commit: str, pythonpath: str, python: str, folder: Path, suite: str) -> None:
    """Check out a fix, with a spec folder and a test command."""
    git(clone, "clone", "--quiet", "--shared", "--no-checkout", ".", str(folder))
    git(folder, "checkout", "--quiet", commit)
    (folder / SPEC).mkdir(parents=True)
    (folder / SPEC / "spec.md").write_text(
        "# Fix\n\n- **FR-001**: The system MUST no longer have the fault.\n"
    )
    command = f"PYTHONPATH={pythonpath} {shlex.quote(python)} -m pytest --junitxml={{junit}}"
    (folder / ".vcsdd").mkdir()
    (folder / ".vcsdd/config.yaml").write_text(json.dumps({"tests": {"command": command}}))
    changed = git(folder, "diff", "--name-only", "--diff-filter=AM", "HEAD^", "--", "*test_*.py").split()
    for name in changed if suite != "real" else ():
        old = git(folder, "show", f"HEAD^:{name}", check=False)
        (folder / name).write_text(gutted(old, (folder / name).read_text(), Gutter(suite == "gutted")))


def mutate(folder: Path) -> tuple[dict, float]:
    """The command's JSON, and the seconds that it took."""
    started = time.monotonic()
    command = [sys.executable, "-P", "-m", "vcsdd", "mutate", SPEC, "--since", "HEAD^", "--format", "json"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode not in (0, 1) or not done.stdout:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout), time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("fixes", type=Path)
    parser.add_argument("--only", nargs="*", help="repositories, kinds or starts of commits")
    parser.add_argument("--python", default=sys.executable, help="the Python that runs the projects' tests")
    parser.add_argument(
        "--suite", choices=["real", "gutted", "weakened"], help="weakened: less thoroughly gutted"
    )
    parser.add_argument("--keep", type=Path, help="leave the checkouts and each result in this new folder")
    options = parser.parse_args()
    with options.fixes.open() as table:
        fixes = list(csv.DictReader(table, delimiter="\t"))
    tally: dict[str, Counter[str]] = {}
    with tempfile.TemporaryDirectory() as temporary:
        for fix in fixes:
            name, commit = fix["repo"].rpartition("/")[2], fix["fix_commit"]
            if options.only and not any(
                word in (name, fix["kind"]) or commit.startswith(word) for word in options.only
            ):
                continue
            for suite in [options.suite] if options.suite else ["real", "gutted"]:
                folder = Path(options.keep or temporary).resolve() / f"{name}-{commit[:7]}-{suite}"
                lay_out(options.clones / name, commit, fix["pythonpath"], options.python, folder, suite)
                result, seconds = mutate(folder)
                folder.with_suffix(".json").write_text(json.dumps(result, indent=1))
                tally.setdefault(f"{suite}, {fix['kind']}", Counter())[result["verdict"]] += 1
                row = f"{folder.name:24} {fix['kind']:9} {result['verdict']:10} {seconds:5.1f} s"
                print(row, result["reason"], flush=True)
    for label, verdicts in sorted(tally.items()):
        print(f"{label}: " + ", ".join(f"{number} {verdict}" for verdict, number in sorted(verdicts.items())))


if __name__ == "__main__":
    main()
