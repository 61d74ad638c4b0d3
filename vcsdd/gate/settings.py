"""The settings and checks that judge a change. They are the base's, so that it cannot loosen them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from vcsdd.codebase.change import CodeChange
from vcsdd.codebase.runners import runner_settings
from vcsdd.codebase.support_files import changes_runner_settings
from vcsdd.evidence.checks.acceptance import FILE_NAME, Check, load_checks
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import some
from vcsdd.referee.gaps import Gap
from vcsdd.workspace import git
from vcsdd.workspace.config import SETTINGS_FILES, Config
from vcsdd.workspace.folder import Workspace

_UNTIL_ACCEPTED = "Nothing, unless the change needs them in order to pass. A person then accepts this."


def settings_in_force(
    workspace: Workspace, base: str, accepted: Mapping[str, str]
) -> tuple[Config, Config, list[Gap]]:
    """The settings that judge the change, those of the base, and the gap that says how they differ."""
    own, then = workspace.config, Config.at_commit(workspace.root, base)
    base_config = then or Config().in_project(workspace.root, with_variables=True)
    old, new = (_flat(config) for config in (base_config, own))
    if not (changed := [name for name in old | new if old.get(name) != new.get(name)]):
        return own, base_config, []
    whose = "The base's settings judge it." if then else "The base has no settings, so these judge it."
    gap = Gap(
        "settings",
        f"The change sets {some(changed)}. {whose}",
        _UNTIL_ACCEPTED if then else "Check that they are meant.",
        blocks=False,
        subject=repr([(name, new.get(name)) for name in changed]),
        place=Evidence(SETTINGS_FILES[0]),
    )
    return own if then is None or gap.id in accepted else then, base_config, [gap]


def checks_in_force(target: Target, base: str, accepted: Mapping[str, str]) -> tuple[list[Check], list[Gap]]:
    """A spec's checks as the base has them, with the new ones, and the gap that names the others."""
    path, own = target.spec_dir / FILE_NAME, load_checks(target.spec_dir) or []
    name, then = target.workspace.relative(path), list[Check]()
    with suppress(InputError), target.spec_of({path: git.file_at(target.workspace.root, base, name)}) as spec:
        then = load_checks(spec.directory) or []
    now = {check.id: check.demand for check in own}
    if not (changed := [check.id for check in then if now.get(check.id) != check.demand]):
        return own, []
    gap = Gap(
        "settings",
        f"The change edits or removes the check {some(changed)}. The base's checks judge it.",
        _UNTIL_ACCEPTED,
        blocks=False,
        subject=repr([name, *((check, now.get(check)) for check in changed)]),
        place=Evidence(name),
    )
    old = {check.id for check in then}
    return own if gap.id in accepted else [*then, *(check for check in own if check.id not in old)], [gap]


def changed_runner_settings(change: CodeChange) -> Iterator[Gap]:
    """These do take effect, and running the base's tests shows whether they hide anything."""
    for file in filter(changes_runner_settings, change.files):
        problem = f"The change configures the test runner anew, in {file.path}."
        subject = f"{file.path} {runner_settings(file.path, file.new.text)}"
        yield Gap(
            "settings",
            problem,
            "Check that this is meant.",
            blocks=False,
            subject=subject,
            place=Evidence(file.path),
        )


def _flat(config: Config) -> dict[str, object]:
    sections = config.model_dump().items()
    flat = {f"{section}.{key}": value for section, table in sections for key, value in table.items()}
    return flat | {"tests.command": config.tests.is_command_set and config.tests.commands}
