"""The report as Markdown or HTML, and the survey forms, from the files in `templates/`."""

from vcsdd.pipeline.text import plain, visible
from vcsdd.render.templating import environment
from vcsdd.voice.forms import SurveyForm
from vcsdd.voice.render.blocks import ReportDocument
from vcsdd.voice.render.wording import Wording


def render_markdown(document: ReportDocument) -> str:
    """The report as Markdown."""
    templates = environment("voice/render", autoescape=False)
    templates.filters["plain"] = plain
    return templates.get_template("report.md.jinja").render(document=document)


def render_html(document: ReportDocument) -> str:
    """The report as one HTML file that loads nothing else."""
    return visible(environment("voice/render").get_template("report.html.jinja").render(document=document))


def render_form(form: SurveyForm, language: str) -> str:
    """A survey form as one HTML file that loads nothing else."""
    template = environment("voice/render").get_template("form.html.jinja")
    return visible(template.render(form=form, say=Wording(language)))
