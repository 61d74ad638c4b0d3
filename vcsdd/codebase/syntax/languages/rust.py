"""Rust, whose tests are marked by an attribute and may stand in any file."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.behaviour import Behaviour
from vcsdd.codebase.syntax.canonical import SIGNIFICANT_COMMA
from vcsdd.codebase.syntax.language import Declared, Language, Parents, Piece, Unordered

if TYPE_CHECKING:
    from tree_sitter import Node

from collections.abc import Iterator
from itertools import pairwise

_COMMENTS = ("line_comment", "block_comment")
_BEFORE_ARGUMENTS = ("identifier", "!", ">", ">>", "token_tree", "default")
_JUMPS = ("return_expression", "break_expression", "continue_expression")


def _implementation(node: Node, _parents: Parents) -> Declared:
    return Declared("group", nodes.text(node.child_by_field_name("type")).partition("<")[0])


def _calls_in_macro(tokens: Node) -> Iterator[tuple[Node, Node]]:
    for name, arguments in pairwise(tokens.children):
        if name.type == "identifier" and arguments.type == "token_tree" and arguments.children[0].type == "(":
            yield name, arguments


def _items(node: Node) -> Piece:
    """Imports in any order, each with its attributes. Code in a doc comment counts, since cargo runs it."""
    imports = Unordered()
    others: list[Piece] = []
    attributes: list[Piece] = []
    in_example = False
    for child in node.children:
        if child.type in _COMMENTS:
            documentation = nodes.text(child.child_by_field_name("doc")).strip()
            in_example ^= documentation.count("```") % 2 == 1
            others.append(documentation if in_example else "")
        elif child.type == "attribute_item":
            attributes.append(child)
        elif child.type != "empty_statement":
            is_sorted = _is_import(child) or (child.type == "mod_item" and child.children[-1].type == ";")
            (imports if is_sorted else others).append([*attributes, child])
            attributes, in_example = [], False
    return [imports, *others, *attributes]


def _is_import(node: Node) -> bool:
    return node.type in ("use_declaration", "extern_crate_declaration")


def _without_needless_block(node: Node) -> Piece:
    """The body of a closure or match arm gains braces when it is too long for its line."""
    pieces: list[Piece] = []
    for child in node.children:
        while child.type == "block" and len(statements := nodes.operands(child)) == 1:
            child = statements[0]
        pieces.append(child)
    return pieces


def _statement(node: Node) -> Piece:
    """A semicolon discards a value, and a jump has none."""
    return node.children[0] if node.children[0].type in _JUMPS else node.children


def _tokens(node: Node) -> list[Node]:
    return [child for child in node.children if not child.is_extra]


def _is_one_tuple(node: Node) -> bool:
    """The grammar does not tell `(a,)` from `(a)` in a pattern or a macro."""
    types = [token.type for token in _tokens(node)]
    return types[:1] == ["("] and types.count(",") == 1 and types[-2] == ","


def _tuple(node: Node) -> Piece:
    return [node.children, SIGNIFICANT_COMMA] if _is_one_tuple(node) else node.children


def _macro_arguments(node: Node) -> Piece:
    """These are bare tokens, which rustfmt nevertheless lays out as code."""
    pieces: list[Piece] = []
    pending = _tokens(node)[::-1]
    before = ""
    while pending:
        token = pending.pop()
        inner = _tokens(token) if token.type == "token_tree" else []
        types = [child.type for child in inner]
        if before in ("|", "||") and types[:1] == ["{"] and ";" not in types:
            pending += reversed(inner[1:-1])
            continue
        pieces.append(token)
        if inner and before not in _BEFORE_ARGUMENTS and _is_one_tuple(token):
            pieces.append(SIGNIFICANT_COMMA)
        before = token.type
    return pieces


_BEHAVIOUR = Behaviour(
    numbers={"integer_literal", "float_literal"},
    strings={"string_literal", "raw_string_literal"},
    characters={"char_literal"},
    nothing={"None"},
    operations={"binary_expression", "compound_assignment_expr"},
    branches={"if_expression"},
    returns={"return_expression"},
    returns_last=True,
    bindings={"let_declaration", "const_item", "static_item", "field_initializer"},
    updates={"assignment_expression", "compound_assignment_expr"},
    subscripts={"index_expression"},
    inert={"array_type", "type_arguments", "inner_attribute_item", "macro_definition", "extern_modifier"},
    test_only=r"\bcfg\((?:all\()?test\b",
    skipped="if false { {} }",
    wrong_values={
        # As an operand, a bare `sum()` would lose the type that is inferred for it.
        "number": ("[{}].map(|n: {type}| n + 1 as {type})[0]", "[{}].map(|n: {type}| n + 2 as {type})[0]"),
        "text": ('"X".into()', '"XX".into()'),
        "list": ("Vec::into_iter({}).skip(1).collect()", "Vec::into_iter({}).rev().collect()"),
    },
    types={
        "number": r"[iuf](?:\d+|size)",
        "text": r"String|&(?:'\w+ )?str",
        "truth": "bool",
        "list": "Vec<.*",
    },
    opposites=[
        *(("min", "max"), ("any", "all"), ("to_lowercase", "to_uppercase"), ("starts_with", "ends_with")),
        *(("trim_start", "trim_end"), ("floor", "ceil"), ("is_some", "is_none"), ("is_ok", "is_err")),
        *(("first", "last"), ("saturating_add", "saturating_sub"), ("checked_add", "checked_sub")),
    ],
    tidying={"trim", "trim_start", "trim_end", "abs", "round", "rev"},
    messages=r"(?:^|\.)(?:e?print(?:ln)?|dbg|trace|debug|info|warn|error|panic|unreachable|todo|unimplemented|bail"
    r"|anyhow|ensure|Err|(?:debug_)?assert\w*|cfg|env|include_\w+|with_capacity)$",
    writes_files=r"(?:^|\.)(?:fs\.(?:write|copy|rename|set_perm|hard_link)|(?:remove|create)_(?:file|dir)"
    r"|File\.(?:create|options)|OpenOptions|write_all$)",
    starts_process=r"(?:^|\.)Command\.new|^libc\.",
    uses_network=r"(?:^|\.)(?:Tcp(?:Stream|Listener)|UdpSocket|Unix(?:Stream|Listener)|reqwest|hyper|ureq)\.",
    raises=(),
    process_modules=r"process|libc|nix",
    network_modules=r"net|reqwest|hyper|ureq|sqlx|postgres|redis",
    failing_body="{ if true { panic!() } {} }",
)
LANGUAGES = [
    Language(
        family="rust",
        behaviour=_BEHAVIOUR,
        built_together="project",
        suffixes=(".rs",),
        grammar=("tree_sitter_rust", "language"),
        definitions={
            "function_item": nodes.defines("function"),
            "impl_item": _implementation,
            "mod_item": nodes.defines("group"),
            "trait_item": nodes.defines("group"),
        },
        calls={"call_expression", "macro_invocation"},
        unparsed_calls={"token_tree": _calls_in_macro},
        asserting_call=re.compile(
            r"(?:^|\.)(?:(?:debug_|prop_)?assert\w*|panic|unreachable|(?:unwrap|expect)_err|expect_\w+)$"
        ),
        is_import=_is_import,
        comments=_COMMENTS,
        decorators={"attribute_item"},
        test_decorator=re.compile(r"^#\[\s*(?:\w+::)*(?:rstest|test|test_case|quickcheck)\b"),
        table_decorator=re.compile(r"^#\[\s*(?:case|test_case)\b"),
        layout={"empty_statement"},
        canonical={
            **dict.fromkeys(("source_file", "declaration_list", "block"), _items),
            **dict.fromkeys(("closure_expression", "match_arm"), _without_needless_block),
            **dict.fromkeys(("string_literal", "raw_string_literal"), nodes.text),
            **dict.fromkeys(("tuple_pattern", "tuple_type"), _tuple),
            "expression_statement": _statement,
            "parenthesized_expression": nodes.unparenthesized,
            "token_tree": _macro_arguments,
            "use_list": lambda node: Unordered(node.named_children),
        },
    )
]
