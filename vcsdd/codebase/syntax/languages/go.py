"""Go, with the tests, subtests and examples of its testing package."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.behaviour import Behaviour
from vcsdd.codebase.syntax.language import Declared, Language, Parents, Piece, Unordered

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST_NAME = re.compile(r"(?!TestMain$)(?:Test|Fuzz)(?![a-z])")
_OUTPUT = re.compile(r"(?ims)^\s*(?://|/\*)\s*(?:unordered )?output:.*")


def _function(node: Node, _parents: Parents) -> Declared:
    name = nodes.name_of(node)
    # Go builds an example that states no output, but does not run it.
    return Declared("test" if _TEST_NAME.match(name) or _stated_output(node) else "function", name)


def _method(node: Node, _parents: Parents) -> Declared:
    receivers = nodes.operands(node.child_by_field_name("receiver"))
    receiver = nodes.text(receivers[0].child_by_field_name("type")) if receivers else ""
    name = nodes.name_of(node)
    if _TEST_NAME.match(name) and not nodes.operands(node.child_by_field_name("parameters")):
        # A test in a testify suite.
        return Declared("test", name)
    return Declared("function", name, owner=receiver.strip("*() ").partition("[")[0])


def _subtest(node: Node, parents: Parents) -> Declared | None:
    arguments = nodes.operands(node.child_by_field_name("arguments"))
    if (
        len(arguments) != 2
        or not parents
        or parents[0].kind != "test"
        or not nodes.callee(node).endswith(".Run")
    ):
        return None
    name = nodes.title(arguments[0])
    return Declared("subtest", name.replace(" ", "_"), is_table="${" in name)


def _stated_output(function: Node) -> str:
    """The comment that `go test` compares an example's output with."""
    output = _OUTPUT.search(nodes.text(function)) if nodes.name_of(function).startswith("Example") else None
    return "\n".join(filter(None, (line.strip() for line in output[0].split("\n")))) if output else ""


def _signature(node: Node) -> Piece:
    """The parentheses around the results are optional when there is only one."""
    result = node.child_by_field_name("result")
    if result is None or result.type != "parameter_list" or len(nodes.operands(result)) > 1:
        return node.children
    return [nodes.operands(child) if child == result else child for child in node.children]


_SIGNATURES = ("method_declaration", "method_elem", "func_literal", "function_type")
_BEHAVIOUR = Behaviour(
    numbers={"int_literal", "float_literal"},
    strings={"interpreted_string_literal", "raw_string_literal"},
    characters={"rune_literal"},
    nothing={"nil"},
    pairs={"keyed_element"},
    operations={"binary_expression", "assignment_statement"},
    bindings={"const_spec", "var_spec", "short_var_declaration", "assignment_statement", "keyed_element"},
    updates={"assignment_statement", "inc_statement", "dec_statement"},
    subscripts={"index_expression"},
    inert={"type_declaration", "array_type", "struct_type", "for_clause"},
    skipped="if false { {} }",
    wrong_values={"text": ('{} + "X"', '"X" + {}'), "list": ("append({}, {}...)", "{}[:len({})/2]")},
    types={"number": r"u?int\d*|float\d+", "text": "string", "truth": "bool", "list": r"\[\].*"},
    results={"number": "len", "text": "Sprintf?|Itoa|TrimSpace|ToLower|ToUpper"},
    opposites=[
        *(("min", "max"), ("Min", "Max"), ("ToLower", "ToUpper"), ("HasPrefix", "HasSuffix")),
        *(("TrimLeft", "TrimRight"), ("TrimPrefix", "TrimSuffix"), ("Floor", "Ceil"), ("Before", "After")),
    ],
    messages=r"^(?:fmt\.(?:F?[pP]rint|Errorf)|errors\.(?:New|Wrap)|[sk]log\.|(?:panic|print|println|make)$)",
    writes_files=r"^(?:os|ioutil)\.(?:Remove|Write|Create|OpenFile|Mkdir|Rename|Trunc|Ch[mo]|Symlink|Link|Temp[FD])",
    starts_process=r"^(?:exec|syscall)\.|^os\.StartProcess|\.Kill$",
    uses_network=r"^(?:http|net|tls|grpc|smtp)\.(?:Get|Post|Head$|NewRequest|Default|Listen|Serve$|Dial|Lookup|Send)"
    r"|\.(?:ListenAndServe\w*|RoundTrip)$",
    raises=(),
    process_modules=r"os|exec|syscall",
    network_modules=r"net|grpc|database/sql|pgx|redis",
    failing_body="{ panic(0); {} }",
)
LANGUAGES = [
    Language(
        family="go",
        behaviour=_BEHAVIOUR,
        built_together="folder",
        suffixes=(".go",),
        grammar=("tree_sitter_go", "language"),
        definitions={
            "function_declaration": _function,
            "method_declaration": _method,
            "call_expression": _subtest,
        },
        calls={"call_expression"},
        asserting_call=re.compile(
            r"^(?:t|tb|b|f|\w+\.T)\.(?:Error|Fatal|Fail)|(?:^|\.)(?:[aA]ssert|[rR]equire|EXPECT|Expect\b)"
        ),
        is_import=nodes.is_one_of("import_declaration"),
        directive=re.compile(
            r"^//(?:go:| ?\+build |export ).*\S|^\s*(?://\s*)?#(?:cgo|include|define)\b.*\S", re.M
        ),
        layout={";", "empty_statement"},
        canonical={
            **dict.fromkeys(("int_literal", "float_literal", "imaginary_literal"), nodes.number),
            **dict.fromkeys(("interpreted_string_literal", "raw_string_literal"), nodes.text),
            **dict.fromkeys(("parenthesized_expression", "parenthesized_type"), nodes.unparenthesized),
            **dict.fromkeys(_SIGNATURES, _signature),
            "function_declaration": lambda node: [_signature(node), _stated_output(node)],
            "for_clause": lambda node: [";" if child.type == ";" else child for child in node.children],
            "import_spec_list": lambda node: Unordered(node.named_children),
        },
    )
]
