"""The result of `vcsdd validate`, for a terminal or as JSON."""

from dataclasses import asdict
from typing import Any

from vcsdd.pipeline.text import count, visible
from vcsdd.render.style import paint
from vcsdd.validation.validate import Validation


def validation_json(result: Validation) -> dict[str, Any]:
    """Build what `vcsdd validate --format json` prints."""
    return {
        "valid": not result.problems,
        "checked": result.checked,
        "without_schema": result.without_schema,
        "problems": [asdict(problem) for problem in result.problems],
    }


def render_validation(result: Validation) -> str:
    """Show the problems that validation found, grouped by file."""
    by_file: dict[str, list[str]] = {}
    for problem in result.problems:
        place = f"line {problem.line}, {problem.path}" if problem.line else problem.path
        line = f"  {paint(place, 'cyan')}: {visible(problem.message)} {visible(problem.fix)}"
        by_file.setdefault(problem.file, []).append(line)
    blocks = ["\n".join([paint(file, "bold"), *lines]) for file, lines in by_file.items()]
    checked = count(len(result.checked), "file")
    if result.problems:
        found = f"{count(len(result.problems), 'problem')} in {count(len(by_file), 'file')}"
        tally = paint(f"{checked} checked: {found}.", "bold", "red")
    else:
        tally = paint(f"{checked} checked: valid.", "bold", "green")
    if result.without_schema:
        tally += f" Also read: {count(len(result.without_schema), 'review file')} in a form with no schema."
    return "\n\n".join([*blocks, tally])
