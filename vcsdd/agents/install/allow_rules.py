"""The commands that Claude Code may run without asking, which is all that it can run under `claude -p`."""

from vcsdd.agents.install.installer import Installer
from vcsdd.agents.install.json_settings import JsonSettings
from vcsdd.codebase.runners.detection import propose_test_command
from vcsdd.codebase.runners.runner import JUNIT
from vcsdd.codebase.shell_words import split_commands

_PLACE = ("permissions", "allow")
# `link` is allowed only with no arguments, since any wildcard would let `--confirm` through.
_FIRST_RULE = "Bash(vcsdd link)"
# No option of these records a person's decision, as options of `init` and `feature` do.
_SUBCOMMANDS = (
    *("status", "verify", "feedback", "findings", "advance", "review", "resolve", "reopen"),
    *("gate", "trace", "mutate", "spec list", "proof list", "proof run"),
)
_OFFER = (
    "Claude Code asks before each command, and `claude -p` cannot ask. To allow the tests and vcsdd's "
    "commands, though none that records your decision, run `vcsdd install claude-code --allow`."
)


def merge_allow_rules(installer: Installer, settings: JsonSettings, is_wanted: bool) -> None:
    """Add the rules if they are wanted, and otherwise offer them. An uninstall takes them out."""
    if not (is_wanted or settings.mentions(_FIRST_RULE)):
        installer.notes += [] if installer.uninstall else [_OFFER]
        return
    present = settings.list_at(_PLACE)
    rules = [_FIRST_RULE, *(f"Bash(vcsdd {name} *)" for name in _SUBCOMMANDS), *_test_rules(installer)]
    if installer.uninstall:
        # A rule that stands before the first of vcsdd's was there already, so it is the user's own.
        for at in reversed(range(len(present))):
            if present[at] in rules and _FIRST_RULE in present[: at + 1]:
                settings.remove((*_PLACE, at))
    elif is_wanted:
        settings.extend(_PLACE, [rule for rule in dict.fromkeys(rules) if rule not in present])
        installer.notes.append(
            "Claude Code heeds the allow rules once you have opened and trusted this folder."
        )


def _test_rules(installer: Installer) -> list[str]:
    """A rule for each step of the test commands, up to the option that names the report."""
    tests = installer.workspace.config.tests
    found = tests.commands if tests.is_command_set else propose_test_command(installer.workspace.root) or []
    rules = []
    for command in split_commands("\n".join([found] if isinstance(found, str) else found)):
        words = _without_report(command.words)
        # A rule is matched against the text as typed, and quotes and expansions can be typed in many ways.
        if words and not any(char in " \t\n$()" for word in words for char in word):
            rules.append(f"Bash({' '.join(words)} *)")
    return rules


def _without_report(words: list[str]) -> list[str]:
    """The words before the option that holds `{junit}`. There are none if it is not an option's value."""
    while words and words[0].partition("=")[0].isidentifier() and JUNIT in words[0]:
        words = words[1:]
    at = next((at for at, word in enumerate(words) if JUNIT in word), None)
    if at is None:
        return words
    option = next((start for start in (at, at - 1) if start > 0 and words[start].startswith("-")), 0)
    return words[:option]
