"""A reported case belongs to one written test, whatever its id is on this run and whoever shares its name."""

import shutil

import pytest

from tests.support import Project
from vcsdd.features.ledger_file import LEDGER_FILE

LEDGER = f".vcsdd/features/greet/{LEDGER_FILE}"
ROWS = """\
import pytest, random, uuid
from cases import ROWS

@pytest.mark.parametrize("row", {})
def test_row(row):
    assert __import__("flag").IS_DONE
"""


def report(project, *cases):
    """Make the test command report these `(class, name, result)`, beside the test that passed before."""
    listed = [("tests.test_util", "test_shout", ""), *cases]
    written = "".join(
        f'<testcase classname="{owner}" name="{name}">{result}</testcase>' for owner, name, result in listed
    )
    project.write("report.xml", f"<testsuite>{written}</testsuite>")
    project.write(".vcsdd/config.yaml", "tests: {command: 'cp report.xml {junit}'}")


def test_rows_with_random_ids_go_from_red_to_green_and_pass_the_audit(at, project):
    files = at("2a")
    project.write("cases.py", "ROWS = []\n")
    project.write("tests/test_rows.py", ROWS.format("[str(uuid.uuid4()), random.random()]"))
    files.advance("2b")
    project.write("flag.py", "IS_DONE = True\n")
    files.advance("2c")
    assert project.run("audit", "--rerun").code == 0


@pytest.mark.parametrize(
    ("rows", "refusals"),
    [
        ([("a", ""), ("2031-02-04T10:00:09", ""), ("/tmp/tmpq_z/f", "")], []),
        ([("a", ""), ("2031-02-04T10:00:09", "")], ["tests_dropped"]),
        ([("a", ""), ("2031-02-04T10:00:09", "<skipped/>"), ("/tmp/tmpq_z/f", "")], ["tests_dropped"]),
        ([("b", ""), ("2031-02-04T10:00:09", ""), ("/tmp/tmpq_z/f", "")], ["tests_dropped"]),
    ],
    ids=["same", "dropped", "skipped", "swapped"],
)
def test_only_a_row_whose_id_changes_by_itself_is_followed(at, project, rows, refusals):
    files = at("2a")
    project.write("tests/test_rows.py", ROWS.format("ROWS"))
    red = ("a", "2031-02-03T09:59:58", "/tmp/tmpab3/f")
    report(project, *(("tests.test_rows", f"test_row[{row}]", "<failure/>") for row in red))
    files.advance("2b")
    report(project, *(("tests.test_rows", f"test_row[{row}]", result) for row, result in rows))
    assert files.refusals() == refusals if refusals else files.json("advance")["phase"] == "2c"


def test_a_test_that_a_load_error_hid_is_not_paid_for_by_its_namesakes(at, project):
    files = at("2a")
    project.write(
        "tests/test_a.py",
        "class TestA:\n    def test_it(self): ...\nclass TestB:\n    def test_it(self): ...\n",
    )
    project.write("tests/test_b.py", "class TestA:\n    def test_it(self): ...\n")
    report(project, *(("", f"tests.test_{name}", '<error message="collection failure"/>') for name in "ab"))
    files.advance("2b")
    cases = [(f"tests.test_{owner}", "test_it", "") for owner in ("a.TestA", "a.TestB", "b.TestA")]
    for left_out in cases:
        report(project, *(case for case in cases if case != left_out))
        assert files.refusals() == ["tests_dropped"]
    report(project, *cases)
    files.advance("2c")


def test_editing_one_test_does_not_excuse_breaking_its_namesake(at, project):
    files = at("1c")
    written = (
        "class TestA:\n    def test_it(self): assert {}\nclass TestB:\n    def test_it(self): assert 1\n"
    )
    project.write("tests/test_a.py", written.format(1))
    report(project, *((f"tests.test_a.Test{group}", "test_it", "") for group in "AB"))
    files.review("spec")
    files.advance("2a")
    project.write("tests/test_a.py", written.format(0))
    report(project, *((f"tests.test_a.Test{group}", "test_it", "<failure/>") for group in "AB"))
    assert files.refusals() == ["regression"]


def test_the_trace_forgets_a_failed_row_once_it_has_run_under_a_new_id(project):
    project.write("specs/cart/requirements.md", "### FR-01: Add\n\nIt SHALL add.\n")
    project.write("cart.test.js", "describe('cart', () => { it(`adds FR-01 at ${now}`, () => {}) })\n")
    for second, result in (("01", "<failure/>"), ("02", "")):
        report(project, ("cart.test.js", f"cart > adds FR-01 at 10:00:{second}", result))
        project.run("feedback", "specs/cart", "--verify-report", "report.xml")
    (traced,) = project.run("trace", "specs/cart", "-f", "json").json["requirements"]
    assert traced["outcomes"] == {"cart.test.js::cart > adds FR-01 at ${now}": "passed"}


@pytest.mark.parametrize("stored", ["<project>", "/home/shop"], ids=["today's records", "older records"])
def test_a_row_that_holds_the_projects_path_is_the_same_in_another_clone(at, project, tmp_path, stored):
    files = at("2a")
    project.write("cases.py", "ROWS = []\n")
    # pytest gives a row another id once its text is over 100 characters, so these paths are kept short.
    project.write("tests/test_rows.py", ROWS.format("[__file__.rsplit('/', up)[0] for up in (1, 2)]"))
    files.advance("2b")
    project.write("flag.py", "IS_DONE = True\n")
    clone = Project(shutil.copytree(project.root, tmp_path / "a café"))
    ledger = clone.read(LEDGER)
    assert "test_row[<project>/tests]" in ledger
    assert str(project.root) not in ledger
    clone.write(LEDGER, ledger.replace("<project>", stored))

    moved = project.run("advance", "greet", "-p", str(clone.root))

    assert moved.code == 0, moved.stdout
    assert "test_row[<project>/tests]" in clone.read(LEDGER)


def test_a_route_that_one_clone_takes_for_its_own_path_is_still_known_to_another(at, project):
    files = at("2a")
    project.write("tests/test_rows.py", ROWS.format("ROWS"))
    report(project, ("tests.test_rows", f"test_row[{project.root}/login]", "<failure/>"))
    files.advance("2b")
    report(project, ("tests.test_rows", "test_row[/app/login]", ""))
    assert files.run("advance").code == 0
