"""Pick a runner's settings out of a project's file, in a form that ignores layout and comments."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

from vcsdd.codebase.syntax import parse
from vcsdd.workspace.json_text import without_comments

# Given a file's path and text, it gives the settings there. They are empty or false if there are none.
SettingsReader = Callable[[str, str], object]


def settings_in(readers: Mapping[str, SettingsReader], path: str, text: str) -> str | None:
    """What the reader whose pattern fits the end of the path finds, or None if no pattern fits."""
    read = next((read for name, read in readers.items() if re.search(rf"(?:^|/)(?:{name})$", path)), None)
    if read is None:
        return None
    try:
        found = read(path, text.removeprefix("\ufeff"))
        return json.dumps(found, sort_keys=True, default=str) if found else ""
    except (ValueError, SyntaxError, AttributeError, TypeError, RecursionError, configparser.Error):
        # No part of a damaged file is known to be harmless.
        return " ".join(text.split())


def whole(path: str, text: str) -> object:
    """All of a file. Even an empty one counts, since it keeps the runner from looking any further."""
    return [document(path, text)]


def picking(*places: str) -> SettingsReader:
    """A reader for the values at these places in a shared manifest. A place is keys, joined by dots."""
    return lambda path, text: values_at(document(path, text), *places)


def values_at(table: Any, *places: str) -> dict[str, object]:
    """The values that a table has at these places."""
    found = {}
    for place in places:
        value = table
        for key in place.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if value is not None:
            found[place] = value
    return found


def document(path: str, text: str) -> Any:
    """The data in a file, by its name's ending. Code gives its digest."""
    match path.rpartition(".")[2]:
        case "toml":
            return tomllib.loads(text)
        case "ini" | "cfg":
            return _sections(text)
        case "yaml" | "yml":
            return _yaml(text)
        case "json" | "jsonc":
            return _json(text)
    return parse(path, text, is_test_file=False).digest()


def _sections(text: str) -> dict[str, dict[str, list[str]]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.read_string(text)
    return {name: {key: (value or "").split() for key, value in parser[name].items()} for name in parser}


def _yaml(text: str) -> object:
    import yaml

    try:
        # Aliases are left as they are written, since a few lines of them can stand for gigabytes.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text)):
            return text.split()
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError from error


def _json(text: str) -> object:
    """mocha allows comments in JSON."""
    return json.loads(without_comments(text))
