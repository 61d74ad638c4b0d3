"""The page, from the files in `templates/`."""

import base64
import hashlib

from vcsdd import __version__
from vcsdd.pipeline.findings import Severity
from vcsdd.pipeline.limits import pause_message
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.referee.report import ProjectReport
from vcsdd.render.report import chart, diagram, prose, summary
from vcsdd.render.templating import environment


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
        diff_lines=prose.diff_lines,
        when=prose.when,
        review_name=prose.review_name,
        dollars=prose.dollars,
    )
    templates.globals.update(
        severities=list(Severity),
        phases=list(Phase),
        pause_message=pause_message,
        summary=summary,
        diagram=diagram,
        chart=chart,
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
