"""The many names that reviewers give to one field, and the many words for one value."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from vcsdd.pipeline.findings import SEVERITY_WORDS, Severity, Status, Verdict
from vcsdd.pipeline.phases import Phase, earliest

# Each field's values, under its best name first.
Fields = dict[str, list[Any]]

_LONGEST_PHRASE = 200
_NOT_A_LETTER = re.compile(r"[\W_]+")


@lru_cache(maxsize=4096)
def normalised_key(name: str) -> str:
    """`routeToPhase`, `route_to_phase` and `**Route to phase**` are one name."""
    return _NOT_A_LETTER.sub("", normalize("NFKC", name)).lower()


class Aliases:
    """Maps written keys to fields. Each field lists its names, best first, with spaces between."""

    def __init__(self, **fields: str) -> None:
        self._known = {
            name: (rank, field) for field, names in fields.items() for rank, name in enumerate(names.split())
        }
        # Files of one round share their keys, so the matching is done once for all of them.
        self._matches = lru_cache(maxsize=256)(self._match)

    def field(self, name: str) -> str | None:
        """The field that a written key stands for, if it is known."""
        known = self._known.get(normalised_key(name))
        return known[1] if known else None

    def pick(self, written: Mapping[Any, Any]) -> Fields:
        """The known fields that are not blank."""
        fields: Fields = {}
        for field, key in self._matches(tuple(written)):
            value = written[key]
            if not value or (isinstance(value, str) and value.isspace()):
                continue
            if field in fields:
                fields[field].append(value)
            else:
                fields[field] = [value]
        return fields

    def _match(self, keys: tuple[Any, ...]) -> list[tuple[str, Any]]:
        found = [(known, key) for key in keys if (known := self._known.get(normalised_key(str(key))))]
        return [(field, key) for (_, field), key in sorted(found, key=lambda match: match[0])]


def combined(firsts: str, seconds: str) -> str:
    """Every name that is one of `firsts` followed by one of `seconds`."""
    return " ".join(first + second for first in firsts.split() for second in seconds.split())


FINDING = Aliases(
    id="findingid id",
    title="title headline 件名",
    description="description issue problem finding defect observation summary details detail message "
    "explanation text body rationale impact 説明 問題",
    severity="severity sev priority level 重大度 深刻度 重要度",
    category="category type カテゴリ",
    dimension="dimension dimensions dimensionaffected 観点",
    route="routetophase routeto "
    + combined("suggested recommended proposed target feedback", "route routing phase")
    + " route routing routephase routedto routebackto routetarget routingtarget routingphase 差し戻し先",
    place="filepath file path artifactpath artifact location locations files fileevidence affectedfiles "
    "where 場所",
    lines="linerange lines line linerefs linenumber linenumbers",
    evidence="evidence secondaryevidence tertiaryevidence supportingevidence additionalevidence refs 根拠",
    target="targets target affects 対象",
    reference="specreference specreferences specref specrefs",
    requirements="requirements requirement requirementid requirementids affectedrequirements "
    "relatedrequirements reqrefs reqids reqid",
    advice="recommendation recommendations remediation "
    + combined(
        "suggested recommended required proposed concrete minimal",
        "fix fixes remediation remedy resolution action actions change changes",
    )
    + " remediationsuggestion remediationoptions remedy fixsuggestion howtofix actionrequired suggestion "
    "suggestions fix advice 修正案 推奨 推奨対応 推奨修正",
    amendment="specamendment",
    resolution="resolution resolutionapplied",
    status="status resolutionstatus 状態",
    # Says which review this is, and nothing about the finding.
    letterhead="beadid bead feature sprint sprintnumber iteration phase reviewer date timestamp schema "
    + combined("created updated resolved", "at"),
)

_SEVERITIES = {
    **SEVERITY_WORDS,
    **dict.fromkeys(("p0", "fatal", "致命的"), Severity.CRITICAL),
    **dict.fromkeys(("p1", "important", "重大", "高"), Severity.HIGH),
    **dict.fromkeys(("p2", "med", "moderate", "warning", "中"), Severity.MEDIUM),
    **dict.fromkeys(("p3", "info", "informational", "cosmetic", "nonblocking", "軽微", "低"), Severity.LOW),
}
_STATUSES = {
    **dict.fromkeys(("open", "unresolved", "reopened", "pending", "deferred"), Status.OPEN),
    **dict.fromkeys(("fixed", "resolved", "closed", "addressed", "done", "解決済み"), Status.FIXED),
    **dict.fromkeys(("wontfix", "willnotfix", "dismissed", "withdrawn", "falsepositive"), Status.WONT_FIX),
    "duplicate": Status.DUPLICATE,
    "superseded": Status.SUPERSEDED,
}
# A round's digest leaves out the words of `_STATUSES`, so adding one there would change recorded digests.
_LATER_STATUSES = dict.fromkeys(("applied", "fixapplied", "fixesapplied", "autofixed"), Status.FIXED)
_WORD = re.compile(r"[^\W_]+")
_GROUP_NOUN = re.compile(r"\d|severity|priority|(?:finding|issue|problem|concern|defect)s?|s(?=\d*$)")
_NEGATED_BLOCKING = re.compile(r"no[nt][-_ ]block(?:ing|er)")
# What may follow a status. "Duplicate the guard in save()" and "Fixed delays should go" are advice.
_AFTER_STATUS = re.compile(r"[:(（;,.—–]|[-_ ](?:-|(?:in|by|of|via|at|as|to)\b)")
_VERDICT = re.compile(
    r"[\W_]*(?:(?:overall|verdict|is|x(?=\]))[\W_]+){0,3}"
    r"(?:(?P<FAIL>fail(?:ed)?|reject(?:ed)?|not[-_ ](?:converged|passed|approved)|不合格"
    r"|needs[-_ ](?:changes|revision|work)|changes[-_ ](?:requested|required))"
    r"|(?P<PASS>pass(?:ed)?|converged|approved?|合格)"
    # A pass that is only promised, or only counted.
    r"(?![\W_]{0,6}(?:(?:only )?if|unless|once|provided|pending|subject to|rate)\b|\W{0,5}\d+\W+fail))"
    # An unfilled template says "PASS | FAIL", and "PASS -> FAIL" names two verdicts as well.
    r"(?![a-z]|[\s*`]*(?:[/|→⇒]|[-=]+>|or)\W{0,6}(?:pass|fail))",
    re.IGNORECASE,
)
# As in "PASS (3 of 5; 2 FAIL)", but not "0 FAIL", "FAIL: 0" or "uploads fail safely".
_ADMITS_FAILURE = re.compile(
    r"(?i:(?<![\w.-])(?:[1-9]\d*|one|two|three|four) (?:(?:dimension|check|test)s? |criteri\w+ )?"
    r"fail(?:s|ed|ing|ures?)?(?![\w-]| (?:mode|path|case))|\bfail(?:s|ed|ures)? ?[:=] ?[1-9])"
    r"|\b(?:FAIL(?:S|ED)?|REJECTED)(?![\w-])|不合格"
)
_NO_FAILURE = re.compile(r"\b(?:0|no|none|zero|not|without)\b[\w ]{0,20}fail|fail\w*\W{1,4}0", re.IGNORECASE)
_RECOUNTED = re.compile(
    r"\b(?:was|were|had|prior|previous(?:ly)?|earlier|original(?:ly)?|initial(?:ly)?|last (?:round|time)"
    r"|(?<!not )(?:fixed|resolved|addressed)|expected|if|when|would|otherwise|unless)\b"
    r"|\b(?:iter(?:ation)?|round|sprint|attempt)[- ]?\d|\bfail\W+(?:to\W+|now\W+)?pass|前回",
    re.IGNORECASE,
)
_EXCUSE = re.compile(r"threshold|despite|although|non-?blocking|advisory|waive|overrid|pass\W+because")
_NOT_CHOSEN = re.compile(r"~~[^~]+~~|(?:\[ \]|☐)[^\[☐☑☒]*")
_PHASE = re.compile(r"(?<![a-z0-9])(?:phase)?([12][abc])(?![a-z0-9])|(?:^|phase[-_ ]?|[,+/] ?)([15])(?!\w)")
_EARLIER_ROUND = re.compile(
    r"prior(?!it[iy])|previous|earlier|(?<!un)resolved|resolution|closure|closed|carr(?:ied|y.?over)|history"
    r"|iter(?:ation)?.?\d.{0,40}status|前回|解決",
    re.IGNORECASE,
)
_AUDIT = re.compile(r"regression|duplicate|traceab|diminish|specificity|unresolved", re.IGNORECASE)
_STILL_OPEN = re.compile(
    r"unresolved|(?:not|partially)[-_ ](?:yet )?(?:resolved|fixed|addressed)"
    r"|(?:still|remains)[-_ ]open|未解決",
    re.IGNORECASE,
)
_NEW = re.compile(r"\bnew|新規", re.IGNORECASE)


def text_of(value: Any) -> str:
    """Any value as prose: a list or an object gives one line for each of its parts."""
    if isinstance(value, str):
        # JSON can spell half of a surrogate pair, which no UTF-8 file can hold.
        text = value if value.isascii() else value.encode(errors="backslashreplace").decode()
        return text.strip().replace("\r\n", "\n")
    if isinstance(value, dict):
        return "\n".join(f"{text_of(key)}: {text}" for key, part in value.items() if (text := text_of(part)))
    if isinstance(value, list):
        return "\n".join(filter(None, map(text_of, value)))
    return "" if value is None else str(value)


def number_of(value: Any) -> int | None:
    """2, "2" and "sprint-2" are all 2."""
    found = re.search(r"\d{1,9}", str(value)) if isinstance(value, str | int | float) else None
    return int(found[0]) if found else None


@lru_cache(maxsize=256)
def severity_of(text: str) -> Severity | None:
    """By the first word, so that "minor (does not block)" is low."""
    word = _WORD.search(_NEGATED_BLOCKING.sub("nonblocking", _phrase(text)))
    return _SEVERITIES.get(word[0]) if word else None


def severity_of_group(name: str) -> Severity | None:
    """Of a heading or a key such as "Minor issues (2)" or `blockers`, but not "High-level design"."""
    return _SEVERITIES.get(_GROUP_NOUN.sub("", normalised_key(name[:_LONGEST_PHRASE])))


def status_of(text: str) -> Status | None:
    """The status that the text opens with. What is partly fixed is still open."""
    word = _status_word(text)
    status = _STATUSES.get(word) or _LATER_STATUSES.get(word)
    return Status.OPEN if status and "partial" in _phrase(text) else status


def is_bookkeeping_status(text: str) -> bool:
    """Whether it is a status that a round's digest leaves out."""
    return _status_word(text) in _STATUSES


def _status_word(text: str) -> str:
    return normalised_key(_AFTER_STATUS.split(_phrase(text), maxsplit=1)[0])


def is_closed(text: str) -> bool:
    """Whether the text opens with a status other than open."""
    return status_of(text) not in (None, Status.OPEN)


def is_still_open(text: str) -> bool:
    """Whether it says so of an earlier round's finding."""
    return _STILL_OPEN.search(text) is not None or status_of(text) is Status.OPEN


def chosen(text: str) -> str:
    """Less what is struck out, or follows a box that is not ticked."""
    return _NOT_CHOSEN.sub("", text)


def verdict_of(text: str) -> Verdict | None:
    """The verdict that the text opens with. A PASS that goes on to admit a failure is none."""
    found = _VERDICT.match(chosen(_phrase(text)))
    verdict = Verdict(found.lastgroup) if found and found.lastgroup else None
    return None if verdict is Verdict.PASS and admits_failure(text) else verdict


def admits_failure(text: str) -> bool:
    """Whether some clause says that something fails now."""
    clauses = re.split(r"[;,()—–]|\. ", chosen(normalize("NFKC", text[:_LONGEST_PHRASE])))
    return any(
        _ADMITS_FAILURE.search(clause) and not _NO_FAILURE.search(clause) and not is_recounted(clause)
        for clause in clauses
    )


def excuses_failure(text: str) -> bool:
    """Whether it says why the review passes although a dimension fails, as a stated threshold does."""
    lines = (line.lower() for line in text.split("\n"))
    return any("pass" in line and "fail" in line and _EXCUSE.search(line) for line in lines)


def is_recounted(text: str) -> bool:
    """Whether it tells of what was, or of what might be, and so judges nothing now."""
    return _RECOUNTED.search(text) is not None


@lru_cache(maxsize=256)
def route_of(text: str) -> Phase | None:
    """The earliest phase that the text names, as in "Phase 2b + Phase 2a"."""
    lines = (line.strip(" *`\"'[]") for line in normalize("NFKC", text).lower().split("\n"))
    named = {part or whole for line in lines for part, whole in _PHASE.findall(line)}
    return earliest(*(Phase("1a" if name == "1" else name) for name in named)) if named else None


def _phrase(text: str) -> str:
    """Its start, in lower case, with full-width letters and no-break spaces as plain ones."""
    return normalize("NFKC", text[:_LONGEST_PHRASE]).lower()


def is_about_earlier_round(name: str) -> bool:
    """Whether a key or a heading reports on old findings, which are not this round's."""
    return _EARLIER_ROUND.search(name) is not None and _NEW.search(name) is None


def is_audit(name: str) -> bool:
    """Whether it names a check that usually cites old findings, though it may group new ones."""
    return _AUDIT.search(name) is not None and _NEW.search(name) is None
