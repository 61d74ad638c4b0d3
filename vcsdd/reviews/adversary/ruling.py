"""Turn a reviewer's answer into the round's findings and verdict. The reviewer advises; this decides."""

import re
from dataclasses import dataclass, replace

from vcsdd.pipeline.findings import Evidence, Finding, Severity, Verdict
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.routing import CATEGORIES, Router
from vcsdd.pipeline.text import one_line, some
from vcsdd.reviews.adversary.answer import AdversaryAnswer, RaisedFinding
from vcsdd.reviews.adversary.citations import QuoteChecker, place_of
from vcsdd.reviews.adversary.request import Asked

# The schema has no keys for these, so they are paragraphs of the description.
ADVICE, UNFIXED, UNVERIFIED = "Suggested fix: ", "Still open from ", "Unverified citation: "
_ABOUT_ITS_ROUND = re.compile(rf"\n\n(?:{UNFIXED}|{UNVERIFIED}).*")
# For a finding from elsewhere, whose category the schema does not know.
_CATEGORY_OF_PHASE = {
    Phase.SPEC: "spec_gap",
    Phase.ARCHITECTURE: "verification_tool_mismatch",
    Phase.RED: "test_coverage",
    Phase.GREEN: "implementation_bug",
    Phase.REFACTOR: "code_structure",
    Phase.HARDENING: "proof_gap",
}


@dataclass(frozen=True)
class Ruled:
    """A finding of the new round. `unverified` says why its citation failed, and `unfixed` what it was."""

    id: str
    description: str
    advice: str
    severity: Severity
    category: str
    route: Phase
    place: Evidence | None
    unverified: str
    unfixed: str | None

    @property
    def blocks(self) -> bool:
        """Whether it rules out a PASS. The bar is lower for what already failed a round."""
        return self.severity.rank <= (Severity.MEDIUM if self.unfixed else Severity.HIGH).rank


@dataclass(frozen=True)
class ReviewRuling:
    """`overruled` says why the reviewer's PASS did not stand."""

    verdict: Verdict
    findings: list[Ruled]
    overruled: str
    review: AdversaryAnswer
    asked: Asked

    @property
    def fixed(self) -> list[str]:
        unfixed = {finding.unfixed for finding in self.findings}
        return [finding.id for finding in self.asked.to_revisit if finding.id not in unfixed]


def rule(
    review: AdversaryAnswer,
    asked: Asked,
    by_rules: list[Finding],
    contract: str,
    citations: QuoteChecker,
    router: Router,
) -> ReviewRuling:
    """Decide a round's verdict from the reviewer's answer. `contract` is the file with the criteria."""
    # A new round supersedes the last, so whatever is not fixed has to be carried into it.
    gathered = [
        *((_raised(finding), None) for finding in review.findings),
        *((_carried(old, reason), old.id) for old, reason in asked.unfixed(review)),
        *(
            (_unmet(name, why, citations.line_of(name, contract)), None)
            for name, why in asked.unmet(review).items()
        ),
        *((rule, None) for rule in by_rules),
    ]
    findings = [
        _ruled(f"FIND-{number:03}", finding, unfixed, _route(finding, asked, router), citations)
        for number, (finding, unfixed) in enumerate(gathered, 1)
    ]
    blocking = [finding.id for finding in findings if finding.blocks]
    if review.overall_verdict == Verdict.FAIL or not blocking:
        return ReviewRuling(Verdict(review.overall_verdict), findings, "", review, asked)
    overruled = f"The reviewer said PASS, but {some(blocking)} must be fixed first."
    return ReviewRuling(Verdict.FAIL, findings, overruled, review, asked)


def _route(finding: Finding, asked: Asked, router: Router) -> Phase:
    """A contract review moves nothing, but the schema wants a phase all the same."""
    return router.route(finding, asked.kind).phase or router.route(finding).phase or Phase.SPEC


def _ruled(name: str, finding: Finding, unfixed: str | None, route: Phase, citations: QuoteChecker) -> Ruled:
    category = finding.category or ""
    place, unverified = citations.checked(next(iter(finding.evidence), None))
    return Ruled(
        name,
        finding.description,
        finding.advice,
        finding.severity,
        category if category in CATEGORIES else _CATEGORY_OF_PHASE[route],
        route,
        place,
        unverified,
        unfixed,
    )


def _carried(old: Finding, reason: str) -> Finding:
    words, _, advice = _ABOUT_ITS_ROUND.sub("", old.description).partition(f"\n\n{ADVICE}")
    still = one_line(f"{UNFIXED}the last round, where it was {old.id}. {reason}")
    return replace(old, description=f"{words}\n\n{still}", advice=advice or old.advice)


def _unmet(criterion: str, reason: str, place: Evidence) -> Finding:
    words = f"The contract's criterion {criterion} is not met. {reason}".rstrip()
    return Finding("", words, Severity.HIGH, "requirement_mismatch", evidence=(place,))


def _raised(raised: RaisedFinding) -> Finding:
    place = place_of(raised.evidence)
    return Finding(
        "",
        raised.description,
        Severity(raised.severity),
        raised.category,
        declared_route=Phase(raised.route_to_phase) if raised.route_to_phase else None,
        evidence=(place,) if place else (),
        advice=raised.suggested_fix,
    )
