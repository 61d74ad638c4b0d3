"""Start a feature, and scaffold whatever it lacks."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from vcsdd.codebase.runners.detection import propose_test_command
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.guidance import NextStep
from vcsdd.pipeline.phases import Mode
from vcsdd.specs.folder import Spec
from vcsdd.workflows.feature.loaded import LoadedFeature
from vcsdd.workspace.feature import Feature, default_spec_dir
from vcsdd.workspace.files import inside
from vcsdd.workspace.project import Workspace
from vcsdd.workspace.target import Target

# The VCSDD plugin's schema allows no other names.
_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,62}[a-z0-9]")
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
class Started:
    """`test_command` is None when no runner is known. It is only proposed if a config was there already."""

    target: Target
    created: list[str]
    test_command: str | None
    is_test_command_set: bool
    next_step: NextStep


def start_feature(name: str, spec: Path | None, mode: Mode, project_dir: Path | None) -> Started:
    """Create a feature's records, as `vcsdd init` does."""
    if not _NAME.fullmatch(name):
        slug = "-".join(re.findall("[a-z0-9]+", Path(name).name.lower()))[:64]
        fix = "Use 2 to 64 lower-case letters, digits and dashes" + (f", such as {slug}." if slug else ".")
        raise InputError(f"{name!r} cannot name a feature.", fix)
    workspace = Workspace.find(project_dir)
    spec_dir = _chosen_folder(workspace, spec) if spec else default_spec_dir(workspace, name)
    detected, in_use = propose_test_command(workspace.root), workspace.config.tests.command_text
    commands = detected or workspace.config.tests.command
    example = commands if isinstance(commands, str) else commands[0]
    proposed = (
        workspace.config.tests.model_copy(update={"command": detected}).command_text if detected else None
    )
    with workspace.transaction() as transaction:
        _refuse_if_taken(workspace, name, spec_dir)
        files = _spec_scaffold(name, spec_dir, example)
        config = workspace.folder / "config.yaml"
        # A new config.yaml would hide the settings in .intake.yaml.
        if not config.exists() and not (workspace.root / ".intake.yaml").exists():
            in_use = proposed or in_use
            files[config] = _CONFIG.format(command=json.dumps(commands))
        for path, text in files.items():
            transaction.note_read(path, None)
            transaction.write(path, text.encode())
        feature = Feature.create(workspace, name, mode, spec_dir)
        feature.stage(transaction)
    target = Target(workspace, name, spec_dir, feature)
    if "command" in workspace.config.tests.model_fields_set:
        proposed = in_use
    created = [workspace.relative(path) for path in files]
    return Started(target, created, proposed, proposed == in_use, LoadedFeature.load(target, ()).next_step())


def _chosen_folder(workspace: Workspace, spec: Path) -> Path:
    from_here = inside(workspace.root, spec.absolute())
    folder = from_here if from_here and from_here.exists() else inside(workspace.root, spec) or from_here
    if folder is None or folder == workspace.root:
        raise InputError(f"--spec {spec} is not a folder inside the project.", "Use one such as specs/NAME.")
    return folder.parent if folder.is_file() else folder


def _refuse_if_taken(workspace: Workspace, name: str, spec_dir: Path) -> None:
    if name in workspace.feature_names():
        raise InputError(f"The feature {name} already exists.", f"See `vcsdd status {name}`.")
    if spec_dir.is_dir() and (owner := Target.open(spec_dir, workspace.root).feature):
        problem = f"{workspace.relative(spec_dir)} is the spec of the feature {owner.name}."
        raise InputError(problem, "Give this one a folder of its own with --spec.")


def _spec_scaffold(name: str, spec_dir: Path, command: str) -> dict[Path, str]:
    spec, files = Spec.load(spec_dir), {}
    if spec.requirements_file is None:
        files[spec_dir / "requirements.md"] = _REQUIREMENTS.format(title=name.replace("-", " ").capitalize())
    if not spec.architecture_files:
        files[spec_dir / "acceptance.yaml"] = _ACCEPTANCE.format(command=command)
    return {path: text for path, text in files.items() if not path.exists()}
