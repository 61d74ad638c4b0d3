"""The checks that look at files: `files_exist`, `pattern_present` and `pattern_absent`."""

import logging
import math
import os
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, chain, islice
from pathlib import Path

import regex
from wcmatch import glob

from vcsdd.codebase.files import candidates, files_through_links, may_quote
from vcsdd.evidence.checks.acceptance import FILE_NAME, Check
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.globs import spelled_out
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import inside, read_bytes
from vcsdd.workspace.secrets import mask_secrets

MAX_PATTERN_SECONDS = 5
MAX_PATTERN_LENGTH = 2000
MAX_REPEATS = 100_000
MAX_PLACES = 50
_GLOB_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX

logger = logging.getLogger(__name__)

Fault = tuple[str, tuple[Evidence, ...]]


def find_fault(check: Check, root: Path, timeout: float) -> Fault | None:
    """What is wrong and where, or None when the check passes. Raises TimeoutError past `timeout`."""
    written = check.glob + check.paths
    if check.type == "files_exist":
        missing = [
            path for path in written if not os.path.exists(root / path) and not _files(check, [path], root)[0]
        ]
        return (f"Missing: {some(missing, 20)}.", tuple(map(Evidence, missing))) if missing else None
    files, outward_links = _files(check, written, root)
    if outward_links and check.type == "pattern_absent":
        problem = f"A link that leads outside the project cannot be searched: {some(outward_links, 20)}."
        fix = "Narrow the glob, or list the link in .gitignore."
        return f"{problem} {fix}", tuple(map(Evidence, outward_links[:MAX_PLACES]))
    if not files:
        return f"No file matches {some(written)}, so nothing was checked.", ()
    present = check.type == "pattern_present"
    faults = list(islice(_faults(check, files, root, time.monotonic() + timeout), MAX_PLACES + 1))
    if not faults:
        return None
    lines = [line for line, _ in faults[:MAX_PLACES]] + (
        ["... and more."] if len(faults) > MAX_PLACES else []
    )
    heading = "A required pattern is missing" if present else "A forbidden pattern is present"
    return "\n".join([f"{heading} ({count(len(files), 'file')} searched):", *lines]), tuple(
        place for _, place in faults[:MAX_PLACES]
    )


def _files(check: Check, globs: list[str], root: Path) -> tuple[list[str], list[str]]:
    """The files that the globs match, and the links through which they would leave the project.

    What git ignores is left out, unless a glob names only such files, as `dist/*.js` does.
    """
    own, outward_links = files_through_links(root)
    found: set[str] = set()
    leaving: set[str] = set()
    unmatched = []
    for written in globs:
        pattern = written
        if os.path.exists(root / written):
            pattern = glob.escape(os.path.normpath(written), unix=True) + "/**" * (root / written).is_dir()
        try:
            # A pattern that is too large to spell out must still reach wcmatch whole, and be refused.
            patterns = [pattern.removeprefix("./")]
            patterns += (folder for folder in spelled_out(patterns[0]) if folder.endswith("/**"))
            matched = glob.globfilter(list(candidates(own, patterns[0])), patterns, flags=_GLOB_FLAGS)
            leaving.update(link for link in outward_links if _reaches(patterns, link, root))
            if not matched and not glob.is_magic(pattern.partition("/")[0], flags=_GLOB_FLAGS | glob.BRACE):
                on_disk = glob.iglob(patterns, flags=_GLOB_FLAGS, root_dir=root)
                matched = [file for file in on_disk if inside(root, file) and (root / file).is_file()]
        except Exception as error:  # wcmatch's limit on braces has no public exception.
            raise _refusal(check, f"the glob {one_line(written, 60)} cannot be used: {error}") from None
        found.update(matched)
        if not matched:
            unmatched.append(written)
    # When nothing at all matches, the check fails and says so itself.
    for written in unmatched if found else ():
        logger.warning("%s: check %s: %s matches no file.", FILE_NAME, check.id, written)
    return sorted(found), sorted(leaving)


def _reaches(patterns: list[str], link: str, root: Path) -> bool:
    """Whether a glob matches the link or, if that is a folder, could match something in it."""
    if (root / link).is_dir():
        leading = (accumulate(pattern.split("/"), "{}/{}".format) for pattern in patterns)
        patterns = list(chain.from_iterable(leading))
    return glob.globmatch(link, patterns, flags=_GLOB_FLAGS)


def _faults(check: Check, files: list[str], root: Path, deadline: float) -> Iterator[tuple[str, Evidence]]:
    patterns = compiled_patterns(check)
    for file in files:
        text = searchable_text(read_bytes(root / file))
        for pattern in patterns:
            if time.monotonic() > deadline:
                raise TimeoutError
            if check.type == "pattern_absent":
                for place in _places(text, _starts(check, pattern, text, file, MAX_PLACES + 1), file):
                    if may_quote(root, file):
                        yield f"{place.location}: `{pattern.pattern}` matches: {place.snippet}", place
                    else:
                        yield f"{place.location}: `{pattern.pattern}` matches.", replace(place, snippet="")
            elif not _starts(check, pattern, text, file, 1):
                yield f"{file}: no match for `{pattern.pattern}`", Evidence(file)


def _starts(check: Check, pattern: regex.Pattern[str], text: str, file: str, most: int) -> list[int]:
    try:
        return [found.start() for found in islice(pattern.finditer(text, timeout=MAX_PATTERN_SECONDS), most)]
    except (TimeoutError, MemoryError):
        problem = f"`{one_line(pattern.pattern, 60)}` ran past the limit of {MAX_PATTERN_SECONDS} s on {file}"
        raise _refusal(check, problem, "Simplify it: a repeat inside a repeat is the usual cause.") from None


def _places(text: str, starts: list[int], file: str) -> Iterator[Evidence]:
    for line_start in dict.fromkeys(text.rfind("\n", 0, start) + 1 for start in starts):
        line = text[line_start : line_start + 2000].partition("\n")[0]
        # Masked before it is cut, since such checks often hunt for keys.
        yield Evidence(file, text.count("\n", 0, line_start) + 1, snippet=one_line(mask_secrets(line), 200))


def compiled_patterns(check: Check) -> list[regex.Pattern[str]]:
    """Compile a check's patterns, and refuse any that is invalid or over the limits."""
    patterns = []
    for written in check.patterns:
        label = f"`{one_line(written, 60)}`"
        if len(written) > MAX_PATTERN_LENGTH or _repeats(written) > MAX_REPEATS:
            limits = f"{MAX_PATTERN_LENGTH:,} characters or {MAX_REPEATS:,} counted repeats"
            raise _refusal(check, f"{label} is over the limit of {limits}", "Simplify it.")
        try:
            patterns.append(regex.compile(written, regex.IGNORECASE | regex.MULTILINE))
        except (regex.error, RecursionError, ValueError, KeyError) as error:
            fix = "To match ( [ * + or ? itself, put a backslash before it."
            raise _refusal(check, f"{label} is not a regular expression: {error}", fix) from None
    return patterns


def _repeats(pattern: str) -> int:
    """At most how many copies compiling makes, which no timeout covers: repeats of groups multiply."""
    counts = [(after, int(number)) for after, number in re.findall(r"(\)\s*)?\{(\d+)", pattern)]
    groups = math.prod(max(number, 1) for after, number in counts if after)
    return groups * max((number for after, number in counts if not after and number), default=1)


def _refusal(check: Check, problem: str, fix: str = "") -> InputError:
    return InputError(f"{FILE_NAME}: check {check.id}: {problem}.", fix)
