import re
import subprocess

import pytest

from docs.generate import generated_pages
from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/**/*.md"))]
# Each release's tutorial must still run word for word. It is slow, so equal texts are run once.
_EVERY_TUTORIAL = [*sorted(REPOSITORY.glob("tests/promises/tutorial-*.md")), REPOSITORY / "docs/tutorial.md"]


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text("utf-8"))


def test_generated_pages_are_current():
    stale = [path.name for path, text in generated_pages().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make generate`"


def distinct_tutorials():
    return {tuple(blocks(page)): page for page in _EVERY_TUTORIAL}.values()


@pytest.mark.parametrize("page", distinct_tutorials(), ids=lambda page: page.name)
def test_the_tutorial_prints_what_it_says(project, page):
    printed = ""
    for language, block in blocks(page):
        if language == "sh":
            done = subprocess.run(["bash", "-c", block], capture_output=True, text=True)
            printed = done.stdout + done.stderr
            assert "error:" not in done.stderr
        else:
            assert set(block.splitlines()) <= set(printed.splitlines()), printed
    assert project.run("status", "--format", "json").json["features"][0]["phase"] == "complete"


def test_the_readme_shows_the_demos_real_output(project):
    shown = "".join(block for language, block in blocks(REPOSITORY / "README.md") if language == "text")
    printed = {line.rstrip() for line in project.run("demo", "shop").stdout.splitlines()}
    assert set(shown.splitlines()) - printed <= {"..."}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(REPOSITORY).as_posix())
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
