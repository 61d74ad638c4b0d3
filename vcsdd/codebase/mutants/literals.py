"""Write wrong versions of a number, a string or a regular expression. Each literal has at least two."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax.expressions import arguments_of, call_around, holder_of, split_quotes
from vcsdd.codebase.syntax.language import Language
from vcsdd.codebase.syntax.nodes import text

if TYPE_CHECKING:
    from tree_sitter import Node

_NUMBER = re.compile(r"(0[xX][\da-fA-F]+|0[oObB]\d+|\d*\.?\d+(?:[eE][-+]?\d{1,3})?|\d+\.)([a-zA-Z]\w*)?")
# Escapes and the placeholders of format strings must stay, or the string would not compile or format.
_KEPT_OR_WORD = re.compile(
    r"(\\(?:[xuU][\da-fA-F]+|[uN]?\{[^}]*\}|\d+|.)|%(?:\(\w+\)|\[\d\])?[-+#\d.*]*[a-zA-Z]|\{[^{}]*\}|\$\w+|&\w+;)"
    r"|[^\W_]+",
    re.DOTALL,
)
_COMPILES_PATTERN = re.compile(r"^(?:re|regexp?|Reg[eE]xp?|Pattern)(?:\.(?!escape|quote|Quote)|$)")
_PATTERN_SHAPE = re.compile(r"\\[dwsSW](?![a-z]{2})|\(\?[:=!<Pi]|\][+*]|\.[*+][?)$]|\)\\b|^\^.*\$$")
_PATTERN_TOKEN = re.compile(r"\\+.|\[(?:\\.|[^\]])*\]|\(\?|([+*]|\{\d+,?\d*\})\??")
# A character that stands for an interpolation while the text around it is changed.
_HOLE = "\0"


def wrong_numbers(written: str) -> list[str]:
    """Two neighbours. Neither is zero, which might pass for no value, or negative, which may not fit."""
    number = _NUMBER.fullmatch(written.replace("_", ""))
    if number is None:
        return []
    digits, suffix = number[1], number[2] or ""
    if digits[:2].lower() in ("0x", "0o", "0b"):
        return [f"{int(digits, 0) ^ bit:#{digits[1].lower()}}{suffix}" for bit in (1, 2)]
    value = Decimal(digits)
    if 0 < value < 1:
        return [f"{value * 2:f}{suffix}", f"{value / 2:f}{suffix}"]
    point = "" if digits.isdigit() else ".0"
    # The greatest value of a type has no neighbour above it.
    is_greatest = value >= 127 and value == int(value) and int(value) & int(value + 1) == 0
    others = (value - 1, value - 2) if is_greatest else (value + 1, value - 1 if value > 1 else value + 2)
    spelled = (f"{other:f}" for other in others)
    return [other + ("" if "." in other else point) + suffix for other in spelled]


def wrong_characters(written: str) -> list[str]:
    """Two other characters."""
    prefix = written.partition("'")[0]
    return [other for letter in "XYZ" if (other := f"{prefix}'{letter}'") != written][:2]


def distant_literal(node: Node, language: Language) -> str:
    """A number or a text that no tolerance would let pass for this one. It is empty for any other node."""
    behaviour, written = language.behaviour, text(node)
    if node.type in behaviour.numbers:
        # A small number must still fit in a byte.
        return f"{int(written) * 2 + 7}" if written.isdecimal() else f"7{written}" if "." in written else ""
    if node.type in behaviour.characters:
        return wrong_characters(written)[0]
    quoted = split_quotes(node) if node.type in behaviour.strings else None
    return f"{quoted[0]}XX{quoted[1]}XX{quoted[2]}" if quoted else ""


def wrong_strings(string: Node, language: Language) -> list[str]:
    """The string with other words and with one more letter, or patterns that match less and more."""
    quoted = split_quotes(string)
    if quoted is None or _HOLE in quoted[1]:
        return []
    opening, content, closing = quoted
    holes = [text(child) for child in string.children if child.type in language.behaviour.interpolations]
    for hole in holes:
        content = content.replace(hole, _HOLE, 1)
    contents = _wrong_patterns(content) if is_pattern(string, language) else _wrong_texts(content)
    return [opening + _filled(wrong, holes) + closing for wrong in contents]


def is_pattern(string: Node, language: Language) -> bool:
    """Whether a literal is a regular expression."""
    if string.type in language.behaviour.regexes or _PATTERN_SHAPE.search(text(string).strip("rb\"'`")):
        return True
    call = holder_of(string).parent
    is_first = call is not None and arguments_of(call)[:1] == [string]
    return is_first and bool(_COMPILES_PATTERN.search(call_around(string, language)))


def _wrong_texts(content: str) -> list[str]:
    reworded = _KEPT_OR_WORD.sub(lambda match: match[1] or "XX", content)
    if reworded == content:
        has_placeholder = re.search(rf"[{_HOLE}%{{$]|XX", content)
        reworded = re.sub(r"^(\n?)", r"\1XX", content) if has_placeholder else "XX"
    return [reworded, content + "X"]


def _wrong_patterns(pattern: str) -> list[str]:
    # Flags must stay at the start, and in a pattern of several lines a comment may swallow a bracket.
    start = flags.end() if (flags := re.match(r"\(\?[a-zA-Z]+\)", pattern)) else 0
    is_partial = "\n" in pattern or pattern.count("(") != pattern.count(")")
    unmatchable = pattern + "XX" if is_partial else f"{pattern[:start]}XX(?:{pattern[start:]})"
    repeats = [token for token in _PATTERN_TOKEN.finditer(pattern) if token[1]]
    unrepeated = [pattern[: token.start()] + pattern[token.end() :] for token in repeats[:2]]
    return [unmatchable, pattern + "|.", *unrepeated]


def _filled(content: str, holes: list[str]) -> str:
    remaining = iter(holes)
    return re.sub(_HOLE, lambda _: next(remaining), content)
