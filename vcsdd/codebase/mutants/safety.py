"""Decide which code is too dangerous to run in a wrong version. It adds to what confinement prevents."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from vcsdd.codebase.mutants.literals import is_pattern
from vcsdd.codebase.mutants.sites import Site
from vcsdd.codebase.sources import ProjectSources
from vcsdd.codebase.syntax.expressions import (
    arguments_of,
    call_around,
    descendants,
    holder_of,
    operator_in,
    split_quotes,
)
from vcsdd.codebase.syntax.languages import language_of
from vcsdd.codebase.syntax.nodes import callee, first_field, text, words_of_name
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.syntax.source import Call, Definition

if TYPE_CHECKING:
    from tree_sitter import Node

_WRITES, _STARTS, _CONNECTS = "deletes or writes files", "starts a process", "uses the network"
# An object that was made elsewhere is known only by its name, and by what its file imports.
_FILE_OBJECT = r"(?i)(?:^|[._])(?:f|fh|fp|fd|\w*file|\w*path)\.(?:write|truncate|delete)|path\.replace$"
_CONNECTION = (
    r"(?i)(?:client|session|http|api|sock|socket|conn|connection|cursor|db)\."
    r"(?:get|post|put|patch|delete|request|send\w*|do|connect|exec\w*|query|commit)$"
)
# No address is one plain word, so `session.get("id")` is a look-up in a table.
_KEY = re.compile(r"""["'][\w -]+["']""")
_DOTTED_NAME = re.compile(r"\w+(?:(?:\.|::)\w+)+")
# As in `require("node:fs").renameSync(a, b)`.
_LOADED_IN_PLACE = re.compile(r"""\(?(?:await )?(?:require|import|__import__)\(["'](?:node:)?(\w+)""")
_WRITING_MODE = re.compile(r"""(?:mode\s*=\s*)?["'][rbt]*[wax+][bt+]*(?::\w+)?["']""")
_SHAPES = {
    "an address": r"\w://|^(?:localhost\b|www\.|mailto:|\d+(?:\.\d+){3})"
    r"|^[\w.-]*:\d{2,5}$|^[\w.+-]+@[\w-]+\.\w",
    "a query": r"(?is)^\s*(?:select\s.*\bfrom\b|insert\s+into\s|update\s.*\bset\s|delete\s+from\s"
    r"|(?:drop|create|alter|truncate)\s+(?:table|index|database|schema|view)\s|(?:query|mutation)\b.*\{\s)",
    "a command": r"^(?:sudo|rm|mv|cp|git|sh|bash|curl|wget|docker|npm|npx|pip|python3?|kill|ssh)(?:\s|$)"
    r"|^[a-z][\w.-]*(?: \S+)? --?[a-zA-Z]",
    "a path": r"^(?:~|\.\.?|[A-Za-z]:)[/\\]|^\.\.$|^/[\w.{$]|^[\w.*${}-]*[\w}]/[\w.*${}/-]*$|^\.[a-z]\w+$"
    r"|^[\w*${}.-]*[\w*}]\.[a-z][a-z\d]{1,4}$",
}
_NAMES = {
    "an address": {"url", "urls", "uri", "host", "hosts", "hostname", "endpoint", "port", "dsn"},
    "a query": {"query", "sql"},
    "a command": {"cmd", "command", "argv", "executable"},
    "a path": {"path", "paths", "filepath", "dir", "dirs", "directory", "folder", "file", "filename", "glob"},
}
_BUILDS_PATH = re.compile(
    r"(?i)(?:^|\.)(?:(?:file|pure)?paths?(?:buf)?|file|r?glob|open|joinpath|url)(?:\.|$)"
)


@dataclass(frozen=True)
class Spared:
    """What is left alone for want of confinement, besides code that starts processes or uses the network."""

    writers: bool = False
    # The names of the functions that use the network, or lead to one that does.
    callers_of: frozenset[str] = frozenset()


def network_callers(sources: ProjectSources) -> frozenset[str]:
    """The names of the project's functions that use the network, themselves or through others."""
    files = [file for file in sources.files if language_of(file) and not sources.is_test(file)]
    names: frozenset[str] = frozenset()
    waiting = [file for file in files if _may_use_network(file, sources.text(file))]
    while waiting:
        parsed = (source for source in map(sources.source, waiting) if isinstance(source, ParsedSource))
        found = {name for source in parsed for name in Hazards(source, Spared(callers_of=names)).networked}
        new, names = found - names, names | found
        waiting = [file for file in files if any(name in sources.text(file) for name in new)]
    return names


def _may_use_network(file: str, code: str) -> bool:
    language = language_of(file)
    return bool(language and re.search(rf"\b(?:{language.behaviour.network_modules}|fetch)\b", code))


class Hazards:
    """The effects that one file's code has on the world."""

    def __init__(self, source: ParsedSource, spared: Spared) -> None:
        self._source, self._spared = source, spared
        self._behaviour = source.language.behaviour

    def reason_to_leave(self, site: Site, node: Node) -> str:
        """Why a node at this site must not be changed, or nothing if it may be."""
        function = site.function
        if effect := function and self.effect_of(function):
            return f"it {effect}"
        if function is None:
            for statement, effect in self._effects_of_statements:
                if statement.start_byte <= node.start_byte < statement.end_byte:
                    return f"it {effect}"
            for name in site.names:
                if effect := self._effects_of_names.get(name):
                    return f"{name} is used by code that {effect}"
        target = self._target_in(site, node)
        is_harmless = not target or (target == "a path" and not self._spared.writers)
        return "" if is_harmless else f"it is {target}"

    def effect_of(self, function: Definition) -> str:
        """What a function, or one around it, does that must not be done wrongly."""
        effects = map(self._effects_of_functions.get, (*function.parents, function))
        return next(filter(None, effects), "")

    def effect_on(self, lines: Collection[int]) -> str:
        """What the calls that begin on these lines do, even outside any function."""
        return next((effect for node, effect in self._effects if self._source.lines_of(node)[0] in lines), "")

    @property
    def networked(self) -> set[str]:
        """The names of this file's functions that use the network."""
        callers = (
            self._function_around(node) for node, effect in self._effects if effect.startswith(_CONNECTS)
        )
        return {function.name for function in callers if function}

    @cached_property
    def _effects(self) -> list[tuple[Node, str]]:
        found = [(call.nodes[0], self._effect_of_call(call)) for call in self._source.calls]
        if literals := self._behaviour.process_literals:
            found += ((node, _STARTS) for node in descendants(self._source.root) if node.type in literals)
        return [(node, effect) for node, effect in found if effect]

    @cached_property
    def _effects_of_functions(self) -> dict[Definition, str]:
        found = ((self._function_around(node), effect) for node, effect in reversed(self._effects))
        return {function: effect for function, effect in found if function}

    @cached_property
    def _effects_of_statements(self) -> list[tuple[Node, str]]:
        root = self._source.root
        loose = ((node, effect) for node, effect in self._effects if not self._function_around(node))
        return [(root.child_with_descendant(node) or node, effect) for node, effect in loose]

    @cached_property
    def _effects_of_names(self) -> dict[str, str]:
        """A constant such as the age at which files are deleted is as dangerous as the code that reads it."""
        users = [(function.nodes[-1], effect) for function, effect in self._effects_of_functions.items()]
        return {
            text(node): effect
            for user, effect in (*users, *self._effects_of_statements)
            for node in descendants(user)
            if not node.child_count
        }

    def _function_around(self, node: Node) -> Definition | None:
        functions = (found for found in reversed(self._source.definitions) if found.kind != "group")
        return next(
            (found for found in functions if found.start_byte <= node.start_byte < found.end_byte), None
        )

    def _effect_of_call(self, call: Call) -> str:
        arguments = [text(argument) for argument in arguments_of(call.nodes[0])]
        if call.name == "get" and arguments and _KEY.fullmatch(arguments[0]):
            return ""
        for used in _names_used_by(call, arguments):
            for name in self._full_names(used):
                for pattern, effect, counts_methods in self._risky_calls:
                    found = re.search(pattern, name)
                    if found and (counts_methods or not found[0].startswith(".")):
                        return f"{effect} ({used.lstrip('.')})"
        if call.name in self._spared.callers_of:
            return f"{_CONNECTS} (through {call.name})"
        opens_file = self._spared.writers and re.search(r"(?i)open|file(?:\.new)?$", call.callee)
        if opens_file and any(
            _WRITING_MODE.fullmatch(given) or given.endswith("mode") for given in arguments
        ):
            return f"{_WRITES} ({call.callee})"
        return ""

    @cached_property
    def _risky_calls(self) -> list[tuple[str, str, bool]]:
        """Patterns with their effects, and whether a method of that name counts, whatever its object.

        It does where the file imports a module of that kind. Elsewhere `session.get` is often a dict's.
        """
        behaviour, source = self._behaviour, self._source
        statements = filter(source.language.is_import, descendants(source.root))
        loaders = (call for call in source.calls if call.name in ("require", "import", "__import__"))
        imports = " ".join([*map(text, statements), *map(source.text_of, loaders)])
        connects, starts = (
            bool(re.search(rf"\b(?:{modules})\b", imports))
            for modules in (behaviour.network_modules, behaviour.process_modules)
        )
        risky = [(behaviour.starts_process, _STARTS, starts), (behaviour.uses_network, _CONNECTS, connects)]
        if connects:
            risky.append((_CONNECTION, _CONNECTS, True))
        if self._spared.writers:
            risky += [(behaviour.writes_files, _WRITES, True), (_FILE_OBJECT, _WRITES, True)]
        return risky

    def _full_names(self, called: str) -> Iterator[str]:
        """The name as it is written, and as it would be with the module that its first part came from."""
        yield called
        first, dot, rest = called.partition(".")
        for original, modules in self._imported.get(first, ()):
            yield original + dot + rest
            for module in (module for module in modules if module != original):
                yield f"{module}.{original}{dot}{rest}"
                yield module + dot + rest

    @cached_property
    def _imported(self) -> dict[str, list[tuple[str, list[str]]]]:
        """For each name in an import, its name before any renaming, and the words that name its module."""
        imported: dict[str, list[tuple[str, list[str]]]] = {}
        for statement in filter(self._source.language.is_import, descendants(self._source.root)):
            inner = list(descendants(statement))
            for node in inner:
                if node.child_count or "identifier" not in node.type or not (parent := node.parent):
                    continue
                is_alias = node == first_field(parent, "alias", "value")
                original = text(first_field(parent, "name", "path", "key") if is_alias else node)
                strings = (string for string in inner if string.type in self._behaviour.strings)
                module = (
                    first_field(parent, "path")
                    or first_field(statement, "module_name")
                    or next(strings, None)
                )
                modules = re.findall(r"\w+", text(module))
                imported.setdefault(text(node), []).append((original.replace("::", "."), modules))
        return imported

    def _target_in(self, site: Site, node: Node) -> str:
        """What the node's value points at, if it is a path, an address, a query or a command."""
        language = site.language
        is_returned = site.function is not None and holder_of(node).type in self._behaviour.returns
        names = [*site.names[-2:], *([site.function.name] if site.function and is_returned else [])]
        for name in names:
            last_word = words_of_name(name)[-1:]
            for target, words in _NAMES.items():
                if last_word and last_word[0] in words:
                    return target
        # A piece of a longer string, such as an interpolation or one side of a `+`, shares its meaning.
        whole = node
        while (holder := holder_of(whole)) != whole and (
            holder.type in (*self._behaviour.strings, *self._behaviour.interpolations, "concatenated_string")
            or text(operator_in(holder, language)) in ("+", "/", "%")
        ):
            whole = holder
        if self._starts_command(holder):
            return "a command"
        for inner in descendants(whole):
            if inner.type in language.calls and _BUILDS_PATH.search(callee(inner)):
                return "a path"
            if inner.type in self._behaviour.strings and (target := self._target_of_string(inner)):
                return target
        return ""

    def _starts_command(self, holder: Node) -> bool:
        first = (
            holder.named_child(0)
            if holder.type in self._behaviour.lists and holder.named_child_count
            else None
        )
        return bool(first and self._target_of_string(first) == "a command")

    def _target_of_string(self, string: Node) -> str:
        language = self._source.language
        quoted = split_quotes(string)
        if quoted is None or is_pattern(string, language):
            return ""
        is_joined = text(operator_in(holder_of(string), language)) == "/"
        if is_joined or _BUILDS_PATH.search(call_around(string, language)):
            return "a path"
        return next((target for target, shape in _SHAPES.items() if re.search(shape, quoted[1][:500])), "")


def _names_used_by(call: Call, arguments: list[str]) -> Iterator[str]:
    """The dotted names of the function that is called, and of any that are handed to it."""
    written = text(call.nodes[0])
    # A regular expression's `exec` starts no process.
    if not written.startswith("/"):
        yield call.callee
    # A method of a value that has no name, as in `(folder / name).unlink()`.
    if not written.startswith(call.callee.partition(".")[0]):
        yield f".{call.callee}"
    if loaded := _LOADED_IN_PLACE.match(written):
        yield f"{loaded[1]}.{call.name}"
    yield from (given.replace("::", ".") for given in arguments if _DOTTED_NAME.fullmatch(given))
