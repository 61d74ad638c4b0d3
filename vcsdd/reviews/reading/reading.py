"""Read one round's files into a Round."""

import itertools
import json
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Round, Severity, Status, Verdict
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.text import count, some
from vcsdd.reviews.reading.entries import Entry, check_count, entry_of, fields_of, finding_of
from vcsdd.reviews.reading.layout import RoundFiles, is_json, is_yaml, not_taken_in
from vcsdd.reviews.reading.outline import Section, parse_outline
from vcsdd.reviews.reading.round_digest import RoundDigest
from vcsdd.reviews.reading.verdicts import (
    CONTRADICTION,
    StatedVerdict,
    check_repeated_keys,
    finding_items,
    gate_judgement,
    item_entry,
    json_judgement,
)
from vcsdd.reviews.reading.words import normalised_key
from vcsdd.workspace.files import read_json, read_text, read_yaml, shown

MAX_MARKDOWN_BYTES = 8 * 2**20

_FAILING_SEVERITIES = (Severity.CRITICAL, Severity.HIGH)
_KINDS = (
    (ReviewKind.SPEC, re.compile(r"spec|(?:phase[-_ ]?)?1c")),
    (ReviewKind.CONTRACT, re.compile(r"(?:sprint[-_ ]?)?contract")),
    (ReviewKind.CONVERGENCE, re.compile(r"converg|phase[-_ ]?6")),
    (ReviewKind.IMPLEMENTATION, re.compile(r"impl")),
)
_KIND_IN_A_NAME = re.compile(r"(?<![a-z])(?:spec|contract|convergence|phase[-_ ]?(?:1c|6))(?![a-z])")
_SPEC_KIT_FILES = ("spec.md", "plan.md", "tasks.md")
# A lesser account may be of an older finding with the same id, so it never closes or retitles one.
_NEVER_BORROWED = frozenset({"title", "resolution", "status"})


def read_named(root: Path, files: RoundFiles, file: str | None = None) -> Round:
    """A round that the user named, perhaps by one `file`.

    With no verdict, an open critical or high finding makes it a FAIL.
    """
    round_, judgement = _read_with_topical(root, files, is_named=True)
    if file and file == judgement.overruled:
        failed = _read(root, replace(files, verdicts=[file]), is_named=True)[0]
        return replace(failed, review=file, kind=round_.kind)
    if _is_spec_analysis(round_, judgement):
        round_ = replace(round_, kind=ReviewKind.SPEC)
    if round_.verdict is not Verdict.UNKNOWN or judgement.forbids_inference:
        return round_
    serious = [
        finding.id
        for finding in round_.findings
        if finding.is_open and finding.severity in _FAILING_SEVERITIES
    ]
    if not serious:
        return round_
    note = f"taken as FAIL, since critical or high findings are open: {some(serious)}"
    return replace(round_, verdict=Verdict.FAIL, notes=(*round_.notes, note))


def read_unless_paperwork(root: Path, files: RoundFiles) -> Round | None:
    """The round, or None for files such as a review.md that only asks for a review."""
    round_, judgement = _read_with_topical(root, files)
    is_guessed = files.is_guessed or not (files.verdicts or files.lists or files.singles)
    is_silent = round_.verdict is Verdict.UNKNOWN and not round_.findings and not judgement.is_unclear
    return (
        None if is_guessed and is_silent and not _called_verdicts(files.topical + files.verdicts) else round_
    )


def _is_spec_analysis(round_: Round, judgement: StatedVerdict) -> bool:
    """Spec Kit's analysis is saved anywhere, so its title tells it, or else the files that it faults."""
    if round_.review.startswith(".vcsdd/") or judgement.review_type:
        return False
    cited = {Path(place.path).name for finding in round_.findings for place in finding.evidence}
    is_on_spec = all(name.endswith(".md") for name in cited) and not cited.isdisjoint(_SPEC_KIT_FILES)
    return judgement.is_titled_analysis or (is_on_spec and round_.verdict is not Verdict.PASS)


def states_verdict(root: Path, files: RoundFiles) -> bool:
    """Whether the files say PASS or FAIL themselves."""
    return _read_with_topical(root, files)[0].verdict is not Verdict.UNKNOWN


def _called_verdicts(files: list[str]) -> list[str]:
    return [file for file in files if "verdict" in _stem(file).lower()]


def _read_with_topical(root: Path, files: RoundFiles, is_named: bool = False) -> tuple[Round, StatedVerdict]:
    """Topical files join a round only where they change its verdict, so that a recorded digest holds."""
    round_, judgement = _read(root, files, is_named)
    if not files.topical:
        return round_, judgement
    others = files.verdicts if judgement.verdict or judgement.is_unclear else _called_verdicts(files.verdicts)
    whole, whole_judgement = _read(
        root, replace(files, verdicts=others + files.topical, is_guessed=True), is_named
    )
    is_opposed = whole_judgement.is_unclear or whole_judgement.verdict not in (judgement.verdict, None)
    if judgement.verdict and not is_opposed:
        return replace(round_, notes=(*round_.notes, not_taken_in(files.topical))), judgement
    kind = whole.kind
    if files.folder.lower().endswith("/reviews") and not whole_judgement.review_type:
        # No folder tells the kind, and a PASS for the spec must not open gate 3.
        words = _KIND_IN_A_NAME.search(_stem(files.topical[0]).lower())
        kind = (_kind(words[0]) if words else None) or kind
    return replace(whole, review=files.review, kind=kind), whole_judgement


def _read(root: Path, files: RoundFiles, is_named: bool) -> tuple[Round, StatedVerdict]:
    reader = _Reader(root)
    verdicts = [reader.verdict(file) for file in files.verdicts]
    singles = [
        [entry for file in files.singles if is_json(file) for entry in reader.json_findings(file)],
        [reader.markdown_finding(file) for file in files.singles if not is_json(file)],
    ]
    lists = [reader.findings_list(file) for file in sorted(files.lists, key=is_json, reverse=True)]
    judgement = _deciding(files, verdicts, lists)
    holders = [*lists, judgement]
    entries = joined(
        [*singles, *(holder.described for holder in holders)],
        [row for verdict in holders for row in verdict.mentioned],
    )
    if judgement.overruled:
        entries = _without_overruled(entries, judgement, files.verdicts[0])
    else:
        judgement.notes += _left_in_other_verdicts(files, verdicts, entries)
    may_fail = is_named and judgement.verdict is None
    if judgement.verdict is Verdict.FAIL or may_fail:
        unsettled = [entry for holder in holders for entry in holder.unsettled]
        entries = entries or joined([], [*(row for holder in holders for row in holder.doubtful), *unsettled])
        taken = {entry.id for entry in entries}
        if left := list(dict.fromkeys(entry.id for entry in unsettled if entry.id not in taken)):
            judgement.notes.append(
                f"it calls the earlier {some(left)} unresolved, but does not raise it again"
            )
    # Such a review is kept up to date as it is worked on, so its fixes are of its own findings.
    for entry in entries if may_fail else ():
        if entry.id in judgement.applied or judgement.is_resolved:
            entry.fields.setdefault("status", [Status.FIXED])
    check_count(len(entries), files.review)
    notes = (*judgement.notes, *files.notes, *mark_leftovers(entries, judgement))
    summaries = [judgement.summary, *(verdict.summary for verdict in lists if not entries)]
    round_ = Round(
        review=files.review,
        kind=_kind(judgement.review_type.lower()) or _kind(files.topic) or ReviewKind.IMPLEMENTATION,
        verdict=judgement.verdict or Verdict.UNKNOWN,
        digest=reader.edition.digest,
        findings=tuple(map(finding_of, entries)),
        summary="\n".join(summaries).strip(),
        sprint=judgement.sprint if files.sprint is None else files.sprint,
        iteration=judgement.iteration if files.iteration is None else files.iteration,
        evaluated_criteria=judgement.criteria,
        contract_digest=judgement.contract_digest,
        notes=notes,
    )
    return round_, judgement


def _without_overruled(entries: list[Entry], passed: StatedVerdict, own_file: str) -> list[Entry]:
    """Beside a FAIL, the findings that a PASS does not name are the FAIL's."""
    named = {entry.id.upper() for entry in (*passed.described, *passed.mentioned)}
    own = [entry for entry in entries if entry.id.upper() in named or entry.file == own_file]
    if left := len(entries) - len(own):
        passed.notes.append(
            f"not taken in: the {count(left, 'finding')} of that FAIL. "
            f"See `vcsdd findings --review {shlex.quote(passed.overruled or '')}`"
        )
    return own


def _left_in_other_verdicts(
    files: RoundFiles, verdicts: list[StatedVerdict], entries: list[Entry]
) -> Iterator[str]:
    """A note for each lesser verdict file that describes findings which the round lacks."""
    taken = {entry.id.upper() for entry in entries}
    for file, other in zip(files.verdicts[1:], verdicts[1:], strict=True):
        if left := [entry.id for entry in other.described if entry.id and entry.id.upper() not in taken]:
            yield f"not taken in from {Path(file).name}: {some(left)}"


def _kind(name: str) -> ReviewKind | None:
    return next((kind for kind, pattern in _KINDS if pattern.match(name)), None)


def _deciding(files: RoundFiles, verdicts: list[StatedVerdict], lists: list[StatedVerdict]) -> StatedVerdict:
    """The first verdict file decides. With none, a list of findings may state the verdict."""
    if not verdicts:
        stated = next((verdict.verdict for verdict in lists if verdict.verdict), None)
        note = "its list of findings gives the verdict" if stated else "it has findings but no verdict file"
        return StatedVerdict(stated, notes=[note])
    if files.is_guessed:
        return _together(files, verdicts)
    best, name = verdicts[0], Path(files.verdicts[0]).name
    for file, other in zip(files.verdicts[1:], verdicts[1:], strict=True):
        is_overruled = (best.verdict, other.verdict) == (Verdict.PASS, Verdict.FAIL)
        if is_overruled and (other.iteration or 0) > (best.iteration or inf):
            best.contradict(f"{name} says PASS, and {Path(file).name} says FAIL of a later iteration")
        elif other.verdict and other.verdict is not best.verdict:
            best.notes.append(f"{Path(file).name} says {other.verdict}, but {name} decides")
            best.overruled = best.overruled or (file if is_overruled else None)
        elif not (best.described or files.lists or files.singles):
            best.described, best.summary = other.described, best.summary or other.summary
            best.doubtful += other.mentioned + other.doubtful
    if best.verdict is None and not any(note.startswith(CONTRADICTION) for note in best.notes):
        best.notes.append(f"{name} gives no overall verdict of PASS or FAIL")
    elif best.verdict is Verdict.PASS and not all(entry.id for entry in best.mentioned):
        best.mentioned = [entry for entry in best.mentioned if entry.id]
        best.notes.append("remarks with no id beside a PASS are not taken as findings")
    return best


def _together(files: RoundFiles, verdicts: list[StatedVerdict]) -> StatedVerdict:
    """No file outranks another, as when each dimension has its own, so one FAIL fails the round."""
    best = min(verdicts, key=lambda verdict: (Verdict.FAIL, None, Verdict.PASS).index(verdict.verdict))
    best.is_unclear = any(judgement.is_unclear for judgement in verdicts)
    best.forbids_inference = any(judgement.forbids_inference for judgement in verdicts)
    best.described = [entry for verdict in verdicts for entry in verdict.described]
    best.mentioned = [entry for verdict in verdicts for entry in verdict.mentioned]
    best.doubtful = [entry for verdict in verdicts for entry in verdict.doubtful]
    best.unsettled = [entry for verdict in verdicts for entry in verdict.unsettled]
    best.notes.append(
        f"it has no verdict file; read from {some([Path(verdict).name for verdict in files.verdicts])}"
    )
    return best


class _Reader:
    """Every file that it reads goes into `edition`."""

    def __init__(self, root: Path) -> None:
        self.edition = RoundDigest()
        self._root = root
        self._listed_so_far = 0

    def verdict(self, file: str) -> StatedVerdict:
        if not (is_json(file) or is_yaml(file)):
            return self._markdown_verdict(file)
        written = self._json(file) if is_json(file) else self._yaml(file)
        if not isinstance(written, dict):
            problem = f"{shown(self._path(file))} is not a verdict."
            raise InputError(problem, 'Write an object with "overallVerdict".')
        if is_yaml(file):
            return gate_judgement(written, file)
        judgement = json_judgement(written, file)
        if judgement.verdict is Verdict.PASS:
            with suppress(ValueError):
                check_repeated_keys(
                    judgement, json.loads(read_text(self._path(file)), object_pairs_hook=list)
                )
        return judgement

    def findings_list(self, file: str) -> StatedVerdict:
        if not is_json(file):
            return self._markdown_verdict(file, is_findings_file=True)
        written = self._json(file)
        verdict = json_judgement(written, file).verdict if isinstance(written, dict) else None
        return StatedVerdict(verdict, described=self._listed(written, file))

    def markdown_finding(self, file: str) -> Entry:
        from vcsdd.reviews.reading.markdown import single_finding

        return single_finding(*self._outline(file), file, _stem(file))

    def json_findings(self, file: str) -> list[Entry]:
        """One finding, unless the file holds a list after all."""
        written = self._json(file)
        fields = fields_of(written) if isinstance(written, dict) else {}
        if not fields or ("id" not in fields and _holds_findings(written)):
            return self._listed(written, file)
        entry = entry_of(fields, file, _stem(file))
        entry.own_json_file = True
        return [entry]

    def _markdown_verdict(self, file: str, is_findings_file: bool = False) -> StatedVerdict:
        from vcsdd.reviews.reading.markdown_verdict import markdown_judgement

        return markdown_judgement(*self._outline(file), file, is_findings_file=is_findings_file)

    def _listed(self, written: Any, file: str) -> list[Entry]:
        """From a list, an object that holds one, or an object keyed by id."""
        items = list(finding_items(written)) if isinstance(written, dict) else []
        if not items and not _holds_findings(written):
            items = list(finding_items({"findings": written}))
            if not items and not isinstance(written, list):
                problem = f"{shown(self._path(file))} is not a finding."
                raise InputError(problem, 'Write an object with a "description".')
        self._listed_so_far += len(items)
        check_count(self._listed_so_far, file)
        return [item_entry(item, file) for item in items]

    def _json(self, file: str) -> Any:
        # Making a Path for each of thousands of files costs as much as reading them.
        written = read_json(f"{self._root}/{file}")
        self.edition.add_values(written)
        return written

    def _yaml(self, file: str) -> Any:
        # Its digest is of its lines, as in the records of versions that read it as Markdown.
        self._outline(file)
        return read_yaml(self._path(file))

    def _outline(self, file: str) -> tuple[dict[Any, Any], Section]:
        path = self._path(file)
        front_matter, document = parse_outline(read_text(path, MAX_MARKDOWN_BYTES).replace("\r", "\n"), path)
        self.edition.add_values(front_matter)
        self.edition.add_lines(document)
        return front_matter, document

    def _path(self, file: str) -> Path:
        return self._root / file


def _holds_findings(written: Any) -> bool:
    return isinstance(written, dict) and any(normalised_key(key) == "findings" for key in written)


def _stem(file: str) -> str:
    return file.rpartition("/")[2].rpartition(".")[0]


def joined(accounts: Iterable[list[Entry]], mentions: list[Entry]) -> list[Entry]:
    """Each account is one form of file, the fullest first, and later ones only fill its gaps.

    An id that is twice in one account is two findings. A mention may be repeated.
    """
    entries: list[Entry] = []
    known: dict[str, Entry] = {}
    for account in (*accounts, *([mention] for mention in mentions)):
        added: dict[str, Entry] = {}
        for entry in account:
            key = entry.id.upper()
            if fuller := known.get(key):
                for name in entry.fields.keys() - fuller.fields.keys() - _NEVER_BORROWED:
                    fuller.fields[name] = entry.fields[name]
            else:
                entries.append(entry)
                if key:
                    added.setdefault(key, entry)
        known.update(added)
    _make_ids_unique(entries, set(known))
    return entries


def mark_leftovers(entries: list[Entry], judgement: StatedVerdict) -> list[str]:
    """A verdict that is rewritten in place leaves old findings beside it. Returns notes for the round."""
    named = {entry.id for entry in (*judgement.described, *judgement.mentioned)}
    # Ids recur with other meanings, so only a verdict that lists its own findings can disown one.
    unnamed = [entry for entry in entries if entry.id not in named] if named else []
    for entry in unnamed:
        if entry.id in judgement.settled:
            entry.fields["status"] = [Status.FIXED]
            entry.notes += ("the verdict reports it as resolved",)
    return [f"the verdict does not list {some([entry.id for entry in unnamed])}"] if unnamed else []


def _make_ids_unique(entries: list[Entry], taken: set[str]) -> None:
    unused = (name for number in itertools.count(1) if (name := f"FIND-{number:03}") not in taken)
    repeats: dict[str, int] = {}
    for entry in entries:
        key = entry.id.upper()
        if key and key not in repeats:
            repeats[key] = 1
            continue
        if key:
            repeats[key] = next(
                number for number in itertools.count(repeats[key] + 1) if f"{key}-{number}" not in taken
            )
            entry.notes += (f"another finding in this round is also called {entry.id}",)
            entry.id = f"{entry.id}-{repeats[key]}"
        else:
            entry.notes += ("no id given; numbered by its position",)
            entry.id = next(unused)
        taken.add(entry.id.upper())
