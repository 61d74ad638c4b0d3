"""The merge gate's summary. The terminal and Markdown show the same sections, in the same words."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from vcsdd.feedback.formatter import SuggestionFormatter, stop_order
from vcsdd.feedback.records import FailureAnalysis, FeedbackResult, Situation
from vcsdd.gate.outcome import GateOutcome, TouchedRequirement
from vcsdd.pipeline.text import count, one_line, visible
from vcsdd.referee.gaps import Gap
from vcsdd.render.ci.comment import MAX_COMMENT_BYTES
from vcsdd.render.markdown import code_span, prose
from vcsdd.render.style import paint
from vcsdd.workspace.acceptance import TRAILER

_MOST_LISTED = 10
_LONGEST_TEXT = 700
_BOUNDS = f"Fix the code or strengthen the tests. Never weaken a test, and never write a {TRAILER} trailer."


class _Entry(NamedTuple):
    """One line of a section, and what to do about it. Backticks in the words mark code."""

    label: str
    location: str = ""
    words: str = ""
    code: str = ""
    advice: str = ""


def render_gate(outcome: GateOutcome) -> str:
    """The summary for a terminal."""
    lines = [
        paint(_verdict(outcome), "bold", "red" if outcome.blocking else "green"),
        visible(_facts(outcome)),
    ]
    for title, entries in _sections(outcome):
        lines += ["", paint(title, "bold")]
        for entry in entries:
            head = [
                entry.label and paint(entry.label, "yellow"),
                entry.location and paint(entry.location, "cyan"),
            ]
            is_long = bool(entry.advice and entry.words)
            body = [visible(entry.code or entry.words), visible(entry.advice)]
            lines.append("  " + "  ".join(filter(None, head if is_long else [*head, body.pop(0)])))
            lines += (f"    {text}" for text in body if text)
    return "\n".join([*lines, *(["", _how_to_accept(outcome)] if _how_to_accept(outcome) else [])])


def gate_markdown(outcome: GateOutcome, max_bytes: int = MAX_COMMENT_BYTES) -> str:
    """The summary for a pull request or a job's page. Its first line lets a script find the comment again."""
    blocks = [f"<!-- vcsdd:gate -->\n## vcsdd: {_verdict(outcome)}", _marked(_facts(outcome))]
    for title, entries in _sections(outcome):
        lines = []
        for entry in entries:
            head = [entry.label and f"**{prose(entry.label)}**", entry.location and code_span(entry.location)]
            body = code_span(entry.code) if entry.code else _marked(entry.words)
            lines.append(f"- {' '.join(filter(None, [*head, body]))}")
            lines += [f"  - {_marked(entry.advice)}"] if entry.advice else []
        blocks += [f"### {title}", "\n".join(lines)]
    blocks.append(_marked(_how_to_accept(outcome)))
    while len("\n\n".join(blocks).encode(errors="replace")) >= max_bytes and len(blocks) > 1:
        blocks.pop()
    return "\n\n".join(filter(None, blocks)) + "\n"


def gate_json(outcome: GateOutcome) -> dict[str, Any]:
    """Build what `vcsdd gate --format json` prints."""
    tests = outcome.tests or Counter()
    return {
        "passed": not outcome.blocking,
        "since": outcome.since,
        "problems": [
            {
                "id": problem.id,
                "kind": problem.code,
                "blocks": problem in outcome.blocking,
                "accepted": outcome.is_accepted(problem),
                "message": problem.problem,
                "fix": problem.fix,
                "location": problem.place.location if problem.place else None,
                "requirement": problem.requirement,
            }
            for problem in outcome.problems
        ],
        "tests": {name: tests[name] for name in ("passed", "failed", "skipped")},
        "mutants": {"caught": outcome.mutants["caught"], "survived": outcome.mutants["survived"]},
        "requirements": [
            {
                "id": own.id,
                "feature": feature,
                "status": own.status,
                "evidence": own.evidence,
                "proved": own.is_proved,
            }
            for feature, own in outcome.requirements
        ],
    }


def gate_order(outcome: GateOutcome, agent_format: str) -> str:
    """The work order that leads through the gate."""
    if not outcome.blocking:
        return stop_order("The merge gate passes.")
    command = shlex.join(["vcsdd", "gate", "--since", outcome.ref])
    failures = [
        FailureAnalysis(
            problem.id,
            problem.problem,
            problem.fix,
            problem.code,
            "critical",
            locations=[problem.place.location] if problem.place else [],
            command=command,
        )
        for problem in outcome.blocking
    ]
    return SuggestionFormatter().format(
        FeedbackResult(failures), agent_format, Situation(next_command=command, bounds=_BOUNDS)
    )


def _verdict(outcome: GateOutcome) -> str:
    if outcome.blocking:
        kinds = ", ".join(dict.fromkeys(problem.code for problem in outcome.blocking))
        return f"Blocked by {count(len(outcome.blocking), 'problem')} ({kinds})"
    accepted = sum(map(outcome.is_accepted, outcome.problems))
    return f"Passed, with {count(accepted, 'problem')} accepted" if accepted else "Passed"


def _facts(outcome: GateOutcome) -> str:
    is_hash = outcome.since.startswith(outcome.ref)
    facts = [
        f"Since `{outcome.since[:7]}`." if is_hash else f"Since `{outcome.ref}` (`{outcome.since[:7]}`)."
    ]
    if outcome.tests is None:
        facts.append("No code changed, so no test was run.")
    else:
        tally = [f"{number} {name}" for name, number in sorted(outcome.tests.items())]
        facts.append(f"Tests: {', '.join(tally) or 'none ran'}.")
    if outcome.mutants["caught"] or outcome.mutants["survived"]:
        facts.append(f"Mutants: {outcome.mutants['caught']} caught, {outcome.mutants['survived']} survived.")
    if outcome.is_revert:
        facts.append("The change only reverts earlier commits, so only a failure blocks it.")
    return " ".join(facts)


def _sections(outcome: GateOutcome) -> Iterator[tuple[str, Sequence[_Entry]]]:
    accepted = list(filter(outcome.is_accepted, outcome.problems))
    rest = [problem for problem in outcome.problems if problem not in (*accepted, *outcome.blocking)]
    sections = {
        "Accepted": [
            _entry(problem)._replace(advice=f"Reason: {outcome.reasons[problem.id]}") for problem in accepted
        ],
        "To fix": list(map(_entry, outcome.blocking)),
        "Requirements touched": list(map(_requirement, outcome.requirements)),
        "Changed behaviour": [_Entry("", words=said) for said in outcome.changed_behaviour],
        "Wrong code that the tests accept": [
            _Entry("", _entry(problem).location, code=problem.problem)
            for problem in rest
            if problem.code == "survivor"
        ],
        "Worth a look": [_entry(problem) for problem in rest if problem.code != "survivor"],
    }
    for title, entries in sections.items():
        more = [_Entry("", words=f"and {len(entries) - _MOST_LISTED} more, which `--format json` lists")]
        if entries:
            yield title, entries[:_MOST_LISTED] + (more if len(entries) > _MOST_LISTED else [])


def _entry(problem: Gap) -> _Entry:
    """Only a problem that can be accepted to some effect shows its whole id."""
    label = (
        problem.id
        if (problem.blocks and problem.code != "failing") or problem.code == "settings"
        else problem.code
    )
    location = problem.place.location if problem.place else ""
    return _Entry(label, location, one_line(problem.problem, _LONGEST_TEXT), advice=problem.fix)


def _requirement(touched: TouchedRequirement) -> _Entry:
    standing = touched.standing
    state = (
        "proved"
        if standing.is_proved
        else "verified, not proved"
        if standing.status == "verified"
        else standing.status
    )
    evidence = "" if standing.evidence == "none" else f" ({standing.evidence_text})"
    return _Entry(standing.id, words=f"of {touched.feature}: {state}{evidence}")


def _how_to_accept(outcome: GateOutcome) -> str:
    ids = [problem.id for problem in outcome.blocking if problem.code != "failing"]
    return (
        f"If a problem is meant, a person accepts it with the commit trailer `{TRAILER}: {ids[0]} REASON`."
        if ids
        else ""
    )


def _marked(words: str) -> str:
    """Markdown for words in which backticks mark code. A test's id is shown as code too."""
    pieces = re.split(r"`([^`]+)`|(\S+\.\w+::[^\s,]*[^\s,.:])", words)
    shown = (
        code_span(piece) if at % 3 else re.sub(r"\S(?:.*\S)?", lambda found: prose(found[0]), piece)
        for at, piece in enumerate(pieces)
        if piece
    )
    return "".join(shown)
