"""The rules for what a change did to the tests that were there before: `weakened`, `hollow` and `drift`."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vcsdd.codebase.change import change_since
from vcsdd.codebase.diagnostics.failures import FAILED_ASSERTIONS
from vcsdd.codebase.execution.record import Executed
from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.codebase.mutants.records import Mutant
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.runners.detection import with_detected_command
from vcsdd.codebase.scratch.copies import scratch_copies
from vcsdd.codebase.written_tests import WrittenTest
from vcsdd.evidence.mutation.chosen_code import ChosenCode
from vcsdd.evidence.mutation.chosen_tests import linked_tests, new_or_edited
from vcsdd.evidence.old_tests import NOT_BEHAVIOUR, OldTest, OldTests, functions_run_by
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.openspec import is_change_to
from vcsdd.features.target import Target
from vcsdd.pipeline.default_paths import LINKS_FILE
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import some
from vcsdd.referee.gaps import Gap
from vcsdd.specs.clarifications import MARKER
from vcsdd.specs.folder import Requirement
from vcsdd.specs.links_file import load_links, parse_links
from vcsdd.specs.meaning import what_changed, words_of
from vcsdd.workspace import git
from vcsdd.workspace.base_commit import default_base
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.git import file_at

# Each costs a run of the old test on some mutants.
_MOST_SINGLED_OUT, _MOST_MUTANTS = 20, 6


@dataclass
class Tampering:
    """`found` are the old tests that fail on the new code or no longer run."""

    old_tests: OldTests
    found: list[OldTest]

    def __post_init__(self) -> None:
        self._change, self._copies = self.old_tests.change, self.old_tests.copies
        self._written = self._copies.written
        self._code = ChosenCode(self._change, self._copies.config, self._written)

    @cached_property
    def changed_behaviour(self) -> list[OldTest]:
        """The old tests that fail on the new code, where some test now holds the new behaviour in place."""
        return [old for old in self.found if old.failure and self._is_replaced(old)]

    @cached_property
    def suspect_edits(self) -> dict[str, WrittenTest]:
        """By its id now, the old version of each running test that has lost an assertion or now fails."""
        failing = (old.then for old in self.found if old.failure and old.is_running)
        edited = self.old_tests.edited_or_gone.values()
        pairs = ((then, self.old_tests.successor(then)) for then in (*failing, *edited))
        failed = {old.then.id for old in self.found if old.failure}
        suspects = [
            (now.id, then)
            for then, now in pairs
            if now and (then.id in failed or _assertions(then) - _assertions(now))
        ]
        return dict(suspects[:_MOST_SINGLED_OUT])

    def hollowed(self, accepted_by: Mapping[str, list[Mutant]]) -> list[WrittenTest]:
        """The edited tests that catch nothing, though their old versions did."""
        caught_change = {
            old.then.id for old in self.found if old.failure and old.failure.response in FAILED_ASSERTIONS
        }
        hollow = []
        for name, then in self.suspect_edits.items():
            now, accepted = self._written.find(name), accepted_by.get(name)
            if now is None or not self.old_tests.reported.cases_of(now.file, name):
                continue
            is_emptied = asserts_nothing(now) and _assertions(then) and not asserts_nothing(then)
            if is_emptied or (
                accepted is not None
                and (
                    then.id in caught_change
                    or self.old_tests.catch_any(then.id, accepted[:_MOST_MUTANTS], self._code)
                )
            ):
                hollow.append(now)
        return hollow

    def weakened(self, reported_as_hollow: Collection[str] = ()) -> Iterator[Gap]:
        """One gap for each file, and each way in which its tests were weakened."""
        by_cause: dict[tuple[str, bool], list[OldTest]] = defaultdict(list)
        for old in self.found:
            is_explained = old in self.changed_behaviour or (old.now and old.now.id in reported_as_hollow)
            if not is_explained and (old.failure or (not old.is_running and self._left_untested(old))):
                by_cause[old.then.file, old.failure is not None].append(old)
        for tests in by_cause.values():
            yield self._weakened(tests)

    def drift(self, targets: Sequence[Target]) -> Iterator[Gap]:
        """The requirements whose tests now ask for something else, while their text says what it did."""
        failed = {
            old.then.id: old
            for old in self.changed_behaviour
            if old.failure and old.failure.response in FAILED_ASSERTIONS
        }
        for target in targets if failed else ():
            linked = self.linked_at_base(target, only_certain=True)
            reworded = reworded_since(target, self._change.commit)
            for requirement in target.spec.requirements:
                own = [failed[test] for test in sorted(linked.get(requirement.id, ())) if test in failed]
                if own and not (
                    requirement.is_dropped
                    or requirement.id in reworded
                    or self._is_confirmed(target, requirement)
                ):
                    yield _drift(target, requirement, own)

    def linked_at_base(self, target: Target, only_certain: bool = False) -> dict[str, frozenset[str]]:
        """An edit may take the citation out of a test, so the links are read from the old tests."""
        with self.old_tests.on_new_code() as runner:
            workspace = Workspace(runner.copy.root)
            workspace.config = self._copies.config
            folder = workspace.root / target.workspace.relative(target.spec_dir)
            file = target.spec_file and folder / target.spec_file.name
            return linked_tests(
                replace(target, workspace=workspace, spec_dir=folder, spec_file=file), only_certain
            )

    def _is_confirmed(self, target: Target, requirement: Requirement) -> bool:
        """Only a confirmation that the change itself brings speaks of this change."""
        path = target.spec_dir / LINKS_FILE
        data = file_at(target.workspace.root, self._change.commit, target.workspace.relative(path))
        given = load_links(target.spec_dir).confirmation_of(requirement)
        return given is not None and given not in parse_links(data or b"", path).confirmations

    def _is_replaced(self, old: OldTest) -> bool:
        """Whether a test that fails on the old code runs some of the changed code that this one ran."""
        undoing = self._code.undoing()
        # Where no function that it ran has changed, the change is to something that they use.
        concerned = old.functions & (undoing.functions if undoing else frozenset()) or old.functions
        return any(
            name == (old.now and old.now.id) or not concerned or not concerned.isdisjoint(functions)
            for name, functions in self._failing_on_old_code.items()
        )

    @cached_property
    def _failing_on_old_code(self) -> dict[str, frozenset[str]]:
        """The new and edited tests that tell the new code from the old, with the functions that they run."""
        edited = {old.now.id: old for old in self.found if old.now and old.is_running}
        reported = self.old_tests.reported
        tests = [
            test.id
            for test in filter(
                None, map(self._written.find, new_or_edited(self._change, self._written) | edited.keys())
            )
            if any(case.outcome == "passed" for case in reported.cases_of(test.file, test.id))
        ]
        if not tests:
            return {}
        with self.old_tests.on_old_code() as runner:
            tried = runner.measure_baseline(tests)
        # One new name keeps a whole file from loading, which says nothing for a test that lost assertions.
        ran = {test for test, failed in tried.failing.items() if failed.response not in NOT_BEHAVIOUR}
        failing = [
            test
            for test in tests
            if test in ran or not (test in tried.passing or _only_lost_assertions(edited.get(test)))
        ]
        runner = self._copies.first
        now = runner.measure_baseline(failing)
        return {test: functions_run_by(test, now, runner) for test in failing}

    def _left_untested(self, old: OldTest) -> list[str]:
        """The functions that a test ran and no test runs now. It has none if what it tested has gone too."""
        sources = self._written.sources
        subjects = [name for name in old.functions if re.split(r"::|\.", name)[-1] in old.then.called_names]
        if not all(map(sources.function, subjects or old.functions)):
            return []
        return sorted(
            name for name in old.functions if sources.function(name) and name not in self._run_today
        )

    @cached_property
    def _run_today(self) -> set[str]:
        """The functions that the suite runs now or, where it cannot be recorded, that it calls."""
        reported, runner = self.old_tests.reported, self._copies.first
        ran = (case for case in reported.cases if case.outcome != "skipped")
        tests = {test.id if (test := reported.test_of(case)) else case.file or "" for case in ran} - {""}
        baseline, sources = runner.measure_baseline(tests), self._written.sources
        executed = Executed.joined(
            [baseline.at_import, *{id(own): own for own in baseline.executed.values()}.values()]
        )
        called = sources.functions_named(
            self._written.called_names(tests - baseline.executed.keys() | baseline.failing.keys())
        )
        return {function.id for function in (*executed.functions(sources), *called)}

    def _weakened(self, tests: list[OldTest]) -> Gap:
        first, names = tests[0], [old.then.id for old in tests]
        fate = "edited" if first.is_running else "skipped or left out" if first.now else "removed"
        opening = f"{some(names, 3)} {'was' if len(tests) == 1 else 'were'} {fate}"
        if first.failure:
            problem = f"{opening}, and would fail on the new code: {first.failure.message.rstrip('.')}."
            fix = "Restore it and fix the code. If the new behaviour is meant, write a test that asserts it."
        else:
            untested = sorted({name for old in tests for name in self._left_untested(old)})
            problem = f"{opening}, and no test runs {some(untested, 3)} any more."
            fix = "Restore it, test that code in another way, or remove the code too."
        return Gap("weakened", problem, fix, subject=" ".join(names), place=place_of(first))


def place_of(old: OldTest) -> Evidence:
    """Where the test is now, or else its old file."""
    return Evidence(old.now.file, old.now.definition.line) if old.now else Evidence(old.then.file)


def behaviour_of(old: OldTest) -> str:
    """What an old test says of the new code, which shows the old behaviour beside the new."""
    assert old.failure is not None
    return f"{old.then.id} passed before, and now gives: {old.failure.message.rstrip('.')}."


def reworded_since(target: Target, commit: str) -> dict[str, Requirement | None]:
    """The requirements that are new or say something else, each as it was. A question in one is no change.

    An open change of OpenSpec rewords the requirements of the main spec that it names.
    """
    with target.spec_at(commit) as spec:
        before = {requirement.id: requirement for requirement in spec.requirements}
    reworded = {
        now.id: before.get(now.id)
        for now in target.spec.requirements
        if now.id not in before
        or what_changed(*(words_of(MARKER.sub("", own.text)) for own in (before[now.id], now)))
    }
    folders = (target.spec_dir.parent.parent / "changes").glob("*/")
    for folder in (folder for folder in folders if is_change_to(folder, target.spec_dir)):
        change = Target(target.workspace, folder.name, folder, None)
        reworded |= {name: before[name] for name in reworded_since(change, commit) if name in before}
    return reworded


def _drift(target: Target, requirement: Requirement, tests: list[OldTest]) -> Gap:
    confirm = f"vcsdd link {target.argument} --confirm {shlex.quote(requirement.id)} --reason TEXT"
    return Gap(
        "drift",
        f"{requirement.id} says what it did, but the code does not. {behaviour_of(tests[0])}",
        f"Write the new behaviour into {requirement.id}, or undo it. "
        f"`vcsdd feedback {target.argument}` proposes an amendment. "
        f"If the text still holds, a person runs `{confirm}`.",
        subject=f"{target.name} {requirement.id} {requirement.digest}",
        place=Evidence(target.workspace.relative(requirement.file), requirement.start_line),
        requirement=requirement.id,
    )


def _assertions(test: WrittenTest) -> set[str]:
    parts = filter(test.definition.holds, test.source.assertions)
    return {test.source.digest(replace(part, parents=())) for part in parts}


def _only_lost_assertions(old: OldTest | None) -> bool:
    return bool(old and old.now and _assertions(old.now) < _assertions(old.then))


def gaps_in_old_tests(target: Target, cases: Sequence[Result]) -> list[Gap]:
    """The merge gate's `weakened` and `drift` gaps for one spec, given today's run of its tests.

    On the default branch, a feature is compared with the commit that last saved its records.
    """
    workspace, written = target.workspace, target.project.tests
    try:
        commit = git.branch_point(workspace.root, default_base(workspace.root))
    except InputError:
        return []
    if target.feature and commit == git.last_commit_of(workspace.root):
        ledger = workspace.relative(target.feature.folder / LEDGER_FILE)
        commit = git.last_commit_of(workspace.root, ledger) or commit
    change = change_since(workspace, Snapshot(commit=commit))
    if not (cases and change.source):
        return []
    config = with_detected_command(workspace.config, workspace.root)
    with scratch_copies(config, written) as copies:
        old_tests = OldTests(change, ReportedTests(written, cases), copies, config)
        found = old_tests.find(wanted=frozenset().union(*linked_tests(target).values()))
        linked = Tampering(old_tests, found).linked_at_base(target) if found else {}
        own = frozenset().union(*linked.values())
        tampering = Tampering(old_tests, [old for old in found if old.then.id in own and old.failure])
        return [*tampering.drift([target]), *tampering.weakened()]
