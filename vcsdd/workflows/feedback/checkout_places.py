"""Find the file and line in this checkout behind a place that a finding cites."""

from functools import cache, cached_property, partial
from pathlib import Path

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.pipeline.findings import Evidence, Finding
from vcsdd.sources.checks.acceptance import FILE_NAME
from vcsdd.specs.folder import Spec
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import MAX_FILE_BYTES, inside, read_bytes
from vcsdd.workspace.project import repository_root
from vcsdd.workspace.target import Target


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
        return Spec.afresh(self._target)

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


def _lines_of(file: Path) -> list[str]:
    text = searchable_text(read_bytes(file)) if file.stat().st_size <= MAX_FILE_BYTES else ""
    return text.removesuffix("\n").split("\n") if text else []
