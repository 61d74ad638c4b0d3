"""The part of a language's description that says what its code does, and how to write it slightly wrong."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

ValueKind = Literal["number", "text", "truth", "list", "unknown"]

NEVER = r"(?!)"


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """Collections hold node types. In a template, `{}` stands for the old code."""

    numbers: Collection[str]
    strings: Collection[str]
    characters: Collection[str] = ()
    regexes: Collection[str] = ()
    # The code within a string.
    interpolations: Collection[str] = ()
    # The words for true and false, in that order, and the ways to write no value.
    truths: tuple[str, str] = ("true", "false")
    nothing: Collection[str] = ("null",)
    # Literal lists that may lose an item, and the entries of literal tables.
    lists: Collection[str] = ()
    pairs: Collection[str] = ()
    # Nodes of an operator between two operands, including those such as `a += b`.
    operations: Collection[str] = ("binary_expression", "assignment_expression")
    branches: Collection[str] = ("if_statement",)
    returns: Collection[str] = ("return_statement",)
    # Whether a function gives the value of its last expression.
    returns_last: bool = False
    # Nodes that give a value a name, and those that change what a name already holds.
    bindings: Collection[str] = ("variable_declarator",)
    updates: Collection[str] = ("assignment_expression",)
    subscripts: Collection[str] = ()
    # Nodes such as `a.b`, in a language whose projects do not add methods to strings and lists.
    members: Collection[str] = ()
    # Nodes that hold no behaviour to test: types, messages and whatever must stay as it is to compile.
    inert: Collection[str] = ()
    # The decorators of code that exists only for tests.
    test_only: str = NEVER
    # Whether a compiler rejects a value of the wrong type.
    is_typed: bool = True

    negated: str = "!({})"
    never: str = "false && ({})"
    always: str = "true || ({})"
    # A statement that is no longer run. A compiler may insist that its names are still used.
    skipped: str = "if (false) { {} }"
    # For each kind of value, templates that give another value of that kind.
    wrong_values: Mapping[ValueKind, Sequence[str]]
    # Patterns for the declared types, and for the names of functions and properties, that give each kind.
    types: Mapping[ValueKind, str] = field(default_factory=dict)
    results: Mapping[ValueKind, str] = field(default_factory=dict)
    # Pairs of functions that take the same arguments and do the opposite.
    opposites: Sequence[tuple[str, str]] = ()
    # Functions that give a tidied copy of their one operand, so that the call can be dropped.
    tidying: Collection[str] = ()

    # These are searched for in a callee, whose first name may be replaced by what it was imported as.
    messages: str
    writes_files: str
    starts_process: str
    uses_network: str
    # The words by which an import shows that a file may do those two things.
    process_modules: str
    network_modules: str
    # Statements and literals that start a process with no call.
    process_literals: Collection[str] = ()

    # Statements and calls that end a function with an error, and statements that do nothing.
    raises: Collection[str] = ("throw_statement",)
    no_ops: Collection[str] = ()
    # A function's body that fails at once. It keeps the old body, `{}`, for a compiler that wants its names
    # used and a test that reads its text. `{then}` leads to the next statement.
    failing_body: str
