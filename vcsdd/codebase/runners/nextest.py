"""`cargo nextest run`: a status line for each test. Its tests get the ids that `cargo test` gives them."""

import re
import shlex
import textwrap
from collections import defaultdict
from dataclasses import replace

from vcsdd.codebase.paths import ProjectPaths
from vcsdd.codebase.runners import cargo
from vcsdd.codebase.runners.runner import Invocation, Runner, Selection, Setup
from vcsdd.codebase.runners.sections import sections
from vcsdd.codebase.runners.settings import whole
from vcsdd.codebase.runners.summaries import Summary, miscount, summary_lines
from vcsdd.pipeline.evidence import Result

_STATUS = (
    r" *(?:TRY \d+ )?(?P<word>[A-Z][A-Z+/ -]*?(?: \d+)?) \[[^\]]*\] +(?:\([^)]*\) +)?"
    r"(?P<binary>\S+) +(?P<test>\S.*)$"
)
_SUMMARY = r" +Summary \[.*\] (\d+)(/\d+)? tests? run: "
# Any other word that ends an attempt, such as TIMEOUT or SIGSEGV, is a failure.
_WORDS = {"PASS": "ok", "LEAK": "ok", "TIMEOUT-PASS": "ok", "TMPASS": "ok", "SKIP": "ignored"}
_UNDER_WAY = r"START|SLOW|TERMINATING|TRMNTG|RETRY|DELAY|FLAKY|SETUP"


def read(lines: list[str], paths: ProjectPaths) -> list[Result]:
    """Read test results from nextest's output. A test's own output follows its status, or else its start."""
    if not any(re.match(cargo.NEXTEST_START, line) for line in lines):
        return []
    attempts: dict[tuple[str, str], list[str]] = defaultdict(list)
    printed: dict[tuple[str, str], str] = {}
    for status, body in sections(lines, _STATUS, r"─{12}$|-{12}$|error: test run failed| +Cancell?ing "):
        key = status["binary"], status["test"]
        printed[key] = printed.get(key) or textwrap.dedent(body)
        if not re.match(_UNDER_WAY, status["word"]):
            attempts[key].append(_WORDS.get(status["word"], "FAILED"))
        if status["word"] in ("TIMEOUT", "TMT"):
            printed[key] = "Test timed out."
    cases = []
    for (binary, test), words in attempts.items():
        case = cargo.case_of(*_target(binary, paths), test, words[-1], printed[binary, test], paths)
        cases.append(replace(case, is_flaky=words[-1] == "ok" and "FAILED" in words))
    return cases


def _target(binary_id: str, paths: ProjectPaths) -> tuple[str, str]:
    """The name and source file of `shop`, `shop::api` or `shop::bin/serve`."""
    package, _, target = binary_id.partition("::")
    kind, _, name = target.rpartition("/")
    crate = package.replace("-", "_")
    top = next((folder for folder, known in paths.crates.items() if known == crate), "")
    folder = {"": "tests", "bin": "src/bin"}.get(kind, f"{kind}s")
    written = [f"{folder}/{name}.rs", f"{folder}/{name}/main.rs", "src/main.rs"] if target else ["src/lib.rs"]
    source = next((file for file in written if (paths.root / top / file).is_file()), written[0])
    return cargo.binary_name(name.replace("-", "_") or crate, source, top + source), top + source


def summaries(lines: list[str]) -> list[Summary]:
    """The failed tests are listed again below the summary, so `tail` may keep only the closing error."""
    found = summary_lines(lines, _SUMMARY, r"\b[1-9]\d* (?:failed|timed out|exec failed)")
    return found or summary_lines(lines, "error: test run failed$", "failed")


def _miscount(lines: list[str], cases: list[Result]) -> str:
    counts = [int(found[1]) for line in lines if (found := re.match(_SUMMARY, line))]
    return miscount(counts, sum(case.outcome != "skipped" for case in cases))


def _cancelled(cases: list[Result], output: str) -> list[Result]:
    if not any(found[2] for found in re.finditer(f"(?m)^{_SUMMARY}", output)):
        return []
    message = "A failure kept the remaining tests from running. Give nextest --no-fail-fast."
    return [Result("later tests", "later tests", "failed", None, message, is_load_error=True)]


def _choose(invocation: Invocation, selection: Selection) -> list[str]:
    """A filter matches any part of a name, and a chosen file runs every test."""
    options = [option for option in cargo.own_options(invocation) if not option.endswith("fail-fast")]
    options.append("--no-fail-fast")
    names = dict.fromkeys(test.name for test in selection.tests if selection.is_by_name)
    return [*options, *map(shlex.quote, names)]


RUNNER = Runner(
    name="nextest",
    command=r"cargo (?:\+\S+ )?nextest (?:run|r)",
    suffixes=cargo.RUNNER.suffixes,
    manifests=cargo.RUNNER.manifests,
    # `cargo test` needs nothing installed, and runs the doctests too.
    detect=lambda folder: None,
    setup=lambda folder: Setup("rust", "nextest", "cargo fetch", folder.name),
    settings={r"\.config/nextest\.toml": whole},
    install_advice=cargo.RUNNER.install_advice,
    choose=_choose,
    summaries=summaries,
    read=read,
    miscount=_miscount,
    hidden=_cancelled,
    ran_none=r"^ +Summary \[.*\] 0 tests run",
    reporting=lambda starts, env, scratch: {"NEXTEST_STATUS_LEVEL": "skip"},
    caches=cargo.RUNNER.caches,
)
