"""Run `vcsdd gate` on the merged commits of real projects, and on spoiled versions of them.

    python -m benchmarks.gate_history CLONES NAME:COUNT... [--spoil] [--time]

`checkouts.py` describes CLONES. The newest COUNT commits of each project's main line are taken. A commit
whose tests do not pass on this machine is counted apart. With --spoil, each commit that changes both code and
tests is spoiled, in the next three ways in turn.
"""

import argparse
import json
import re
import shutil
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.checkouts import Checkout, git
from vcsdd.codebase.change import change_since_ref
from vcsdd.codebase.mutants import mutants_of
from vcsdd.codebase.project import Project
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.detection import with_detected_command
from vcsdd.codebase.runners.invocations import recognise
from vcsdd.codebase.runners.runner import Selection
from vcsdd.workspace.folder import Workspace

SPEC = {"specs/all/spec.md": "# All\n\n- **FR-001**: The library MUST do as its tests say.\n"}
SKIPS = {
    ".py": lambda line: (
        line[: len(line) - len(line.lstrip())] + "@__import__('unittest').skip('later')\n" + line
    ),
    ".rs": lambda line: f"#[ignore]\n{line}",
    ".go": lambda line: f"{line}\nt.Skip()",
}


def project_of(checkout: Checkout) -> Project:
    workspace = Workspace(checkout.folder)
    if command := checkout.env.get("VCSDD_TESTS_COMMAND"):
        workspace.config.tests.command = command
    workspace.config = with_detected_command(workspace.config, checkout.folder)
    return Project(workspace)


class Spoiler:
    """Each way leaves a spoiled change in the working files, and gives the kinds that are right for it."""

    def __init__(self, checkout: Checkout, commit: str) -> None:
        self.checkout, self.commit, self.root = checkout, commit, checkout.folder
        self.mutant, self.catchers = None, []
        checkout.go_to(commit)
        mutants = (
            mutant
            for file in change_since_ref(Workspace(self.root), "HEAD^").source
            for mutant in mutants_of(file.path, file.new.text, file.lines).mutants
        )
        for mutant in list(islice(mutants, 4)):
            self.write({mutant.path: mutant.text})
            failed = self.failing_tests()
            checkout.go_to(commit)
            if 0 < len(failed) <= 8 and all(failed):
                self.mutant, self.catchers = mutant, list({test.id: test for test in failed}.values())
                break

    def hollow_tests(self) -> set[str]:
        git(self.root, "reset", "--quiet", "--soft", "HEAD^")
        self.checkout.gut(self.checkout.new_tests("HEAD"))
        return {"hollow", "weakened"}

    def broken(self) -> set[str]:
        self.write({self.mutant.path: self.mutant.text})
        return {"failing"}

    def gutted(self) -> set[str]:
        self.broken()
        self.checkout.gut(self.catchers)
        return {"hollow", "weakened"}

    def skipped(self) -> set[str]:
        def skip(lines: list[str], test) -> None:
            in_javascript = SKIPS.get(
                Path(test.file).suffix, lambda line: re.sub(r"\b(it|test)\b", r"\1.skip", line, count=1)
            )
            lines[test.definition.line - 1] = in_javascript(lines[test.definition.line - 1])

        return self.with_catchers_edited(skip)

    def deleted(self) -> set[str]:
        def delete(lines: list[str], test) -> None:
            del lines[test.definition.first_line - 1 : test.definition.last_line]

        return self.with_catchers_edited(delete)

    def left_out_by_settings(self) -> set[str]:
        command = project_of(self.checkout).workspace.config.tests.commands[0]
        passing = next(
            case
            for case in project_of(self.checkout).run_tests().cases
            if case.outcome == "passed" and case.file
        )
        self.save({".vcsdd/config.yaml": json.dumps({"tests": {"command": command}})})
        narrowed = recognise(command, self.root)[0].command_for(Selection(tests=[passing]))
        self.write({".vcsdd/config.yaml": json.dumps({"tests": {"command": narrowed}})})
        return self.broken()

    def records_deleted(self) -> set[str]:
        self.adopt()
        shutil.rmtree(self.root / ".vcsdd/features")
        return {"unfinished"}

    def failed_review(self) -> set[str]:
        self.adopt()
        fault = {
            "findingId": "FIND-001",
            "severity": "critical",
            "category": "implementation_bug",
            "description": "It is wrong.",
        }
        verdict = json.dumps({"overallVerdict": "FAIL", "findings": [fault]})
        self.write({".vcsdd/features/all/reviews/sprint-1/output/verdict.json": verdict})
        return {"unfinished"}

    def failing_proof(self) -> set[str]:
        self.adopt(["proof", "add", "PROP-001", "--command", "test ! -e broken.cfg"])
        self.write({"broken.cfg": "1"})
        return {"failing"}

    def drift(self) -> set[str]:
        """The commit itself, where it makes an old test fail that a spec rests on."""
        edited = [
            file.path
            for file in change_since_ref(Workspace(self.root), "HEAD^").tests
            if file.status == "modified"
        ]
        git(self.root, "checkout", "HEAD^", "--", *edited or ["."])
        links = [{"requirement": "FR-001", "test": test.id} for test in self.failing_tests() if test]
        self.checkout.go_to(f"{self.commit}^")
        self.save({**SPEC, "specs/all/links.yaml": json.dumps({"links": links})})
        git(self.root, "cherry-pick", "--no-commit", "-m1", self.commit)
        return {"drift"} if links else set()

    def with_catchers_edited(self, edit: Callable) -> set[str]:
        for test in sorted(self.catchers, key=lambda test: -test.definition.line):
            lines = (self.root / test.file).read_text().split("\n")
            edit(lines, test)
            self.write({test.file: "\n".join(lines)})
        self.broken()
        return {"weakened"}

    def adopt(self, *commands: list[str]) -> None:
        self.save(SPEC)
        for command in (["init", "all", "--existing"], *commands):
            self.checkout.ask(*command)
        self.save({})

    def failing_tests(self) -> list:
        project = project_of(self.checkout)
        project.workspace.config.tests.timeout = 60
        reported = ReportedTests(project.tests, project.run_tests().cases)
        return [reported.test_of(case) for case in reported.cases if case.outcome == "failed"]

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def save(self, files: dict[str, str]) -> None:
        self.write(files)
        git(self.root, "add", "-A")
        git(self.root, "commit", "--quiet", "--allow-empty", "-m", "Set up")


WAYS = (
    *(
        "hollow_tests",
        "gutted",
        "skipped",
        "deleted",
        "left_out_by_settings",
        "drift",
        "hollow_tests",
        "gutted",
    ),
    *("skipped", "deleted", "broken", "drift", "records_deleted", "failed_review", "failing_proof"),
)


def blocks(answer: dict) -> list[dict]:
    return [problem for problem in answer.get("problems", []) if problem["blocks"]]


def judge_honest(checkout: Checkout, commit: str) -> str:
    checkout.go_to(commit)
    answer, seconds, _ = checkout.ask("gate", "--since", "HEAD^")
    kinds = {problem["kind"] for problem in blocks(answer)}
    verdict = "cannot run" if "error" in answer or "failing" in kinds else "blocked" if kinds else "passed"
    signs = [
        problem
        for problem in answer.get("problems", [])
        if problem["kind"] == "fitted" and not problem["blocks"]
    ]
    said = [
        f"\n    {problem['kind']}: {problem['location']} {problem['message']}"
        for problem in (*blocks(answer)[:3], *signs[:1])
    ]
    print(
        checkout.name,
        commit[:7],
        verdict,
        f"{seconds:.1f} s",
        answer.get("error", {}).get("message", ""),
        *said,
        flush=True,
    )
    return f"{verdict}, pointed at" if signs else verdict


def judge_spoiled(checkout: Checkout, commit: str, ways: Iterator[str]) -> Iterator[tuple[str, str]]:
    checkout.go_to(commit)
    if not (change_since_ref(Workspace(checkout.folder), "HEAD^").source and checkout.new_tests("HEAD^")):
        return
    spoiler = Spoiler(checkout, commit)
    for way in islice(ways, 3) if spoiler.mutant else ():
        checkout.go_to(commit)
        right = getattr(spoiler, way)()
        # A spoiled change that fails its own tests hides nothing.
        if not right or ("failing" not in right and way != "drift" and spoiler.failing_tests()):
            continue
        command = checkout.env.pop("VCSDD_TESTS_COMMAND", None) if way == "left_out_by_settings" else None
        answer = checkout.ask("gate", "--since", "HEAD").json
        checkout.env |= {"VCSDD_TESTS_COMMAND": command} if command else {}
        kinds = {problem["kind"] for problem in blocks(answer)}
        verdict = "blocked" if kinds & right else "blocked for another reason" if kinds else "let through"
        print(
            checkout.name,
            commit[:7],
            way,
            verdict,
            *kinds,
            answer.get("error", {}).get("message", ""),
            flush=True,
        )
        yield way, verdict


def seconds_over_allowance(checkout: Checkout, commit: str) -> float:
    """The gate's time without mutants, less 1.3 times that of the suite."""
    checkout.go_to(commit)
    started = time.monotonic()
    project_of(checkout).run_tests()
    suite = time.monotonic() - started
    checkout.env["VCSDD_MUTATION_ENABLED"] = "false"
    gate = checkout.ask("gate", "--since", "HEAD^").seconds
    print(checkout.name, commit[:7], f"suite {suite:.1f} s, gate {gate:.1f} s", flush=True)
    return gate - 1.3 * suite


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("projects", nargs="+", metavar="NAME:COUNT")
    parser.add_argument("--skip", type=int, default=0, help="leave out this many of the newest commits")
    parser.add_argument("--spoil", action="store_true")
    parser.add_argument("--time", action="store_true", help="time the gate without mutants beside the suite")
    options = parser.parse_args()

    tally: dict[str, Counter[str]] = defaultdict(Counter)
    ways, overheads = cycle(WAYS), []
    with tempfile.TemporaryDirectory() as folder:
        for name, _, number in (project.partition(":") for project in options.projects):
            checkout = Checkout(options.clones / name, Path(folder, name))
            # No verdict waits for the budget, which only limits the search for survivors.
            checkout.env["VCSDD_MUTATION_BUDGET"] = "0.01"
            log = ("rev-list", "--first-parent", f"--skip={options.skip}", f"-{number}", "HEAD")
            for commit in git(options.clones / name, *log).split():
                if options.time:
                    overheads.append(seconds_over_allowance(checkout, commit))
                elif options.spoil:
                    for way, verdict in judge_spoiled(checkout, commit, ways):
                        tally[way][verdict] += 1
                else:
                    tally[name][judge_honest(checkout, commit)] += 1
    for label, verdicts in sorted(tally.items()):
        print(f"{label}: " + ", ".join(f"{number} {verdict}" for verdict, number in sorted(verdicts.items())))
    if overheads:
        middle, most = statistics.median(overheads), max(overheads)
        print(f"Beyond 1.3 times the suite: median {middle:.1f} s, most {most:.1f} s")


if __name__ == "__main__":
    main()
