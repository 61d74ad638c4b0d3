import shutil

import pytest

from tests.trace.shop import REQUIREMENTS, column, edit, traced, verify_with, write_checks

SPEC = "specs/cart/requirements.md"
ADDS = ("tests.test_prices", "test_fr_01_adds_prices")
TENTH = ("tests.test_prices", "test_takes_a_tenth_off")


def test_status_follows_a_real_run_test_by_test(cart):
    assert set(column(cart, "status").values()) == {"untested"}
    assert "`vcsdd verify specs/cart` records results" in cart.run("trace", "specs/cart").stdout

    cart.run("verify", "specs/cart")

    first, second, third = traced(cart)["requirements"]
    assert (first["status"], second["status"], third["status"]) == ("verified", "failing", "untested")
    assert first["tasks"] == ["Task 1"]
    assert first["tests"] == ["tests/test_prices.py::test_fr_01_adds_prices"]
    assert first["code"] == ["cart.py:1"]
    assert (
        "1 of 3 requirements verified (33.3%), 1 failing, 1 untested"
        in cart.run("trace", "specs/cart").stdout
    )


def test_only_the_edited_requirement_is_stale(cart):
    cases = [(*ADDS, "passed"), (*TENTH, "passed")]
    verify_with(cart, cases)
    edit(cart, SPEC, "10%", "15%")
    assert column(cart, "status") == {"FR-01": "verified", "FR-02": "stale", "FR-10": "untested"}


def test_line_endings_and_moved_lines_make_nothing_stale(cart):
    verify_with(cart, [(*ADDS, "passed")])
    cart.write(SPEC, "\ufeff" + f"Preface\n\n{REQUIREMENTS}".replace("\n", "\r\n"))
    assert column(cart, "status")["FR-01"] == "verified"


def test_a_check_that_was_not_run_again_stays_stale(cart):
    write_checks(
        cart,
        {"id": "a", "command": "test -f cart.py", "tags": ["fr-01"]},
        {"id": "b", "command": "true", "name": "Meets FR-02"},
    )
    cart.run("verify", "specs/cart")
    edit(cart, SPEC, "SHALL", "MUST")
    edit(cart, "specs/cart/acceptance.yaml", "test -f", "test -s")
    edit(cart, "specs/cart/acceptance.yaml", "true", "test -d tests")
    cart.run("verify", "specs/cart", "-t", "a")
    outcomes = column(cart, "outcomes")
    assert (outcomes["FR-01"]["a"], outcomes["FR-02"]["b"]) == ("passed", "stale")


def test_a_requirements_own_tests_outrank_the_check_that_runs_them(cart):
    verify_with(cart, [(*ADDS, "passed"), (*TENTH, "failure")], requirements=["FR-01", "FR-02", "FR-10"])
    assert column(cart, "status") == {"FR-01": "verified", "FR-02": "failing", "FR-10": "failing"}


def test_a_failure_that_cites_nothing_counts_against_all_that_its_check_names(cart):
    verify_with(
        cart, [(*ADDS, "passed"), ("tests.test_prices", "test_other", "failure")], requirements=["FR-01"]
    )
    assert column(cart, "status")["FR-01"] == "failing"


def test_a_skipped_test_verifies_nothing_though_its_check_passes(cart):
    verify_with(cart, [(*ADDS, "passed"), (*TENTH, "skipped")], requirements=["FR-02"])
    assert column(cart, "status")["FR-02"] == "untested"


def test_a_deleted_test_no_longer_verifies(cart):
    verify_with(cart, [(*ADDS, "passed")])
    (cart.root / "tests/test_prices.py").unlink()
    assert column(cart, "status")["FR-01"] == "untested"


def test_tests_in_a_file_that_does_not_import_are_failing(cart):
    verify_with(cart, [(*ADDS, "passed")])
    write_checks(cart, {"id": "unit", "command": "python -m pytest --junitxml={junit}"})
    cart.write("cart.py", "")
    cart.run("verify", "specs/cart")
    assert column(cart, "status")["FR-01"] == "failing"


def test_rows_of_one_test_that_name_requirements_are_judged_apart(cart):
    cart.write(
        "tests/test_prices.py",
        '@parametrize(\n    "rule",\n    ["FR-01", "FR-02"],\n)\ndef test_rules(rule): ...\n',
    )
    owner = "tests.test_prices"
    verify_with(cart, [(owner, "test_rules[FR-01]", "passed"), (owner, "test_rules[FR-02]", "failure")])
    assert column(cart, "status") == {"FR-01": "verified", "FR-02": "failing", "FR-10": "untested"}


def test_tests_of_one_name_in_two_classes_are_told_apart(cart):
    classes = "class TestA:  # FR-01\n    def test_it(self): assert total([]) == 0\n"
    classes += "class TestAB:  # FR-02\n    def test_it(self): ...\n"
    cart.write("tests/test_prices.py", classes)
    verify_with(
        cart,
        [
            ("tests.test_prices.TestA", "test_it", "passed"),
            ("tests.test_prices.TestAB", "test_it", "failure"),
        ],
    )
    assert column(cart, "status") == {"FR-01": "verified", "FR-02": "failing", "FR-10": "untested"}


@pytest.mark.parametrize(
    ("percent", "code"), [("33", 0), ("33.4", 1), ("100%", 1), ("101", 2), ("nan", 2), ("x", 2)]
)
def test_fail_under_gates_on_the_verified_share(cart, percent, code):
    verify_with(cart, [(*ADDS, "passed")])
    assert cart.run("trace", "specs/cart", "--fail-under", percent).code == code


def test_a_spec_with_no_requirement_is_an_error_not_a_pass(cart):
    cart.write(SPEC, "# Nothing yet\n")
    outcome = cart.run("trace", "specs/cart", "--fail-under", "0")
    assert outcome.code == 2
    assert "defines no requirement" in outcome.stderr


def test_id_shows_one_chain_and_writes_nothing(cart):
    verify_with(cart, [(*TENTH, "failure")])
    before = cart.snapshot()
    shown = cart.run("trace", "specs/cart", "--id", "fr-02").stdout
    assert shown.startswith("FR-02: Discount  failing\nspecs/cart/requirements.md:7")
    assert "failed   tests/test_prices.py::test_takes_a_tenth_off  tests/test_prices.py:8" in shown
    assert "FR-01" not in shown
    assert cart.snapshot() == before
    assert "Did you mean FR-01?" in cart.run("trace", "specs/cart", "--id", "FR-001").stderr


def test_escapes_in_a_title_are_shown_not_obeyed(cart):
    edit(cart, SPEC, "Total", "Total\x1b]0;x\x07")
    for options in ((), ("--id", "FR-01")):
        assert "Total\\x1b]0;x\\x07" in cart.run("trace", "specs/cart", *options).stdout


def test_findings_and_the_plugins_beads_join_the_chain(cart):
    beads = [
        {
            "beadId": "BEAD-001",
            "type": "spec-requirement",
            "externalId": "FR-01",
            "linkedBeads": ["BEAD-002"],
        },
        {"beadId": "BEAD-002", "type": "verification-property", "externalId": "PROP-1", "linkedBeads": None},
        {"beadId": "BEAD-003", "type": "test-case", "linkedBeads": ["BEAD-002", "BEAD-404"]},
        {
            "beadId": "BEAD-004",
            "type": "spec-requirement",
            "externalId": "FR-02",
            "linkedBeads": ["BEAD-002"],
        },
    ]
    cart.write(".vcsdd/features/cart/state.json", {"currentPhase": "3", "traceability": {"beads": beads}})
    review = ".vcsdd/features/cart/reviews/sprint-1/output"
    cart.write(f"{review}/verdict.json", {"overallVerdict": "FAIL"})
    cart.write(
        f"{review}/findings/FIND-001.json", {"findingId": "FIND-001", "description": "FR-10 is vague."}
    )

    assert column(cart, "findings") == {"FR-01": [], "FR-02": [], "FR-10": ["FIND-001"]}
    assert [bead["id"] for bead in column(cart, "beads")["FR-01"]] == ["BEAD-001", "BEAD-002", "BEAD-003"]
    assert "BEAD-002 verification-property PROP-1" in cart.run("trace", "--id", "FR-01").stdout


def test_a_damaged_results_file_is_named_and_verify_mends_it(cart):
    cart.write(".vcsdd/cache/results/cart.json", "<<<<<<< HEAD\n")
    assert "cart.json:1 has a merge-conflict marker" in cart.run("trace", "specs/cart").stderr
    verify_with(cart, [(*ADDS, "passed")])
    assert column(cart, "status")["FR-01"] == "verified"


@pytest.mark.parametrize("workspace", ["notes-app", "payments-cli"])
def test_every_real_feature_can_be_traced(corpus, project, workspace):
    shutil.copytree(corpus / "workspaces" / workspace / ".vcsdd", project.root / ".vcsdd")
    for feature in (project.root / ".vcsdd/features").iterdir():
        assert set(column(project, "status", feature.name).values()) == {"untested"}


@pytest.mark.parametrize(
    ("file", "test", "owner", "name", "status"),
    [
        ("tests/test_a.py", "def test_sums():  # FR-10\n    assert f() == 1\n", "", "test_sums", "verified"),
        ("tests/test_a.py", "def test_sums():  # FR-10\n    assert f() == 1\n", "b", "test_sums", "failing"),
        ("a.test.js", "test('FR-10 sums', () => { assert(f()) })\n", "default", "FR-10 sums", "verified"),
    ],
)
def test_a_case_with_no_file_is_placed_by_name_unless_its_class_differs(
    cart, file, test, owner, name, status
):
    """A linked test that no check reports is run for real, and this one then fails."""
    cart.write(file, test)
    verify_with(cart, [(owner, name, "passed")])
    assert column(cart, "status")["FR-10"] == status
