"""The first minute's reading: what is proved, what is not, and how the loop is going."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from vcsdd.evidence.standings import Standing
from vcsdd.evidence.trace import Trace
from vcsdd.pipeline.findings import Finding, Severity, Status, Verdict
from vcsdd.pipeline.ledger import Hold, TrackedFinding, finding_key
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.report import FeatureReport
from vcsdd.referee.status import FeatureStatus, GateStatus
from vcsdd.render.report.diagram import returns
from vcsdd.render.report.prose import opening

Tone = Literal["good", "bad", "warning", "plain"]
Grade = Literal["proved", "passing", "doubted", "failing", "hollow", "stale", "untested"]
_MOST_NAMES = 4
_MOST_ROUNDS = 8
_MOST_QUOTED = 140
_NOT_PROVED: dict[Grade, tuple[Tone, str]] = {
    "failing": ("bad", "Failing"),
    "hollow": ("bad", "Hollow, since wrong code passes too"),
    "doubted": ("bad", "In doubt, since the code may be fitted to its tests"),
    "stale": ("warning", "Changed since it was tested"),
    "untested": ("plain", "Untested"),
    "passing": ("plain", "Passing, but never seen to catch wrong code"),
}
_PROVED_BY = {"mutants": "Tests caught a mutant", "red": "Tests failed against the earlier code"}


@dataclass(frozen=True)
class SummaryPoint:
    tone: Tone
    text: str


@dataclass(frozen=True)
class PastFinding:
    """`outcome` is empty where a later round took its place."""

    finding: Finding
    origin: str
    outcome: str = ""
    note: str = ""


def grade_of(standing: Standing) -> Grade:
    """A requirement's status on the page, which tells proved from passing, and hollow from untested."""
    if standing.status == "verified":
        return "proved" if standing.is_proved else "doubted" if standing.doubts else "passing"
    return "hollow" if (standing.status, standing.evidence) == ("untested", "hollow") else standing.status


def tally(reported: FeatureReport) -> dict[Grade, list[str]]:
    """The requirements' ids, by grade."""
    standings = reported.trace.requirements if reported.trace else []
    return {
        grade: [standing.id for standing in standings if grade_of(standing) == grade]
        for grade in get_args(Grade)
    }


def worst_first(trace: Trace) -> list[Standing]:
    """The trace's requirements, with the failing ones first and the proved ones last."""
    order = [*_NOT_PROVED, "proved"]
    return sorted(trace.requirements, key=lambda standing: order.index(grade_of(standing)))


def open_findings(reported: FeatureReport) -> list[TrackedFinding]:
    """The most severe first, then those for the earliest phase."""
    findings = reported.status.open_findings if reported.status else reported.doubts
    return sorted(
        findings,
        key=lambda tracked: (tracked.finding.severity.rank, (tracked.route or Phase.INIT).rank),
    )


def anchors(reported: FeatureReport, article: str) -> dict[str, str]:
    """By its id, the place of each open finding's card. Where ids recur, the most severe is meant."""
    numbered = reversed(list(enumerate(open_findings(reported), 1)))
    return {tracked.finding.id: f"{article}-finding-{number}" for number, tracked in numbered}


def past_findings(reported: FeatureReport) -> list[PastFinding]:
    """The findings that are not open: those that no round raised, and then the rounds', the latest first."""
    records = {tracked.key: tracked for tracked in reported.findings}
    raised: list[tuple[Finding, str, TrackedFinding | None]] = []
    for past in reversed(reported.rounds):
        for finding in past.findings:
            key = finding_key(past.judged.review, finding.id, past.judged.digest)
            raised.append((finding, past.judged.review, records.pop(key, None)))
    raised[:0] = ((tracked.finding, tracked.origin, tracked) for tracked in reversed(records.values()))
    found, passing_now = [], reported.status.passing_now if reported.status else []
    for finding, origin, tracked in raised:
        if tracked is None or tracked.status is Status.SUPERSEDED:
            found.append(PastFinding(finding, origin))
        elif tracked.status is not Status.OPEN:
            found.append(PastFinding(finding, origin, tracked.status, tracked.note))
        elif tracked in passing_now:
            found.append(PastFinding(finding, origin, "passes now", "`vcsdd feedback` closes it."))
    return found


def open_critical(features: list[FeatureReport]) -> int:
    """How many critical findings are open in these features."""
    findings = (tracked.finding for reported in features for tracked in open_findings(reported))
    return sum(finding.severity is Severity.CRITICAL for finding in findings)


def amended_for(reported: FeatureReport) -> dict[str, str]:
    """Map each amendment's key to the id of the finding that it answers. A check's key gains a suffix."""
    ids = {tracked.key: tracked.finding.id for tracked in reported.findings}
    keys = (amendment.key for run in reported.amendments for amendment in run.amendments)
    return {key: name for key in keys if (name := ids.get(key) or ids.get(key.rpartition("@")[0]))}


def proved(reported: FeatureReport) -> list[SummaryPoint]:
    """The points under "Proved": what tests, checks, proofs and current reviews vouch for."""
    standings = [
        standing for standing in (reported.trace.requirements if reported.trace else []) if standing.is_proved
    ]
    texts = [
        f"{how}: {_names(ids)}."
        for evidence, how in _PROVED_BY.items()
        if (ids := [_with_survivors(standing) for standing in standings if standing.evidence == evidence])
    ]
    if passed := [check.id for check in reported.checks if check.passed]:
        texts.append(f"{count(len(passed), 'check')} passed when last run: {_names(passed)}.")
    if proofs := [proof.id for proof in reported.proofs if proof.status == "proved"]:
        texts.append(f"Proofs that hold: {_names(proofs)}.")
    for approval in (gate.approval for gate in _gates(reported) if gate.approval.state == "current"):
        signed = approval.round.sign_off if approval.round else None
        signature = f" {signed.by} signed it." if signed else ""
        texts.append(f"The {approval.kind} review passed, and what it judged is unchanged.{signature}")
    return [SummaryPoint("good", text) for text in texts]


def _with_survivors(standing: Standing) -> str:
    return f"{standing.id} ({count(standing.survived, 'survivor')})"


def survivors_of_proved(reported: FeatureReport) -> str:
    """The survivors that stand beside a count of proved requirements."""
    standings = reported.trace.requirements if reported.trace else []
    return count(sum(standing.survived for standing in standings if standing.is_proved), "survivor")


def not_proved(reported: FeatureReport) -> list[SummaryPoint]:
    """The points under "Not proved": what fails, is stale, is untested or is taken on trust."""
    by_grade = tally(reported)
    points = [
        SummaryPoint(tone, f"{label}: {_names(by_grade[grade])}.")
        for grade, (tone, label) in _NOT_PROVED.items()
        if by_grade[grade]
    ]
    standings = reported.trace.requirements if reported.trace else []
    if excused := [standing.id for standing in standings if standing.waiver]:
        points.append(SummaryPoint("warning", f"Waived by a person: {_names(excused)}."))
    if reported.trace is None:
        points.append(SummaryPoint("bad", "The trace could not be read."))
    elif not reported.trace.requirements:
        points.append(SummaryPoint("warning", "The spec defines no requirement with an id."))
    if failed := [
        check.id + ("" if check.required else " (optional)") for check in reported.checks if not check.passed
    ]:
        points.append(SummaryPoint("bad", f"{count(len(failed), 'check')} failed: {_names(failed)}."))
    points += _unproved_obligations(reported)
    for approval in (gate.approval for gate in _gates(reported)):
        if approval.state == "adopted":
            points.append(
                SummaryPoint("plain", f"The {approval.kind} review predates vcsdd and is taken on trust.")
            )
        elif not approval.holds:
            points.append(SummaryPoint("bad" if approval.state == "failed" else "warning", approval.problem))
    if waived := [tracked.finding.id for tracked in reported.findings if tracked.status is Status.WONT_FIX]:
        points.append(SummaryPoint("warning", f"Closed without a fix: {_names(waived)}."))
    return points


def _unproved_obligations(reported: FeatureReport) -> Iterator[SummaryPoint]:
    kinds: dict[str, tuple[Tone, str]] = {
        "failed": ("bad", "Proofs that fail"),
        "stale": ("warning", "Proofs of code that has since changed"),
        "pending": ("plain", "Proofs that vcsdd has not run"),
    }
    for status, (tone, label) in kinds.items():
        if ids := [proof.id for proof in reported.proofs if proof.status == status]:
            yield SummaryPoint(tone, f"{label}: {_names(ids)}.")


def loop_verdict(reported: FeatureReport, status: FeatureStatus) -> SummaryPoint:
    """A loop converges while its latest round has fewer findings than every failed round before it."""
    ledger, failing = status.feature.ledger, _failing(status)
    if ledger.abandoned:
        return SummaryPoint("warning", "Abandoned")
    if isinstance(ledger.pause, Hold):
        return SummaryPoint("bad", "Stopped")
    if failing and len(failing[-1].failed) > 1:
        *before, last = (judged.finding_count for judged in failing[-1].failed)
        if last >= min(before):
            return SummaryPoint("bad", "Not converging")
        return SummaryPoint("warning", "Out of rounds" if ledger.pause else "Findings are falling")
    if ledger.pause:
        return SummaryPoint("bad", "Out of rounds")
    if status.problems:
        return SummaryPoint("bad", "Records in doubt")
    if failing:
        return SummaryPoint("warning", "Too early to tell")
    if open_findings(reported):
        return SummaryPoint("warning", "Findings are open")
    if status.feature.phase is Phase.COMPLETE:
        return SummaryPoint("plain", "Complete")
    return SummaryPoint("plain", "No review is failing" if ledger.rounds else "No review yet")


def loop_reasons(reported: FeatureReport, status: FeatureStatus) -> Iterator[SummaryPoint]:
    """The evidence for the loop's verdict."""
    ledger, findings = status.feature.ledger, open_findings(reported)
    if ledger.abandoned:
        yield SummaryPoint(
            "warning", one_line(f"{ledger.abandoned.by} gave it up: {ledger.abandoned.reason}")
        )
    if isinstance(ledger.pause, Hold):
        yield SummaryPoint("bad", one_line(ledger.pause.reason))
    for gate in _failing(status):
        yield _rounds_used(gate)
        if names := reported.recurring.get(gate.approval.kind):
            yield SummaryPoint("warning", f"All {len(gate.failed)} rounds point to {_names(names)}.")
    if repeats := [tracked.finding for tracked in findings if tracked.key in status.repeats]:
        others = f" Likewise {_names([repeat.id for repeat in repeats[1:]])}." if repeats[1:] else ""
        words = opening(repeats[0].description, _MOST_QUOTED).replace("`", "")
        yield SummaryPoint("bad", f"{repeats[0].id} seems to have come back: “{words}”{others}")
    if in_spec := [
        tracked.finding.id for tracked in findings if tracked.route and tracked.route.before(Phase.RED)
    ]:
        yield SummaryPoint(
            "warning", f"The spec must change to close {_names(in_spec)}; code alone will not."
        )
    if findings:
        found = Counter(tracked.finding.severity for tracked in findings)
        severities = ", ".join(f"{found[severity]} {severity}" for severity in Severity if found[severity])
        yield SummaryPoint("plain", f"{count(len(findings), 'open finding')}: {severities}.")
    elif ledger.rounds:
        failed = sum(judged.verdict is Verdict.FAIL for judged in ledger.rounds)
        yield SummaryPoint(
            "plain", f"{count(len(ledger.rounds), 'round')}, of which {failed} failed. No finding is open."
        )
    last = ledger.latest(ReviewKind.IMPLEMENTATION)
    if last and reported.is_complete and not status.problems:
        has_passed = last.verdict is Verdict.PASS
        outcome = "passed" if has_passed else "failed"
        yield SummaryPoint("good" if has_passed else "bad", f"The last implementation review {outcome}.")
    if back := returns(status.feature.state.path_taken):
        places = ", ".join(f"{_times(number)} to {phase}" for phase, number in Counter(back).most_common())
        yield SummaryPoint("plain", f"Sent back {places}.")


def _rounds_used(gate: GateStatus) -> SummaryPoint:
    counts = [str(judged.finding_count) for judged in gate.failed]
    trend = "\N{NO-BREAK SPACE}→\N{NO-BREAK SPACE}".join(
        (["…"] if len(counts) > _MOST_ROUNDS else []) + counts[-_MOST_ROUNDS:]
    )
    review = f"{gate.approval.kind.capitalize()} review"
    text = f"{review}: {gate.used} of {count(gate.limit, 'round')} used."
    if gate.used > gate.limit:
        text = f"{review}: {gate.used} failed rounds in a row, past the limit of {gate.limit}."
    tone: Tone = "bad" if gate.used >= gate.limit else "plain"
    return SummaryPoint(tone, f"{text} Findings went {trend}." if len(counts) > 1 else text)


def _gates(reported: FeatureReport) -> list[GateStatus]:
    return reported.status.gates if reported.status else []


def _failing(status: FeatureStatus) -> list[GateStatus]:
    """The gate that holds the feature up comes last."""
    failing = [gate for gate in status.gates if gate.approval.state == "failed" and gate.failed]
    rounds = status.feature.ledger.rounds
    return sorted(failing, key=lambda gate: rounds.index(gate.failed[-1]))


def _names(names: list[str]) -> str:
    return some(names, _MOST_NAMES)


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number} times")
