"""Edits that no test can miss. They show whether a test loads a file, and whether it calls a function."""

from vcsdd.codebase.mutants.records import Mutant
from vcsdd.codebase.syntax import language_of, parse

UNLOADABLE = b") this is no code in any language (\n"


def with_failing_function(mutant: Mutant) -> bytes | None:
    """The mutant's file with a function that fails whenever it is called, in place of the mutated one."""
    source, language = parse(mutant.path, mutant.unmutated_text, is_test_file=False), language_of(mutant.path)
    holders = (
        function
        for function in source.functions
        if function.qualified_name == mutant.function and function.last_line == mutant.function_lines[-1]
    )
    body = next((function.body for function in holders), None)
    if body is None or language is None:
        return None
    old = source.data[body.start_byte : body.end_byte]
    new = language.behaviour.failing_body.encode().replace(b"{}", old)
    return source.data[: body.start_byte] + new + source.data[body.end_byte :]
