"""JavaScript, TypeScript and their JSX dialects, with the tests of vitest, jest, node:test and their like."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from vcsdd.codebase.syntax import nodes
from vcsdd.codebase.syntax.behaviour import Behaviour
from vcsdd.codebase.syntax.language import Declared, Language, Parents, Piece, Unordered

if TYPE_CHECKING:
    from tree_sitter import Node

import html
from dataclasses import replace

_FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_GROUP = re.compile(r"(?:[xf]?describe|context|suite|test\.describe)(?:\.\w+)*")
_TEST = re.compile(r"(?:[xf]?it|x?test|specify|(?:t|Deno)\.test)(?!\.(?:step|before|after))(?:\.\w+)*")
# With no function in sight only the usual forms count, since `it` and `context` are also names of variables.
_WITHOUT_CALLBACK = re.compile(r"(?:[xf]?it|x?test|[xf]?describe)(?:\.(?:only|skip|todo|each|concurrent))*")
# These return the function that takes the title.
_CURRIED = (".each", ".for", ".skipIf", ".runIf")
_LINKS = ("member_expression", "subscript_expression", "call_expression")


def _titled_call(node: Node, _parents: Parents) -> Declared | None:
    arguments = node.child_by_field_name("arguments")
    if arguments is None or arguments.type != "arguments" or not (given := nodes.operands(arguments)):
        return None
    callback = next((argument for argument in given[1:] if argument.type in _FUNCTION_VALUES), None)
    has_title = given[0].type in ("string", "template_string") or (len(given) > 1 and callback is not None)
    called = nodes.callee(node) if has_title else ""
    if called.endswith(_CURRIED) and node.children[0].type != "call_expression":
        return None
    if callback is None and not _WITHOUT_CALLBACK.fullmatch(called):
        return None
    is_group = _GROUP.fullmatch(called)
    if not is_group and not _TEST.fullmatch(called):
        return None
    body = callback.child_by_field_name("body") if callback else None
    is_table = ".each" in called or ".for" in called
    return Declared("group" if is_group else "test", nodes.title(given[0]), body, is_table=is_table)


def _named_value(node: Node, _parents: Parents) -> Declared | None:
    """A function that takes its name from the variable, key or field that holds it."""
    value = nodes.first_field(node, "value", "right")
    if value is None or value.type not in _FUNCTION_VALUES:
        return None
    name = nodes.text(nodes.first_field(node, "name", "key", "property", "left"))
    return Declared("function", name.strip("'\"").rpartition(".")[2], value.child_by_field_name("body"))


def _function_value(node: Node, parents: Parents) -> Declared | None:
    """A callback counts as a part of the definition around it, if there is one."""
    return None if parents else Declared("function", nodes.name_of(node) or "<anonymous>")


def _is_import(node: Node) -> bool:
    if node.type in ("lexical_declaration", "variable_declaration"):
        values = [declarator.child_by_field_name("value") for declarator in nodes.operands(node)]
        return all(value and nodes.callee(value).partition(".")[0] == "require" for value in values)
    return node.type == "import_statement"


def _respell(data: bytes) -> bytes:
    # With no semicolon before it, a line that opens with `in_stock` is taken to open with the operator `in`.
    data = re.sub(rb"\bi(?=n(?:stanceof)?[_\d$])", b"I", data)
    # This is how vitest mocks a module: `importOriginal<typeof import("./a")>()`.
    return re.sub(rb"(typeof\s+)import\(([^()]*)\)", rb"\1Import[\2]", data)


def _string(node: Node) -> str:
    return nodes.string_token(nodes.without_quote_escapes(nodes.text(node)[1:-1]))


def _number(node: Node) -> str:
    """All numbers are floats, so `1.0` is `1`."""
    written = nodes.number(node)
    return written if written.startswith("0x") else re.sub(r"\.(?![\d_])|e-?0$", "", written)


def _keyed(node: Node) -> Piece:
    """A key means the same with or without quotes."""
    key = nodes.first_field(node, "key", "name", "property")
    if key is None or key.type != "string" or not re.fullmatch(r"[\w$.]+", bare := nodes.text(key)[1:-1]):
        return node.children
    return [bare if child == key else child for child in node.children]


def _enum_body(node: Node) -> Piece:
    return [nodes.text(child)[1:-1] if child.type == "string" else child for child in node.children]


def _arrow(node: Node) -> Piece:
    bare = node.child_by_field_name("parameter")
    return [["(", child, ")"] if child == bare else child for child in node.children]


def _construction(node: Node) -> Piece:
    return node.children if node.child_by_field_name("arguments") else [*node.children, ["(", ")"]]


def _for(node: Node) -> Piece:
    """Here the semicolons say which clause is which."""
    clauses = (node.child_by_field_name(name) for name in ("initializer", "condition", "increment", "body"))
    return ["for", *([";", clause or ""] for clause in clauses)]


def _binary(node: Node) -> Piece:
    """Prettier drops the parentheses in `a && (b && c)`, so such a chain is flat."""
    operator = nodes.operator_of(node)
    if operator not in ("&&", "||", "??"):
        return node.children
    return [operator, *nodes.flattened(node, lambda operand: nodes.operator_of(operand) == operator)]


def _prefixed(node: Node) -> Piece:
    """The grammar reads `await a as B` as `await (a as B)`, where TypeScript reads `(await a) as B`."""
    *operator, operand = node.children
    casts = []
    while operand.type in ("as_expression", "satisfies_expression"):
        operand, *cast = operand.children
        casts.append(cast)
    piece: Piece = [*operator, operand]
    for cast in reversed(casts):
        piece = [piece, *cast]
    return piece


def _link(node: Node) -> Piece:
    """Parentheses end an optional chain: `(a?.b).c` throws where `a?.b.c` does not."""
    children = node.children
    if children[0].type == "parenthesized_expression" and children[1].type not in ("optional_chain", "?."):
        link = next(iter(nodes.operands(children[0])), None)
        while link and link.type in _LINKS:
            if link.children[1].type in ("optional_chain", "?."):
                return ["()", *children]
            link = link.children[0]
    return children


def _jsx_attribute(node: Node) -> Piece:
    return [
        nodes.string_token(html.unescape(nodes.text(child)[1:-1])) if child.type == "string" else child
        for child in node.children
    ]


def _jsx_element(node: Node) -> Piece:
    """The children, with the text between them as a browser shows it, and `{" "}` as a space."""
    written, taken = node.text or b"", 0
    pieces: list[Piece] = []
    shown = ""
    for child in node.children:
        if child.type in ("jsx_text", "html_character_reference"):
            continue
        between = written[taken : child.start_byte - node.start_byte].decode(errors="replace")
        lines = re.split(r"[ \t]*\n[ \t\n]*", between)
        shown += " ".join(filter(None, lines))
        taken = child.end_byte - node.start_byte
        if child.end_byte - child.start_byte == len('{" "}') and child.text in (b'{" "}', b"{' '}"):
            shown += " "
        else:
            pieces += [nodes.string_token(re.sub(" +", " ", shown)) if shown else "", child]
            shown = ""
    return pieces


_KEYED = ("pair", "pair_pattern", "method_definition", "method_signature", "property_signature")
_FIELDS = ("field_definition", "public_field_definition")
_BEHAVIOUR = Behaviour(
    numbers={"number"},
    strings={"string", "template_string"},
    regexes={"regex"},
    interpolations={"template_substitution"},
    nothing={"null", "undefined"},
    lists={"array"},
    pairs={"pair"},
    operations={"binary_expression", "augmented_assignment_expression"},
    branches={"if_statement", "ternary_expression"},
    bindings={"variable_declarator", "assignment_expression", "pair", "jsx_attribute", *_FIELDS},
    updates={"assignment_expression", "augmented_assignment_expression", "update_expression"},
    subscripts={"subscript_expression"},
    members={"member_expression"},
    inert={
        *("type_annotation", "type_alias_declaration", "interface_declaration", "type_arguments"),
        *("type_parameters", "literal_type", "ambient_declaration"),
    },
    is_typed=False,
    skipped=";",
    wrong_values={
        "text": ('{} + "X"', '"X" + {}.slice(1)'),
        "list": ("{}.flatMap((item) => [item, item])", "{}.slice(0, -1)"),
        "unknown": ("{} + 1", "2 + {}"),
    },
    types={"number": "number", "text": "string", "truth": "boolean", "list": r"[\w.]+\[\]|Array<.*"},
    results={
        "number": "length|size|Number|parse(Int|Float)|round|floor|ceil|abs|min|max|indexOf|getTime",
        "text": r"String|trim\w*|to(Lower|Upper)Case|to(ISO|Locale)?String|toFixed|join|replace(All)?"
        "|pad(Start|End)|substring|stringify|repeat",
        "truth": "Boolean|includes|has|some|every|test|(starts|ends)With",
        "list": "map|filter|split|sort|toSorted|flat|flatMap",
    },
    opposites=[
        *(("min", "max"), ("some", "every"), ("toLowerCase", "toUpperCase"), ("startsWith", "endsWith")),
        *(("trimStart", "trimEnd"), ("floor", "ceil"), ("padStart", "padEnd"), ("push", "unshift")),
    ],
    tidying={"trim", "toLowerCase", "toUpperCase", "abs", "round", "sort", "toSorted", "reverse", "filter"},
    messages=r"^(?:console\.|debug$|require$|import$|Symbol\b)|\bstd(?:out|err)\.|\.describe$",
    writes_files=r"(?:^|\.)(?:(?:write|append|copy|output)(?:Text)?(?:File|Json)|unlink|rm|rmdir|mkdir|mkdtemp"
    r"|rimraf|createWriteStream|symlink|ch(?:mod|own)|(?:empty|ensure)Dir)(?:Sync)?$"
    r"|^(?:fs\w*|Deno|Bun)\.(?:\w+\.)?(?:write|rename|remove|move|cp|copy|truncate|link|open)",
    starts_process=r"^(?:child_process|execa|shelljs|zx)\b|(?:^|\.)(?:spawn|execFile|fork)(?:Sync)?$|execSync$"
    r"|^(?:exec|execAsync|process\.kill|Deno\.(?:run|Command))$",
    uses_network=r"^(?:axios|got|ky|superagent|undici|https?2?|net|tls|dgram|nodemailer)(?:\.|$)"
    r"|(?:^(?:window\.|globalThis\.|navigator\.)?|\.)(?:fetch|XMLHttpRequest|WebSocket|EventSource|sendBeacon|listen)$",
    process_modules=r"child_process|cluster|execa|shelljs|zx",
    network_modules=r"axios|got|ky|superagent|undici|https?2?|net|tls|dgram|nodemailer|ws|express|fastify|pg|mysql2?"
    r"|mongodb|mongoose|(?:io)?redis|knex|prisma",
    failing_body="{ throw new Error(); {} }",
)
_JAVASCRIPT = Language(
    family="javascript",
    behaviour=_BEHAVIOUR,
    name_joint=" > ",
    suffixes=(".js", ".jsx", ".mjs", ".cjs"),
    grammar=("tree_sitter_javascript", "language"),
    respell=_respell,
    definitions={
        "call_expression": _titled_call,
        **dict.fromkeys(("class_declaration", "abstract_class_declaration"), nodes.defines("group")),
        **dict.fromkeys(
            ("function_declaration", "generator_function_declaration", "method_definition"),
            nodes.defines("function"),
        ),
        **dict.fromkeys(("variable_declarator", "pair", "assignment_expression", *_FIELDS), _named_value),
        **dict.fromkeys(_FUNCTION_VALUES, _function_value),
    },
    calls={"call_expression", "new_expression"},
    asserting_call=re.compile(
        r"(?:^|\.)(?:assert|should)|^expect(?:TypeOf)?\.(?!any|extend|\w+Containing|stringMatching)"
        r"|^(?:t\.)?(?:ok|fail|throws|rejects|(?:not)?(?:[dD]eep)?(?:[sS]trict)?[eE]qual)$"
        r"|^t\.(?:is|not|true|false|truthy|falsy|snapshot)$"
    ),
    is_import=_is_import,
    directive=re.compile(
        r"@ts-(?:ignore|expect-error|nocheck|check)\b"
        r"|@(?:(?:jest|vitest)-environment|jsx)\S*[ \t]+[^\n*]*[^\s*]"
        r"|^/// *<reference.*>"
    ),
    decorators={"decorator"},
    wrappers={"export_statement", "expression_statement", "await_expression", "lexical_declaration"},
    layout={";", "empty_statement"},
    canonical={
        **dict.fromkeys((*_KEYED, *_FIELDS, "enum_assignment"), _keyed),
        **dict.fromkeys(("parenthesized_expression", "parenthesized_type"), nodes.unparenthesized),
        **dict.fromkeys(("interface_body", "object_type"), nodes.without(",")),
        **dict.fromkeys(_LINKS, _link),
        **dict.fromkeys(("await_expression", "unary_expression"), _prefixed),
        "arrow_function": _arrow,
        "binary_expression": _binary,
        "enum_body": _enum_body,
        "for_statement": _for,
        "jsx_attribute": _jsx_attribute,
        "jsx_element": _jsx_element,
        # An import sorter puts the names in its own order.
        "named_imports": lambda node: ["{", Unordered(nodes.operands(node)), "}"],
        "new_expression": _construction,
        "number": _number,
        "regex_flags": lambda node: "".join(sorted(nodes.text(node))),
        "string": _string,
        "string_fragment": lambda node: nodes.string_token(nodes.text(node)),
        # A union may open with a bar.
        "union_type": lambda node: node.children[1:] if node.children[0].type == "|" else node.children,
    },
)
_TYPESCRIPT = replace(
    _JAVASCRIPT,
    suffixes=(".ts", ".mts", ".cts"),
    behaviour=replace(
        _BEHAVIOUR,
        wrong_values={**_BEHAVIOUR.wrong_values, "unknown": ("({} as any) + 1", "2 + ({} as any)")},
    ),
    grammar=("tree_sitter_typescript", "language_typescript"),
)
_TSX = replace(_TYPESCRIPT, suffixes=(".tsx",), grammar=("tree_sitter_typescript", "language_tsx"))
LANGUAGES = [_JAVASCRIPT, _TYPESCRIPT, _TSX]
