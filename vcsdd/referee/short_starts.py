"""Start a feature past its spec review: adopt work that has shipped, or begin a small fix at 2a."""

from dataclasses import replace
from pathlib import Path

from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.evidence.checks.verify import has_test_files
from vcsdd.features.feature import Feature, default_spec_dir
from vcsdd.features.saving import changing
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import Adoption
from vcsdd.pipeline.phases import Mode, Phase
from vcsdd.pipeline.snapshot import Snapshot
from vcsdd.pipeline.text import count, one_line, plain, some
from vcsdd.referee.advance import stage_base
from vcsdd.referee.editing import abridge_snapshots
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.spec_search import specs_like, specs_named, unclaimed_specs
from vcsdd.referee.start import Beginning, Started, chosen_file, chosen_folder, workspace_for
from vcsdd.referee.suite_run import SuiteRun
from vcsdd.specs.folder import Spec
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.secrets import mask_secrets
from vcsdd.workspace.transaction import now

# The id is not FR-001, so that a fix never competes with other specs for the tests that cite theirs.
_FIX = """\
# {name}

## Requirements

### FIX-001: {title}

This change MUST settle the following: {text}
"""
_TITLE_WIDTH = 80


def adopt_existing(name: str, spec: Path | None, mode: Mode, project_dir: Path | None) -> Started:
    """Take shipped work as complete, with the tests that pass today as its baseline."""
    workspace = workspace_for(name, project_dir)
    spec_dir = chosen_folder(workspace, spec) if spec else _shipped_spec(workspace, name)
    beginning, file = Beginning(workspace, name, spec_dir, may_replace=True), chosen_file(workspace, spec)
    shipped = Spec(spec_dir, defined_in=file)
    if not shipped.requirements:
        problem = f"{workspace.relative(spec_dir)} defines no requirement, so there is nothing to adopt."
        raise InputError(problem, "Name the folder of the shipped spec with --spec.")
    digests = {requirement.id: requirement.digest for requirement in shipped.requirements}
    adoption = Adoption(
        Phase.COMPLETE,
        now(),
        Snapshot(spec=shipped.fingerprint(), binding=shipped.binding_digests()),
        Phase.COMPLETE,
        digests,
    )
    loaded = _new_feature(beginning, mode, adoption, file)
    loaded.ledger.begun_with = "existing"
    tests = SuiteRun.start(loaded.target, Phase.RED)
    if tests.run.problem or not tests.suite.passed:
        if beginning.test_command or not load_checks(spec_dir):
            raise _no_baseline(beginning, tests)
        # Its checks stand in for tests, and a guess at tests.command would fail in every later `verify`.
        beginning.files.clear()
    with changing(workspace) as transaction:
        tests.stage_results(transaction, loaded.target, is_sound=True)
        shown, adoption.content.code = tests.accept(transaction, loaded.target).note, tests.content.code
        # As in any complete feature, the test files are not pinned: later work may edit them.
        ledger = loaded.ledger
        ledger.baseline, ledger.expectations = (
            ledger.expectations and replace(ledger.expectations, content=Snapshot()),
            None,
        )
        beginning.stage(transaction, loaded.feature)
    notes = [f"{count(len(digests), 'requirement')} adopted. {shown} Any new failure is a regression."]
    return beginning.started([*notes, *_failing_already(tests, "are not counted")], [])


def start_fix(name: str, text: str, spec: Path | None, mode: Mode, project_dir: Path | None) -> Started:
    """Begin a bug fix or a small change at 2a, with `text` as its one requirement."""
    workspace = workspace_for(name, project_dir)
    if not text.strip():
        raise InputError("--fix is empty.", "Say what must be true once the change is made.")
    if mode is Mode.STRICT:
        raise InputError(
            "A fix has no spec review for a person to sign.", "Leave out --fix or --mode strict."
        )
    spec_dir = chosen_folder(workspace, spec) if spec else default_spec_dir(workspace, name)
    beginning, file = Beginning(workspace, name, spec_dir, may_replace=True), spec_dir / "requirements.md"
    present = Spec.load(spec_dir)
    if not all(map(beginning.is_scaffold, present.files)):
        problem = f"{workspace.relative(spec_dir)} already holds a spec."
        raise InputError(problem, "Give the fix another name, or a folder of its own with --spec.")
    text = mask_secrets(text, workspace.config.secrets)
    written = _FIX.format(name=name, title=plain(one_line(text, _TITLE_WIDTH)), text=plain(text))
    beginning.files = {file: written} | beginning.files
    digests = present.fingerprint() | {file.name: present.file_digest(file, written)}
    loaded = _new_feature(beginning, mode, Adoption(Phase.RED, now(), Snapshot(spec=digests), Phase.RED))
    loaded.ledger.begun_with = "fix"
    tests = SuiteRun.start(loaded.target, Phase.RED)
    is_wrong_guess = not (beginning.test_command or tests.run.cases) and has_test_files(workspace)
    if tests.run.problem or is_wrong_guess:
        raise _no_baseline(beginning, tests)
    with changing(workspace) as transaction:
        shown = tests.accept(transaction, loaded.target).note
        stage_base(transaction, loaded.target)
        abridge_snapshots(loaded.target)
        beginning.stage(transaction, loaded.feature)
    return beginning.started([shown, *_failing_already(tests, "count as red only once they are edited")], [])


def _shipped_spec(workspace: Workspace, name: str) -> Path:
    default = default_spec_dir(workspace, name)
    if name in workspace.feature_names():
        default = Feature.load(workspace, name).spec_dir
    if Spec.load(default).requirements:
        return default
    folders = unclaimed_specs(workspace)
    if len(named := specs_named(name, folders)) == 1:
        return named[0]
    choices = [workspace.relative(folder) for folder in specs_like(name, folders) or folders]
    fix = "Name its folder with --spec" + (f", such as {some(choices)}." if choices else ".")
    raise InputError(f"{'Several specs are' if named else 'No spec is'} called {name}.", fix)


def _new_feature(
    beginning: Beginning, mode: Mode, adoption: Adoption, file: Path | None = None
) -> LoadedFeature:
    workspace, name, spec_dir = beginning.workspace, beginning.name, beginning.spec_dir
    feature = Feature.create(workspace, name, mode, file or spec_dir, adoption)
    return LoadedFeature(Target(workspace, name, spec_dir, feature, file), ())


def _no_baseline(beginning: Beginning, tests: SuiteRun) -> InputError:
    in_use, proposed = beginning.workspace.config.tests.command_text, beginning.test_command
    if proposed is None and not tests.run.cases:
        fix = "Set tests.command in .vcsdd/config.yaml to a command that writes a JUnit report to {junit}."
        return InputError(
            "No test runner was recognised, so there is no baseline and nothing was written.", fix
        )
    failure = next((case.message for case in tests.run.cases if case.outcome == "failed"), "")
    why = tests.run.problem or f"No test passed. {one_line(failure, 200)}".strip()
    fix = "Install what the tests need, or set tests.command in .vcsdd/config.yaml"
    fix += f" to `{proposed}`." if proposed not in (None, in_use) else "."
    return InputError(f"`{in_use}` gave no baseline, so nothing was written. {why}", fix)


def _failing_already(tests: SuiteRun, consequence: str) -> list[str]:
    failing = sorted(tests.suite.failed)
    return [f"The tests that fail already {consequence}: {some(failing)}."] if failing else []
