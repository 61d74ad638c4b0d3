"""Ruby, with the tests of RSpec, Minitest and Rails."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.behaviour import Behaviour
from vcsdd.codebase.syntax.language import Declared, Language, Parents, Piece

if TYPE_CHECKING:
    from tree_sitter import Node

_GROUP = re.compile(r"(?:RSpec\.)?[xf]?(?:describe|context|feature|shared_examples(?:_for)?)")
_TEST = re.compile(r"[xf]?(?:it|specify|example|scenario)|test")


def _method(node: Node, _parents: Parents) -> Declared:
    name = nodes.name_of(node)
    return Declared("test" if name.startswith("test_") else "function", name)


def _titled_call(node: Node, _parents: Parents) -> Declared | None:
    block = node.child_by_field_name("block")
    called = nodes.callee(node) if block else ""
    is_group = _GROUP.fullmatch(called)
    if block is None or not (is_group or _TEST.fullmatch(called)):
        return None
    arguments = nodes.operands(node.child_by_field_name("arguments"))
    words = [
        nodes.text(argument) if argument.type in ("constant", "scope_resolution") else nodes.title(argument)
        for argument in arguments[:2]
        if argument == arguments[0] or argument.type == "string"
    ]
    # RSpec makes up the title of an example that has none.
    name = " ".join(words) or "${...}"
    return Declared("group" if is_group else "test", name, block.child_by_field_name("body"))


def _string(node: Node) -> Piece:
    """The quotes do not matter where there is nothing to escape or fill in."""
    if all(child.type == "string_content" and "\\" not in nodes.text(child) for child in node.named_children):
        return nodes.string_token("".join(map(nodes.text, node.named_children)))
    return nodes.text(node)


_BEHAVIOUR = Behaviour(
    numbers={"integer", "float"},
    strings={"string"},
    regexes={"regex"},
    interpolations={"interpolation"},
    nothing={"nil"},
    lists={"array"},
    pairs={"pair"},
    operations={"binary", "operator_assignment"},
    branches={"if", "elsif", "unless", "if_modifier", "unless_modifier", "conditional"},
    returns={"return"},
    returns_last=True,
    bindings={"assignment", "pair", "optional_parameter", "keyword_parameter"},
    updates={"assignment", "operator_assignment"},
    subscripts={"element_reference"},
    is_typed=False,
    skipped="({}) if false",
    wrong_values={
        "text": ('{} + "X"', '"X" + {}'),
        "list": ("{} * 2", "{}[0...-1]"),
        "unknown": ("{} * 2", "{} - 1", '{} + "X"', "{} * 3"),
    },
    results={
        "number": "sum|size|length|count|to_[if]|round|abs|floor|ceil",
        "text": "to_s|[lr]?strip|(up|down)case|capitalize|join|g?sub|chomp",
        "truth": r"\w+\?",
        "list": "map|select|reject|sort|sort_by|split|uniq|to_a",
    },
    opposites=[
        *(("min", "max"), ("any?", "all?"), ("downcase", "upcase"), ("start_with?", "end_with?")),
        *(("first", "last"), ("floor", "ceil"), ("select", "reject")),
    ],
    tidying={"strip", "chomp", "downcase", "upcase", "abs", "round", "sort", "uniq", "compact", "reverse"},
    messages=r"^(?:puts|print|pp?|warn|raise|fail|abort|autoload|private|attr_\w+|include|extend)$",
    writes_files=r"^(?:FileUtils|Tempfile)\.|^(?:File|IO|Dir)\.(?:write|binwrite|delete|unlink|rename|mkdir|rmdir)"
    r"|\.(?:rmtree|unlink|mkpath)$",
    starts_process=r"^(?:Kernel\.)?(?:system|exec|spawn|fork)$|^(?:Open3|Process|PTY)\.|\.popen$",
    uses_network=r"(?:^|\.)(?:HTTP|HTTParty|Faraday|RestClient|SMTP|FTP|(?:TCP|UDP)(?:Socket|Server))\.|^URI\.open",
    process_literals={"subshell"},
    raises=(),
    process_modules=r"open3|pty",
    network_modules=r"net|socket|httparty|faraday|rest-client|open-uri|pg|redis",
    failing_body="raise Exception{then}{}",
)
LANGUAGES = [
    Language(
        family="ruby",
        behaviour=_BEHAVIOUR,
        suffixes=(".rb", ".rake"),
        grammar=("tree_sitter_ruby", "language"),
        definitions={
            "call": _titled_call,
            "class": nodes.defines("group"),
            "method": _method,
            "module": nodes.defines("group"),
            "singleton_method": nodes.defines("function"),
        },
        calls={"call"},
        asserting_call=re.compile(
            r"(?:^|\.)(?:assert|refute|must_|wont_|should|flunk$|verify$)|^(?:expect|is_expected)\."
        ),
        is_import=lambda node: node.type == "call" and nodes.callee(node) in ("require", "require_relative"),
        directive=re.compile(r"^#\s*(frozen_string_literal:\s*\w+)"),
        layout={";", "empty_statement"},
        canonical={"argument_list": nodes.unparenthesized, "string": _string},
    )
]
