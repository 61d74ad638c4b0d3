"""Pin everything that a feedback run left open to lines of the checkout."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path

from vcsdd.codebase.diagnostics.record import Diagnostic
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.evidence.checks.acceptance import FILE_NAME
from vcsdd.evidence.checks.diagnostics import diagnose
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.features.target import Target
from vcsdd.feedback.outcome import FeedbackRun
from vcsdd.feedback.records import check_key
from vcsdd.pipeline.findings import Evidence, Finding, Severity, Source
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import digest, one_line, some, visible
from vcsdd.referee.gaps import Gap
from vcsdd.referee.tried_fixes import TriedFix
from vcsdd.specs.folder import Spec
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import MAX_FILE_BYTES, inside, read_bytes
from vcsdd.workspace.folder import Workspace, repository_root
from vcsdd.workspace.secrets import mask_secrets

MAX_TEXT = 2000
_CHECK_RULE = "failed-check"


@dataclass(frozen=True)
class Annotation:
    """One message on one place. `fingerprint` is unique in a run, and survives edits above the place."""

    message: str
    place: Evidence
    related: tuple[Evidence, ...]
    fingerprint: str


@dataclass
class AnnotatedFinding:
    """A review's finding has one annotation. A check has one for each failing test, message or match."""

    id: str
    rule: str
    severity: Severity
    route: Phase | None
    requirements: tuple[str, ...]
    advice: str = ""
    # A model's account of the cause.
    cause: str = ""
    annotations: list[Annotation] = field(default_factory=list)
    fixes: list[TriedFix] = field(default_factory=list)


def annotate(run: FeedbackRun) -> list[AnnotatedFinding]:
    """Every open finding and every optional check that failed, most severe first."""
    mask = partial(mask_secrets, secrets=run.target.workspace.config.secrets)
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    found = _annotate(run, note)
    # Each search reads the whole environment, so one over all the texts settles the usual case.
    joined = "\n".join(texts)
    return found if mask(joined) == joined else _annotate(run, cache(mask))


def _annotate(run: FeedbackRun, mask: Callable[[str], str]) -> list[AnnotatedFinding]:
    annotator = _Annotator(run, mask)
    failed = {check_key(result.id): result for result in (run.report.failures if run.report else ())}
    found = [annotator.of(tracked, failed.get(tracked.key)) for tracked in run.findings]
    accounted_for = {tracked.key for tracked in run.findings} | run.expected
    for key, result in failed.items():
        if key not in accounted_for and not (result.required or result.severity):
            finding = Finding(result.id, "", Severity.LOW, result.category, requirements=result.requirements)
            found.append(
                annotator.of(TrackedFinding(Source.CHECK, Source.CHECK.value, finding, None, ""), result)
            )
    return sorted(
        found, key=lambda annotated: (annotated.severity.rank, annotated.route.rank if annotated.route else 0)
    )


class Checkout:
    """Every path that it gives runs from the top of the repository, as CI services want."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._root = root = target.workspace.root
        self._top = repository_root(root) or root
        self.paths = ProjectPaths(root)
        folders = [*([target.feature.folder] if target.feature else []), target.spec_dir, self._top]
        self._file = cache(partial(self.paths.cited, folders=folders, within=self._top))
        self._lines = cache(_lines_of)
        self._name = cache(lambda file: file.relative_to(self._top).as_posix())

    def place(self, cited: Evidence) -> Evidence | None:
        """None when the file is gone. A line past its end is dropped."""
        file = self._file(cited.path)
        if file is None:
            return None
        last = len(self._lines(file))
        if cited.start_line is None or not 0 < cited.start_line <= last:
            return self._at(file)
        return self._at(file, cited.start_line, min(max(cited.end_line or 0, cited.start_line), last))

    def home_of(self, finding: Finding) -> Evidence:
        """Where to show a finding that cites nothing here: its requirement, its own file, or the spec."""
        requirements = filter(None, map(self._spec.find, finding.requirements))
        if (found := next(requirements, None)) and found.file.is_relative_to(self._top):
            return self._at(found.file, found.start_line)
        own = self._file(finding.file) if finding.file else None
        return self._at(own, self._line_naming(own, finding.id)) if own else self._fallback

    def home_of_check(self, check_id: str) -> Evidence:
        listing = inside(self._top, self._target.spec_dir / FILE_NAME)
        if listing and listing.is_file():
            return self._at(listing, self._line_naming(listing, f"id: {check_id}"))
        return self._fallback

    @cached_property
    def _spec(self) -> Spec:
        return self._target.spec

    @cached_property
    def _fallback(self) -> Evidence:
        feature = self._target.feature
        files = (self._spec.requirements_file, *self._spec.files, feature and feature.folder / "state.json")
        here = (file for file in files if file and file.is_relative_to(self._top))
        return self._at(next(here, self._root))

    def _line_naming(self, file: Path, name: str) -> int | None:
        wanted = name.split()
        for number, line in enumerate(self._lines(file), 1):
            words = [word.strip("\"'*`[]{},") for word in line.replace(":", ": ").split()]
            if all(word in words or f"{word}:" in words for word in wanted):
                return number
        return None

    def _at(self, file: Path, start: int | None = None, end: int | None = None) -> Evidence:
        return Evidence(self._name(file), start, end or start)


class _Annotator:
    def __init__(self, run: FeedbackRun, mask: Callable[[str], str]) -> None:
        self._run, self._mask = run, mask
        self._checkout = Checkout(run.target)
        # A check may have several items, of which the first is the weightiest.
        self._analysed = {key: failure for failure in reversed(run.analysis.failures) for key in failure.keys}
        self._seen: Counter[str] = Counter()

    def of(self, tracked: TrackedFinding, result: CheckResult | None) -> AnnotatedFinding:
        finding, analysed = tracked.finding, self._analysed.get(tracked.key)
        requirements = tuple(analysed.requirements if analysed else ()) or finding.requirements
        is_models = self._run.analysis.analyzer == "llm"
        return AnnotatedFinding(
            self._shown(one_line(result.name if result and result.tool else finding.id, 200)),
            self._shown(one_line(_rule(tracked, result), 200)),
            finding.severity,
            tracked.route if self._run.phase else None,
            tuple(self._shown(one_line(requirement, 200)) for requirement in requirements),
            advice=self._shown(analysed.suggestion if analysed else finding.advice),
            cause=self._shown(analysed.root_cause) if analysed and is_models else "",
            annotations=list(self._of_check(result))
            if result
            else [self._of_finding(replace(finding, requirements=requirements))],
            fixes=list(
                dict.fromkeys(
                    own.fix for own in self._run.analysis.failures if own.fix and tracked.key == own.keys[0]
                )
            ),
        )

    def _of_finding(self, finding: Finding) -> Annotation:
        """Its id is left out of the fingerprint, since reviewers number each round afresh."""
        found = {cited: self._checkout.place(cited) for cited in finding.evidence}
        message = finding.description.strip() or finding.id
        if gone := [cited.location for cited, place in found.items() if place is None]:
            message += f"\nIt cites {some(gone)}, which this checkout does not have."
        places = list(filter(None, found.values())) or [self._checkout.home_of(finding)]
        return self._annotation(message, places, one_line(finding.description))

    def _of_check(self, result: CheckResult) -> Iterator[Annotation]:
        for failure in _failures(result, self._checkout):
            places = list(filter(None, map(self._checkout.place, failure.places)))
            # Messages quote values, lines and timings, which change while the failure stays.
            identity = failure.test or re.sub(r"\d+", "", failure.message)
            message = f"{failure.test}: {failure.message}" if failure.test else failure.message
            places = places or [self._checkout.home_of_check(result.id)]
            yield self._annotation(message or f"{result.name} failed.", places, f"{result.id}\n{identity}")

    def _annotation(self, message: str, places: Sequence[Evidence], identity: str) -> Annotation:
        first, *related = dict.fromkeys(sorted(places, key=lambda place: place.start_line is None))
        identity = f"{self._run.target.name}\n{identity}"
        self._seen[identity] += 1
        fingerprint = digest(f"{identity}\n{self._seen[identity]}")
        return Annotation(self._shown(message), first, tuple(related), fingerprint)

    def _shown(self, text: str) -> str:
        """Masked before it is cut: half a key would not be recognised."""
        masked = visible(self._mask(text.strip()))
        return masked if len(masked) <= MAX_TEXT else masked[: MAX_TEXT - 1] + "…"


def _failures(result: CheckResult, checkout: Checkout) -> Iterator[Diagnostic]:
    """A pattern check is one diagnostic, but each of its places is a fault of its own."""
    for failure in diagnose(result, checkout.paths.root, checkout.paths):
        if failure.kind != "pattern" or not failure.places:
            yield failure
            continue
        for place in failure.places:
            fault = f"a forbidden pattern is in {place.path}: {place.snippet}"
            if result.type == "pattern_present":
                fault = f"a required pattern is missing from {place.path}"
            yield replace(failure, message=f"{result.name}: {fault}", places=(place,))


def _rule(tracked: TrackedFinding, result: CheckResult | None) -> str:
    if result and result.tool:
        return f"{result.tool}/{result.error.partition(' ')[0]}"
    if tracked.source is Source.CHECK:
        return _CHECK_RULE
    return tracked.finding.category or tracked.finding.dimension or f"{tracked.source}-finding"


def _lines_of(file: Path) -> list[str]:
    text = searchable_text(read_bytes(file)) if file.stat().st_size <= MAX_FILE_BYTES else ""
    return text.removesuffix("\n").split("\n") if text else []


def annotate_gaps(gaps: Iterable[Gap], workspace: Workspace) -> list[AnnotatedFinding]:
    """Gaps that no analysis has explained, each on its own line of the checkout."""
    checkout, annotated = Checkout(Target.of_project(workspace)), []
    for gap in gaps:
        finding = gap.as_finding().finding
        place = (gap.place and checkout.place(gap.place)) or checkout.home_of(finding)
        annotation = Annotation(visible(gap.problem[:MAX_TEXT]), place, (), digest(gap.id))
        advice = visible(gap.fix)
        annotated.append(
            AnnotatedFinding(
                gap.id,
                gap.code,
                finding.severity,
                None,
                finding.requirements,
                advice,
                annotations=[annotation],
            )
        )
    return annotated
