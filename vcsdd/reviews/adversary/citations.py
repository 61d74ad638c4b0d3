"""Check each citation against the real file and lines."""

import re
from functools import cache
from pathlib import Path

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import count, visible
from vcsdd.reviews.adversary.answer import QuotedPlace
from vcsdd.reviews.adversary.subject import text_of
from vcsdd.reviews.reading.evidence import places_in
from vcsdd.workspace.files import MAX_FILE_BYTES
from vcsdd.workspace.secrets import Secrets, is_secrets_file, mask_secrets

# What the request puts before a line: its number, or the mark of a diff.
_LINE_NUMBER = re.compile(r"(?m)^ *\d{1,7}(?:  |$)|^\+")
_ELLIPSIS = re.compile(r"\.\.\.|…")


def place_of(citation: QuotedPlace) -> Evidence | None:
    """Turn a reviewer's citation into the place that it names."""
    written = {"filePath": citation.file_path, "lineRange": citation.line_range, "snippet": citation.snippet}
    places = places_in({"evidence": [written]}) if citation.file_path else ()
    return places[0] if places else None


class QuoteChecker:
    """A path may be given from any of `folders`, the first of which is the project."""

    def __init__(self, folders: list[Path], secrets: Secrets) -> None:
        self._paths, self._folders = ProjectPaths(folders[0]), folders[1:]
        self._secrets = secrets
        self._read = cache(self._read_file)

    def checked(self, place: Evidence | None) -> tuple[Evidence | None, str]:
        """The place with its path from the project, and why it is unverified, if it is."""
        if place is None:
            return None, "it cites no file"
        name, lines = self._read(place.path)
        if lines is None:
            return place, "the project has no such text file"
        start, end = place.start_line, place.end_line or place.start_line
        place = Evidence(name, start, end, place.snippet)
        if not start or not end:
            return place, "it cites no lines"
        if end > len(lines):
            return place, f"the file has only {count(len(lines), 'line')}"
        if place.snippet and not self._quotes(place.snippet, "\n".join(lines[start - 1 : end])):
            return place, "the quoted text is not on those lines"
        return place, ""

    def line_of(self, word: str, path: str) -> Evidence:
        lines = enumerate(self._read(path)[1] or (), 1)
        at = next((at for at, line in lines if re.search(rf"\b{re.escape(word)}\b", line)), None)
        return Evidence(path, at, at)

    def _read_file(self, written: str) -> tuple[str, list[str] | None]:
        root = self._paths.root
        if path := self._paths.cited(written, self._folders):
            name = path.relative_to(root).as_posix()
            text = None if is_secrets_file(name) else text_of(root, name, MAX_FILE_BYTES)
            if text is not None:
                return name, text.removesuffix("\n").split("\n")
        return written, None

    def _quotes(self, snippet: str, text: str) -> bool:
        """The reviewer saw the lines numbered and masked, and may leave out their middle."""
        shown = _squeezed(visible(mask_secrets(text, self._secrets)))
        return any(
            all(_squeezed(part) in shown for part in _ELLIPSIS.split(quote))
            for quote in (snippet, _LINE_NUMBER.sub("", snippet))
        )


def _squeezed(text: str) -> str:
    return "".join(text.split())
