"""Files as Windows saves them read like UTF-8 ones, and keep their encoding when they are amended."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.features import FeatureFiles, finding
from vcsdd.workspace.encoding import encoding_of

SPEC = "specs/menu/requirements.md"
MENU = "# Menu\r\n\r\n### FR-001: List\r\n\r\nThe app SHALL list the cafés.\r\n"
MENU += "\r\n### FR-002: Trier\r\n\r\nLe système doit être prêt à trier les crêpes, déjà très chères.\r\n"
SAVED = {
    "utf-8-sig": lambda text: text.encode("utf-8-sig"),
    "utf-16-le": lambda text: f"\ufeff{text}".encode("utf-16-le"),
    "utf-16-be": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
}
each_encoding = pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)


def amend(project, content):
    return project.run("spec", "amend", "modify", "FR-001", "specs/menu", "-c", content, "--apply")


def verify_absent(project, glob):
    check = f"checks:\n- {{id: clean, type: pattern_absent, glob: '{glob}', patterns: [forbidden]}}\n"
    project.write(SPEC, MENU)
    project.write("specs/menu/acceptance.yaml", check)
    project.write("src/fine.py", "pass\n")
    return project.run("verify", "specs/menu")


@given(st.text() | st.text("→€©’Ã😀本\x1b\ufeffa~{}+-"))
def test_valid_utf_8_is_always_utf_8(text):
    assert encoding_of(text.encode()) == "utf-8"


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", "系统必须计算总价"),
        ("cp932", "合計金額を表示する"),
        ("koi8-r", "Магазин считает сумму"),
        ("cp1251", "Магазин считает сумму"),
    ],
)
def test_a_legacy_spec_is_shown_and_amended_in_its_own_encoding(project, encoding, words):
    spec = f"# Shop\n\n### FR-001: {words}\n\n{words}.\n"
    path = project.write(SPEC, spec.encode(encoding))
    listed = project.run("spec", "list", "specs/menu")
    assert words in listed.stdout
    assert "requirements.md was read as" in listed.stderr
    assert amend(project, f"{words} {words}.").code == 0
    assert path.read_bytes() == spec.replace(f"{words}.", f"{words} {words}.").encode(encoding)


@each_encoding
@pytest.mark.parametrize("places", ["crêperies", "bars"])
def test_amend_and_undo_keep_the_encoding(project, saved, places):
    """With "bars", the Windows-1252 file is all ASCII in between."""
    path = project.write(SPEC, saved(MENU))
    assert amend(project, f"The app SHALL list the {places}.").code == 0
    assert path.read_bytes() == saved(MENU.replace("cafés", places))
    assert project.run("spec", "undo", "specs/menu").code == 0
    assert path.read_bytes() == saved(MENU)


def test_text_that_the_encoding_cannot_hold_is_refused(project):
    path = project.write(SPEC, MENU.encode("cp1252"))
    outcome = amend(project, "The app SHALL list the cafés → by distance.")
    assert outcome.code == 2
    assert "is saved as Windows-1252, which cannot hold '→'" in outcome.stderr
    assert path.read_bytes() == MENU.encode("cp1252")


@each_encoding
def test_a_whole_project_reads_the_same(project, saved):
    files = FeatureFiles(project).left_by_plugin("3")
    files.review("sprint-1", finding("spec_gap"))
    project.write("specs/greet/notes.md", "Ask René.\n")
    project.write(".vcsdd/config.yaml", "# René’s settings\n")
    before = files.run("feedback", "--dry-run")
    assert "FIND-001" in before.stdout
    for name, data in project.snapshot().items():
        if name.endswith((".md", ".json", ".yaml")):
            project.write(name, saved(data.decode()))
    assert files.run("feedback", "--dry-run").stdout == before.stdout


def test_output_is_utf_8_whatever_the_locale(project):
    project.write(SPEC, MENU)
    content = "The app SHALL list 喫茶店."
    environment = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    arguments = ("spec", "amend", "modify", "FR-001", "specs/menu", "-c", content)
    assert content in project.spawn(*arguments, env=environment, encoding="utf-8").stdout


@each_encoding
def test_pattern_absent_reads_every_encoding(project, saved):
    project.write("src/bad.py", saved("# café\r\nforbidden()\r\n"))
    outcome = verify_absent(project, "src/*.py")
    assert (outcome.code, "src/bad.py:2" in outcome.stdout) == (1, True)


@pytest.mark.parametrize(
    ("link", "target", "said"),
    [
        ("src/bad.py", "../lib/bad.py", "src/bad.py:1"),
        ("src/lib", "../lib", "src/lib/bad.py:1"),
        ("src/up", "..", "src/up/lib/bad.py:1"),
        ("src/bad.py", "../../outside/bad.py", "cannot be searched: src/bad.py"),
        ("src/lib", "../../outside", "cannot be searched: src/lib"),
    ],
)
def test_pattern_absent_does_not_pass_over_a_link(project, link, target, said):
    project.write("lib/bad.py", "forbidden()\n")
    project.write("../outside/bad.py", "forbidden('private')\n")
    (project.root / "src").mkdir()
    (project.root / link).symlink_to(target)
    outcome = verify_absent(project, "src/**/*.py")
    assert (outcome.code, said in outcome.stdout, "private" in outcome.stdout) == (1, True, False)
    project.write(".gitignore", f"/{link}\n")
    assert verify_absent(project, "src/**/*.py").code == 0


@each_encoding
def test_a_report_is_read_whatever_it_declares(project, saved):
    project.write(SPEC, MENU)
    case = '<testcase name="lists cafés"><failure message="no"/></testcase>'
    project.write("r.xml", saved(f'<?xml version="1.0" encoding="utf-8"?>\n<testsuite>{case}</testsuite>'))
    assert "lists cafés" in project.run("feedback", "specs/menu", "--dry-run", "-r", "r.xml").stdout


def test_a_note_in_any_encoding_stops_nothing(project):
    files = FeatureFiles(project).left_by_plugin("3")
    files.review("sprint-1", finding("spec_gap"))
    project.write("specs/greet/research.md", "調査。\n".encode("cp932"))
    assert files.run("status").code == 0


def test_utf_16_appended_to_utf_8_is_refused(project):
    project.write(SPEC, MENU.encode() + "### FR-002: Sort\r\n".encode("utf-16-le"))
    outcome = project.run("spec", "list", "specs/menu")
    assert (outcome.code, "requirements.md is not text" in outcome.stderr) == (2, True)
