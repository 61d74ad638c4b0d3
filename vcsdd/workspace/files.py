"""Read users' files within stated limits, and fail with a message that names the file and the place."""

import json
import logging
import os
import re
import stat
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.encoding import encoding_of

MAX_FILE_BYTES = 32 * 2**20
MAX_YAML_BYTES = 2**20
MAX_NESTING = 64
MAX_YAML_ALIASES = 1000
MAX_YAML_VALUES = 200_000
MAX_JSON_VALUES = 4_000_000
_LONGEST_LINE, _LONGEST_ROW = 120, 400

FOR_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_CONFLICT_MARKER = re.compile(r"^<{7} ", re.MULTILINE)
_JSON_MARK = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(?P<comma>,)|(?P<opening>[\[{])')
_NOT_JSON = {
    ("```",): "it is inside a Markdown fence",
    ("//", "/*", "#"): "JSON has no comments",
    ("'", "“", "”"): 'JSON takes only straight double quotes (")',
}
logger = logging.getLogger(__name__)


def shown(written: Path | str) -> str:
    """A path as a message should give it: from the working folder, when it is inside."""
    path = Path(written)
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def relative_path(path: Path, folder: Path) -> str:
    """A path as records give it: from `folder`, with forward slashes. One on another drive stays whole."""
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:
        return path.absolute().as_posix()


def read_bytes(path: Path | str, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read a file, or raise `InputError` if it is unreadable or over the limit."""
    try:
        # For each of thousands of small files, a file object would cost as much as the reading.
        descriptor = os.open(path, FOR_READING)
        try:
            found = os.fstat(descriptor)
            # Asking for `limit` bytes would allocate them, however small the file.
            size = min(found.st_size, limit) if stat.S_ISREG(found.st_mode) else limit
            data = os.read(descriptor, size + 1)
            # A pipe gives its bytes in pieces.
            if len(data) < size:
                with open(descriptor, "rb", closefd=False) as rest:
                    data += rest.read(size + 1 - len(data))
        finally:
            os.close(descriptor)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {shown(path)}: {getattr(error, 'strerror', error)}.") from None
    if len(data) > limit:
        raise InputError(f"{shown(path)} is over the limit of {limit / 2**20:g} MiB.", "Split or trim it.")
    return data


def decode_file(data: bytes, path: Path | str) -> tuple[str, str]:
    """The exact text and its encoding, so that it can be written back."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise _not_text(path) from None
    # A NUL after a line end is UTF-16 with no mark, as PowerShell's `>>` appends it to a UTF-8 file.
    if "\n\0" in text:
        raise _not_text(path)
    if not encoding.startswith("utf"):
        advice = "If that is wrong, save it as UTF-8."
        logger.warning("%s was read as %s. %s", shown(path), _name_of(encoding), advice)
    return text, encoding


def _not_text(path: Path | str) -> InputError:
    return InputError(f"{shown(path)} is not text in an encoding that vcsdd knows.", "Save it as UTF-8.")


def _name_of(encoding: str) -> str:
    return encoding.upper().replace("CP12", "Windows-12")


def decode(data: bytes, path: Path | str) -> str:
    """The exact text, line endings and byte order mark included."""
    return decode_file(data, path)[0]


def encode(text: str, encoding: str, path: Path) -> bytes:
    """The bytes to write to `path`, or an error if its encoding has no place for a character."""
    try:
        return text.encode(encoding)
    except UnicodeEncodeError as error:
        problem = f"{shown(path)} is saved as {_name_of(encoding)}, which cannot hold {text[error.start]!r}."
        raise InputError(problem, "Save the file as UTF-8, or leave that character out.") from None


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The text for reading only: no byte order mark, and LF line endings."""
    return decode(read_bytes(path, limit), path).removeprefix("\ufeff").replace("\r\n", "\n")


def read_json(path: Path | str, limit: int = MAX_FILE_BYTES) -> Any:
    """Read a JSON file within the limits on size and nesting."""
    return parse_json(read_bytes(path, limit), path)


def parse_json(data: bytes, path: Path | str) -> Any:
    """Parse JSON, and name the place and the cause if it is not valid."""
    check_json_size(data, path)
    try:
        value = json.loads(decode(data, path).removeprefix("\ufeff"))
    except MemoryError:
        raise InputError(f"{shown(path)} does not fit in memory.", "Split or trim it.") from None
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        _refuse_conflict(data, path)
        if isinstance(error, json.JSONDecodeError):
            problem = f"{shown(path)}:{error.lineno}:{error.colno} is not valid JSON: {_cause(error)}."
            raise InputError(problem, "Correct it there.") from None
        raise InputError(f"{shown(path)} is not valid JSON: {error}.", "Correct it.") from None
    if data.count(b"{") + data.count(b"[") > MAX_NESTING:
        _check_depth(value, path)
    return value


def check_json_size(data: bytes, path: Path | str, always_allowed: int = MAX_JSON_VALUES) -> None:
    """Refuse, before it is parsed, JSON so dense that its values would take many times its size in memory."""
    if 2 * len(data) <= always_allowed:
        return
    most_values = max(always_allowed, len(data) // 8)
    if data.count(b",") + 2 * (data.count(b"[") + data.count(b"{")) <= most_values:
        return
    # Those counts include what stands inside strings, so count again with care.
    values = containers = 0
    for mark in _JSON_MARK.finditer(data):
        values += mark.lastgroup == "comma"
        containers += mark.lastgroup == "opening"
        if values > most_values or containers > most_values // 2:
            limits = f"{most_values:,} values or {most_values // 2:,} lists and objects"
            raise InputError(f"{shown(path)} holds over {limits}.", "Split or trim it.")


def _cause(error: json.JSONDecodeError) -> str:
    """The parser says what it expected. This says what a person or a model wrote instead."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "a comma stands before the closing bracket"
    for opening, cause in _NOT_JSON.items():
        if rest.startswith(opening):
            return cause
    return error.msg


def read_yaml(path: Path) -> Any:
    """Read a YAML file within the limits on size, nesting and aliases."""
    return parse_yaml(read_bytes(path, MAX_YAML_BYTES), path)


def parse_yaml(data: bytes, path: Path) -> Any:
    """Parse YAML safely, and name the place and the cause if it is not valid."""
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    text = decode(data, path)
    try:
        # Events first: building a deeply nested document overflows the C stack.
        depth = aliases = values = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            aliases += isinstance(event, yaml.AliasEvent)
            values += isinstance(event, yaml.NodeEvent)
            if values > MAX_YAML_VALUES:
                raise InputError(f"{shown(path)} holds over {MAX_YAML_VALUES:,} values.", "Split or trim it.")
            if depth > MAX_NESTING:
                raise _too_deep(path)
            if aliases > MAX_YAML_ALIASES:
                raise InputError(f"{shown(path)} has over {MAX_YAML_ALIASES} aliases.", "Write them out.")
        _check_nodes(yaml.compose(text, loader), path)
        return yaml.load(text, loader)
    # PyYAML lets the last two out for a value that does not fit its tag, such as `!!bool x`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        _refuse_conflict(data, path)
        mark = getattr(error, "problem_mark", None)
        place = f"{shown(path)}:{mark.line + 1}:{mark.column + 1}" if mark else shown(path)
        problem = getattr(error, "problem", None) or getattr(error, "reason", error)
        raise InputError(f"{place} is not valid YAML: {problem}.", _yaml_fix(text)) from None


def _yaml_fix(text: str) -> str:
    """Text that was pasted from a page or a chat fails in ways that the parser's message does not name."""
    if text.lstrip().startswith("```"):
        return "Remove the Markdown fence (```) around it."
    before, no_break_space, _ = text.partition("\N{NO-BREAK SPACE}")
    line = before.count("\n") + 1
    pasted = f" Replace the no-break space on line {line} with a plain one." if no_break_space else ""
    return f"Indent with spaces, and quote values that hold ': '.{pasted}"


def _check_nodes(document: Any, path: Path) -> None:
    """Refuse a key given twice, which YAML would drop in silence, and aliases that expand without bound."""
    level = [document] if document else []
    seen = 0
    for _ in range(MAX_NESTING + 1):
        children: list[Any] = []
        for node in level:
            if node.id == "mapping":
                _refuse_repeated_key(node, path)
                children += (child for pair in node.value for child in pair)
            elif node.id == "sequence":
                children += node.value
            elif node.tag.endswith(":int") and len(node.value) > 1000:
                raise ValueError("a number has over 1,000 digits")
            if seen + len(children) > MAX_YAML_VALUES:
                problem = f"{shown(path)} expands to over {MAX_YAML_VALUES:,} values."
                raise InputError(problem, "Remove the aliases that repeat each other.")
        if not children:
            return
        seen += len(children)
        level = children
    raise _too_deep(path)


def _refuse_repeated_key(mapping: Any, path: Path) -> None:
    keys = set()
    for key, _ in mapping.value:
        if key.id == "scalar" and key.value != "<<":
            if key.value in keys:
                problem = f"{shown(path)}:{key.start_mark.line + 1} gives `{key.value}` a second time."
                raise InputError(problem, "Keep one of the two.")
            keys.add(key.value)


def _check_depth(value: Any, path: Path | str) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise _too_deep(path)


def _too_deep(path: Path | str) -> InputError:
    return InputError(f"{shown(path)} nests deeper than the limit of {MAX_NESTING} levels.", "Flatten it.")


def _refuse_conflict(data: bytes, path: Path | str) -> None:
    text = decode(data, path)
    if marker := _CONFLICT_MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        fix = "Finish the merge: keep one side and remove the markers."
        raise InputError(f"{shown(path)}:{line} has a merge-conflict marker.", fix) from None


def json_bytes(value: Any, like: bytes | None = None) -> bytes:
    """Indented JSON. With `like`, the file's old bytes, it keeps their line endings and byte order mark."""
    return encode_like(json.dumps(value, indent=2, ensure_ascii=False) + "\n", like)


def record_bytes(value: Any, like: bytes | None = None) -> bytes:
    """JSON with one row on each line, so that a record is short and its diff shows what changed."""
    return encode_like(_in_rows(value, "") + "\n", like)


def _in_rows(value: Any, margin: str, is_row: bool = False) -> str:
    line = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, dict | list) or (
        margin and len(line) <= (_LONGEST_ROW if is_row else _LONGEST_LINE)
    ):
        return line
    inner = margin + "  "
    if isinstance(value, list):
        rows = [inner + _in_rows(item, inner, True) for item in value]
    else:
        rows = [
            f"{inner}{json.dumps(key, ensure_ascii=False)}: {_in_rows(item, inner, bool(margin))}"
            for key, item in value.items()
        ]
    return line[0] + "\n" + ",\n".join(rows) + "\n" + margin + line[-1]


def encode_like(text: str, old: bytes | None) -> bytes:
    """Encode text as UTF-8, with the line endings and byte order mark of the file that it replaces."""
    data = text.encode(errors="backslashreplace")
    if old and b"\r\n" in old:
        data = data.replace(b"\n", b"\r\n")
    return b"\xef\xbb\xbf" + data if old and old.startswith(b"\xef\xbb\xbf") else data


def inside(folder: Path, path: str | Path) -> Path | None:
    """Resolve a path from `folder`, following links. The result is None if it leads outside."""
    try:
        resolved = (folder / path).resolve()
    except (OSError, ValueError, RuntimeError):
        return None
    return resolved if resolved.is_relative_to(folder.resolve()) else None


def bundled(name: str) -> Path:
    """A top-level folder of the repository, such as `schemas`, which a wheel carries inside the package."""
    package = Path(__file__).parent.parent
    return package / "_bundled" / name if (package / "_bundled" / name).exists() else package.parent / name
