"""Find what differs between two versions of a file, where layout and comments are no difference."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from vcsdd.codebase.syntax.canonical import canonical_form
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.syntax.source import Definition, Source

# Formatters add and remove these. Where one matters, the digest of its function shows it.
_PUNCTUATION = frozenset(("", ",", ";", "(", ")"))


class _Token(NamedTuple):
    form: str
    lines: range


def changed_definitions(old: Source, new: Source) -> list[Definition]:
    """The functions and tests of the new version that the old one does not have as they are."""
    before = {(known.names, old.digest(known)) for known in old.definitions if known.kind != "group"}
    return [
        definition
        for definition in new.definitions
        if definition.kind != "group" and (definition.names, new.digest(definition)) not in before
    ]


def changed_lines(old: Source, new: Source) -> list[int]:
    """The lines of the new version that hold new or edited code."""
    if old.digest() == new.digest():
        return []
    old_tokens, new_tokens = _tokens_by_line(old), _tokens_by_line(new)
    rewritten: set[int] = set()
    edited: set[int] = set()
    matcher = SequenceMatcher(None, old.text.split("\n"), new.text.split("\n"))
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            old_lines, new_lines = range(old_start + 1, old_end + 1), range(new_start + 1, new_end + 1)
            with_code = {line for line in new_lines if line in new_tokens}
            rewritten |= with_code
            edited |= with_code & _edited(_within(old_tokens, old_lines), _within(new_tokens, new_lines))
    changed = changed_definitions(old, new)
    for definition in changed:
        # Indentation or a bracket can change what the same tokens mean.
        own = rewritten.intersection(range(definition.first_line, definition.last_line + 1))
        if edited.isdisjoint(own):
            edited |= own
    return sorted(line for line in edited if (holder := new.function_at(line)) is None or holder in changed)


def _edited(old: list[_Token], new: list[_Token]) -> set[int]:
    lines: set[int] = set()
    matcher = SequenceMatcher(None, [token.form for token in old], [token.form for token in new])
    for tag, _, _, start, end in matcher.get_opcodes():
        if tag != "equal":
            # Where tokens were only removed, the one before them stands for the edit.
            for token in new[start:end] or new[max(start - 1, 0) :][:1]:
                lines.update(token.lines)
    return lines


def _within(tokens: dict[int, list[_Token]], lines: range) -> list[_Token]:
    return [token for line in lines for token in tokens.get(line, ())]


def _tokens_by_line(source: Source) -> dict[int, list[_Token]]:
    by_line: dict[int, list[_Token]] = {}
    for token in _tokens(source):
        if token.form not in _PUNCTUATION:
            for line in token.lines:
                by_line.setdefault(line, []).append(token)
    return by_line


def _tokens(source: Source) -> Iterator[_Token]:
    if not isinstance(source, ParsedSource):
        for number, line in enumerate(source.text.split("\n"), 1):
            if number not in source.note_lines:
                yield from (_Token(word, range(number, number + 1)) for word in line.split())
        return
    waiting = [source.root]
    while waiting:
        node = waiting.pop()
        # Quotes are layout, so a string is taken whole.
        if node.child_count and "string" not in node.type and node.type not in source.language.comments:
            waiting += reversed(node.children)
        else:
            lines = range(node.start_point[0] + 1, node.end_point[0] + 2)
            yield _Token(canonical_form([node], source.language), lines)
