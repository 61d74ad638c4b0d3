"""The hardening reports in a feature's `verification` folder, and whether each still holds."""

import json
import re
from collections.abc import Iterator
from functools import cached_property

from vcsdd.codebase.wording import wording_digest
from vcsdd.pipeline.ledger import SeenReport
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.text import digest, one_line
from vcsdd.referee.gaps import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.specs.document import Document
from vcsdd.workspace.files import read_text

# The files and sections that the VCSDD plugin asks for.
REPORT_SECTIONS = {
    "verification-report.md": ("Proof Obligations", "Summary"),
    "security-report.md": ("Tooling", "Summary"),
    "purity-audit.md": ("Declared Boundaries", "Observed Boundaries", "Summary"),
}
_PLACEHOLDER = re.compile(r"(?i)[a-z]|x+|todo|tbd|tbc|fixme|placeholder")


class HardeningReports:
    """Strict mode needs them, written by hand, and they go stale with the code. Lean mode asks for none."""

    def __init__(self, loaded: LoadedFeature) -> None:
        self._loaded, self._seen = loaded, loaded.ledger.reports
        self._folder = loaded.feature.folder / "verification"
        self._is_strict = loaded.ledger.mode is Mode.STRICT

    def gaps(self) -> Iterator[Gap]:
        """What keeps the reports from opening the gate."""
        if not self._is_strict:
            return
        for name in REPORT_SECTIONS:
            yield from self._gaps_of(name)
        if not any(
            path.is_file() and path.name[0] != "." for path in (self._folder / "security-results").rglob("*")
        ):
            problem = f"{self._shown('security-results')} holds no file."
            yield Gap(
                "security_results",
                problem,
                "Save a security scanner's output there.",
                work_of=Phase.HARDENING,
            )

    def saying_nothing(self) -> list[str]:
        """A sentence for each report that holds only placeholders."""
        return [self._says_nothing(name) for name in REPORT_SECTIONS if self._is_placeholder(name)]

    def note_hand_written(self) -> None:
        """Bind each new or edited report to the code, if that is still the code that was approved."""
        if self._is_strict and self._loaded.approval(ReviewKind.IMPLEMENTATION).holds:
            for name in filter(self._text, REPORT_SECTIONS):
                if not self._is_as_seen(name) or not self._is_stale(name):
                    self._seen[name] = SeenReport(self._digest(name), self._code)

    def _gaps_of(self, name: str) -> Iterator[Gap]:
        phase, place = self._loaded.feature.phase, self._shown(name)
        if missing := [section for section, text in self._sections(name).items() if not text]:
            problem = "has a section missing or empty" if (self._folder / name).exists() else "does not exist"
            fix = f"Write {', '.join(f'`## {section}`' for section in missing)} in it, each with text."
            yield Gap("hardening_report", f"{place} {problem}.", fix, work_of=Phase.HARDENING)
        elif self._is_placeholder(name) and (phase is Phase.HARDENING or name in self._seen):
            fix = "Write what was checked, and the result."
            yield Gap("hardening_report", self._says_nothing(name), fix, work_of=Phase.HARDENING)
        elif phase is not Phase.COMPLETE and self._is_stale(name):
            fix = "Check it against the code, and edit it. If it still holds, add a line that says so."
            yield Gap("hardening_report_stale", f"{place} was written for code that has since changed.", fix)

    def _says_nothing(self, name: str) -> str:
        return f"{self._shown(name)} holds only placeholders, and is evidence of nothing."

    def _is_placeholder(self, name: str) -> bool:
        words = re.findall(r"\w+", " ".join(self._sections(name).values()))
        return bool(self._text(name)) and all(map(_PLACEHOLDER.fullmatch, words))

    def _is_stale(self, name: str) -> bool:
        return self._is_as_seen(name) and set(self._code).isdisjoint(self._seen[name].code)

    def _is_as_seen(self, name: str) -> bool:
        return name in self._seen and self._seen[name].text == self._digest(name)

    @cached_property
    def _code(self) -> list[str]:
        change = self._loaded.target.change()
        edits = {file.path: wording_digest(file.path, file.new.text) for file in change.source}
        forms = [self._loaded.target.content.source, *([edits] if change.has_base else [])]
        return [digest(json.dumps(form, sort_keys=True)) for form in forms]

    def _sections(self, name: str) -> dict[str, str]:
        """The text of each section that a report needs, with that under its subheadings."""
        document = Document(self._text(name), self._folder / name)
        texts = dict.fromkeys(REPORT_SECTIONS[name], "")
        for heading, blocks in document.sections.items():
            body = (document.between(block.first, block.last) for block in blocks if block.kind != "heading")
            text = "\n".join(body)
            for section in texts:
                texts[section] += text if section.lower() in one_line(heading.title).lower() else ""
        return texts

    def _digest(self, name: str) -> str:
        return wording_digest(name, self._text(name))

    def _text(self, name: str) -> str:
        return read_text(self._folder / name) if (self._folder / name).is_file() else ""

    def _shown(self, name: str) -> str:
        return self._loaded.target.workspace.relative(self._folder / name)
