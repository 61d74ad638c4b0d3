"""Make a tool's output fit to keep, and to compare between runs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from vcsdd.pipeline.evidence import Result
from vcsdd.workspace.long_output import KEEP_BYTES, head_and_tail
from vcsdd.workspace.secrets import IN_ENVIRONMENT, Secrets, mask_secrets

_DETAIL_BYTES = 32 * 2**10
_LONGEST_LINE = 2000
# Colours, cursor moves and hyperlinks. JUnit writers spell the escape as #x1B.
_ESCAPES = r"(?:\x1b|#x1B)(?:\[[0-?]{0,40}[@-~]|\(B)|\x1b\]8;[^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x00"
_DURATION = r"(?:\d{1,4}m ?)?\d{1,9}(?:\.\d{1,9})? ?(?:[nµum]?s|secs?|seconds?)\b"
_NOISE = (
    (
        r"(?m)^ {0,12}(?:Compiling|Checking|Finished `|Downloading|Downloaded|Blocking|Locking|Updating).*\n",
        "",
    ),
    (r"(?m)^(Time:| {0,8}Duration| {0,8}Start at| {0,8}Elapsed:?) .*", r"\1 <time>"),
    (rf"(\bin |\btook |\t|\[ {{0,8}}|\(){_DURATION}(?: \(\d+:\d\d:\d\d\))?|(\t)\(cached\)", r"\1\2<time>"),
    (r"(?m)^((?:PASS|FAIL|[ ]{0,20}[✓✕×❯✔✖√]) .{1,500}?) \(?(?:<time>|\d{1,9}(?:\.\d+)? ?m?s)\)?$", r"\1"),
    (r"(?m)^\d{1,6}\.\d\ds (?=call|setup|teardown)|(?<=duration_ms)[: ]{1,2}[\d.]+", "<time> "),
    (r"\b(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d[.,]\d{3,9}(?:Z|[+-]\d\d:?\d\d)?", "<time>"),
    (r"(?m)(?:^|(?<=\[))(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\dZ?", "<time>"),
    (r"(?<= at )0x[0-9a-fA-F]+|\b0x[0-9a-fA-F]{9,}|(?<=\.\.\.)[0-9a-fx]{4,18}(?=>)", "<address>"),
    (r"(?<= id=')\d{9,}", "<address>"),
    (r"(?:(?:/private)?/var/folders/[^/\s]+/[^/\s]+/T|(?<![\w.])/tmp|\\Temp)[/\\][^/\\\s'\":]+", "<tmp>"),
    (r"\b(pytest-|popen-gw|gw)\d+\b", r"\1<n>"),
    (r"(?i)(seed[ =:\"(]{1,3}|goroutine |\bpid[ =:]{1,2}|\(node:|' \((?=\d+\) panicked))-?\d+", r"\1<n>"),
    (r"\b((?:127\.0\.0\.1|localhost):)[3-6]\d{4}\b", r"\1<port>"),
    (r"\b[0-9a-f]{8}-[0-9a-f]{4}-[47][0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}\b", "<uuid>"),
    (r"(?<=\w)-[0-9a-f]{16}\b", "-<hash>"),
    # pytest pads its last line to a width that depends on the timing.
    (r"(?m)^={2,}( .{1,300} in <time> )={2,}$", r"=\1="),
)
# What parallel runners print in the order of finishing: each is a run of items, and where an item starts.
_UNORDERED = (
    (r"(?m)(?:^test (?!result: ).*\n){2,}", r"(?m)^(?=test )"),
    (r"(?m)(?:^---- .* stdout ----\n(?:(?!---- |failures:).*\n)*+){2,}", r"(?m)^(?=---- )"),
    (r"(?m)(?:^(?:PASS|FAIL) \S.*\n(?:(?:  .*)?\n)*+){2,}", r"(?m)^(?=PASS |FAIL )"),
)


def uncoloured(text: str) -> str:
    """Strip terminal escapes from a command's output, and give it LF line endings."""
    return re.sub(_ESCAPES, "", text).replace("\r\n", "\n").replace("\r", "\n")


def lines_of(text: str) -> list[str]:
    """Lines short enough for any pattern to be tried on."""
    return [line[:_LONGEST_LINE].rstrip() for line in text.split("\n")]


def cleaned(
    texts: Sequence[str], secrets: Secrets = IN_ENVIRONMENT, keep_bytes: int = KEEP_BYTES
) -> list[str]:
    """Each text with no colour, no secret and no bulk. One pass serves them all: reports hold thousands."""
    masked = mask_secrets("\n\0".join(map(uncoloured, texts)) + "\n", secrets).split("\0")
    return [head_and_tail(text.removesuffix("\n"), keep_bytes) for text in masked[: len(texts)]]


def settled(cases: Iterable[Result], secrets: Secrets = IN_ENVIRONMENT) -> tuple[Result, ...]:
    """The cases cleaned, with each test listed once: failed if any of its listings failed.

    A test that failed and then passed is flaky. It stays failed, since two tests may share a name.
    """
    listed = list(cases)
    fields = [text for case in listed for text in (case.id, case.name, case.message, case.details)]
    texts = iter(cleaned(fields, secrets, _DETAIL_BYTES))
    by_id: dict[str, Result] = {}
    for written in listed:
        case = replace(written, id=next(texts), name=next(texts), message=next(texts), details=next(texts))
        earlier = by_id.get(case.id, case)
        has_recovered = (earlier.outcome, case.outcome) == ("failed", "passed")
        kept = max(earlier, case, key=_weight)
        by_id[case.id] = replace(kept, is_flaky=True) if has_recovered or case.is_flaky else kept
    return tuple(by_id.values())


def _weight(case: Result) -> tuple[int, bool, bool]:
    return ("skipped", "passed", "failed").index(case.outcome), bool(case.details), bool(case.message)


def without_noise(output: str) -> str:
    """The output less what differs between two runs of one failure: timings, addresses, seeds, order."""
    text = uncoloured(output)
    for pattern, replacement in _NOISE:
        text = re.sub(pattern, replacement, text)
    for run, start in _UNORDERED:
        text = _in_order(text, run, start)
    return text


def _in_order(text: str, run: str, start: str) -> str:
    def sort(found: re.Match[str]) -> str:
        return "".join(sorted(item.rstrip("\n") + "\n" for item in re.split(start, found[0]) if item))

    # Rust adds this hint to whichever test happens to panic first.
    return re.sub(run, sort, re.sub(r"(?m)^note: run with `RUST_BACKTRACE=1`.*\n", "", text))
