"""The page, from the files in `templates/`."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vcsdd import __version__
from vcsdd.pipeline.findings import Severity
from vcsdd.pipeline.limits import pause_message
from vcsdd.pipeline.phases import Phase, ReviewKind
from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.referee.report import PastRound, ProjectReport
from vcsdd.render.report import diagram, prose, summary
from vcsdd.render.templating import environment

_DIFF_LINES = {"+": "ins", "-": "del"}
_HEIGHT = 120
# More bars than this would not be legible on a phone, so the gate goes on in a further panel.
_MOST_BARS = 20
_TALLEST_STEP = 24


def render_report(report: ProjectReport) -> str:
    """The report as one HTML page that loads nothing else."""
    # The colours and type in base.css are those of the survey report.
    templates = environment("render/report", "voice/render")
    templates.filters.update(
        counted=count,
        one_line=one_line,
        some=some,
        with_code=prose.with_code,
        unbroken=prose.unbroken,
        markdown=prose.markdown,
        opening=prose.opening,
        diff_lines=diff_lines,
        diff_files=diff_files,
        when=when,
        review_name=review_name,
        dollars=dollars,
    )
    templates.globals.update(
        severities=list(Severity),
        phases=list(Phase),
        pause_message=pause_message,
        summary=summary,
        diagram=diagram,
        chart_panels=panels,
        tallest_bar=tallest,
    )
    style, script = (templates.get_template(name).render() for name in ("page.css", "page.js"))
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    page = templates.get_template("page.html.jinja")
    return visible(page.render(report=report, style=style, script=script, policy=policy, version=__version__))


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    """Pair each line of a diff, from the first hunk on, with the element that shows it."""
    start = re.search(r"^@@", diff, re.MULTILINE)
    for line in diff[start.start() if start else 0 :].replace("\r\n", "\n").rstrip("\n").split("\n"):
        yield _DIFF_LINES.get(line[:1], "span"), line or " "


def diff_files(diff: str) -> list[tuple[str, str]]:
    """Each file of a diff, with its hunks."""
    parts = re.split(r"(?m)^--- a/.*\n\+\+\+ b/(.*)\n", diff)
    return list(zip(parts[1::2], parts[2::2], strict=True))


def when(timestamp: str) -> str:
    """A timestamp to the minute, or the text as it is if it is no UTC timestamp."""
    return re.sub(r"^(\d{4}-\d\d-\d\d)T(\d\d:\d\d):[\d.]+Z$", r"\1 \2 UTC", timestamp)


def review_name(review: str) -> str:
    """A round's short name, such as `sprint-2`."""
    return re.sub(r"/output(?![^/#])", "", review.partition("/reviews/")[2] or review)


def dollars(cost: float) -> str:
    """A cost, with four decimals below one dollar."""
    return f"${cost:.2f}" if cost >= 1 else f"${cost:.4f}"


@dataclass(frozen=True)
class Segment:
    """`top` is measured up from the axis."""

    severity: Severity
    findings: int
    top: float
    height: float


@dataclass(frozen=True)
class RoundBar:
    number: int
    round: PastRound
    segments: list[Segment]


@dataclass(frozen=True)
class Panel:
    kind: ReviewKind
    bars: list[RoundBar]


def panels(rounds: Sequence[PastRound]) -> list[Panel]:
    """A bar for each round, gate by gate, all on one scale."""
    step = min(_TALLEST_STEP, _HEIGHT / max([1, *(past.judged.finding_count for past in rounds)]))
    found = []
    for kind in ReviewKind:
        at_gate = (past for past in rounds if past.judged.kind is kind)
        bars = [RoundBar(number, past, _segments(past, step)) for number, past in enumerate(at_gate, 1)]
        found += [Panel(kind, bars[at : at + _MOST_BARS]) for at in range(0, len(bars), _MOST_BARS)]
    return found


def _segments(past: PastRound, step: float) -> list[Segment]:
    segments, total = [], 0
    for severity in Severity:
        if findings := past.judged.severities.get(severity, 0):
            total += findings
            segments.append(Segment(severity, findings, round(total * step, 1), round(findings * step, 1)))
    return segments


def tallest(drawn: Sequence[Panel]) -> int:
    """The height of the tallest bar, in pixels."""
    return round(
        max([0, *(segment.top for panel in drawn for bar in panel.bars for segment in bar.segments)])
    )
