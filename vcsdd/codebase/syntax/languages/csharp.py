"""C#, with the tests of xUnit, NUnit and MSTest."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.language import Language

if TYPE_CHECKING:
    pass

_TYPES = ("class", "struct", "record", "interface", "namespace", "file_scoped_namespace")
_FUNCTIONS = (
    "method_declaration",
    "constructor_declaration",
    "property_declaration",
    "local_function_statement",
)
_LITERALS = ("string_literal", "verbatim_string_literal", "raw_string_literal", "character_literal")

LANGUAGES = [
    Language(
        family="csharp",
        built_together="project",
        suffixes=(".cs",),
        grammar=("tree_sitter_c_sharp", "language"),
        definitions={
            **{f"{kind}_declaration": nodes.defines("group") for kind in _TYPES},
            **dict.fromkeys(_FUNCTIONS, nodes.defines("function")),
        },
        calls={"invocation_expression", "object_creation_expression"},
        asserting_call=re.compile(r"(?:^|\.)(?:\w*Assert\.|Should|Verify|Received\b|DidNotReceive\b)"),
        is_import=nodes.is_one_of("using_directive"),
        decorators={"attribute_list"},
        test_decorator=re.compile(
            r"[\[,]\s*(?:\w+\.)*(?:\w*Fact|\w*Theory|Test|TestCase(?:Source)?|(?:Data)?TestMethod)\s*[(,\]]"
        ),
        table_decorator=re.compile(r"[\[,]\s*(?:\w+\.)*(?:\w*Theory|TestCase(?:Source)?|DataRow)\b"),
        canonical={
            **dict.fromkeys((*_LITERALS, "interpolated_string_expression"), nodes.text),
            "parenthesized_expression": nodes.unparenthesized,
        },
    )
]
