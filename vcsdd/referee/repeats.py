"""Spot a finding that has come back in other words."""

import re
from collections import Counter, defaultdict

from vcsdd.pipeline.findings import Finding, Source, Status
from vcsdd.pipeline.ledger import Ledger, TrackedFinding

# The share of the shorter finding's terms that both must have; less when they point to the same lines.
_ALIKE = 0.5
_ALIKE_IN_ONE_PLACE = 0.25
_FEWEST_SHARED_TERMS = 3
# A term in more findings than this tells none of them apart, and would make the search quadratic.
_COMMON = 25
_STEM = 5
# Words, and pairs of characters in scripts that have no spaces.
_TERM = re.compile(r"[^\W_\u2e80-\uffff]{3,}|(?=([\u3040-\u9fff]{2}))")
_FILLER = frozenset(
    re.findall(
        r"\w+", "the and that this with for not but are was has have does when which from its any still"
    )
)


def likely_repeats(ledger: Ledger) -> dict[str, TrackedFinding]:
    """Map each open review finding's key to the finding of an earlier round that it most resembles."""
    reviewed = [tracked for tracked in ledger.findings if tracked.source is Source.REVIEW]
    current = [tracked for tracked in reviewed if tracked.status is Status.OPEN]
    editions = {(tracked.origin, tracked.edition) for tracked in current}
    earlier = [tracked for tracked in reviewed if (tracked.origin, tracked.edition) not in editions]
    if not current or not earlier:
        return {}
    earlier_terms = [_terms(tracked.finding) for tracked in earlier]
    holders: dict[str, list[int]] = defaultdict(list)
    for at, terms in enumerate(earlier_terms):
        for term in terms:
            holders[term].append(at)

    repeats = {}
    for tracked in current:
        terms = _terms(tracked.finding)
        telling = (holders[term] for term in sorted(terms) if len(holders[term]) <= _COMMON)
        for at, shared in Counter(at for found in telling for at in reversed(found)).most_common(3):
            needed = _ALIKE_IN_ONE_PLACE if _overlap(tracked.finding, earlier[at].finding) else _ALIKE
            if shared >= max(_FEWEST_SHARED_TERMS, needed * min(len(terms), len(earlier_terms[at]))):
                repeats[tracked.key] = earlier[at]
                break
    return repeats


def _terms(finding: Finding) -> set[str]:
    found = (match[1] or match[0] for match in _TERM.finditer(finding.description.lower()))
    return {term[:_STEM].removesuffix("s") for term in found if term not in _FILLER}


def _overlap(one: Finding, other: Finding) -> bool:
    return any(
        a.path == b.path
        and a.start_line
        and b.start_line
        and max(a.start_line, b.start_line) <= min(a.end_line or a.start_line, b.end_line or b.start_line)
        for a in one.evidence
        for b in other.evidence
    )
