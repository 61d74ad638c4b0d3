"""Judge a shell command by what it plainly does. What a program writes on its own is left to the gates."""

import os

from vcsdd.agents.guard import (
    ACCEPTANCE,
    ADOPTION,
    ANOTHER_ROUND,
    ANSWERING_A_DOUBT,
    APPROVAL,
    CONFIRMATION,
    LEAVING,
    Objection,
    gravest,
    judge_switch,
    judge_write,
)
from vcsdd.agents.host_paths import place_of
from vcsdd.codebase.shell_words import MAX_NESTING, Command, split_commands

_PREFIXES = frozenset({"!", "{", "if", "then", "else", "do", "time", "sudo", "env", "command", "exec"})
_SHELLS = frozenset({"sh", "bash", "zsh", "dash"})
_POWERSHELLS = frozenset({"pwsh", "powershell"})
_PATCHERS = frozenset({"apply_patch", "applypatch"})
_ONLY_MENTION = frozenset({"echo", "printf", "grep", "rg", "git", "man"})
_CHANGE_EACH_OPERAND = frozenset({"tee", "touch", "rm", "unlink", "truncate"})


def judge_script(script: str, folder: str, is_powershell: bool = False, depth: int = 0) -> Objection | None:
    """The gravest objection to any command in it. `folder` is where it starts."""
    if is_powershell:
        from vcsdd.agents import powershell

        script = powershell.as_posix_script(script)
    folders: dict[tuple[int, ...], str] = {(): folder}
    objections: list[Objection | None] = []
    piped: list[str] = []
    for command in split_commands(script):
        if is_powershell:
            command.words = powershell.as_posix_command(command.words)
        command.inputs += piped
        piped = command.inputs if command.ending == "|" else []
        # A `cd` lasts until its subshell ends.
        scope = command.subshells
        here = next(folders[scope[:size]] for size in range(len(scope), -1, -1) if scope[:size] in folders)
        program, arguments = _program(command.words)
        if program in ("cd", "pushd"):
            folders[scope] = _place(here, next(iter(_operands(arguments)), "~"))
        if objection := gravest(_objections(command, here, depth)):
            if not objection.ask:
                return objection
            objections.append(objection)
    return gravest(objections)


def _objections(command: Command, folder: str, depth: int) -> list[Objection | None]:
    program, arguments = _program(command.words)
    if program not in _ONLY_MENTION and (decision := _persons_decision(command.words)):
        return [decision]
    # A message may come from a file that an earlier command wrote, so any mention counts but a search.
    is_search = program in ("grep", "rg") or (
        program == "git" and _operands(arguments)[:1] in (["log"], ["grep"])
    )
    if not is_search and _mentions_acceptance(" ".join(command.words + command.inputs)):
        return [ACCEPTANCE]
    files = [_place(folder, word) for word in command.outputs + _written(program, arguments, folder)]
    # Where a variable leads cannot be known from here.
    objections = [judge_write(file) for file in files if "$" not in file]
    if program not in _ONLY_MENTION and (
        named := " ".join(command.words).partition("vcsdd feature switch ")[2]
    ):
        objections.append(judge_switch(folder, named.split()))
    if program in _PATCHERS and "$" not in folder:
        from vcsdd.agents.patches import judge_patch

        objections += [judge_patch(patch, folder) for patch in arguments + command.inputs]
    if depth < MAX_NESTING and (script := _inline_script(program, arguments)):
        objections.append(judge_script(script, folder, program in _POWERSHELLS, depth + 1))
    return objections


def _inline_script(program: str, arguments: list[str]) -> str:
    """The script that a command hands to another shell, or nothing."""
    if program in _POWERSHELLS:
        starts = (at + 1 for at, word in enumerate(arguments) if word.lower() in ("-c", "-command"))
        return " ".join(arguments[next(starts, len(arguments)) :])
    if program in _SHELLS and _has_flag(arguments, "c"):
        return " ".join(_operands(arguments))
    return " ".join(arguments) if program == "eval" else ""


def _persons_decision(words: list[str]) -> Objection | None:
    """However it is launched: by path, by `python -m`, or through a runner such as `uv run`."""
    names = [os.path.basename(word).removesuffix(".exe") for word in words]
    commands = [names[at] for at in range(1, len(names)) if names[at - 1] == "vcsdd"]
    if "approve" in commands and words[-2:] not in (["approve", "--help"], ["approve", "-h"]):
        return APPROVAL
    flags = {word.partition("=")[0] for word in words}
    if "link" in commands and "--confirm" in flags:
        return CONFIRMATION
    if "resolve" in commands and any("DOUBT-" in word.upper() for word in words):
        return ANSWERING_A_DOUBT
    if "init" in commands and "--existing" in flags:
        return ADOPTION
    is_leaving = "--none" in flags or "feature abandon" in " ".join(words)
    if "feature" in commands and is_leaving and words[-2:] not in (["abandon", "--help"], ["abandon", "-h"]):
        return LEAVING
    return ANOTHER_ROUND if "--another-round" in flags and "review-plan" in commands else None


def _program(words: list[str]) -> tuple[str, list[str]]:
    for at, word in enumerate(words):
        if word not in _PREFIXES and "=" not in word:
            return os.path.basename(word).removesuffix(".exe"), words[at + 1 :]
    return "", []


def _written(program: str, arguments: list[str], folder: str) -> list[str]:
    operands = _operands(arguments)
    if program == "git" and operands[:1] in (["rm"], ["mv"]):
        program = operands.pop(0)
    if program in _CHANGE_EACH_OPERAND:
        return operands
    if program in ("sed", "perl"):
        in_place = _has_flag(arguments, "i") or any(word.startswith("--in-place") for word in arguments)
        # The script is an operand too, and only files that exist can be edited.
        return [
            word for word in operands if in_place and ("*" in word or os.path.isfile(_place(folder, word)))
        ]
    if program in ("cp", "mv", "ln") and len(operands) > 1:
        *sources, destination = operands
        is_folder = destination.endswith("/") or os.path.isdir(_place(folder, destination))
        copies = [
            f"{destination}/{os.path.basename(source)}" if is_folder else destination for source in sources
        ]
        return copies + sources if program == "mv" else copies
    return []


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and not word.startswith("-")]


def _has_flag(arguments: list[str], letter: str) -> bool:
    return any(word[:1] == "-" and word[1:2] != "-" and letter in word[:4] for word in arguments)


def _place(folder: str, word: str) -> str:
    return place_of(folder, os.path.expanduser(word))


def _mentions_acceptance(text: str) -> bool:
    return any(f"vcsdd-accept{joint}" in text.lower() for joint in ":=")
