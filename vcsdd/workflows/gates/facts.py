"""Look up what the gates ask about a feature."""

from pathlib import Path

from vcsdd.pipeline.approvals import Approval
from vcsdd.pipeline.gates import ContractFacts, Gap, SpecFacts
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.text import one_line
from vcsdd.specs.document import Document
from vcsdd.workflows.feature.loaded import LoadedFeature
from vcsdd.workspace.contract import contract_in_force, contract_path
from vcsdd.workspace.files import read_text

_REPORTS = {
    "verification-report.md": ("Proof Obligations", "Summary"),
    "security-report.md": ("Tooling", "Summary"),
    "purity-audit.md": ("Declared Boundaries", "Observed Boundaries", "Summary"),
}


class GateFacts:
    def __init__(self, loaded: LoadedFeature) -> None:
        self._loaded = loaded
        self._relative = loaded.target.workspace.relative
        self.name = loaded.target.argument
        self.ledger = loaded.ledger

    def approval(self, kind: ReviewKind) -> Approval:
        return self._loaded.approval(kind)

    def spec(self) -> SpecFacts:
        spec = self._loaded.spec
        return SpecFacts(
            self._relative(spec.directory),
            self._relative(spec.requirements_file) if spec.requirements_file else None,
            bool(spec.requirements),
            spec.has_architecture(),
            [(f"{self._relative(path)}:{line}", words) for path, line, words in spec.clarifications()],
        )

    def contract(self) -> ContractFacts:
        feature = self._loaded.feature
        if found := contract_in_force(feature):
            return ContractFacts(self._relative(found.path), True, found.status == "approved", found.criteria)
        return ContractFacts(self._relative(contract_path(feature, max(feature.state.sprint, 1))))

    def report_gaps(self) -> list[Gap]:
        folder = self._loaded.feature.folder / "verification"
        gaps = []
        for name, sections in _REPORTS.items():
            path = folder / name
            if missing := _missing_sections(path, sections):
                problem = "has a section missing or empty" if path.is_file() else "does not exist"
                fix = f"Write {', '.join(f'`## {section}`' for section in missing)} in it, each with text."
                gaps.append(Gap("hardening_report", f"{self._relative(path)} {problem}.", fix))
        results = folder / "security-results"
        if not any(path.is_file() and not path.name.startswith(".") for path in results.rglob("*")):
            fix = "Save a security scanner's output there."
            gaps.append(Gap("security_results", f"{self._relative(results)} holds no file.", fix))
        return gaps


def hand_edit_gaps(loaded: LoadedFeature) -> list[Gap]:
    """Report edits by hand to `state.json` as a gap, with the way to mend it."""
    edits, name = loaded.feature.hand_edits(), loaded.target.argument
    fix = f"Restore it from git, or run `vcsdd reopen {name} --to {loaded.ledger.phase} --reason TEXT`."
    return [Gap("hand_edited", f"state.json was edited by hand: {'; '.join(edits)}.", fix)] if edits else []


def _missing_sections(path: Path, sections: tuple[str, ...]) -> list[str]:
    """List the sections that have no text under their heading, nor under one of its subheadings."""
    document = Document(read_text(path) if path.is_file() else "", path)
    filled = [
        one_line(heading.title).lower()
        for heading, blocks in document.sections.items()
        if any(block.kind != "heading" for block in blocks)
    ]
    return [section for section in sections if not any(section.lower() in title for title in filled)]
