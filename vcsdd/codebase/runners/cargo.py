"""`cargo test`: each binary's tests in turn, or the errors that kept it from being built."""

import posixpath
import re
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import cargo_calls
from vcsdd.codebase.runners.runner import Detected, Folder, Invocation, Runner, Selection, Setup, home_of
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.settings import document, values_at
from vcsdd.codebase.runners.summaries import Summary, miscount, summaries_of_parts
from vcsdd.pipeline.evidence import Result

_OUTCOMES: dict[str, Literal["passed", "failed", "skipped"]] = {
    "ok": "passed",
    "FAILED": "failed",
    "ignored": "skipped",
}
_BINARY = r" +(?:Running (?:unittests )?(\S+) \(.*[/\\](\w+)-[0-9a-f]+(?:\.exe)?\)|Doc-tests (\S+))$"
_TEST = r"test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (ok|FAILED|ignored)\b"
# Under `--nocapture`, a test's output may come before these words and after them.
_STARTED = r"test ([\w:]+)(?: - should panic)? \.\.\."
_RUNNING = r"running (\d+) tests?$"
_UNBUILT = r"error: could not compile `([^`]+)`"
_TARGET_OPTION = "--(?:lib|bin|example|test|bench|doc|all-targets)"
NEXTEST_START = r" +Starting \d+ tests? across "


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """Read test results from the output of `cargo test`."""
    lines = _outside_nextest(lines)
    cases: list[Result] = []
    taken: set[str] = set()
    start, binary, source = 0, "", ""
    for at, line in enumerate(lines):
        if found := re.match(_BINARY, line):
            binary = found[2] or found[3]
            source = _source(found[1], binary, taken, paths) if found[1] else ""
            binary = binary_name(binary, found[1] or "", source)
        elif re.match(_RUNNING, line):
            start = at
        elif line.startswith("test result: "):
            cases += _binary_cases(binary, source, lines[start:at], paths)
            start = at
        elif found := re.match(_UNBUILT, line):
            details = "\n".join(lines[start:at])
            cases.append(Result(found[1], found[1], "failed", None, line, details, True))
            start = at + 1
    return cases


def _source(written: str, binary: str, taken: set[str], paths: ProjectPaths) -> str:
    """Cargo names a file from its crate's folder, and runs a workspace's crates in order of their names."""
    files = {
        f"{folder}{written}": name
        for folder, name in sorted(paths.crates.items(), key=lambda crate: crate[1])
    }
    fitting = [file for file in files if file not in taken and (paths.root / file).is_file()]
    named = [file for file in fitting if files[file] == binary and written.startswith("src")]
    source = next(iter(named or fitting), written)
    taken.add(source)
    return source


def binary_name(name: str, written: str, source: str) -> str:
    """What a binary's tests are known by. Two crates of a workspace may each have a tests/api.rs."""
    return source.removesuffix(".rs") if source != written and written.startswith("tests") else name


def _outside_nextest(lines: list[str]) -> list[str]:
    """nextest starts a binary for each test, and may show what that prints."""
    kept, is_outside = [], True
    for line in lines:
        is_outside = bool(
            not re.match(NEXTEST_START, line) if is_outside else re.match(r" +Summary \[", line)
        )
        if is_outside:
            kept.append(line)
    return kept


def _binary_cases(binary: str, source: str, lines: list[str], paths: ProjectPaths) -> Iterator[Result]:
    """The closing list of failures decides, since a test may print `ok` just where its result belongs."""
    headings = [at for at, line in enumerate(lines) if line in ("failures:", "successes:")]
    listing = lines[: headings[0]] if headings else lines
    words = {found[1]: "ok" for line in listing for found in re.finditer(_STARTED, line)}
    words |= {found[1]: found[2] for line in listing if (found := re.match(_TEST, line))}
    if headings and lines[headings[-1]] == "failures:":
        failed = [line.strip() for line in lines[headings[-1] :] if line.startswith("    ")]
        # With -q, only the failures are named.
        words |= dict.fromkeys(failed, "FAILED")
    panics = sections(listing, r"thread '([^']+)'.* panicked at ", _STARTED)
    printed = {found[1]: f"{found.string}\n{body}" for found, body in panics}
    captured = sections(lines, r"---- (.+) stdout ----$", r"(?:failures|successes):$")
    printed |= {found[1]: body for found, body in captured}
    for test, word in words.items():
        yield case_of(binary, source, test, word, printed.get(test, ""), paths)


def case_of(binary: str, source: str, test: str, word: str, printed: str, paths: ProjectPaths) -> Result:
    """One test of the binary that is built from `source`. The `word` is cargo's own for its outcome."""
    # A doctest's name holds its line, which moves with every edit above it.
    name = re.sub(r" \(line \d+\)$", "", test)
    file = paths.file(name.partition(" - ")[0]) if name != test else _module_file(source, name, paths)
    details = printed if word == "FAILED" else ""
    test_id = f"{binary}::{name}" if binary else name
    return Result(test_id, name.rpartition("::")[2], _OUTCOMES[word], file, "", details)


def _miscount(lines: list[str], cases: list[Result]) -> str:
    """A binary says how many tests it has before it runs them, so one that aborts is noticed too."""
    counts = [int(found[1]) for line in _outside_nextest(lines) if (found := re.match(_RUNNING, line))]
    # trybuild lists the files that it compiles as if they were tests.
    tests = [case for case in cases if not case.is_load_error and not re.search(r"\.rs(?: \[.*)?$", case.id)]
    return miscount([sum(counts)], len(tests))


def _module_file(source: str, test: str, paths: ProjectPaths) -> str | None:
    """`cart::tests::adds` is in cart/tests.rs, else in cart.rs, else in the binary's own source."""
    modules = test.split("::")[:-1][:16]
    stems = [posixpath.join(posixpath.dirname(source), *modules[:n]) for n in range(len(modules), 0, -1)]
    for candidate in [*(stem + ending for stem in stems for ending in (".rs", "/mod.rs")), source]:
        if (file := paths.file(candidate)) and (paths.root / file).is_file():
            return file
    return None


def summaries(lines: list[str]) -> list[Summary]:
    """Each binary has a line. Cargo then names the targets that failed, which is all that `tail -1` keeps."""
    return summaries_of_parts(
        lines,
        failed=r"test result: FAILED\. \d+ passed; "
        r"|error: (?:(?:doc)?test failed, to rerun|\d+ targets? failed)"
        rf"|{_UNBUILT}|    `(?:-p \S+ )?--(?:lib|doc|(?:test|bin) \S+)`$",
        passed=r"test result: ok\. ",
        started=_RUNNING,
        ended=r"^(?:test .* \.\.\. )?ok$",
    )


def _detect(folder: Folder) -> Detected | None:
    return Detected("cargo test --workspace --no-fail-fast") if "Cargo.toml" in folder.files else None


def _reaches(outer: Folder, inner: Folder) -> bool:
    """A crate in a workspace's folder must be a member, unless it is excluded or a workspace itself."""
    try:
        workspace, own = (
            tomllib.loads(folder.text("Cargo.toml")).get("workspace") for folder in (outer, inner)
        )
        if workspace is None or own is not None:
            return False
        return not any(map(Path(outer.name_of(inner)).is_relative_to, workspace.get("exclude", ())))
    except (ValueError, AttributeError, TypeError):
        return True


def own_options(invocation: Invocation) -> list[str]:
    """The options of cargo or nextest itself, as opposed to those for the test binary."""
    words = invocation.arguments
    before_dashes = replace(invocation, arguments=words[: words.index("--")] if "--" in words else words)
    return before_dashes.options(
        valued=r"--(?:manifest-path|target-dir|features|config|filter.*|\w+-file)|-[EF]", without="-q|--quiet"
    )


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    """Cargo filters by name alone, so a chosen file runs every test. It can stop only between binaries."""
    options = [option for option in own_options(invocation) if option != "--no-fail-fast"]
    options.append("--no-fail-fast")
    if not selection.is_by_name or any(" - " in test.id for test in selection.tests):
        return options
    if selection.only_tests and not any(re.match(_TARGET_OPTION, option) for option in options):
        options.append("--tests")
    names = dict.fromkeys(test.id.partition("::")[2] or test.id for test in selection.tests)
    return [*options, "--", "--exact", *map(shlex.quote, names)]


def _test_settings(path: str, text: str) -> object:
    manifest = document(path, text)
    found = values_at(manifest, "test", "package.autotests", "profile.test")
    for kind in ("lib", "bin", "example", "bench"):
        targets = manifest.get(kind, [])
        for target in targets if isinstance(targets, list) else [targets]:
            # A benchmark's own harness says nothing of the tests.
            if switches := values_at(target, "test", "doctest", *(() if kind == "bench" else ("harness",))):
                found[f"{kind} {target.get('name', '')}"] = switches
    return found


def _caches() -> list[Path]:
    """The programs in cargo's home are no cache, so they stay out of reach."""
    parts = ("registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache")
    return [home_of("CARGO_HOME", ".cargo") / part for part in parts]


RUNNER = Runner(
    name="cargo",
    command=r"cargo (?:\+\S+ )?(?:test|t)",
    suffixes=(".rs",),
    manifests=("Cargo.toml",),
    detect=_detect,
    reaches=_reaches,
    setup=lambda folder: Setup("rust", "cargo", "cargo fetch", folder.name),
    settings={r"Cargo\.toml": _test_settings},
    install_advice="add its crate with `cargo add`",
    choose=_choose,
    summaries=summaries,
    read=read,
    miscount=_miscount,
    ran_none=r"^test result: ok\. 0 passed",
    ran_some=r"\b[1-9]\d{0,9} (?:passed|measured)",
    caches=_caches,
    call_recorder=cargo_calls.RECORDER,
)
