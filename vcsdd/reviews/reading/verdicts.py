"""What a verdict file says in JSON, or in front matter."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from vcsdd.pipeline.findings import Status, Verdict
from vcsdd.pipeline.routing import CATEGORIES, DIMENSIONS
from vcsdd.pipeline.text import one_line
from vcsdd.reviews.reading.entries import MAX_FINDINGS, Entry, check_count, entry_of, fields_of
from vcsdd.reviews.reading.words import (
    FINDING,
    Aliases,
    Fields,
    combined,
    excuses_failure,
    is_about_earlier_round,
    is_audit,
    is_still_open,
    normalised_key,
    number_of,
    severity_of,
    severity_of_group,
    status_of,
    text_of,
    verdict_of,
)

VERDICT = Aliases(
    overall="overallverdict finalverdict overall 総合判定 最終判定 "
    + combined("overall final", "result status decision outcome assessment judgment judgement"),
    verdict="verdict 判定 "
    + combined("review gate adversary spec contract convergence sprint phase1c phase3 phase6", "verdict"),
    outcome="result status decision outcome 結果 " + combined("review gate convergence", "result status"),
    summary="summary overallsummary narrative rationale judgment judgement reason statusreason "
    "conclusion notes 総評 概要",
    dimensions="dimensions dimensionverdicts dimensionresults nfrvalidation",
    name="name dimension id",
    context="reviewcontext convergencesignals",
    review_type="reviewtype",
    sprint="sprintnumber sprint",
    iteration="iteration iter iterationnumber round",
    criteria="evaluatedcriteria",
    contract_digest="contractdigest",
)
RULINGS = ("overall", "verdict", "outcome")
_HOLDS_FINDINGS = re.compile(
    r"(?<!total)(?:findings|findingids|findingdetails)$|^(?:(?:top)?issues|blockers)$"
)
_ABOUT_ITERATION = re.compile(r"iter(?:ation)?\d")
_NOTHING = re.compile(r"\W*(?:none|n/?a|no (?:new )?(?:findings?|issues?))?\W*", re.IGNORECASE)
_UNFILLED = re.compile(r"[\W_]*(?:(?:pass(?:[\s*`]*(?:[/|]|or)[\s*`]*fail)?|tbd|todo|pending)[\W_]*)?", re.I)
_BARE_ID = re.compile(r"[A-Za-z]{1,12}(?:-\w{1,20}){0,3}-\d{1,9}")
_CRITERION = re.compile(r"\bCRIT-\d{1,9}\b")
LONGEST_SUMMARY = 2000
CONTRADICTION = "it contradicts itself"
_LEAD = re.compile(
    r"[\W_]{0,8}?(?:\d{1,3}[.)] [\W_]{0,4}?)?(?:\[(?P<tag>\w{1,15})\][\W_]{0,4})?"
    r"(?:(?:(?i:(?:new )?finding)[\s:*`]{1,5})?"
    r"(?=[\w-]{0,80}\d)(?P<id>(?:(?i:find)|[A-Z]{1,12}\d{0,4})(?:[-_][A-Za-z0-9]{1,20}){0,8})"
    r"(?![\w-]|\.\.|\.\w|'s)"
    r"|(?i:finding|issue) #?(?P<number>\d{1,6})\b)"
)
TAG = re.compile(r"[(\[（]([^()\[\]（）]{1,80})[)\]）]")
SEPARATORS = " \t*:：—–-.]"
_LIST_MARKER = re.compile(r"^(?:(?:\d{1,3}(?:[.)]|\.\d{1,3})|[-*+]) )?(?:\*\*)?")


@dataclass
class StatedVerdict:
    verdict: Verdict | None = None
    summary: str = ""
    review_type: str = ""
    sprint: int | None = None
    iteration: int | None = None
    criteria: tuple[str, ...] = ()
    contract_digest: str | None = None
    # Findings that it describes, and findings that it mentions in a line or by id alone.
    described: list[Entry] = field(default_factory=list)
    mentioned: list[Entry] = field(default_factory=list)
    # Lines that may only refer to some other round. They count when a FAIL has nothing better.
    doubtful: list[Entry] = field(default_factory=list)
    # Old findings that it reports as fixed, and as still open.
    settled: set[str] = field(default_factory=set)
    unsettled: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # It gives a verdict, but one that cannot be told, so it is more than a request for a review.
    is_unclear: bool = False
    # It contradicts itself, waives its findings or recommends a pass, so no FAIL may be inferred from them.
    forbids_inference: bool = False
    # The ids that its own record of fixes closes, and whether that record closes the whole review.
    applied: set[str] = field(default_factory=set)
    is_resolved: bool = False
    is_titled_analysis: bool = False
    # The file beside this PASS that says FAIL.
    overruled: str | None = None

    def contradict(self, how: str) -> None:
        """Withdraw the verdict of a review that says both PASS and FAIL."""
        self.verdict, self.is_unclear, self.forbids_inference = None, True, True
        self.notes.append(f"{CONTRADICTION}: {how}")


def json_judgement(document: dict[Any, Any], file: str) -> StatedVerdict:
    """The verdict and the findings that an object states."""
    fields = VERDICT.pick(document)
    for context in fields.get("context", ()):
        fields = {**VERDICT.pick(context), **fields} if isinstance(context, dict) else fields
    dimensions = list(_dimensions(fields))
    failed = {name: part for name, part in dimensions if _ruling(VERDICT.pick(part)) is Verdict.FAIL}
    judgement = StatedVerdict(
        verdict=_ruling(VERDICT.pick(document)),
        summary=_summary(fields) or "\n".join(_failure(name, part) for name, part in failed.items()),
        review_type=text_of(fields.get("review_type", [None])[0]),
        sprint=number_of(fields.get("sprint", [None])[0]),
        iteration=number_of(fields.get("iteration", [None])[0]),
        criteria=tuple(dict.fromkeys(_CRITERION.findall(text_of(fields.get("criteria")).upper()))),
        contract_digest=text_of(fields.get("contract_digest", [None])[0]).lower() or None,
    )
    for entry, status in islice(_earlier_findings(document, file), MAX_FINDINGS):
        if status is Status.FIXED:
            judgement.settled.add(entry.id)
        elif status is Status.OPEN and entry.id:
            judgement.unsettled.append(entry)
    if failed and judgement.verdict is None:
        judgement.verdict = Verdict.FAIL
        judgement.notes.append(f"no overall verdict; taken as FAIL, as {', '.join(failed)} failed")
    elif failed and judgement.verdict is Verdict.PASS:
        mismatch = f"the verdict is PASS although {', '.join(failed)} failed"
        if document.get("humanOverride") is True or excuses_failure(text_of(fields.get("summary"))):
            judgement.notes.append(mismatch)
        else:
            judgement.contradict(mismatch)
    if key := _opposing_key(document, judgement.verdict):
        judgement.contradict(f"the verdict is {judgement.verdict}, but `{key}` says otherwise")
    stated = [text_of(value) for name in RULINGS[:2] for value in fields.get(name, ())]
    judgement.forbids_inference |= "waived" in map(str.lower, stated)
    judgement.is_resolved = text_of(document.get("status")).lower() in ("resolved", "fixed", "all_fixed")
    judgement.is_unclear |= judgement.verdict is None and any(map(is_filled_in, stated))
    _take_findings(judgement, [("", document), *dimensions], file)
    return judgement


def gate_judgement(document: dict[Any, Any], file: str) -> StatedVerdict:
    """What a review in YAML says. BMAD's verdict is under `gate`, which elsewhere names a phase."""
    if "gate" in document and VERDICT.pick(document).keys().isdisjoint(RULINGS[:2]):
        document = {**document, "verdict": document["gate"]}
    return json_judgement(document, file)


def _take_findings(judgement: StatedVerdict, holders: list[tuple[str, dict[Any, Any]]], file: str) -> None:
    """A finding may stand at the top and under each dimension that it concerns, and is still one."""
    seen: set[tuple[str, str | None]] = set()
    for dimension, holder in holders:
        inherited: Fields = {"dimension": [dimension]} if dimension else {}
        if dimension and (reason := _reason(holder)):
            inherited["context"] = [f"Under {dimension}, the verdict says: {reason}"]
        for item in finding_items(holder):
            check_count(len(judgement.described) + len(judgement.mentioned) + 1, file)
            entry = item_entry(item, file)
            entry.fields = inherited | entry.fields
            if isinstance(item, str):
                judgement.mentioned.append(entry)
                continue
            words = text_of(entry.fields.get("description") or entry.fields.get("title"))
            if dimension and entry.id and not seen.isdisjoint({(entry.id, None), (entry.id, words)}):
                judgement.mentioned.append(entry)
            else:
                judgement.described.append(entry)
                seen.add((entry.id, words if dimension else None))


def finding_items(holder: dict[Any, Any]) -> Iterator[dict[Any, Any] | str]:
    """The objects and strings under keys such as `findings`, but not under `priorFindings`."""
    for key, value in holder.items():
        name = normalised_key(str(key))
        is_old = is_about_earlier_round(name) or _ABOUT_ITERATION.match(name)
        if _HOLDS_FINDINGS.search(name) and not is_old:
            rating = {"level": severity} if (severity := severity_of_group(name)) else {}
            for item in _items(value):
                if not is_audit(name) or _is_rated(item):
                    yield rating | item if rating and isinstance(item, dict) else item


def _is_rated(item: dict[Any, Any] | str) -> bool:
    return isinstance(item, dict) and "severity" in FINDING.pick(item)


def item_entry(item: dict[Any, Any] | str, file: str) -> Entry:
    """A finding from one item of a list: an object, an id, a file's name or a sentence."""

    if isinstance(item, dict):
        return entry_of(fields_of(item) or {"description": [item]}, file)
    if _BARE_ID.fullmatch(item):
        return Entry(item, {}, file)
    # A verdict may list its findings' files.
    name = re.fullmatch(r"(?:\S*/)?([^\s/]+)\.(?:json|md)", item[:500])
    fields = lead_of(name[1] if name else item)
    return entry_of(fields if "id" in fields or len(item.split()) > 1 else {"id": [item]}, file)


def _ruling(fields: Fields) -> Verdict | None:
    """By the best key alone: `status: passed` must not stand in for a verdict that cannot be told."""
    value = next((fields[name][0] for name in RULINGS if name in fields), None)
    return _ruling(VERDICT.pick(value)) if isinstance(value, dict) else verdict_of(text_of(value))


def _opposing_key(document: dict[Any, Any], verdict: Verdict | None) -> str | None:
    """A `status` of "passed" may only mean that the review ran, so it does not oppose a FAIL."""
    names = RULINGS if verdict is Verdict.PASS else RULINGS[:2]
    for key, value in document.items() if verdict else ():
        name = VERDICT.field(str(key))
        if name in names and _ruling({str(name): [value]}) not in (verdict, None):
            return str(key)
        if name in names and isinstance(value, dict) and (inner := _opposing_key(value, verdict)):
            return inner
        if (
            verdict is Verdict.PASS
            and value is False
            and normalised_key(str(key)) in ("pass", "passed", "approved")
        ):
            return str(key)
    return None


def check_repeated_keys(judgement: StatedVerdict, pairs: list[tuple[str, Any]]) -> None:
    """Of a key that is given twice, JSON keeps only the last value."""
    for key, value in pairs:
        if VERDICT.field(key) in RULINGS and isinstance(value, str) and verdict_of(value) is Verdict.FAIL:
            judgement.contradict(f"`{key}` is given twice, once as FAIL")
            return


def is_filled_in(verdict: str) -> bool:
    """Whether it is more than a blank, or a template's "PASS | FAIL"."""
    return _UNFILLED.fullmatch(verdict[:100]) is None


def _summary(fields: Fields) -> str:
    for value in fields.get("summary", ()):
        if text := _summary(VERDICT.pick(value)) if isinstance(value, dict) else text_of(value):
            return text
    return ""


def _dimensions(fields: Fields) -> Iterator[tuple[str, dict[Any, Any]]]:
    for value in fields.get("dimensions", ()):
        if isinstance(value, dict):
            for name, part in value.items():
                yield text_of(name), part if isinstance(part, dict) else {"verdict": part}
        elif isinstance(value, list):
            for part in value:
                if isinstance(part, dict):
                    yield text_of(VERDICT.pick(part).get("name", [None])[0]), part


def _failure(name: str, dimension: dict[Any, Any]) -> str:
    return f"{name} failed: {reason}" if (reason := _reason(dimension)) else f"{name} failed."


def _reason(dimension: dict[Any, Any]) -> str:
    reason = _summary(VERDICT.pick(dimension)) or text_of(FINDING.pick(dimension).get("evidence"))
    return one_line(reason, LONGEST_SUMMARY)


def _items(value: Any) -> Iterator[dict[Any, Any] | str]:

    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict) and item:
                yield item
            elif isinstance(item, int) and not isinstance(item, bool):
                yield f"Finding {item}"
            elif isinstance(item, str) and not _NOTHING.fullmatch(item[:100]):
                yield item.strip()
    elif isinstance(value, dict):
        # Keyed by id, or grouped under a severity.
        for key, part in value.items():
            if "id" in lead_of(str(key)) and isinstance(part, dict | str):
                yield {"id": key, **(part if isinstance(part, dict) else {"description": part})}
            elif isinstance(part, list) and not is_about_earlier_round(str(key)):
                for item in _items(part):
                    yield {"level": key, **item} if isinstance(item, dict) else item


def _earlier_findings(document: dict[Any, Any], file: str) -> Iterator[tuple[Entry, Status | None]]:
    for key, value in document.items():
        if not is_about_earlier_round(str(key)) and not is_audit(str(key)):
            continue
        says_resolved = re.search(r"(?<!un)(?<!not)(?<!partially)resolved", normalised_key(str(key)))
        for item in _items(value):
            entry = item_entry(item, file)
            words = text_of(entry.fields.get("status") or entry.fields.get("description"))
            status = Status.FIXED if says_resolved and isinstance(item, str) else status_of(words)
            yield entry, status or (Status.OPEN if is_still_open(words) else None)


def lead_of(text: str) -> Fields:
    """What a line such as `FIND-003 (high, spec_fidelity): title` says."""
    fields: Fields = {}
    if found := _LEAD.match(text):
        fields["id"] = [found["id"] or f"FIND-{int(found['number']):03}"]
        title, tags = text[found.end() :].removeprefix("`").strip(SEPARATORS), [found["tag"] or ""]
    else:
        title, tags = _LIST_MARKER.sub("", text), []
    last_bracket = max(title.rfind("("), title.rfind("["), 0)
    tags += (tag[1] for tag in (TAG.match(title), TAG.fullmatch(title, last_bracket)) if tag)
    # Not any first word: "Low stock is ignored" is no finding of low severity.
    word, _, rest = title.partition(" ")
    if (word.isupper() or word.endswith((":", "**")) or rest.startswith(("- ", "—", "–"))) and severity_of(
        word
    ):
        tags.append(word)
        title = title.removeprefix(word) if "-" not in word else title
    for tag in tags:
        parts = [part.strip(" *`") for part in re.split("[,/|;]", tag)]
        if severity := next(filter(severity_of, parts), None):
            fields.setdefault("severity", [severity])
            title = title.removeprefix(f"({tag})").removeprefix(f"[{tag}]")
        if category := next((part for part in parts if part in CATEGORIES), None):
            fields.setdefault("category", [category])
        if dimension := next((name for name in DIMENSIONS if name in tag), None):
            fields.setdefault("dimension", [dimension])
    title = title.lstrip(SEPARATORS)
    # A bold run that opened the line may close within the title.
    title = title.replace("**", "", title.count("**") % 2)
    if title and title.strip("()") not in DIMENSIONS:
        fields["title"] = [title]
    return fields
