import os
import re
import shutil
import subprocess
from itertools import pairwise

import pytest

from docs.generate import generated_pages
from tests.support import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
# The last release's pages must go on working, too.
HOW_TO_PAGES = sorted([*REPOSITORY.glob("docs/how-to/*.md"), *REPOSITORY.glob("tests/promises/how-to/*.md")])


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text("utf-8"))


def test_generated_pages_are_current():
    stale = [path.name for path, text in generated_pages().items() if path.read_text("utf-8") != text]
    assert not stale, "run `make generate`"


def follow(page):
    """Run each `sh` block. It must print the `text` block after it, or succeed if there is none."""
    for (language, commands), (next_language, shown) in pairwise([*blocks(page), ("", "")]):
        if language != "sh":
            continue
        shows_output = next_language == "text"
        shell = ["bash", "-c"] if shows_output else ["bash", "-eo", "pipefail", "-c"]
        done = subprocess.run([*shell, commands], capture_output=True, text=True)
        printed = done.stdout + done.stderr
        assert "error:" not in done.stderr, printed
        if shows_output:
            # A later version may say more at the end of a sentence.
            lines = printed.splitlines()
            for line in shown.splitlines():
                assert any(own.startswith(line.removesuffix(".")) for own in lines), printed
        else:
            assert done.returncode == 0, printed


@pytest.mark.parametrize("page", HOW_TO_PAGES, ids=lambda page: f"{page.parents[1].name}-{page.stem}")
def test_a_how_to_page_prints_what_it_says(project, page, tmp_path, monkeypatch):
    stand_ins = tmp_path / "bin"
    stand_ins.mkdir()
    shutil.copy(REPOSITORY / "tests/docs/stand_in_agent.sh", stand_ins / "claude")
    monkeypatch.setenv("PATH", f"{stand_ins}{os.pathsep}{os.environ['PATH']}")
    shutil.copytree(REPOSITORY / "examples/cart", project.root, dirs_exist_ok=True)
    project.git("init")
    project.git("config", "user.name", "test")
    project.git("config", "user.email", "test@example.com")
    project.git("add", ".")
    project.git("commit", "-m", "Start")
    follow(page)


def test_the_readme_shows_the_demos_real_output(project, with_fixes):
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
