"""Put PowerShell in the terms of a POSIX shell, so that one set of rules judges both."""

import os
import re

# For each POSIX program, the cmdlets and aliases that do the same to a file.
_CMDLETS = {
    "touch": "set-content add-content clear-content out-file new-item tee-object ac ni",
    "rm": "remove-item del erase rd ri",
    "cp": "copy-item copy cpi",
    "mv": "move-item move mi rename-item ren",
    "cd": "set-location push-location chdir sl",
    "echo": "write-host write-output select-string",
}
_PATH_PARAMETERS = ("-path", "-literalpath", "-filepath")
_VALUE_PARAMETERS = (
    *_PATH_PARAMETERS,
    *("-value", "-encoding", "-itemtype", "-type", "-inputobject", "-name", "-destination", "-newname"),
    *("-erroraction", "-filter", "-include", "-exclude", "-width", "-variable"),
)


def as_posix_script(script: str) -> str:
    """Rewrite what the two quote differently: here-strings, backslashes and the backtick's escapes."""
    script = re.sub(r"`\r?\n", " ", script.replace("\\", "/")).replace("`", "\\")
    return re.sub(r"(?s)@(['\"])\r?\n(.*?)(?:\n\1@|\Z)", _as_input, script)


def _as_input(here_string: re.Match[str]) -> str:
    """One word stands in its place, and its text becomes input, so that a pipe can pass it on."""
    return "text <<<'" + here_string[2].replace("'", "'\\''") + "'"


def as_posix_command(words: list[str]) -> list[str]:
    """The POSIX command that changes the same files as a cmdlet. Any other command is returned as it is."""
    cmdlet = words[0].lower() if words else ""
    posix = next((name for name, cmdlets in _CMDLETS.items() if cmdlet in cmdlets.split()), None)
    if posix is None:
        return words
    named, positional = _parameters(words[1:])
    path = next((named[name] for name in _PATH_PARAMETERS if name in named), None)
    if path is None:
        path = positional.pop(0) if positional else ""
    if "-name" in named:
        path = f"{path or '.'}/{named['-name']}"
    if named.get("-itemtype", named.get("-type", "")).lower() == "directory":
        return ["mkdir", path]
    paths = path.split(",")
    if posix in ("cp", "mv"):
        destination = named.get("-destination") or named.get("-newname") or next(iter(positional), ".")
        # A new name is taken from the file's own folder.
        beside = os.path.dirname(path) if cmdlet.startswith("ren") else ""
        paths.append(os.path.join(beside, destination))
    return [posix, *paths]


def _parameters(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """The values that are given by name, and the rest in order. A list such as `a, b` is one value."""
    words = iter("\0".join(arguments).replace(",\0", ",").split("\0"))
    named, positional = {}, []
    for word in words:
        name, _, value = word.partition(":")
        if name.lower() in _VALUE_PARAMETERS:
            named[name.lower()] = value or next(words, "")
        elif not word.startswith("-"):
            positional.append(word)
    return named, positional
