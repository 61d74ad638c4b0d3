"""`links.yaml`: the tests that were accepted for a requirement, and the word that its tests still hold."""

import re
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, field_validator

from vcsdd.pipeline.default_paths import LINKS_FILE
from vcsdd.pipeline.errors import InputError
from vcsdd.specs import ids
from vcsdd.specs.folder import Requirement
from vcsdd.workspace.files import MAX_YAML_BYTES, decode_file, encode, parse_yaml, read_bytes, shown
from vcsdd.workspace.settings import Typed, validated

_OPENING = "# Tests that verify this spec's requirements. `vcsdd link` adds to this file, and so may you.\n"
# Prettier would quote and wrap the entries in ways of its own.
_KEEP_LAYOUT = "# prettier-ignore\n"
_LINE_END = re.compile(r"\r\n?|\n")


class _Entry(Typed):
    model_config = ConfigDict(coerce_numbers_to_str=True, frozen=True)

    requirement: str = Field(description="The requirement's id.")


class AcceptedLink(_Entry):
    """A test that verifies a requirement without citing it."""

    test: str = Field(description="`path::name`, as the trace shows it, or the path of a whole test file.")

    @field_validator("test")
    @classmethod
    def _with_forward_slashes(cls, test: str) -> str:
        file, joint, name = test.partition("::")
        return file.replace("\\", "/").removeprefix("./") + joint + name


class Confirmation(_Entry):
    """A person's word that the tests of a changed requirement still hold."""

    digest: str = Field(description="Of the requirement's text. The confirmation lapses when that changes.")
    reason: str
    at: str = Field(default="", description="When it was given.")

    @field_validator("at", mode="before")
    @classmethod
    def _as_text(cls, value: Any) -> str:
        """YAML reads an unquoted date as a date."""
        return str(value)


class LinksFile(Typed):
    """What `vcsdd link` records in a spec folder."""

    links: list[AcceptedLink] = Field(default=[])
    confirmations: list[Confirmation] = Field(default=[])

    def confirmation_of(self, requirement: Requirement) -> Confirmation | None:
        """The latest confirmation that was given for the requirement's present text."""
        wanted = ids.key(requirement.id)
        given = (entry for entry in reversed(self.confirmations) if ids.key(entry.requirement) == wanted)
        return next((entry for entry in given if entry.digest == requirement.digest), None)


def load_links(spec_dir: Path) -> LinksFile:
    """Read a spec folder's links.yaml. A folder without one has no entries."""
    path = spec_dir / LINKS_FILE
    if path.exists():
        return parse_links(read_bytes(path, MAX_YAML_BYTES), path)
    if (misnamed := path.with_suffix(".yml")).exists() and b"requirement:" in read_bytes(misnamed):
        raise InputError(f"{shown(misnamed)} is not read.", f"Rename it to {LINKS_FILE}.")
    return LinksFile.model_construct()


def parse_links(data: bytes, path: Path) -> LinksFile:
    """Read the bytes of a links.yaml, or raise an error that names the faulty entry."""
    return validated(LinksFile, parse_yaml(data, path) or {}, shown(path))


def with_entry(data: bytes | None, entry: AcceptedLink | Confirmation, path: Path) -> bytes:
    """The file's bytes with one entry inserted at the end of its list. Every other byte stays."""
    key = "links" if isinstance(entry, AcceptedLink) else "confirmations"
    data = data or _OPENING.encode()
    before = parse_links(data, path)
    text, encoding = decode_file(data, path)
    position, addition = _insertion(text, key, entry.model_dump())
    line_end = found[0] if (found := _LINE_END.search(text)) else "\n"
    written = encode(text[:position] + addition.replace("\n", line_end) + text[position:], encoding, path)
    if len(written) > MAX_YAML_BYTES:
        problem = f"{shown(path)} would be over the limit of {MAX_YAML_BYTES // 2**20} MiB."
        raise InputError(problem, "Remove old entries, or link whole test files.")
    try:
        after = parse_links(written, path)
    except InputError:
        after = None
    if after != before.model_copy(update={key: [*getattr(before, key), entry]}):
        fix = f"Write `{key}:` at the start of a line, with one `- ` entry below it for each item."
        raise InputError(f"{shown(path)} is laid out in a way that vcsdd cannot add to.", fix)
    return written


def _insertion(text: str, key: str, entry: dict[str, str]) -> tuple[int, str]:
    """Where the entry goes, and its text in the style of the list that it joins."""
    import yaml

    def dumped(value: Any, is_flow: bool) -> str:
        return yaml.safe_dump(
            value, default_flow_style=is_flow, allow_unicode=True, sort_keys=False, width=2**20
        ).rstrip("\n")

    def below(position: int, lines: str, indent: int) -> tuple[int, str]:
        line_end = _LINE_END.search(text, position)
        indented = "\n".join(" " * indent + line for line in lines.split("\n"))
        return (line_end.end(), f"{indented}\n") if line_end else (len(text), f"\n{indented}\n")

    # Unlike the C loader, this one counts its positions in characters.
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    item = dumped([entry], is_flow=False)
    name, listed = next(((name, value) for name, value in pairs if name.value.lower() == key), (None, None))
    if name is None:
        return below(len(text) - 1, f"{_KEEP_LAYOUT}{key}:\n  " + item.replace("\n", "\n  "), 0)
    if not isinstance(listed, yaml.SequenceNode):
        return below(name.end_mark.index, item, name.start_mark.column + 2)
    if listed.flow_style and listed.value:
        return listed.value[-1].end_mark.index, ", " + dumped(entry, is_flow=True)
    if listed.flow_style:
        return listed.start_mark.index + 1, dumped(entry, is_flow=True)
    last = listed.value[-1]
    # A block mapping ends only where the next key starts, which is after the comments on that key.
    last = last if last.flow_style else last.value[-1][1]
    return below(last.end_mark.index - 1, item, listed.start_mark.column)
