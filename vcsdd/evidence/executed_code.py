"""Find, in today's code, the functions that a requirement's tests were last seen to execute."""

from collections.abc import Iterable

from vcsdd.codebase.sources import ProjectSources


def executed_functions(function_ids: Iterable[str], sources: ProjectSources) -> dict[str, str]:
    """The names of the recorded functions that are still written, by the `path:line` where they now stand."""
    names = {}
    for function_id in function_ids:
        file, _, name = function_id.partition("::")
        # Of several with one name, such as overloads, the last has the code.
        lines = {function.qualified_name: function.line for function in sources.source(file).functions}
        if name in lines:
            names[f"{file}:{lines[name]}"] = name
    return names
