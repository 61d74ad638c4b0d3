"""Find, in today's code, the functions that a requirement's tests were last seen to execute."""

from collections.abc import Iterable
from dataclasses import dataclass

from vcsdd.codebase.sources import ProjectSources


@dataclass(frozen=True, slots=True)
class ExecutedFunction:
    """A function that a requirement's tests execute. `location` is `path:line`."""

    name: str
    location: str


def executed_functions(function_ids: Iterable[str], sources: ProjectSources) -> list[ExecutedFunction]:
    """Those of the recorded functions that are still written, at the lines where they now stand."""
    found: list[ExecutedFunction] = []
    for function_id in function_ids:
        file, _, name = function_id.partition("::")
        lines = [
            function.line for function in sources.source(file).functions if function.qualified_name == name
        ]
        # Of several with one name, such as overloads, the last has the code.
        found += (ExecutedFunction(name, f"{file}:{line}") for line in lines[-1:])
    return found
