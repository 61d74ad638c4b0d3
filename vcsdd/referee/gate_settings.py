"""The settings that a gate ran under, so that it counts as unpassed where they were too loose."""

from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import Move
from vcsdd.pipeline.phases import Phase
from vcsdd.workspace.config import Config, is_in_environment
from vcsdd.workspace.folder import Workspace

Setting = bool | float | list[str]

# By setting, whether the value then let through something that the value now would not.
_IS_LOOSER: dict[str, Callable[[Any, Any], bool]] = {
    "mutation.enabled": lambda then, now: now and not then,
    "mutation.exclude": lambda then, now: not set(then) <= set(now),
    "mutation.budget": lambda then, now: then < now,
    "source.paths": lambda then, now: not set(then) >= set(now),
    "tests.paths": lambda then, now: not set(then) >= set(now),
    "gates.require_links": lambda then, now: now and not then,
}
# The phases whose gates weigh the evidence, and so depend on these settings.
EVIDENCE_GATES = (Phase.REVIEW, Phase.COMPLETE)


def note_settings(move: Move, workspace: Workspace) -> None:
    """Record them in a move that has just passed its gate."""
    used, defaults, committed = (
        _values(workspace.config),
        _values(Config()),
        _values(_committed_config(workspace)),
    )
    move.settings = {name: value for name, value in used.items() if value != defaults[name]}
    move.overridden = [
        name for name, value in used.items() if value != committed[name] or is_in_environment(name)
    ]


def looser_settings(move: Move, config: Config, is_recent: bool = False) -> list[str]:
    """The names of those that were looser at a move than they are in `config`.

    Unless the move `is_recent`, the project may have tightened a default since, which does not count.
    """
    if move.target not in EVIDENCE_GATES or move.target.before(move.source):
        return []
    then, now = _values(Config()) | move.settings, _values(config)
    chosen = _IS_LOOSER.keys() if is_recent else {*move.settings, *move.overridden}
    return [
        name for name, is_looser in _IS_LOOSER.items() if name in chosen and is_looser(then[name], now[name])
    ]


def _values(config: Config) -> dict[str, Setting]:
    return {name: attrgetter(name)(config) for name in _IS_LOOSER}


def _committed_config(workspace: Workspace) -> Config:
    """The settings of the last commit or, where it has none, those in the project's file."""
    with suppress(InputError):
        if committed := Config.at_commit(workspace.root, "HEAD", with_variables=False):
            return committed
    return Config.load(workspace.root, with_variables=False)
