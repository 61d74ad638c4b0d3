"""The hardening reports in a feature's `verification` folder: who wrote each, and whether it still holds."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from vcsdd.codebase.wording import wording_digest
from vcsdd.pipeline.ledger import SeenReport
from vcsdd.pipeline.phases import Mode, Phase, ReviewKind
from vcsdd.pipeline.text import digest, one_line
from vcsdd.referee.gates import Gap
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.specs.document import Document
from vcsdd.workspace.files import read_text
from vcsdd.workspace.transaction import Transaction

# The files and sections that the VCSDD plugin asks for.
REPORT_SECTIONS = {
    "verification-report.md": ("Proof Obligations", "Summary"),
    "security-report.md": ("Tooling", "Summary"),
    "purity-audit.md": ("Declared Boundaries", "Observed Boundaries", "Summary"),
}
# What vcsdd leaves where a scanner's output belongs.
NO_SCAN = "security-results/no-scan.txt"
_PLACEHOLDER = re.compile(r"(?i)[a-z]|x+|todo|tbd|tbc|fixme|placeholder")


class HardeningReports:
    """In lean mode vcsdd writes what is missing. In strict mode all are written by hand, and go stale."""

    def __init__(self, loaded: LoadedFeature) -> None:
        self._loaded, self._seen = loaded, loaded.ledger.reports
        self._folder = loaded.feature.folder / "verification"
        self._is_strict = loaded.ledger.mode is Mode.STRICT

    def gaps(self) -> list[Gap]:
        """What keeps the reports from opening the gate."""
        is_under_way = self._loaded.feature.phase is not Phase.COMPLETE
        left_to_vcsdd = self.left_to_vcsdd if is_under_way else []
        gaps = [gap for name in REPORT_SECTIONS if name not in left_to_vcsdd for gap in self._gaps_of(name)]
        if not self.scans and NO_SCAN not in left_to_vcsdd and (self._is_strict or not self._text(NO_SCAN)):
            problem = f"{self._shown('security-results')} holds no file."
            gaps.append(Gap("security_results", problem, "Save a security scanner's output there."))
        return gaps

    @cached_property
    def scans(self) -> list[str]:
        """The files in `security-results` that someone saved there."""
        found = (path for path in sorted((self._folder / "security-results").rglob("*")) if path.is_file())
        names = (path.relative_to(self._folder).as_posix() for path in found if path.name[0] != ".")
        return [name for name in names if not self._is_vcsdds(name)]

    @cached_property
    def left_to_vcsdd(self) -> list[str]:
        """The files that are missing, and those that vcsdd wrote and nobody has edited."""
        names = [] if self._is_strict else [*REPORT_SECTIONS, *([] if self.scans else [NO_SCAN])]
        return [name for name in names if not (self._folder / name).exists() or self._is_vcsdds(name)]

    def saying_nothing(self) -> list[str]:
        """A sentence for each report that holds only placeholders."""
        return [self._says_nothing(name) for name in REPORT_SECTIONS if self._is_placeholder(name)]

    def note_hand_written(self) -> None:
        """Bind each new or edited report to the code, if that is still the code that was approved."""
        if self._is_strict and self._loaded.approval(ReviewKind.IMPLEMENTATION).holds:
            for name in filter(self._text, REPORT_SECTIONS):
                if not self._is_as_seen(name) or not self._is_stale(name):
                    self._seen[name] = SeenReport(self._digest(name), self._code)

    def stage(self, transaction: Transaction, texts: Mapping[str, str]) -> list[str]:
        """Write the files that are left to vcsdd, from `texts`. Gives the names of those that are new."""
        new = [name for name in self.left_to_vcsdd if not (self._folder / name).exists()]
        if self.scans and self._is_vcsdds(NO_SCAN):
            transaction.remove(self._folder / NO_SCAN)
        for name in self.left_to_vcsdd:
            transaction.write(self._folder / name, texts[name].encode())
            self._seen[name] = SeenReport(wording_digest(name, texts[name]), written_by_vcsdd=True)
        return new

    def _gaps_of(self, name: str) -> Iterator[Gap]:
        ledger, place = self._loaded.ledger, self._shown(name)
        if missing := [section for section, text in self._sections(name).items() if not text]:
            problem = "has a section missing or empty" if (self._folder / name).exists() else "does not exist"
            fix = f"Write {', '.join(f'`## {section}`' for section in missing)} in it, each with text."
            if not self._is_strict and self._loaded.feature.phase is not Phase.COMPLETE:
                fix += " Or delete it, and vcsdd writes it from what it ran."
            yield Gap("hardening_report", f"{place} {problem}.", fix)
        elif not self._is_strict:
            return
        elif self._is_placeholder(name) and ledger.begun_in_format > 1 and not ledger.is_from_plugin:
            yield Gap("hardening_report", self._says_nothing(name), "Write what was checked, and the result.")
        elif self._loaded.feature.phase is not Phase.COMPLETE and self._is_stale(name):
            fix = "Check it against the code, and edit it. If it still holds, add a line that says so."
            yield Gap("hardening_report_stale", f"{place} was written for code that has since changed.", fix)

    def _says_nothing(self, name: str) -> str:
        return f"{self._shown(name)} holds only placeholders, and is evidence of nothing."

    def _is_placeholder(self, name: str) -> bool:
        words = re.findall(r"\w+", " ".join(self._sections(name).values()))
        return bool(self._text(name)) and all(map(_PLACEHOLDER.fullmatch, words))

    def _is_stale(self, name: str) -> bool:
        return self._is_as_seen(name) and set(self._code).isdisjoint(self._seen[name].code)

    def _is_vcsdds(self, name: str) -> bool:
        return self._is_as_seen(name) and self._seen[name].written_by_vcsdd

    def _is_as_seen(self, name: str) -> bool:
        return name in self._seen and self._seen[name].text == self._digest(name)

    @cached_property
    def _code(self) -> list[str]:
        from vcsdd.codebase.change import change_of

        change = change_of(self._loaded.feature)
        edits = {file.path: wording_digest(file.path, file.new.text) for file in change.source}
        forms = [self._loaded.content.source, *([edits] if change.has_base else [])]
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
