"""Java, with the tests of JUnit and TestNG."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.behaviour import Behaviour
from vcsdd.codebase.syntax.language import Declared, Language, Parents

if TYPE_CHECKING:
    from tree_sitter import Node

from textwrap import dedent


def _method(node: Node, _parents: Parents) -> Declared:
    """JUnit 3 marks a test only by its name."""
    name = nodes.name_of(node)
    is_test = name.startswith("test") and nodes.text(node.child_by_field_name("type")) == "void"
    takes_arguments = bool(nodes.operands(node.child_by_field_name("parameters")))
    return Declared("test" if is_test and not takes_arguments else "function", name)


def _string(node: Node) -> str:
    """Java removes the indentation that the lines of a text block share."""
    opening, _, block = nodes.text(node).partition("\n")
    return nodes.string_token(opening + dedent(block))


_TYPES = ("class_declaration", "interface_declaration", "enum_declaration", "record_declaration")
_BEHAVIOUR = Behaviour(
    numbers={"decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"},
    strings={"string_literal"},
    characters={"character_literal"},
    lists={"array_initializer"},
    branches={"if_statement", "ternary_expression"},
    updates={"assignment_expression", "update_expression"},
    subscripts={"array_access"},
    inert={"assert_statement", "switch_label", "annotation_type_declaration"},
    wrong_values={"text": ('{} + "X"', '"X" + {}'), "list": ("{}.subList(0, {}.size() / 2)",)},
    types={
        "number": "int|long|double|float|Integer|Long|Double",
        "text": "String",
        "truth": "[bB]oolean",
        "list": "List<.*",
    },
    results={"number": "size|length", "text": "toString|trim|substring"},
    opposites=[
        *(("min", "max"), ("anyMatch", "allMatch"), ("toLowerCase", "toUpperCase")),
        *(("startsWith", "endsWith"), ("floor", "ceil"), ("isBefore", "isAfter")),
    ],
    tidying={"trim", "strip", "toLowerCase", "toUpperCase", "abs", "sorted", "distinct"},
    messages=r"^System\.(?:out|err)\.|\.printStackTrace$",
    writes_files=r"\bFile(?:s|Utils)\.(?:write|delete|create|move|copy|newBufferedWriter|newOutput|force|clean)"
    r"|(?:^|\.)(?:File(?:Writer|OutputStream)|RandomAccessFile|delete(?:OnExit)?|mkdirs?|renameTo|createNewFile)$",
    starts_process=r"\b(?:ProcessBuilder|getRuntime\.exec)\b",
    uses_network=r"(?:^|\.)(?:(?:Server|Datagram)?Socket|HttpClient|HttpRequest|open(?:Connection|Stream))\b",
    process_modules=r"java|ProcessBuilder",
    network_modules=r"net|sql|http|okhttp3?",
    failing_body="{ throw new Error(); }",
)
LANGUAGES = [
    Language(
        family="java",
        behaviour=_BEHAVIOUR,
        built_together="project",
        suffixes=(".java",),
        grammar=("tree_sitter_java", "language"),
        definitions={
            **dict.fromkeys(_TYPES, nodes.defines("group")),
            "constructor_declaration": nodes.defines("function"),
            "method_declaration": _method,
        },
        calls={"method_invocation", "object_creation_expression"},
        asserting_call=re.compile(r"(?:^|\.)(?:assert|verify|andExpect|expectThrows|fail$|should\b)"),
        asserting_statements={"assert_statement"},
        is_import=nodes.is_one_of("import_declaration"),
        comments={"line_comment", "block_comment"},
        decorators={"annotation", "marker_annotation"},
        test_decorator=re.compile(
            r"^@(?:\w+\.)*(?:(?:Parameterized|Repeated)?Test|TestFactory|TestTemplate)\b"
        ),
        table_decorator=re.compile(r"^@(?:\w+\.)*(?:ParameterizedTest|RepeatedTest|TestFactory)\b"),
        canonical={"parenthesized_expression": nodes.unparenthesized, "string_literal": _string},
    )
]
