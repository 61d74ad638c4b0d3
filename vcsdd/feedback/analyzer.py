"""Explain failed checks and findings: always by rules, and then by a model if there is one."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vcsdd.codebase.passages import Code
from vcsdd.codebase.project import Project
from vcsdd.evidence.checks.reports import read_report, report_from_json
from vcsdd.evidence.checks.results import VerifyReport
from vcsdd.feedback.explained import Explained, link_to_spec
from vcsdd.feedback.finding_rules import explain_finding
from vcsdd.feedback.problems import FailedChecks, Problem, problems_in
from vcsdd.feedback.records import AnalysisInput, FailureAnalysis, FeedbackResult
from vcsdd.llm import Model, ModelError
from vcsdd.llm.choose import fall_back_to_rules, model_for
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.routing import Router
from vcsdd.pipeline.text import count
from vcsdd.specs.folder import Spec
from vcsdd.workspace.config import Config
from vcsdd.workspace.files import parse_json
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.secrets import Secrets, mask_secrets

if TYPE_CHECKING:
    from vcsdd.feedback.fixes.search import Search
    from vcsdd.feedback.fixes.trial import Trial

__all__ = ["ANALYZERS", "FeedbackAnalyzer", "analyse"]

ANALYZERS = ("auto", "rules", "llm")
_EFFORT_POINTS = {"critical": 3, "major": 2, "minor": 1}
_logger = logging.getLogger(__name__)


class FeedbackAnalyzer:
    """`config` defaults to the project's, and `llm` to the model that the config names, if it names one."""

    def __init__(self, config: Config | None = None, llm: Model | None = None) -> None:
        self.config = config
        self.llm = llm

    async def analyze(
        self,
        verify_report: dict[str, Any] | str | Path,
        spec_dir: str | Path,
        project_dir: str | Path | None = None,
    ) -> FeedbackResult:
        """`verify_report` is a report as a dict or as JSON text, or the path of one. Nothing is written.

        If the model fails, this logs a warning and gives the rules' analysis: see the result's `analyzer`.
        """
        import asyncio

        return await asyncio.to_thread(self._analyze, verify_report, Path(spec_dir), project_dir)

    def _analyze(self, report: object, spec_dir: Path, project_dir: str | Path | None) -> FeedbackResult:
        if project_dir is not None and not spec_dir.exists():
            spec_dir = project_dir / spec_dir
        if not spec_dir.is_dir():
            raise InputError(f"The spec folder {spec_dir} does not exist.")
        workspace = Workspace.find(project_dir, near=spec_dir)
        case = AnalysisInput(
            workspace.root, spec_dir.resolve(), tuple(_read(report, workspace.root).failures)
        )
        return analyse(case, workspace, save=False, config=self.config, model=self.llm)


def analyse(
    case: AnalysisInput,
    workspace: Workspace,
    *,
    analyzer: str = "auto",
    save: bool = True,
    config: Config | None = None,
    model: Model | None = None,
    spec: Spec | None = None,
) -> FeedbackResult:
    """The most urgent failures, explained. When the model fails, `auto` warns and `llm` raises ModelError."""
    if analyzer not in ANALYZERS:
        raise InputError(f"There is no analyser {analyzer!r}.", f"Use {', '.join(ANALYZERS)}.")
    config = config or workspace.config
    spec = spec or Spec.load(case.spec_dir)
    with _trial_of(case, spec, workspace, config) as trial:
        result = _Analysis(case, spec, workspace, config, trial).result(analyzer, model, save)
        if trial:
            result.patch = trial.combined(failure.fix for failure in result.failures if failure.fix)
    result.summary = result.summary or _summary(result)
    return result


@contextmanager
def _trial_of(
    case: AnalysisInput, spec: Spec, workspace: Workspace, config: Config
) -> Iterator["Trial | None"]:
    if not case.trial_checks:
        yield None
        return
    from vcsdd.codebase.scratch.copies import scratch_copies
    from vcsdd.feedback.fixes.trial import Trial

    with scratch_copies(config, Project.of(workspace).tests) as copies:
        yield Trial(
            copies, case.trial_checks, "\n".join(requirement.text for requirement in spec.requirements)
        )


@dataclass
class _Analysis:
    case: AnalysisInput
    spec: Spec
    workspace: Workspace
    config: Config
    trial: "Trial | None"

    def __post_init__(self) -> None:
        self._problems = problems_in(self.case, Router(self.config.routing))
        self._code = Code(self.case.root, self.config)

    def result(self, analyzer: str, model: Model | None, save: bool) -> FeedbackResult:
        """A model's analysis over the rules', or else the rules' with a search for a fix."""
        result, explained = self._by_rules()
        asked = [own for own in explained if self.case.settled.isdisjoint(own.failure.keys)]
        cost: float | None = 0.0
        if asked and analyzer != "rules":
            try:
                if model := model or model_for(analyzer, self.config, self.case.root):
                    from vcsdd.feedback.consult import Consultation

                    parts = self.spec, self.workspace, self.config, self._code, self.trial
                    Consultation(model, asked, *parts).improve(result, save)
                    return result
                _logger.info("Analysing with the rules analyser: no model is configured.")
            except ModelError as error:
                fall_back_to_rules(analyzer, error)
                cost = error.cost
        if self.trial:
            from vcsdd.feedback.fixes.search import Search

            result, _ = self._by_rules(Search(self.trial))
        result.total_cost, result.cost_known = cost or 0.0, cost is not None
        return result

    def _by_rules(self, search: "Search | None" = None) -> tuple[FeedbackResult, list[Explained]]:
        most, unexplained = self.config.feedback.max_suggestions, deque(self._problems)
        explained: list[Explained] = []
        while unexplained and len(explained) < most:
            explained += self._explain(unexplained.popleft(), search)
        omitted, explained = len(unexplained) + len(explained[most:]), explained[:most]
        for explanation in explained:
            _mask(link_to_spec(explanation, self.spec).failure, self.config.secrets)
        result = FeedbackResult([explanation.failure for explanation in explained], omitted=omitted)
        result.estimated_effort = _effort(result)
        return result, explained

    def _explain(self, problem: Problem, search: "Search | None") -> list[Explained]:
        if isinstance(problem, FailedChecks):
            from vcsdd.feedback.check_rules import explain_checks

            return explain_checks(problem, self.case, self.spec, self._code, self.workspace, search)
        return [explain_finding(problem, self.spec, self._code)]


def _mask(failure: FailureAnalysis, secrets: Secrets) -> None:
    """A work order is a prompt, and a report is a log."""
    failure.root_cause = mask_secrets(failure.root_cause, secrets)
    failure.suggestion = mask_secrets(failure.suggestion, secrets)
    failure.excerpt = mask_secrets(failure.excerpt, secrets)
    failure.command = mask_secrets(failure.command, secrets)
    failure.located_note = mask_secrets(failure.located_note, secrets)
    texts = failure.requirement_texts
    failure.requirement_texts = {name: mask_secrets(text, secrets) for name, text in texts.items()}


def _effort(result: FeedbackResult) -> str:
    points = sum(_EFFORT_POINTS[failure.severity] for failure in result.failures) + result.omitted
    return "small" if points <= 3 else "medium" if points <= 12 else "large"


def _summary(result: FeedbackResult) -> str:
    if not result.failures:
        return "No failures to analyze"
    more = f"; {result.omitted} more not shown" if result.omitted else ""
    return f"{count(len(result.failures), 'failure')} analyzed, {result.critical_count} critical{more}"


def _read(report: object, root: Path) -> VerifyReport:

    if isinstance(report, str) and report.lstrip("\ufeff \t\r\n").startswith(("{", "[")):
        return report_from_json(parse_json(report.encode(errors="replace"), Path("verify_report")))
    return read_report(Path(report), root) if isinstance(report, str | Path) else report_from_json(report)
