"""A small shop on main, and a branch with a change to it."""

import pytest

SHOP = """\
def discount(total):
    return total * 80 // 100


def fee(total):
    if total >= 100:
        return 0
    return 5
"""
TESTS = """\
import shop


def test_discount():
    assert shop.discount(200) == 160


def test_fee():
    assert (shop.fee(99), shop.fee(100)) == (5, 0)
"""
SPEC = "# Shop\n\n- **FR-001**: A member MUST pay 80%.\n- **FR-002**: A large order MUST ship free.\n"
WITH_SPEC = {
    "specs/shop/spec.md": SPEC,
    "tests/test_shop.py": TESTS.replace("def test_d", "def test_fr_001_d"),
}
BROKEN = {"shop.py": SHOP.replace("80", "95")}
FILES = {
    "shop.py": SHOP,
    "tests/test_shop.py": TESTS,
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    ".gitignore": "__pycache__/\n",
}


def commit(project, files, message="Work"):
    """A file whose content is None is removed."""
    for name, content in files.items():
        if content is None:
            (project.root / name).unlink()
        else:
            project.write(name, content)
    project.git("add", "-A")
    project.git("commit", "-q", "--allow-empty", "-m", message)


def kinds(outcome, blocks=True):
    return [problem["kind"] for problem in outcome.json["problems"] if problem["blocks"] is blocks]


@pytest.fixture
def branch(project):
    """Commit the shop with `base` over it, then the change on a branch, and run the gate."""

    def lay_out(change, base=None, *options):
        project.git("init", "-q")
        commit(project, {**FILES, **(base or {})}, "Begin")
        project.git("checkout", "-qb", "work")
        commit(project, change)
        return project.run("gate", *(options or ("-f", "json")))

    return lay_out
