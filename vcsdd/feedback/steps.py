"""What to do about the cause of a failed check, in one sentence."""

import re

from vcsdd.codebase.runners import install_advice
from vcsdd.feedback.causes import Cause
from vcsdd.feedback.records import Suspect
from vcsdd.pipeline.text import one_line, some

_BACK_TO_TESTS = (
    "tests cannot change in this phase, so first go back with `vcsdd reopen FEATURE --to 2a --reason TEXT`"
)
_HELP = re.compile(r"(?m)^[ =]*help: (.+)")
_STEPS = {
    "syntax": "Correct the syntax at {at}: nothing in that file runs until then.",
    "type": "Correct the code at {at} so that {tool} accepts it, without silencing the error.",
    "lint": "Correct {at} as {tool} asks, without silencing the rule.",
    "timeout": "Look for a hang or an endless loop{near}. If it is only slow, have its timeout raised.",
    "missing_command": "Install `{subject}` or put it on PATH; this says nothing about the code yet.",
    "unknown": "Run the check, read its whole output, and fix the first error that it reports{near}.",
}


def next_step(
    causes: list[Cause], suspects: list[Suspect], requirements: list[str], are_tests_locked: bool
) -> str:
    """The step for causes that one fix may remove. It asks for no edit to a test that is locked."""
    cause, first = causes[0], causes[0].first
    tests = some(list(dict.fromkeys(test for related in causes for test in related.tests)), 3)
    if cause.is_flaky:
        return (
            f"Run the check again, and if {tests} keeps failing now and then, find what it depends on "
            "besides the code, such as the time, the network or chance."
        )
    if suspects or first.kind in ("assertion", "exception"):
        wanted = f", as {some(requirements, 3)} requires" if requirements else ""
        return (
            f"Correct the source code to make {tests or 'the check'} pass{wanted}{_start(cause, suspects)}."
        )
    if first.kind == "import":
        return _after_import(cause)
    if first.message.startswith(("Would reformat", "unformatted")):
        return "Run `ruff format`."
    is_in_test = bool(cause.places) and cause.code.is_test(cause.places[0].path)
    if are_tests_locked and is_in_test and first.kind in ("syntax", "lint", "pattern", "missing_file"):
        return f"This is reported in a test file, at {_at(cause)}; {_BACK_TO_TESTS}."
    if are_tests_locked and is_in_test and first.kind == "type":
        return f"Give the source code the names and types that {first.tool} finds wanting at {_at(cause)}."
    if first.kind in ("missing_file", "pattern"):
        return _after_file_check(cause)
    if first.kind in ("lint", "type") and (hint := _HELP.search(first.excerpt)):
        return f"At {_at(cause)}, {first.tool} suggests: {one_line(hint[1], 200).rstrip('.')}."
    near = f", starting at {_at(cause)}" if cause.places else ""
    return _STEPS[first.kind].format(at=_at(cause), near=near, tool=first.tool, subject=cause.subject)


def step_for_a_wrong_test(requirements: list[str]) -> str:
    """The step where a model holds that a locked test is at fault."""
    return (
        f"The model finds that the test contradicts {some(requirements, 3) or 'the spec'}, so do not fit the "
        f"code to it. If the spec is right, {_BACK_TO_TESTS}, and correct the test. If the test is right, go "
        "back with `vcsdd reopen FEATURE --to 1a --reason TEXT`, and amend the spec. "
        "If they agree, correct the code."
    )


def _at(cause: Cause) -> str:
    return cause.places[0].location if cause.places else "the place that it names"


def _start(cause: Cause, suspects: list[Suspect]) -> str:
    if suspects:
        return f"; the first suspect is `{suspects[0].name}` ({suspects[0].location})"
    in_source = [place for place in cause.places if not cause.code.is_in_test(place)]
    return f"; the error is raised at {in_source[0].location}" if in_source else ""


def _after_import(cause: Cause) -> str:
    name, _, module = cause.subject.rpartition(" from ")
    importer = f", which {_at(cause)} imports" if cause.places else ""
    if name and cause.is_own_module:
        return f"Define `{name}` in `{module}`{importer}."
    if name:
        return f"Install a version of `{module}` that has `{name}`{importer}."
    if cause.is_own_module:
        return f"Write `{module}`{importer}; if it exists, put it on the import path."
    install = install_advice(cause.places[0].path if cause.places else "")
    return f"Provide `{module}`{importer}: {install}, or write it if it is the project's own."


def _after_file_check(cause: Cause) -> str:
    check, places = cause.check, cause.places
    if check.type == "command":
        return f"Create {cause.subject}, or have the check's command corrected."
    if not places:
        return "Create the files that this check searches, or have its glob corrected."
    if check.type == "pattern_absent":
        return f"Remove what matches at {some([place.location for place in places])}."
    files = some(list(dict.fromkeys(place.path for place in places)))
    if check.type == "files_exist":
        return f"Create {files}."
    patterns = some(list(dict.fromkeys(re.findall(r"no match for (`.*`)", check.error))), 3)
    return f"Write what {patterns or 'the pattern'} looks for in {files}."
