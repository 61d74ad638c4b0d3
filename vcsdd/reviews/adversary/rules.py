"""What can be found wrong with a spec without a model. Finding nothing here says nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from vcsdd.pipeline.findings import Evidence, Finding, Severity
from vcsdd.pipeline.text import one_line, some
from vcsdd.specs import ids
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.workspace.folder import Workspace

# Tells these findings from a reviewer's in a later round: the rules check their own again.
PREFIX = "Rules pass: "
MAX_PER_RULE = 20
_VAGUE = re.compile(
    r"(?i)(?<![\w/.-])(?:user-friendly|intuitive(?:ly)?|seamless(?:ly)?|easy|easily|quickly|promptly|timely"
    r"|(?:be|is|are|feel|feels) (?:fast|quick|robust|scalable|efficient|performant|flexible|responsive)"
    r"|efficiently|adequate(?:ly)?|appropriate(?:ly)?|reasonabl[ey]|as needed|if possible|where possible"
    r"|as soon as possible|and so on|etc\.|TBD|TBC)(?![\w/-])"
)
# Code, quotations and asides state no requirement.
_QUOTED = re.compile(r"\([^()]{1,300}\)|`[^`]{1,500}`|\"[^\"]{1,200}\"|“[^”]{1,200}”|<!--.{0,500}?-->")
_FENCE = re.compile(r"\s*(?:```|~~~)")
# A statement in one of these forms can be tested as it stands.
_TESTABLE = re.compile(
    r"(?is)\bacceptance criteri[ao]n?\W{1,8}\w|\b(?:when|if|given|while)\b.{1,600}?\b(?:then|shall)\b"
)


def spec_faults(spec: Spec, workspace: Workspace) -> list[Finding]:
    """Their ids are given when they join a round."""
    rules = (_duplicate_ids, _open_questions, _no_criteria, _vague_words)
    return [finding for rule in rules for finding in islice(rule(spec, workspace), MAX_PER_RULE)]


def _fault(words: str, advice: str, severity: Severity, category: str, place: Evidence) -> Finding:
    return Finding("", PREFIX + words, severity, category, evidence=(place,), advice=advice)


def _at(workspace: Workspace, requirement: Requirement, offset: int = 0) -> Evidence:
    line = requirement.start_line + offset
    return Evidence(workspace.relative(requirement.file), line, line)


def _duplicate_ids(spec: Spec, workspace: Workspace) -> Iterator[Finding]:
    by_id = defaultdict(list)
    for requirement in spec.requirements:
        # Each story numbers its own acceptance criteria from AC1.
        if not re.match(r"AC[- ]?\d", requirement.id):
            by_id[ids.key(requirement.id)].append(requirement)
    for first, *others in by_id.values():
        if others:
            words = f"{first.id} is a duplicate id: {len(others) + 1} requirements are defined under it."
            places = some([_at(workspace, requirement).location for requirement in (first, *others)])
            advice = f"Give each its own id ({places})."
            # In different files, at least an amendment can tell them apart.
            is_one_file = len({requirement.file for requirement in (first, *others)}) <= len(others)
            severity = Severity.HIGH if is_one_file else Severity.MEDIUM
            yield _fault(words, advice, severity, "spec_ambiguity", _at(workspace, others[0]))


def _open_questions(spec: Spec, workspace: Workspace) -> Iterator[Finding]:
    for path, line, question in spec.clarifications():
        words = f"a question is still open: {one_line(question.partition(':')[2].removesuffix(']'), 300)}"
        advice = "Write the answer into the spec, and remove the marker."
        yield _fault(words, advice, Severity.HIGH, "spec_gap", Evidence(workspace.relative(path), line, line))


def _no_criteria(spec: Spec, workspace: Workspace) -> Iterator[Finding]:
    """A requirement that is one list item or one row has its criteria elsewhere, as its dialect wants."""
    if not spec.requirements and spec.requirements_file:
        place = Evidence(workspace.relative(spec.requirements_file), 1, 1)
        advice = "Give each requirement an id, so that tasks, tests and findings can cite it."
        yield _fault(
            "the spec defines no requirement with an id.", advice, Severity.MEDIUM, "spec_gap", place
        )
    for requirement, following in zip(spec.requirements, [*spec.requirements[1:], None], strict=False):
        is_group = (
            following is not None
            and following.file == requirement.file
            and following.start_line <= requirement.end_line
        )
        if requirement.text.startswith("#") and not (
            is_group or requirement.is_removed or requirement.criteria or _TESTABLE.search(requirement.text)
        ):
            advice = "List what must be observed for it to count as met."
            words = f"{requirement.id} has no acceptance criteria."
            yield _fault(words, advice, Severity.MEDIUM, "spec_gap", _at(workspace, requirement))


def _vague_words(spec: Spec, workspace: Workspace) -> Iterator[Finding]:
    for requirement in spec.requirements:
        found = [
            (offset, word.lower())
            for offset, line in _prose(requirement.text)
            for word in _VAGUE.findall(_QUOTED.sub("", line))
            if spec.at(str(requirement.file), requirement.start_line + offset) is requirement
        ]
        if found:
            vague = some([f'"{word}"' for word in dict.fromkeys(word for _, word in found)])
            words = f"{requirement.id} has vague words that no test can settle: {vague}."
            advice = "Say what is observed, or give a number."
            yield _fault(
                words, advice, Severity.LOW, "spec_ambiguity", _at(workspace, requirement, found[0][0])
            )


def _prose(text: str) -> Iterator[tuple[int, str]]:
    """A user story gives the motive, and need not be testable."""
    is_code = False
    for offset, line in enumerate(text.split("\n")):
        if _FENCE.match(line):
            is_code = not is_code
        elif not is_code and not line.startswith("#") and "I want" not in line:
            yield offset, line
