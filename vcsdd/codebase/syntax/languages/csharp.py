"""C#, with the tests of xUnit, NUnit and MSTest."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.behaviour import Behaviour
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

_BEHAVIOUR = Behaviour(
    numbers={"integer_literal", "real_literal"},
    strings={"string_literal", "verbatim_string_literal", "interpolated_string_expression"},
    characters={"character_literal"},
    interpolations={"interpolation"},
    branches={"if_statement", "conditional_expression"},
    returns={"return_statement", "arrow_expression_clause"},
    updates={"assignment_expression", "postfix_unary_expression"},
    subscripts={"bracketed_argument_list"},
    inert={"array_rank_specifier"},
    wrong_values={"text": ('{} + "X"', '"X" + {}')},
    types={"number": "u?int|u?long|double|float|decimal", "text": "[sS]tring", "truth": "bool"},
    results={"number": "Count|Length|Sum", "text": "ToString|Trim|Substring"},
    opposites=[
        *(("Min", "Max"), ("ToLower", "ToUpper"), ("StartsWith", "EndsWith"), ("Floor", "Ceiling")),
        *(("First", "Last"), ("OrderBy", "OrderByDescending")),
    ],
    tidying={"Trim", "ToLower", "ToUpper", "Abs", "Round", "Distinct"},
    messages=r"^(?:Console|Debug|Trace)\.|^nameof$",
    writes_files=r"(?:^|\.)(?:(?:File|Directory)\.(?:Write|Append|Create|Move|Copy|Replace|Open(?!Read))"
    r"|(?:Delete|StreamWriter|FileStream)$)",
    starts_process=r"(?:^|\.)Process(?:StartInfo)?\b",
    uses_network=r"(?:^|\.)(?:(?:Http|Web|Tcp|Udp|Smtp)(?:Client|Listener|Request)\b|Socket\b"
    r"|(?:Get|Post|Put|Delete|Send)(?:String|FromJson|AsJson)?Async$)",
    raises={"throw_statement", "throw_expression"},
    process_modules=r"Diagnostics",
    network_modules=r"Net|Sql\w*|Npgsql",
    failing_body="{ throw new System.Exception(); }",
)
LANGUAGES = [
    Language(
        family="csharp",
        behaviour=_BEHAVIOUR,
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
