"""SARIF 2.1.0, as GitHub code scanning reads it."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from vcsdd import __version__
from vcsdd.feedback.annotations import AnnotatedFinding, Annotation
from vcsdd.pipeline.findings import Evidence, Severity
from vcsdd.render.ci.wording import by_urgency, full_message

MAX_RESULTS = 25_000
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {
    Severity.CRITICAL: "error",
    Severity.HIGH: "error",
    Severity.MEDIUM: "warning",
    Severity.LOW: "note",
}
_HELP = (
    "The message says what to do. What vcsdd found by running closes once its cause is gone. "
    "Close a reviewer's finding with `vcsdd resolve`."
)


def sarif_log(name: str, findings: Sequence[AnnotatedFinding], properties: dict[str, Any]) -> dict[str, Any]:
    """Build a SARIF log of the most urgent findings, for code scanning."""
    results = by_urgency(findings)[:MAX_RESULTS]
    rules = {rule: at for at, rule in enumerate(sorted({finding.rule for finding, _ in results}))}
    only_run = {
        "tool": {"driver": {"name": "vcsdd", "version": __version__, "rules": list(map(_rule, rules))}},
        # A category for each feature, or one feature's upload would close another's alerts.
        "automationDetails": {"id": f"vcsdd/{name}/"},
        "results": [_result(finding, annotation, rules[finding.rule]) for finding, annotation in results],
        "properties": properties,
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [only_run]}


def _rule(rule: str) -> dict[str, Any]:
    words = _text(rule.replace("_", " "))
    return {
        "id": rule,
        "shortDescription": {"text": words},
        "fullDescription": {"text": f"An open finding of the kind: {words}."},
        "help": {"text": _HELP},
    }


def _result(finding: AnnotatedFinding, annotation: Annotation, rule_index: int) -> dict[str, Any]:
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": _LEVELS[finding.severity],
        "message": {"text": _text(f"{finding.id}: {full_message(finding, annotation)}")},
        "locations": [_location(annotation.place)],
        "relatedLocations": [
            {"id": at, **_location(place)} for at, place in enumerate(annotation.related, 1)
        ],
        # The only key that GitHub matches alerts by.
        "partialFingerprints": {"primaryLocationLineHash": annotation.fingerprint},
        "properties": {
            "finding": finding.id,
            "severity": finding.severity,
            "routeTo": finding.route,
            "requirements": finding.requirements,
        },
    }


def _location(place: Evidence) -> dict[str, Any]:
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(place.path, errors="surrogateescape")},
            "region": {"startLine": place.start_line or 1, "endLine": place.end_line or 1},
        }
    }


def _text(text: str) -> str:
    """In a SARIF message, `{0}` is a placeholder and `[words](target)` is a link."""
    unlinked = re.sub(r"[\\\[\]]", r"\\\g<0>", text) if "](" in text else text
    return unlinked.replace("{", "{{").replace("}", "}}")
