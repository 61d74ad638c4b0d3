"""The one rule for which edits to the tests are allowed once a gate has frozen them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from vcsdd.codebase.support_files import SupportFiles, is_loaded_unasked, is_snapshot
from vcsdd.features.feature import features_of
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import Result
from vcsdd.pipeline.ledger import Expectations
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.snapshot import TestFile, changed_files
from vcsdd.pipeline.text import some

Files = Mapping[str, TestFile]


@dataclass(frozen=True)
class Allowance:
    """Adding a test is always allowed. This says what else is."""

    # Hollow tests, each as `path::name` or as a whole file. The set-up beside them may be to blame.
    rewritable: Collection[str] = ()
    # Whether any test file may gain imports and helpers, as it may from phase 5 on.
    may_add_helpers: bool = False
    # The test files as the gates of the project's other features accepted them.
    accepted_elsewhere: Sequence[Files] = ()
    # The project's own Python modules. A new test file of such a name would be imported in its place.
    modules: Collection[str] = ()


class FrozenEdit(NamedTuple):
    """An edit that is not allowed. `what` is `new`, `removed`, or what changed in the file."""

    path: str
    what: str


def frozen_edits(then: Files, now: Files, allowance: Allowance) -> list[FrozenEdit]:
    """The files whose tests were edited or removed, or could now come out otherwise."""
    edits = []
    with_hollow = {test.partition("::")[0] for test in allowance.rewritable}
    for path in changed_files(then, now):
        old, new = then.get(path), now.get(path)
        is_accepted = any(files.get(path) == new for files in allowance.accepted_elsewhere)
        may_grow = allowance.may_add_helpers or is_accepted or is_snapshot(path) or path in with_hollow
        if old is None:
            # Such a file can decide any test's outcome.
            hides_source = path.endswith(".py") and PurePosixPath(path).stem in allowance.modules
            if hides_source or (then and is_loaded_unasked(path) and not may_grow):
                edits.append(FrozenEdit(path, "new"))
            continue
        if path in with_hollow:
            frozen = (
                name for name in old.tests if {path, f"{path}::{name}"}.isdisjoint(allowance.rewritable)
            )
            old = replace(old, tests={name: old.tests[name] for name in frozen}, support=[])
        if new is None:
            edits += [] if TestFile().keeps(old) else [FrozenEdit(path, "removed")]
        elif not (new.keeps(old) if may_grow else new.only_adds_tests_to(old)):
            edits.append(FrozenEdit(path, some(new.lost_tests(old)) or "outside its tests"))
    return edits


def support_rows(target: Target, cases: Iterable[Result]) -> dict[str, TestFile]:
    """What a gate freezes beside the test files. The spec has its own approval."""
    in_spec = target.workspace.relative(target.spec_dir) + "/"
    rows = SupportFiles(target.project.tests).rows(cases)
    return {path: row for path, row in rows.items() if not path.startswith(in_spec)}


def edits_to_support(target: Target, then: Files) -> list[FrozenEdit]:
    """The same rule for those. New settings can decide any outcome, and a hollow test may need data."""
    support = SupportFiles(target.project.tests)
    if (now := support.rows_now(then)) == then:
        return []
    allowance = allowance_of(target)
    edits = frozen_edits(then, now, allowance) + [FrozenEdit(path, "new") for path in now if path not in then]
    return [
        edit._replace(what=edit.what.replace("outside its tests", "the tests rest on it"))
        for edit in edits
        if not (allowance.rewritable and support.is_data(edit.path))
    ]


def allowance_of(target: Target) -> Allowance:
    """What a target's records allow. A bare spec folder has none, and allows only new tests."""
    if target.feature is None:
        return Allowance()
    ledger, sprint = target.feature.ledger, target.feature.state.sprint
    is_hardened = target.feature.phase in (Phase.HARDENING, Phase.CONVERGENCE) or any(
        move.target is Phase.HARDENING and move.sprint == sprint for move in ledger.moves
    )
    others = [expected.content.tests for expected in expectations_of_others(target)]
    python = (name.removeprefix("src/") for name in target.content.source if name.endswith(".py"))
    modules = {name.partition("/")[0].removesuffix(".py") for name in python} - {"__init__", "__main__"}
    return Allowance(ledger.evidence.rewritable_tests, is_hardened, others, modules)


def with_all_files(target: Target, expected: Expectations) -> Expectations:
    """Stored expectations, with the row of every test file."""
    return replace(expected, content=target.with_all_rows(expected.content, with_source=False))


def expectations_of_others(target: Target) -> Iterator[Expectations]:
    """What the last red or green gate of each other feature accepted."""
    for name, feature in features_of(target.workspace).items():
        stored = feature.ledger.expectations
        if name != target.name and stored and stored.stage != "baseline" and not feature.ledger.abandoned:
            with suppress(InputError):
                other = Target.of_feature(target.workspace, name)
                yield with_all_files(other, other.require_feature().ledger.expectations or stored)
