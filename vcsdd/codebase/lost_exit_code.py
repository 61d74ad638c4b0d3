"""Learn from a runner's summary that tests failed, when the shell has lost its exit code.

Tests can print anything, even a whole summary. So the command is read too: a runner that it starts once has
only one summary of its own, the last, and a runner that it does not start has none.
"""

import re
import shlex
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from vcsdd.codebase.output import lines_of, uncoloured
from vcsdd.codebase.runners import RUNNERS
from vcsdd.codebase.runners.words import steps_in
from vcsdd.codebase.support_files import CHECKING_NAME
from vcsdd.pipeline.evidence import Result
from vcsdd.workspace.shells import has_whole_shell

LOOP = r"(?<![\w/.-])(?:for|while|until|xargs|parallel|-exec(?:dir)?)\s|\(\)\s*\{"
_STEP_END = r"&&|\|\||[;\n]|(?<![<>|])&(?!>)"
# `pytest | tail` and `pytest; ruff check` exit as their last command does.
_LOSES_EXIT_CODE = r"(?<!\|)\|(?!\|)|[;\n]\s*\S|(?<![<>&])&(?![&>])"
_QUOTED = re.compile(r"""(?P<escape>\\.)|(?P<script>sh +-\w*c +)?(?:'[^']*'|"(?:\\.|[^"\\])*")""")
_RUNS_NO_TESTS = (
    r"[\s(){}]*(?:$|#|\w+=\S*\s*$|(?:cd|set|export|source|\.|echo|printf|true|exit|wait|done|fi|rm|mkdir|cp|mv"
    r"|cat|grep|tail|ruff|mypy|(?:npx )?(?:tsc|eslint)|go (?:vet|build)|cargo (?:clippy|fmt|build))(?!\S))"
)
# These only shorten or copy output, so their own exit code says nothing.
_PLAIN_FILTERS = ("head", "tail", "tee", "cat")
_OPENERS = r"(?:(?:do|then|else|\{)\s+)*"
_JUDGING_WORDS = ("if", "elif", "while", "until", "!")
# A summary this close to the end of a script's output is taken as the script's last word.
_CLOSING_LINES = 12


@dataclass(frozen=True, slots=True)
class Printed:
    """The cases in a command's output that can be believed, and the summary of a run that failed, if any."""

    cases: list[Result]
    failed_summary: str = ""


def loses_exit_code(command: str) -> bool:
    """Whether the command, as written, can exit 0 after one of its steps has failed."""
    return bool(re.search(_LOSES_EXIT_CODE, _without_data(command))) and not _judges_exit_code(command)


def cuts_output(command: str) -> bool:
    """Whether the command, as written, filters what a step prints or sends it elsewhere."""
    return bool(re.search(r"(?<!\|)\|(?!\||&?\s*(?:tee|cat)\b)|>(?!&)", _without_data(command)))


def failure_shows_in_summary(command: str) -> bool:
    """Whether the command loses the exit code of a runner whose summary is then read in its place."""
    return loses_exit_code(command) and any(_runner_starts(command)[0].values())


def recording_exit_codes(command: str, file: Path) -> str:
    """The command, made to add to `file` each exit code that a pipe or a redirection would hide."""
    if not loses_exit_code(command) or "<<" in command or not has_whole_shell():
        return command
    record, steps = f"echo $? >>{shlex.quote(file.as_posix())}", list(steps_in(command))
    for step, following in reversed(list(pairwise(steps))):
        if not step.words or step.words[0] in _JUDGING_WORDS:
            continue
        written = re.sub(f"^{_OPENERS}", "", command[step.start : step.end])
        starts, unknown_steps = _runner_starts(written)
        is_plain_filter = bool(following.words) and following.words[0] in _PLAIN_FILTERS
        is_test = any(starts.values()) or (
            unknown_steps and is_plain_filter and CHECKING_NAME.search(written)
        )
        if is_test and step.ending == "|":
            # The second `cat` reads on after a filter such as `head` has quit, so the runner can finish.
            recorded = f"{{ {written}; {record}; }} | {{ cat 2>/dev/null; cat >/dev/null; }}"
        elif is_test and step.ending in (";", "\n") and re.search(r">(?!&)", written):
            recorded = f"{written}; {record}"
        else:
            continue
        command = command[: step.end - len(written)] + recorded + command[step.end :]
    return command


def read_printed(
    command: str, output: str, listed: dict[str, list[Result]], has_report: bool, exit_codes: list[str]
) -> Printed:
    """Weigh the `listed` cases and the summaries in the output of a command that exited 0.

    `exit_codes` are those that `recording_exit_codes` recorded.
    """
    lines = lines_of(uncoloured(output).rstrip())
    starts, unknown_steps = _runner_starts(command)
    if not loses_exit_code(command) and not (has_report and unknown_steps):
        # A script or a Makefile may hold a pipe that cannot be seen from here.
        may_hide_pipe = (
            unknown_steps and not _judges_exit_code(command) and not re.search(r"\|\||!\s", command)
        )
        closing = (runner.summaries(lines[-_CLOSING_LINES:])[-1:] for runner in RUNNERS.values())
        failures = [last.line for found in closing for last in found if may_hide_pipe and last.has_failure]
        return Printed([case for cases in listed.values() for case in cases], _first(failures))

    unknown_steps = unknown_steps or int(not any(starts.values()))
    believed: list[Result] = []
    failures = []
    for name, runner in RUNNERS.items():
        cases, runs = listed.get(name, []), starts[name] + unknown_steps
        summaries = runner.summaries(lines) if runs else []
        # A script may start a runner many times, but then the failed tests are there to see.
        is_uncounted = re.search(LOOP, command) or (unknown_steps and _has_failure(cases))
        own = summaries if is_uncounted else summaries[-runs:]
        failed = [summary.line for summary in own if summary.has_failure]
        is_cleared = not failed and len(own) >= (starts[name] or min(runs, 1))
        believed += [case for case in cases if not (is_cleared and case.outcome == "failed")]
        failures += failed
        if starts[name] and not (exit_codes or summaries or cases or has_report or "pipefail" in command):
            failures.append(f"it hides both the exit code and the summary of {name}, so they may have.")
    failures += (f"a step exited with {code}." for code in exit_codes if code != "0")
    return Printed(believed, _first(failures))


def _runner_starts(command: str) -> tuple[dict[str, int], int]:
    """How many steps of the command start each runner, and how many others might start any."""
    starts, unknown_steps = dict.fromkeys(RUNNERS, 0), 0
    for step in re.split(_STEP_END, _without_data(command).replace("\\\n", " ")):
        if re.match(_RUNS_NO_TESTS, step):
            continue
        named = _runners_named_in(step)
        for name in named:
            starts[name] += 1
        unknown_steps += not named
    return starts, unknown_steps


def _runners_named_in(text: str) -> list[str]:
    patterns = {name: rf"(?<![\w.=-])(?:{runner.command})(?![\w./-])" for name, runner in RUNNERS.items()}
    return [name for name, pattern in patterns.items() if re.search(pattern, text)]


def _without_data(command: str) -> str:
    """Quotes make an operator mere text, unless they hold a script for another shell."""

    def emptied(quoted: re.Match[str]) -> str:
        is_kept = quoted["escape"] or quoted["script"] or _runners_named_in(quoted[0])
        return quoted[0] if is_kept else "''"

    return _QUOTED.sub(emptied, command)


def _judges_exit_code(command: str) -> bool:
    """`pytest; test $? = 1` decides for itself. `echo $?` does not, and after a pipe `$?` is the filter's."""
    unprinted = re.sub(r"\b(?:echo|printf) [^;&|\n]*", "", command)
    before, found, _ = unprinted.partition("$?")
    return bool(found) and not re.search(r"(?<!\|)\|(?!\|)", before)


def _has_failure(cases: list[Result]) -> bool:
    return any(case.outcome == "failed" for case in cases)


def _first(summaries: list[str]) -> str:
    return " ".join(summaries[0].strip("= ").split())[:200] if summaries else ""
