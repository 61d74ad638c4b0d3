"""Gather all that the report page shows of a feature or a bare spec folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from vcsdd.codebase.passages import Code
from vcsdd.codebase.paths import ProjectPaths
from vcsdd.evidence.runs import evidence_of
from vcsdd.evidence.trace import Trace, trace_of, untracked_doubts
from vcsdd.features.feature import Feature
from vcsdd.features.history import events_of
from vcsdd.features.index import active_feature
from vcsdd.features.target import Target
from vcsdd.llm.prices import amount
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.evidence import CheckOutcome
from vcsdd.pipeline.findings import Evidence, Finding, Round
from vcsdd.pipeline.ledger import JudgedRound, TrackedFinding
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.referee.current_checks import current_checks
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.referee.proofs import ProofStatus, obligations
from vcsdd.referee.status import FeatureStatus, feature_status
from vcsdd.referee.tried_fixes import TriedFix, tried_fixes
from vcsdd.reviews.reading.layout import REVIEWER_FILE
from vcsdd.specs.amend import amendment_log
from vcsdd.specs.log import AmendmentRun
from vcsdd.workspace.files import inside, read_json, read_text
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.secrets import mask_secrets
from vcsdd.workspace.transaction import now

MAX_CITED_LINES = 12
MAX_ESCALATIONS = 50
MAX_ESCALATION_BYTES = 2**20


@dataclass(frozen=True)
class PastRound:
    """`findings` is empty for a round that was overwritten before vcsdd tracked them."""

    judged: JudgedRound
    summary: str
    findings: Sequence[Finding]
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Escalation:
    path: str
    text: str


@dataclass(frozen=True)
class Survivors:
    """The wrong versions of one piece of code that tests accept, and the requirements with hollow tests."""

    location: str
    original: str
    hollow: tuple[str, ...]
    replacements: list[str]


@dataclass
class ModelUse:
    """`cost` is in USD, and leaves out the `unpriced` calls, whose cost is not on record."""

    purpose: str
    model: str
    calls: int = 0
    unpriced: int = 0
    cost: float = 0.0


@dataclass
class FeatureReport:
    """A bare spec folder has no `status`. `unreadable` says which parts are missing, and why."""

    name: str
    argument: str
    spec_dir: str
    status: FeatureStatus | None = None
    trace: Trace | None = None
    survivors: list[Survivors] = field(default_factory=list)
    # The checks that were run on the content as it is.
    checks: list[CheckOutcome] = field(default_factory=list)
    # By check, the tests that failed when it last ran.
    failed_tests: dict[str, list[str]] = field(default_factory=dict)
    # Those of a bare spec folder. A feature's are among its findings.
    doubts: list[TrackedFinding] = field(default_factory=list)
    # Each with the name of its failure.
    fixes: list[tuple[str, TriedFix]] = field(default_factory=list)
    proofs: list[ProofStatus] = field(default_factory=list)
    rounds: list[PastRound] = field(default_factory=list)
    # The rounds on disk that the ledger has not taken in, such as one whose verdict cannot be told.
    uncounted: list[Round] = field(default_factory=list)
    # By gate, the requirements and files that every failed round since the last PASS has named.
    recurring: dict[ReviewKind, list[str]] = field(default_factory=dict)
    # Today's lines, numbered, at each place that an open finding cites without quoting it.
    cited: dict[Evidence, str] = field(default_factory=dict)
    amendments: list[AmendmentRun] = field(default_factory=list)
    escalations: list[Escalation] = field(default_factory=list)
    escalations_left_out: int = 0
    model_use: list[ModelUse] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    @property
    def findings(self) -> list[TrackedFinding]:
        return self.status.feature.ledger.findings if self.status else self.doubts

    @property
    def is_paused(self) -> bool:
        return self.status is not None and self.status.feature.ledger.pause is not None

    @property
    def is_complete(self) -> bool:
        return self.status is not None and self.status.feature.phase is Phase.COMPLETE


@dataclass(frozen=True)
class ProjectReport:
    """`unreadable` holds the features that could not be opened at all, and `others` those left out."""

    project: str
    at: str
    features: list[FeatureReport]
    is_overview: bool = False
    unreadable: dict[str, str] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        return [
            *self.unreadable.values(),
            *(text for page in self.features for text in page.unreadable),
        ]


def report(target: str | None = None, project_dir: Path | None = None, every: bool = False) -> ProjectReport:
    """Gather what the HTML report shows.

    With `every`, or with no target and no active feature, it covers all features, the paused ones
    first and the complete ones last.
    """
    if not every and (target or _is_any_active(Workspace.find(project_dir))):
        opened = Target.open(target, project_dir)
        page = _Reader(opened.workspace).feature_report(opened)
        others = [
            name for name in opened.workspace.feature_names() if not opened.feature or name != opened.name
        ]
        return ProjectReport(opened.workspace.root.name, now(), [page], others=others)
    workspace = Workspace.find(project_dir)
    if not (names := workspace.feature_names()):
        fix = "Name a spec folder, or start a feature with `vcsdd init NAME`."
        raise InputError("There is no feature to report on.", fix)
    reader, features, unreadable = _Reader(workspace), [], {}
    for name in names:
        try:
            features.append(reader.feature_report(Target.of_feature(workspace, name)))
        except InputError as error:
            unreadable[name] = reader.for_others(str(error))
    features.sort(key=lambda report: (not report.is_paused, report.is_complete))
    return ProjectReport(workspace.root.name, now(), features, len(names) > 1 or not features, unreadable)


def _is_any_active(workspace: Workspace) -> bool:
    return active_feature(workspace) in workspace.feature_names()


class _Reader:
    """Reads the project's code once, however many features there are."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._secrets = workspace.config.secrets
        self._files = Code(workspace.root, workspace.config)
        self._shows_code = workspace.config.feedback.include_code_snippets

    def feature_report(self, target: Target) -> FeatureReport:
        page = FeatureReport(target.name, target.argument, self._workspace.relative(target.spec_dir))
        if target.feature:
            self._add_feature(page, LoadedFeature.load(target))
        with self._noting(page):
            page.trace = traced = trace_of(target, records := evidence_of(target))
            page.doubts = [] if target.feature else untracked_doubts(target, records)
            page.survivors = self._survivors(traced)
            page.checks = current_checks(target, traced.results)
            page.fixes = [
                (name, fix if self._shows_code else replace(fix, diff=""))
                for name, fix in tried_fixes(target)
            ]
            for check, _ in traced.results.checks.values():
                failed = [case.id for case in traced.results.of_check(check.id) if case.outcome == "failed"]
                page.failed_tests |= {check.id: failed} if failed else {}
        with self._noting(page):
            page.amendments = amendment_log(self._workspace.root, target.spec_dir)
        for amendment in (amendment for run in page.amendments for amendment in run.amendments):
            amendment.diff = mask_secrets(amendment.diff, self._secrets)
        self._add_escalations(page, target)
        with self._noting(page):
            page.model_use = model_use(target, [past.judged for past in page.rounds])
        return page

    def for_others(self, message: str) -> str:
        """The page is sent to people who have the project somewhere else."""
        return mask_secrets(ProjectPaths(self._workspace.root).shortened(message), self._secrets)

    def _add_feature(self, page: FeatureReport, loaded: LoadedFeature) -> None:
        page.status = feature_status(loaded.target, loaded)
        page.proofs = obligations(loaded)
        page.rounds = _past_rounds(page.status.feature, loaded.rounds)
        counted = {(past.judged.review, past.judged.digest) for past in page.rounds}
        page.uncounted = [found for found in loaded.rounds if (found.review, found.digest) not in counted]
        page.recurring = {
            gate.approval.kind: _recurring(
                [past for past in page.rounds if past.judged in gate.failed],
                lambda text: [requirement.id for requirement in loaded.spec.cited_in(text)],
            )
            for gate in page.status.gates
        }
        for tracked in page.status.feature.ledger.open_findings:
            for place in tracked.finding.evidence:
                if not place.snippet and (lines := self._cited(place)):
                    page.cited[place] = lines

    def _survivors(self, traced: Trace) -> list[Survivors]:
        def shown(code: str) -> str:
            return mask_secrets(code, self._secrets) if self._shows_code else ""

        grouped: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
        for mutant, hollow in traced.survivors.items():
            original, replacement = map(shown, mutant.versions)
            grouped.setdefault((mutant.location, original, tuple(hollow)), []).append(replacement)
        return [Survivors(*place, replacements) for place, replacements in grouped.items()]

    def _cited(self, place: Evidence) -> str:
        path = self._files.resolve(place.path) if self._shows_code else None
        passage = self._files.cited(replace(place, path=path)) if path else None
        if passage is None:
            return ""
        # Masked before it is cut or numbered, either of which could break up a key.
        lines = mask_secrets(passage.text, self._secrets).split("\n")
        more = "\n   …" if len(lines) > MAX_CITED_LINES else ""
        return passage._replace(lines=tuple(lines[:MAX_CITED_LINES])).numbered + more

    def _add_escalations(self, page: FeatureReport, target: Target) -> None:
        """Bare spec folders share one folder of escalations, and each page's title says whose it is."""
        home = target.feature.folder if target.feature else self._workspace.folder
        pages = sorted(home.glob("escalations/*.md"), reverse=True)
        page.escalations_left_out = len(pages[MAX_ESCALATIONS:])
        for file in pages[:MAX_ESCALATIONS]:
            with self._noting(page):
                found = self._escalation(file)
                title = found.text.partition("\n")[0].replace("\\", "")
                if target.feature or title == f"# Escalation: {target.name}":
                    page.escalations.append(found)

    def _escalation(self, page: Path) -> Escalation:
        path = self._workspace.relative(page)
        if inside(self._workspace.root, page) is None:
            raise InputError(f"{path} leads outside the project.", "Move the file inside it.")
        return Escalation(path, mask_secrets(read_text(page, MAX_ESCALATION_BYTES), self._secrets))

    @contextmanager
    def _noting(self, page: FeatureReport) -> Iterator[None]:
        """One damaged file does not cost the reader the rest of the page."""
        try:
            yield
        except InputError as error:
            page.unreadable.append(self.for_others(str(error)))


def _past_rounds(feature: Feature, on_disk: Sequence[Round]) -> list[PastRound]:
    read = {(round_.review, round_.digest): round_ for round_ in on_disk}
    tracked: dict[tuple[str, str], list[Finding]] = {}
    for finding in feature.ledger.findings:
        tracked.setdefault((finding.origin, finding.edition), []).append(finding.finding)
    return [
        PastRound(judged, found.summary, found.findings, found.notes)
        if (found := read.get((judged.review, judged.digest)))
        else PastRound(judged, "", tracked.get((judged.review, judged.digest), []))
        for judged in feature.ledger.rounds
    ]


def _recurring(failed: list[PastRound], requirements_in: Callable[[str], list[str]]) -> list[str]:
    def named(findings: Sequence[Finding]) -> list[str]:
        words = "\n".join(
            text for finding in findings for text in (*finding.requirements, finding.description)
        )
        return [*requirements_in(words), *(place.path for finding in findings for place in finding.evidence)]

    if len(failed) < 2:
        return []
    common = set.intersection(*(set(named(past.findings)) for past in failed))
    return [name for name in dict.fromkeys(named(failed[-1].findings)) if name in common]


def model_use(target: Target, rounds: Sequence[JudgedRound]) -> list[ModelUse]:
    """Total the model calls made for a feature, by purpose and model."""
    uses: dict[tuple[str, str], ModelUse] = {}
    for purpose, record in (*_reviews(target, rounds), *_analyses(target)):
        if isinstance(record, dict) and record.get("model"):
            key, cost = (purpose, str(record["model"])), amount(record.get("cost"))
            use = uses.setdefault(key, ModelUse(*key))
            use.calls += 1
            use.unpriced += cost is None
            use.cost += cost or 0.0
    return list(uses.values())


def _reviews(target: Target, rounds: Sequence[JudgedRound]) -> Iterator[tuple[str, object]]:
    for judged in rounds:
        account = target.workspace.root / judged.review / REVIEWER_FILE
        if judged.written_by_vcsdd and account.is_file():
            yield f"{judged.kind} review", read_json(account)


def _analyses(target: Target) -> Iterator[tuple[str, object]]:
    return (("analysis", event) for event in events_of(target.workspace, target.name, "model_analysed"))
