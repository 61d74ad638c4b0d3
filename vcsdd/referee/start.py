"""Start a feature, and scaffold whatever it lacks."""

import json
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.codebase.runners.detection import propose_test_command
from vcsdd.features.feature import Feature, default_spec_dir
from vcsdd.features.ledger_file import LEDGER_FILE
from vcsdd.features.saving import changing
from vcsdd.features.spec_folders import owner_of
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.phases import Mode, Phase
from vcsdd.referee.assessment import assess
from vcsdd.referee.gaps import NextStep
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.spec_search import specs_like, ticked_tasks, unclaimed_specs
from vcsdd.specs.folder import Spec
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import inside, read_bytes
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.transaction import Transaction

# The VCSDD plugin's schema allows no other names.
_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,62}[a-z0-9]")
_MOST_OFFERS = 3
# The examples are comments, so that an untouched scaffold opens no gate.
_REQUIREMENTS = """\
# {title}

## Requirements

<!-- Give each requirement an id and criteria that a test can check. For example:

### FR-001: Reject an empty name

The form SHALL reject a name that is empty or only spaces.

#### Acceptance Criteria

- Submitting "" shows "Name is required" and saves nothing.

-->
"""
_ACCEPTANCE = """\
# The checks that show the requirements are met. `vcsdd verify` runs them. For example:
#
# checks:
#   - id: tests
#     command: {command}
#     requirements: [FR-001]
"""
_CONFIG = """\
tests:
  # The gates run this. It must list every test, or write a JUnit report to {{junit}}.
  command: {command}
"""


@dataclass(frozen=True)
class Offer:
    """Another way to start the feature, which can still be taken while nothing has been done with it."""

    why: str
    command: str


@dataclass(frozen=True)
class Started:
    """`test_command` is None when no runner is known. It is only proposed if a config was there already."""

    target: Target
    created: list[str]
    test_command: str | None
    is_test_command_set: bool
    next_step: NextStep
    notes: list[str] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)


class Beginning:
    """What every way to start a feature does. Nothing is written until `stage`."""

    def __init__(self, workspace: Workspace, name: str, spec_dir: Path, may_replace: bool) -> None:
        """With `may_replace`, a feature of this name with which nothing has been done is started over."""
        self.workspace, self.name, self.spec_dir, self._may_replace = workspace, name, spec_dir, may_replace
        self.files: dict[Path, str] = {}
        self._replaced()
        tests, config = workspace.config.tests, workspace.folder / "config.yaml"
        detected = None if tests.is_command_set else propose_test_command(workspace.root)
        self._tests = tests.model_copy(update={"command": detected}) if detected else tests
        # A new config.yaml would hide the settings in .intake.yaml.
        if not config.exists() and not (workspace.root / ".intake.yaml").exists():
            self.files[config] = _CONFIG.format(command=json.dumps(self._tests.command))
            workspace.config = workspace.config.model_copy(update={"tests": self._tests})

    @property
    def test_command(self) -> str | None:
        """The command that is set or was detected, as one text."""
        return self._tests.command_text if self._tests.is_command_set else None

    def scaffold_spec(self) -> None:
        """Add the files that the spec lacks, with examples in comments."""
        spec, files = Spec.load(self.spec_dir), {}
        if spec.requirements_file is None:
            files[self.spec_dir / "requirements.md"] = _empty_requirements(self.name)
        if not spec.architecture_files:
            files[self.spec_dir / "acceptance.yaml"] = _ACCEPTANCE.format(command=self._tests.commands[0])
        self.files = {path: text for path, text in files.items() if not path.exists()} | self.files

    def is_scaffold(self, path: Path) -> bool:
        """Whether a file is just as `scaffold_spec` wrote it, whichever test command was its example."""
        if path.name not in ("requirements.md", "acceptance.yaml") or not path.is_file():
            return False
        text = searchable_text(read_bytes(path)).replace("\r\n", "\n")
        example = re.sub(r"(?m)^(#     command: ).*", r"\1{command}", text)
        return text == _empty_requirements(self.name) or example == _ACCEPTANCE

    def stage(self, transaction: Transaction, feature: Feature) -> None:
        """Stage the new files and the feature's records."""
        earlier = self._replaced()
        if earlier and earlier.spec_dir != self.spec_dir:
            for path in filter(self.is_scaffold, earlier.spec_dir.glob("*")):
                transaction.remove(path)
        for path, text in self.files.items():
            if not self.is_scaffold(path):
                transaction.note_read(path, None)
            transaction.write(path, text.encode())
        feature.stage(transaction)

    def started(self, notes: list[str], offers: list[Offer]) -> Started:
        """Describe the feature, once it is saved."""
        target = Target.of_feature(self.workspace, self.name)
        created = [self.workspace.relative(path) for path in self.files]
        is_set = self.test_command == self.workspace.config.tests.command_text
        assessment = assess(LoadedFeature.load(target, ()))
        notes = [*notes, *(f"{gap.problem} {gap.fix}" for gap in assessment.overlaps)]
        return Started(target, created, self.test_command, is_set, assessment.next_step, notes, offers)

    def _replaced(self) -> Feature | None:
        """Refuse a name or a spec folder that is taken, and give the feature that will be started over."""
        earlier = (
            Feature.load(self.workspace, self.name) if self.name in self.workspace.feature_names() else None
        )
        if earlier and not (
            _is_untouched(earlier) and (self._may_replace or self._replaces_scaffold(earlier))
        ):
            raise InputError(f"The feature {self.name} already exists.", f"See `vcsdd status {self.name}`.")
        refuse_if_owned(self.workspace, self.spec_dir, self.name)
        return earlier

    def _replaces_scaffold(self, earlier: Feature) -> bool:
        is_written = Spec.load(earlier.spec_dir).requirements
        return (
            earlier.spec_dir != self.spec_dir
            and bool(Spec.load(self.spec_dir).requirements)
            and not is_written
        )


def start_feature(name: str, spec: Path | None, mode: Mode, project_dir: Path | None) -> Started:
    """Create a feature's records, as `vcsdd init` does."""
    workspace = workspace_for(name, project_dir)
    spec_dir = chosen_folder(workspace, spec) if spec else default_spec_dir(workspace, name)
    spec_file = chosen_file(workspace, spec)
    beginning = Beginning(workspace, name, spec_dir, may_replace=False)
    beginning.scaffold_spec()
    alike = [] if spec or spec_dir.is_dir() else specs_like(name, unclaimed_specs(workspace))
    offers = _offers(workspace, name, spec_dir, alike)
    with changing(workspace) as transaction:
        beginning.stage(transaction, Feature.create(workspace, name, mode, spec_file or spec_dir))
    return beginning.started([], offers)


def workspace_for(name: str, project_dir: Path | None) -> Workspace:
    """Find the project in which a feature is to start, once its name is known to be sound."""
    if not _NAME.fullmatch(name):
        slug = "-".join(re.findall("[a-z0-9]+", Path(name).name.lower()))[:64]
        example = f", such as {slug}" if _NAME.fullmatch(slug) else ""
        fix = f"Use 2 to 64 lower-case letters, digits and dashes{example}."
        raise InputError(f"{name!r} cannot name a feature.", fix)
    return Workspace.find(project_dir)


def chosen_folder(workspace: Workspace, spec: Path) -> Path:
    """Resolve a spec folder that the user named, or the folder of a file that they named."""
    place = _chosen_place(workspace, spec)
    return place.parent if place.is_file() else place


def chosen_file(workspace: Workspace, spec: Path | None) -> Path | None:
    """The file that the user named as the spec, if it was a file."""
    return place if spec and (place := _chosen_place(workspace, spec)).is_file() else None


def _chosen_place(workspace: Workspace, spec: Path) -> Path:
    """A path is taken from the working folder, or else from the project."""
    from_here = inside(workspace.root, spec.absolute())
    folder = from_here if from_here and from_here.exists() else inside(workspace.root, spec) or from_here
    if folder is None or folder == workspace.root:
        raise InputError(
            f"The spec {spec} is not a folder inside the project.", "Use one such as specs/NAME."
        )
    return folder


def refuse_if_owned(workspace: Workspace, spec_dir: Path, name: str) -> None:
    """Refuse a folder that is the spec of another feature than `name`."""
    # A feature that the plugin left has no folder on record, and takes the one of its name.
    namesakes = (
        other
        for other in workspace.feature_names()
        if other in spec_dir.parts[-2:] and not (workspace.feature_folder(other) / LEDGER_FILE).exists()
    )
    owner = owner_of(workspace, spec_dir) or next(namesakes, None)
    if spec_dir.is_dir() and owner not in (None, name):
        problem = f"{workspace.relative(spec_dir)} is the spec of the feature {owner}."
        raise InputError(problem, f"Give {name} a folder of its own.")


def _offers(workspace: Workspace, name: str, spec_dir: Path, alike: list[Path]) -> list[Offer]:
    offers = []
    for folder in alike[:_MOST_OFFERS] or [spec_dir]:
        shown, ticked = workspace.relative(folder), ticked_tasks(folder)
        command = f"vcsdd init {name} --spec {shlex.quote(shown)}"
        if alike:
            offers.append(Offer(f"{shown} may be this feature's spec. To use it instead", command))
        if ticked:
            offers.append(
                Offer(f"{shown} looks shipped: {ticked}. To adopt it as done", f"{command} --existing")
            )
    return offers


def _is_untouched(feature: Feature) -> bool:
    """Whether `init` is all that has happened to a feature, so that starting over loses nothing."""
    ledger = feature.ledger
    is_at_start = feature.phase is Phase.SPEC and len(ledger.moves) == 1 and not ledger.adoption
    has_history = ledger.rounds or ledger.findings or ledger.holds or ledger.proofs or ledger.waivers
    return is_at_start and not (has_history or ledger.abandoned or (feature.folder / "reviews").exists())


def _empty_requirements(name: str) -> str:
    return _REQUIREMENTS.format(title=name.replace("-", " ").capitalize())
