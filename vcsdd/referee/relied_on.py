"""Remember the tests on which a feature's requirements rest, and find out later what became of each."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.codebase.project import Project
from vcsdd.codebase.reported_tests import ReportedTests
from vcsdd.codebase.written_tests import WrittenTest
from vcsdd.evidence.standings import waiver_of
from vcsdd.evidence.trace import Trace
from vcsdd.features.feature import Feature, features_of
from vcsdd.features.target import Target
from vcsdd.pipeline.evidence import Likeness
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import some
from vcsdd.referee.gaps import Gap
from vcsdd.workspace.folder import Workspace


@dataclass(frozen=True)
class ReliedOn:
    """One such test. `now` is how it is written today, wherever that is. A test that is gone has none."""

    test: str
    then: Likeness
    requirements: list[str]
    now: WrittenTest | None
    # It is gone, and no feature has excused that with `--dropped-tests`.
    is_missing: bool

    @property
    def is_edited(self) -> bool:
        """Whether it says something else now. A test that was only moved or renamed does not."""
        if self.now is None or self.now.likeness == self.then:
            return False
        return self.now.id == self.test or self.now.likeness.body != self.then.body


def relied_on(feature: Feature) -> list[ReliedOn]:
    """What became of each. All the project's tests are parsed only if one of these has left its place."""
    records, written, found = feature.ledger.evidence, Project.of(feature.workspace).tests, []
    known = records.relied_on
    for test, then in known.items():
        now = written.follow(test, then, known)
        is_missing = now is None and not _is_excused(feature.workspace, test)
        found.append(ReliedOn(test, then, records.tests[test].requirements, now, is_missing))
    return found


def newly_gone(workspace: Workspace) -> list[str]:
    """The tests, of any feature, that are gone and that nothing has yet excused as dropped."""
    return [
        found.test
        for feature in features_of(workspace).values()
        for found in relied_on(feature)
        if found.is_missing
    ]


def remember_relied_on(target: Target, traced: Trace) -> None:
    """Record the linked tests that were seen to catch wrong code, and all that the feature wrote.

    One that was lost stays on record, so that passing the gates again does not excuse it.
    """
    feature, written = target.require_feature(), target.project.tests
    records = feature.ledger.evidence
    for found in relied_on(feature):
        record = records.tests[found.test]
        if not (found.is_missing and _still_needing(target, found)):
            record.likeness, record.requirements = None, []
        if found.now and found.now.id != found.test and record.is_new:
            record.is_new, records.record(found.now.id).is_new = False, True
    new = set(records.new_tests)
    links = [(link, [standing.id]) for standing in traced.requirements for link in standing.tests]
    for link, requirements in (*links, *((link, list[str]()) for link in traced.uncited)):
        counts = link.evidence in ("red", "mutants") or (link.evidence == "passes" and link.id in new)
        if counts and (test := written.find(link.id)):
            record = records.record(link.id)
            record.likeness, record.requirements = test.likeness, [*record.requirements, *requirements]
    # A test that is gone, and on which nothing rests, is forgotten.
    records.tests = {
        name: record
        for name, record in sorted(records.tests.items())
        if record.likeness
        or record.dropped
        or record.cases
        or written.find(name)
        or name in written.sources.files
    }


def gaps_of_relied_on(target: Target) -> Iterator[Gap]:
    """A test that is gone with no excuse blocks. One that later work has edited is only reported."""
    feature = target.require_feature()
    for found in relied_on(feature):
        rested = f"{some(found.requirements) or 'The feature'} rested on {found.test}"
        if found.is_missing and (requirements := _still_needing(target, found)):
            waive = " ".join(f"--waive {shlex.quote(requirement)}" for requirement in requirements)
            fix = (
                "Restore it from git. If it was meant to go, leave a feature's 2a with --dropped-tests "
                f"REASON, or a person runs `vcsdd approve {target.argument} {waive} --reason TEXT`."
            )
            yield Gap("test_gone", f"{some(requirements)} rested on {found.test}, which is gone.", fix)
        elif feature.phase is Phase.COMPLETE and found.now and found.is_edited:
            place = "" if found.now.id == found.test else f", and is now {found.now.id}"
            emptied = " It asserts nothing now." if asserts_nothing(found.now) else ""
            fix = "Check that it still asserts what is required."
            yield Gap("test_edited", f"{rested}, which was edited since{place}.{emptied}", fix, blocks=False)
        elif feature.phase is Phase.COMPLETE and found.is_missing and not found.requirements:
            yield Gap(
                "test_gone",
                f"{rested}, which is gone.",
                "Restore it, unless it was meant to go.",
                blocks=False,
            )


def no_longer_passing(target: Target, reported: ReportedTests) -> Iterator[str]:
    """A test must pass wherever it has moved to. One that tests.command used to run must still be run."""
    feature = target.require_feature()
    for found in relied_on(feature):
        if found.now and _still_needing(target, found):
            cases = [
                case for case in reported.cases_of(found.now.file, found.now.id) if not case.is_load_error
            ]
            if failed := [case.id for case in cases if case.outcome == "failed"]:
                yield from failed
            elif feature.ledger.evidence.tests[found.test].cases and all(
                case.outcome != "passed" for case in cases
            ):
                yield found.now.id


def _still_needing(target: Target, found: ReliedOn) -> list[str]:
    """The requirements that rested on a test, less those that have since been waived or dropped."""
    waivers = target.require_feature().ledger.waivers
    return [
        requirement.id
        for requirement in filter(None, map(target.spec.find, found.requirements))
        if not (requirement.is_dropped or waiver_of(requirement, waivers))
    ]


def _is_excused(workspace: Workspace, test: str) -> bool:
    records = (feature.ledger.evidence.tests.get(test) for feature in features_of(workspace).values())
    return any(record and record.dropped for record in records)
