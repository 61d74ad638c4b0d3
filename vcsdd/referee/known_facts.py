"""What vcsdd has found out about a feature's work, for its reviewer and for the warnings of `advance`."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from vcsdd.codebase.change import CodeChange
from vcsdd.codebase.files import project_files
from vcsdd.codebase.stubs import stubs
from vcsdd.codebase.syntax import language_of
from vcsdd.evidence.doubts import weaker_signs
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.chosen_tests import choose_tests
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import capped, one_line, some
from vcsdd.referee.assessment import Assessment
from vcsdd.referee.gaps import Gap
from vcsdd.referee.hardening import HardeningReports
from vcsdd.specs.named_paths import named_paths
from vcsdd.specs.tasks import Task, by_themselves

_LONGEST_FACT = 240
_MOST_IN_A_REQUEST = 20
_MOST_IN_A_WARNING = 3
_MOST_TESTS_NAMED = 5
# By the code that its warning has.
_TITLES = {
    "doubts": "Code that may be fitted to its tests",
    "surviving_mutants": "Wrong code that this feature's tests accept",
    "unmeasured": "New tests that have not been seen to catch wrong code",
    "waivers": "Waived requirements",
    "excuses": "Excuses given at the red gate",
    "open_tasks": "Open tasks",
    "missing_files": "Ticked tasks that name a missing file",
    "stubs": "Stubs",
    "echoed_literals": "Code that names a value from its test",
    "empty_reports": "Hardening reports",
}
_LEVELS = (
    "Evidence: none; hollow (passes, but cannot tell right from wrong); passes (never seen to catch wrong "
    "code); red (failed against the earlier code); mutants (caught a small wrong version of the code)."
)
# A longer word is no path that a person typed, and the file system would refuse it.
_LONGEST_PATH = 255
_FILE_NAME = re.compile(r"(?:^|/)\w[^/]*\.[a-z]{1,5}$")
_PRODUCT_NAME = re.compile(r"(?:^|/)[A-Z]\w*\.js$")
# A task that takes a file away is right to name one that is missing.
_TAKES_AWAY = re.compile(
    r"(?i)\b(?:delet|remov|renam|mov|drop|replac|merg|split|migrat)(?:e[ds]?|ing|s)?\b|[删削]除|移[除动動]"
)
_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*```.*?^[ \t]*```")


class KnownFacts:
    """Reads the assessment and the code, and runs nothing."""

    def __init__(self, assessment: Assessment) -> None:
        self.loaded, self.trace = assessment.loaded, assessment.whole_trace

    @cached_property
    def change(self) -> CodeChange:
        return self.loaded.target.change()

    @property
    def linked_places(self) -> list[Evidence]:
        """Where the requirements' tests are and, if no source has changed, their code."""
        standings = self.trace.requirements
        locations = [test.location for standing in standings for test in standing.tests]
        if not self.change.source:
            locations += (place for standing in standings for place in standing.code)
        places = (location.rpartition(":") for location in dict.fromkeys(locations))
        return [Evidence(path, int(line)) for path, _, line in places if line.isdecimal()]

    def sections(self) -> dict[str, list[str]]:
        """The facts for a review request, under their headings."""
        return {
            "Each requirement's tests and evidence": [_LEVELS, *self.requirement_lines()],
            "Mutants": [self.trace.mutation_summary],
            **{
                _TITLES[code]: _at_most(facts, _MOST_IN_A_REQUEST)
                for code, facts in self._cautions().items()
                if code != "doubts"
            },
        }

    def warnings(self) -> list[Gap]:
        """What a reviewer is told to look at, in short, for the author."""
        return [
            Gap(code, "\n      ".join([f"{_TITLES[code]}:", *_at_most(facts, _MOST_IN_A_WARNING)]), "")
            for code, facts in self._cautions().items()
            if facts
        ]

    def requirement_lines(self) -> list[str]:
        """Each requirement with its evidence, and the tests and checks behind it."""
        lines = []
        for standing in self.trace.requirements:
            verifiers = [
                f"{verifier.id} ({verifier.evidence if verifier.outcome == 'passed' else verifier.outcome})"
                for verifier in (*standing.tests, *standing.checks)
            ]
            linked = some(verifiers, _MOST_TESTS_NAMED) or "no test or check is linked"
            lines.append(
                one_line(f"{standing.id}: {standing.status}, evidence {standing.evidence_text}; {linked}")
            )
        return lines

    def survivors(self) -> list[str]:
        """The mutants that all the tests accept, and those that all of one requirement's tests accept."""
        return [
            mutant.diff + (f"  (passes the tests of {some(hollow)})" if hollow else "")
            for mutant, hollow in self.trace.survivors.items()
        ]

    def _cautions(self) -> dict[str, list[str]]:
        loaded, tasks = self.loaded, self.loaded.spec.tasks
        waived = [(standing.id, standing.waiver) for standing in self.trace.requirements if standing.waiver]
        return {
            "doubts": [tracked.finding.summary for tracked in loaded.ledger.open_doubts],
            "surviving_mutants": self.survivors(),
            "unmeasured": list(self._unmeasured()),
            "waivers": [f"{name}, by {waiver.by}: {waiver.reason}" for name, waiver in waived],
            "excuses": [
                f"sprint {move.sprint}, --{flag}: {reason}"
                for move in loaded.ledger.moves
                for flag, reason in move.excuses.items()
            ],
            "open_tasks": [f"{task.label}: {task.title}" for task in tasks if not task.done],
            "missing_files": [
                f"{task.label}: {some(paths)}"
                for task, paths in missing_files(tasks, loaded.target.workspace.root, loaded.target.spec_dir)
            ],
            "stubs": list(self._stubs()),
            "echoed_literals": list(self._special_cases()),
            "empty_reports": HardeningReports(loaded).saying_nothing(),
        }

    def _unmeasured(self) -> Iterator[str]:
        """The requirements whose new tests merely pass, each with why the mutants could not judge them."""
        reasons = self.trace.measurement.unmeasured if self.trace.measurement and self.change.source else {}
        new = set(self.loaded.ledger.evidence.new_tests)
        for standing in self.trace.requirements:
            is_unproved = standing.evidence == "passes" and not standing.waiver
            if standing.id in reasons and is_unproved and any(test.id in new for test in standing.tests):
                yield f"{standing.id}: {reasons[standing.id]}"

    def _stubs(self) -> Iterator[str]:
        for file in self.change.source:
            yield from (
                f"{stub.location}: {stub.function} is a stub"
                for stub in stubs(file.path, file.new.text, file.lines)
            )

    def _special_cases(self) -> Iterator[str]:
        target = self.loaded.target
        code = ChosenCode(self.change, target.workspace.config, target.project.tests)
        doubted = {tracked.finding.evidence[0].location for tracked in self.loaded.ledger.doubts}
        signs = weaker_signs(code, choose_tests(target, self.change))
        return (f"{sign.location}: {sign.seen}" for sign in signs if sign.location not in doubted)


def _at_most(facts: list[str], most: int) -> list[str]:
    return [one_line(fact, _LONGEST_FACT) for fact in capped(facts, most)]


def missing_files(tasks: list[Task], root: Path, spec_dir: Path) -> Iterator[tuple[Task, list[str]]]:
    """Each ticked task with the paths in it that lead to no file, whichever folder they are given from."""
    files = project_files(root)
    folders = {folder for file in files for folder in file.split("/")[:-1]}

    def is_a_path(written: str) -> bool:
        if len(written.encode()) > _LONGEST_PATH or not _FILE_NAME.search(written):
            return False
        is_code = language_of(written) is not None and not _PRODUCT_NAME.search(written)
        return is_code or ("/" in written and written.partition("/")[0] in folders)

    def exists(path: str) -> bool:
        is_there = any((folder / path).exists() for folder in (root, spec_dir))
        return is_there or any(file.endswith(f"/{path}") for file in files)

    for task in (task for task in by_themselves(tasks) if task.done):
        lines = (line for line in _CODE_BLOCK.sub("", task.text).split("\n") if not _TAKES_AWAY.search(line))
        words = (path.removeprefix("./") for path, is_plain in named_paths("\n".join(lines)) if is_plain)
        named = dict.fromkeys(filter(is_a_path, words))
        if missing := [path for path in named if not exists(path)]:
            yield task, missing
