"""Where a new round goes, and its files, which follow the VCSDD plugin's schemas and rules."""

import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vcsdd.features.contract import Contract
from vcsdd.features.feature import Feature
from vcsdd.pipeline.findings import Evidence, Round, Verdict
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.routing import CATEGORIES, DIMENSIONS
from vcsdd.reviews.adversary.pending import Pending
from vcsdd.reviews.adversary.ruling import ADVICE, UNVERIFIED, ReviewRuling, Ruled
from vcsdd.reviews.reading.layout import REVIEWER_FILE
from vcsdd.reviews.reading.rounds import read_round
from vcsdd.workspace.files import record_bytes
from vcsdd.workspace.transaction import now

_SHORTEST_DESCRIPTION = 20
_MOST_FILES_AS_EVIDENCE = 5
_SERIES = {
    ReviewKind.SPEC: "spec/iteration-{iteration}",
    ReviewKind.CONTRACT: "contracts/sprint-{sprint}{later}",
    ReviewKind.IMPLEMENTATION: "sprint-{sprint}{later}",
    ReviewKind.CONVERGENCE: "convergence/iteration-{iteration}",
}


@dataclass(frozen=True)
class Slot:
    """`folder` is from the project."""

    folder: str
    sprint: int
    iteration: int


def free_slot(feature: Feature, kind: ReviewKind, rounds: Sequence[Round]) -> Slot:
    """A folder that no round has had, which sorts after every round at this gate."""
    earlier = [round_ for round_ in rounds if round_.kind is kind]
    sprint = max([feature.state.sprint, 1, *(round_.sprint or 1 for round_ in earlier)])
    by_sprint = "{sprint}" in _SERIES[kind]
    numbers = [
        round_.iteration or 1 for round_ in earlier if not by_sprint or round_.sprint in (sprint, None)
    ]
    taken = {judged.review for judged in feature.ledger.rounds}
    iteration = max(numbers, default=0) + 1
    while True:
        later = f"/iteration-{iteration}" if iteration > 1 else ""
        name = _SERIES[kind].format(sprint=sprint, iteration=iteration, later=later)
        folder = feature.folder / "reviews" / name / "output"
        if not os.path.lexists(folder) and feature.workspace.relative(folder) not in taken:
            return Slot(feature.workspace.relative(folder), sprint, iteration)
        iteration += 1


def round_files(
    slot: Slot,
    feature: Feature,
    ruling: ReviewRuling,
    contract: Contract | None,
    pending: Pending,
    account: dict[str, Any],
) -> dict[str, bytes]:
    """Build the files that record one review round.

    They are keyed by their path from the project.
    `account` says who reviewed what, for which the schemas have no place.
    """
    review = ruling.review.model_dump(by_alias=True, include={"summary", "previous_findings", "criteria"})
    documents = {
        "verdict.json": _verdict(slot, feature, ruling, contract, pending),
        REVIEWER_FILE: {**account, "said": ruling.review.overall_verdict, **review},
        **{f"findings/{finding.id}.json": _finding(finding, ruling.verdict) for finding in ruling.findings},
    }
    return {f"{slot.folder}/{name}": record_bytes(document) for name, document in documents.items()}


def as_read(slot: Slot, files: dict[str, bytes]) -> Round:
    """The round as every later command will read it, digest included, before it is in the project."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content)
        return read_round(root, root / slot.folder)


def _verdict(
    slot: Slot, feature: Feature, ruling: ReviewRuling, contract: Contract | None, pending: Pending
) -> dict[str, Any]:
    kind = ruling.asked.kind
    context = {"reviewType": "verification" if kind is ReviewKind.CONVERGENCE else kind.value}
    if contract and kind is ReviewKind.CONTRACT:
        path = contract.path.relative_to(feature.folder).as_posix()
        context |= {"contractPath": path, "contractDigest": contract.digest}
    return {
        "sprintNumber": slot.sprint,
        "feature": feature.name,
        "dimensions": [_dimension(name, ruling, _shown_for(name, pending), slot) for name in DIMENSIONS],
        "overallVerdict": ruling.verdict.value,
        "timestamp": now(),
        "iteration": slot.iteration,
        "reviewContext": context,
        "convergenceSignals": {
            "findingCount": len(ruling.findings) if ruling.verdict is Verdict.FAIL else 0,
            "previousFindingCount": len(ruling.asked.last_round),
            "allCriteriaEvaluated": True,
            "evaluatedCriteria": [
                name for name in ruling.asked.criteria if re.fullmatch(r"CRIT-\d{3,}", name)
            ],
        },
    }


def _dimension(name: str, ruling: ReviewRuling, shown: list[str], slot: Slot) -> dict[str, Any]:
    """For the plugin, a dimension either fails and lists findings, or passes with evidence and lists none."""
    own = [finding.id for finding in ruling.findings if CATEGORIES[finding.category][1] == name]
    if own and ruling.verdict is Verdict.FAIL:
        return {"name": name, "verdict": Verdict.FAIL.value, "findings": own}
    raised = "only findings that do not block" if own else "no finding"
    descriptions = {
        **dict.fromkeys(shown, "The request for this review showed this file, whole or in part."),
        f"{slot.folder}/reviewer.json": f"The reviewer's account. This dimension has {raised}.",
    }
    evidence = [
        {"type": "file", "location": path, "description": said} for path, said in descriptions.items()
    ]
    return {"name": name, "verdict": Verdict.PASS.value, "findings": [], "evidence": evidence}


def _shown_for(dimension: str, pending: Pending) -> list[str]:
    """The first files that the request showed of the kind that a dimension is about, or else of any kind."""
    tests, source = set(pending.content.tests or ()), set(pending.content.source or ())
    files_of = {
        "edge_case_coverage": tests,
        "implementation_correctness": source,
        "structural_integrity": source,
    }
    documents = {path for path in pending.shown if path not in tests and path not in source}
    fitting = [path for path in pending.shown if path in files_of.get(dimension, documents)]
    return (fitting or list(pending.shown))[:_MOST_FILES_AS_EVIDENCE]


def _finding(ruled: Ruled, verdict: Verdict) -> dict[str, Any]:
    paragraphs = [
        ruled.description,
        ruled.advice and ADVICE + ruled.advice,
        ruled.unverified and f"{UNVERIFIED}{ruled.unverified}.",
    ]
    description = "\n\n".join(filter(None, paragraphs))
    if len(description) < _SHORTEST_DESCRIPTION:
        description += " (the reviewer said no more)"
    place = ruled.place or Evidence("(none)")
    evidence = {
        "filePath": place.path,
        "lineRange": f"{place.start_line or 0}-{place.end_line or place.start_line or 0}",
        **({"snippet": place.snippet} if place.snippet else {}),
    }
    return {
        "findingId": ruled.id,
        "dimension": CATEGORIES[ruled.category][1],
        "category": ruled.category,
        "severity": ruled.severity.value,
        "description": description,
        "evidence": evidence,
        "routeToPhase": ruled.route.value,
        **({"resolution": {"status": "open"}} if verdict is Verdict.FAIL else {}),
    }
