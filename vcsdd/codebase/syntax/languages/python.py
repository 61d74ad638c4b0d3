"""Python, with the tests of pytest and unittest."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.behaviour import Behaviour
from vcsdd.codebase.syntax.canonical import SIGNIFICANT_COMMA
from vcsdd.codebase.syntax.language import Declared, Language, Parents, Piece, Unordered

if TYPE_CHECKING:
    from tree_sitter import Node

from inspect import cleandoc

_STRINGS = ("string", "concatenated_string")


def _function(node: Node, parents: Parents) -> Declared:
    name = nodes.name_of(node)
    is_test = name.startswith("test") and all(parent.kind == "group" for parent in parents)
    if is_test and node.parent and node.parent.type == "decorated_definition":
        decorators = (nodes.text(child) for child in node.parent.children if child.type == "decorator")
        is_test = not any(re.match(r"@[\w.]*fixture\b", decorator) for decorator in decorators)
    return Declared("test" if is_test else "function", name, docstring=_docstring(node))


def _class(node: Node, _parents: Parents) -> Declared:
    return Declared("group", nodes.name_of(node), docstring=_docstring(node))


def _docstring(definition: Node) -> str:
    statements = nodes.operands(definition.child_by_field_name("body"))
    return (_prose(statements[0]) or "") if statements else ""


def _prose(statement: Node) -> str | None:
    """The text of a statement that is only a string, without the indentation that a formatter sets."""
    string = statement.child(0)
    if statement.type != "expression_statement" or statement.child_count != 1 or string is None:
        return None
    if string.type != "string" or any(child.type == "interpolation" for child in string.children):
        return None
    content = nodes.without_quote_escapes(_content(string).decode(errors="replace"))
    return cleandoc("\n".join(line.rstrip() for line in content.split("\n"))).strip()


def _is_note(statement: Node) -> bool:
    if statement.type != "expression_statement":
        return False
    return nodes.text(statement).startswith("pytestmark") or _prose(statement) is not None


def _content(string: Node) -> bytes:
    written = string.text or b""
    opening = string.children[0].text or b""
    return written[len(opening) : -len(opening.lstrip(b"bBfFrRtTuU"))]


def _statement(node: Node) -> Piece:
    if (prose := _prose(node)) is not None:
        return nodes.string_token(prose)
    return _sequence(node)


def _string(node: Node) -> Piece:
    """The same pieces however the string is quoted, or split into several that Python joins."""
    pieces: list[Piece] = []
    literal, kind = "", ""
    for string in [node] if node.type == "string" else nodes.operands(node):
        if string.type != "string" or string.has_error:
            return nodes.text(node)
        prefix = nodes.text(string.children[0]).lower()
        kind = "".join(letter for letter in "bt" if letter in prefix)
        content, start, taken = _content(string), string.children[0].end_byte, 0
        for field in string.children:
            if field.type == "interpolation":
                literal += _literal(content[taken : field.start_byte - start], prefix)
                # With `=`, the expression is printed as it is written.
                is_echoed = any(child.type == "=" for child in field.children)
                pieces += [nodes.string_token(literal), nodes.text(field) if is_echoed else field]
                literal, taken = "", field.end_byte - start
        literal += _literal(content[taken:], prefix)
    return [kind, *pieces, nodes.string_token(literal)]


def _literal(written: bytes, prefix: str) -> str:
    content = written.decode(errors="replace")
    if "f" in prefix or "t" in prefix:
        content = content.replace("{{", "{").replace("}}", "}")
    return content.replace("\\", "\\\\") if "r" in prefix else nodes.without_quote_escapes(content)


def _sequence(node: Node) -> Piece:
    """A tuple is made by its commas, with or without parentheses."""
    children = [child for child in node.children if child.type not in ("(", ")")]
    if any(child.type == "," for child in children) or not nodes.operands(node):
        return ["(", *children, ")"]
    return children


def _subscript(node: Node) -> Piece:
    """The grammar reads `a[b]` as a generic type or a subscript, depending on the parentheses around it."""
    written = (
        [node.children[0], *node.children[-1].children] if node.type == "generic_type" else node.children
    )
    children = [child for child in written if not child.is_extra]
    is_one_tuple = [child.type for child in children[1:] if not child.is_named] == ["[", ",", "]"]
    if is_one_tuple and children[-2].type == ",":
        return [*children[:-2], SIGNIFICANT_COMMA, "]"]
    return written


def _annotation(node: Node) -> Piece:
    """The grammar groups the members of a union in two ways, for the same reason."""
    members = nodes.flattened(
        node, lambda inner: inner.type in ("type", "union_type") or nodes.operator_of(inner) == "|"
    )
    return [piece for member in members if not member.is_extra for piece in ("|", member)][1:]


def _import_of_names(node: Node) -> Piece:
    """An import sorter puts the names in its own order."""
    names = node.children_by_field_name("name")
    head = [child for child in node.children if child not in names and child.type not in ("(", ",", ")")]
    return [*head, Unordered(names)]


def _class_without_empty_bases(node: Node) -> Piece:
    return [child for child in node.children if child.type != "argument_list" or nodes.operands(child)]


def _call(node: Node) -> Piece:
    """A generator that is the only argument may share the call's parentheses."""
    *function, arguments = node.children
    return [*function, ["(", arguments, ")"]] if arguments.type == "generator_expression" else node.children


def _with_items(node: Node) -> Piece:
    """The grammar takes the parentheses in `with (a, b):` for a tuple."""
    items = nodes.operands(node)
    if len(items) == 1 and (value := items[0].child(0)) and value.type == "tuple":
        return nodes.operands(value)
    return items


_BEHAVIOUR = Behaviour(
    numbers={"integer", "float"},
    strings={"string"},
    interpolations={"interpolation"},
    truths=("True", "False"),
    nothing={"None"},
    lists={"list", "set"},
    pairs={"pair"},
    operations={"binary_operator", "boolean_operator", "comparison_operator", "augmented_assignment"},
    branches={"if_statement", "elif_clause", "conditional_expression", "if_clause"},
    returns={"return_statement", "yield"},
    bindings={"assignment", "keyword_argument", "default_parameter", "typed_default_parameter"},
    updates={"assignment", "augmented_assignment"},
    subscripts={"subscript"},
    members={"attribute"},
    inert={"type", "type_alias_statement", "assert_statement", "format_specifier"},
    is_typed=False,
    negated="not ({})",
    never="False and ({})",
    always="True or ({})",
    skipped="pass",
    wrong_values={
        "text": ('{} + "X"', '"X" + {}[1:]'),
        "list": ("{} * 2", "{}[:-1]"),
        # These work on numbers, text or lists, and crash on anything else, which counts for nothing.
        "unknown": ("{} * 2", "{} - 1", '{} + "X"', "{} * 3"),
    },
    types={"number": "int|float|Decimal", "text": "str", "truth": "bool", "list": r"[lL]ist(\[.*)?"},
    results={
        "number": "sum|len|int|float|round|abs|count|index|r?find|ord|floor|ceil|sqrt|total_seconds",
        "text": "str|repr|[lr]?strip|lower|upper|title|capitalize|casefold|join|format|sub|zfill|[lr]just"
        "|remove(pre|suf)fix|strftime|isoformat|hexdigest|decode|dumps",
        "truth": "bool|any|all|callable|is(instance|subclass|digit|alpha|alnum|space)|(starts|ends)with",
        "list": "list|sorted|r?split|splitlines|findall|list_comprehension",
    },
    opposites=[
        *(("min", "max"), ("any", "all"), ("lower", "upper"), ("startswith", "endswith")),
        *(("lstrip", "rstrip"), ("floor", "ceil"), ("ljust", "rjust"), ("find", "rfind")),
    ],
    tidying={"strip", "lstrip", "rstrip", "lower", "upper", "title", "casefold", "abs", "round", "sorted"},
    messages=r"^(?:p?print|warn|_|n?gettext|TypeVar|NewType|cast|(?:get|has|set)attr)$|^(?:warnings|traceback)\."
    r"|\bstd(?:out|err)\.|(?:^|\.)s?echo$",
    writes_files=r"^os\.(?:remove|rename|replace|makedirs|mkdir|link|open|write|f?truncate|f?ch(?:mod|own))"
    r"|^(?:shutil\.(?!which|get_)|tempfile\.(?!gettemp)|shelve\.|sqlite3\.)|(?:json|pickle|yaml)\.(?:safe_)?dump$"
    r"|\.(?:unlink|rmdir|rmtree|mkdir|touch|rename|chmod|write_(?:text|bytes)|(?:sym|hard)link\w*|extractall"
    r"|to_(?:csv|excel|parquet|pickle|sql)|save(?:fig|txt|z)?|writerows?)$",
    starts_process=r"^(?:subprocess|multiprocessing|pexpect|sh|pty|webbrowser)\.|create_subprocess_"
    r"|^os\.(?:system|popen|exec|spawn|posix_spawn|fork|kill|startfile)|ProcessPoolExecutor$",
    uses_network=r"^(?:requests|httpx|aiohttp|urllib3|socket|smtplib|ftplib|imaplib|paramiko|boto3|websockets?|grpc"
    r"|redis|psycopg2?|pymongo|openai|anthropic)\.|\burl(?:open|retrieve)$|HTTPS?Connection$|open_connection$",
    raises={"raise_statement"},
    no_ops={"pass_statement", "ellipsis"},
    process_modules=r"subprocess|multiprocessing|asyncio|concurrent|pexpect|psutil",
    network_modules=r"requests|httpx|aiohttp|urllib3|urllib.request|urlopen|http.client|socket|smtplib|ftplib|imaplib|paramiko"
    r"|boto3|websockets?|grpc|redis|psycopg2?|asyncpg|pymysql|pymongo|sqlalchemy|openai|anthropic",
    failing_body="raise SystemError{then}{}",
)
LANGUAGES = [
    Language(
        family="python",
        behaviour=_BEHAVIOUR,
        is_note=_is_note,
        suffixes=(".py", ".pyi"),
        grammar=("tree_sitter_python", "language"),
        definitions={"function_definition": _function, "class_definition": _class},
        calls={"call"},
        asserting_call=re.compile(r"(?:^|\.)(?:_?assert|(?:raises|warns|deprecated_call|fail)$)|^expect\."),
        asserting_statements={"assert_statement"},
        is_import=nodes.is_one_of("import_statement", "import_from_statement", "future_import_statement"),
        directive=re.compile(r"^#.*?coding[:=]\s*((?!(?i:utf-?8))[-\w.]+)"),
        decorators={"decorator"},
        table_decorator=re.compile(r"^@[\w.]*(?:parametrize|parameterized)\b"),
        wrappers={"decorated_definition"},
        layout={";", "line_continuation"},
        canonical={
            **dict.fromkeys(_STRINGS, _string),
            **dict.fromkeys(("integer", "float"), nodes.number),
            **dict.fromkeys(("tuple", "tuple_pattern", "expression_list", "pattern_list"), _sequence),
            **dict.fromkeys(("import_from_statement", "future_import_statement"), _import_of_names),
            "call": _call,
            "class_definition": _class_without_empty_bases,
            "expression_statement": _statement,
            "format_specifier": nodes.text,
            "generic_type": _subscript,
            "parenthesized_expression": nodes.unparenthesized,
            "subscript": _subscript,
            "type": _annotation,
            "with_clause": _with_items,
        },
    )
]
