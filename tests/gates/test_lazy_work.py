"""Work that only looks done, under reviews that pass: each refusal, and the way through that it names."""

import pytest

from tests.features import FeatureFiles
from tests.gates.greeter import CODE, NEW_TESTS, OLD_TEST

SPEC = """\
# Cart

### FR-001: Limit

The cart SHALL hold at most 20 items.

### FR-002: Refund

The cart SHALL refund the price of an item.
"""
LIMIT = "from cart import limit\n\n\ndef test_fr_001_limit():\n    assert limit() {}\n"
REFUND = "from cart import refund\n\n\ndef test_fr_002_refund():\n    assert refund(5) == 5\n"


def started(project, spec=SPEC):
    """A feature at 2a, in a project with one old test."""
    cart = FeatureFiles(project, "cart")
    project.write("tests/test_old.py", "def test_old():\n    assert sorted([2, 1]) == [1, 2]\n")
    assert cart.run("init").code == 0
    cart.write_spec()
    project.write(cart.spec, spec)
    return cart


def approve_spec(files):
    files.advance("1b", "1c")
    files.review("spec")
    files.advance("2a")


def to_convergence(files, sprint=1):
    files.review(f"sprint-{sprint}")
    files.advance("5")
    files.harden()
    files.advance("6")


def column(files, key):
    return [row[key] for row in files.json("trace")["requirements"]]


def problems(files, *options):
    return [gap["code"] for gap in files.json("audit", *options, code=1)["features"][0]["problems"]]


def test_a_test_that_accepts_any_result_and_a_requirement_never_built_are_both_refused(project, monkeypatch):
    monkeypatch.delenv("VCSDD_MUTATION_ENABLED")
    cart = started(project)
    approve_spec(cart)
    project.write("tests/test_limit.py", LIMIT.format("is not None"))
    cart.advance("2b")
    project.write("cart.py", "def limit():\n    return 3\n")
    cart.advance("2c")

    [gap] = cart.json("advance", code=1)["missing"]
    assert "FR-001 are hollow" in gap["problem"]
    assert "cart.py:2" in gap["problem"]
    assert (column(cart, "status"), column(cart, "evidence")) == (["untested"] * 2, ["hollow", "none"])

    project.write("tests/test_limit.py", "import cart\n" + LIMIT.format("== 20"))
    assert cart.refusals() == ["tests_failing"]
    project.write("cart.py", "def limit():\n    return 20\n")
    [untested] = cart.json("advance")["warnings"]
    assert untested["problem"].startswith("FR-002 is untested")
    to_convergence(cart)
    assert cart.refusals() == ["requirement_untested"]

    assert cart.run("reopen", "--to", "2a", "--reason", "FR-002 is not built").code == 0
    project.write("tests/test_refund.py", REFUND)
    cart.advance("2b")
    project.write("cart.py", project.read("cart.py") + "\n\ndef refund(price):\n    return price * 1\n")
    cart.advance("2c", "3")
    to_convergence(cart, sprint=2)
    cart.advance("complete")
    assert column(cart, "evidence") == ["mutants", "mutants"]


def test_an_empty_test_under_a_range_of_ids_proves_nothing_and_may_be_replaced(at, project):
    files = at("2a")
    empty = "import greeter\n\n\n# FR-001 to FR-002\ndef test_nothing():\n    pass\n"
    project.write("tests/test_greeter.py", empty)
    files.advance("2b")
    project.write("greeter.py", CODE)
    files.advance("2c")
    assert column(files, "evidence") == ["hollow", "hollow"]
    assert "proved" not in files.run("trace").stdout
    assert files.refusals() == ["hollow_tests", "hollow_tests"]

    project.write("tests/test_util.py", "def test_shout():\n    assert 1\n")
    project.write("tests/test_greeter.py", NEW_TESTS)
    assert files.refusals() == ["tests_edited"]
    project.write("tests/test_util.py", OLD_TEST)
    files.advance("3")


def test_a_check_that_cannot_fail_completes_nothing_until_a_person_waives_it(at, project):
    files = at("1c")
    files.checks({"id": "done", "command": "true", "requirements": ["FR-001", "FR-002"]})
    files.review("spec")
    files.advance("2a")
    assert files.run("advance", "--no-new-tests", "Trust me").code == 0
    files.advance("2c", "3")
    to_convergence(files)
    assert files.refusals() == ["requirement_hollow", "requirement_hollow"]
    assert files.json("trace")["percent_verified"] == 0

    assert "Did you mean FR-001?" in files.run("approve", "--waive", "FR-01", "--reason", "Slip").stderr
    assert files.run("approve", "--waive", "fr-001", "--reason", "Checked by eye").code == 0
    assert files.refusals() == ["requirement_hollow"]
    assert files.run("approve", "--waive", "all", "--reason", "A spike").code == 0
    files.advance("complete")
    project.write(
        files.spec, project.read(files.spec).replace("2 sec", "3 sec").replace("an empty", "an\n**empty**")
    )
    assert column(files, "waived") == [False, True]


def change_the_limit(files):
    """Edit FR-001, and take the feature to 6 again with the tests that it had."""
    files.project.write(files.spec, files.project.read(files.spec).replace("2 seconds", "1 second"))
    order = files.run("feedback", "--agent-format", "generic").stdout
    assert '"2 seconds" became "1 second"' in order
    assert "Make no changes" not in order
    assert "vcsdd resolve" not in order
    assert files.run("reopen", "--to", "1b", "--reason", "Faster").code == 0
    files.advance("1c")
    files.review("spec/iteration-2")
    files.advance("2a")
    assert files.run("advance", "--no-new-tests", "Nothing to do").code == 0
    files.advance("2c", "3")
    to_convergence(files, sprint=2)
    assert column(files, "status") == ["stale", "verified"]
    assert files.refusals() == ["requirement_stale"]


@pytest.mark.parametrize("answer", ["test", "confirmation"])
def test_a_changed_requirement_stays_stale_until_a_test_or_a_person_answers_it(at, project, answer):
    files = at("complete")
    change_the_limit(files)
    if answer == "test":
        project.write("tests/test_empty.py", "def test_fr_001_says_nothing():\n    pass\n")
        assert files.json("feedback")["open_findings"] == 1
        added = "\n\ndef test_fr_001_is_quick():\n    assert greet('me').endswith('me')\n"
        project.write("tests/test_greeter.py", NEW_TESTS + added)
    else:
        assert files.run("link", "--confirm", "FR-001", "--reason", "No test times it").code == 0
        assert column(files, "status") == ["verified", "verified"]
    assert files.json("feedback")["open_findings"] == 0
    files.advance("complete")


def test_a_new_link_answers_a_changed_requirement_only_with_a_test_that_is_new_too(project):
    cart = started(project)
    project.write("cart.py", "def limit():\n    return 20\n")
    project.write("tests/test_limit.py", LIMIT.format("== 20"))
    uncited = LIMIT.replace("fr_001_limit", "{}")
    project.write("tests/test_some.py", uncited.format("some", "> 0"))
    project.write("specs/cart/acceptance.yaml", "checks:\n  - id: tests\n    command: python -m pytest -v\n")
    assert cart.run("verify").code == 0
    project.write(cart.spec, SPEC.replace("20", "30"))

    assert cart.run("link", "--accept", "FR-001", "test_some").code == 0
    cart.run("verify")
    assert column(cart, "status")[0] == "stale"

    project.write("tests/test_most.py", uncited.format("most", "<= 30"))
    cart.run("verify")
    assert cart.run("link", "--accept", "FR-001", "test_most").code == 0
    cart.run("verify")
    assert column(cart, "status")[0] == "verified"


def test_the_audit_misses_a_deleted_test_until_something_excuses_it(at, project):
    files = at("complete")
    project.write("greeter.py", CODE.replace("Hello", "Bye"))
    project.write("tests/test_greeter.py", NEW_TESTS.replace("def test_fr_001_greets_by_name", "def unused"))
    assert problems(files) == problems(files, "--rerun") == ["test_gone"]

    before = project.read(f"{files.folder}/vcsdd.json")
    assert files.run("approve", "--waive", "FR-001", "--reason", "Withdrawn").code == 0
    assert files.run("audit", "--rerun").code == 0
    project.write(f"{files.folder}/vcsdd.json", before)

    later = FeatureFiles(project, "farewell")
    later.run("init")
    approve_spec(later.write_spec())
    assert later.run("advance", "--no-new-tests", "Done", "--dropped-tests", "No more hellos").code == 0
    assert files.run("audit", "--rerun").code == 0


def test_the_audit_follows_a_moved_test_and_reports_an_edited_one(at, project):
    files = at("complete")
    (project.root / "tests/test_greeter.py").unlink()
    project.write("tests/unit/test_hello.py", NEW_TESTS.replace("greets_by_name", "says_hello"))
    assert files.json("audit", "--rerun")["features"][0]["warnings"] == []
    project.write("greeter.py", CODE.replace("Hello", "Bye"))
    assert problems(files, "--rerun") == ["tests_failing"]

    project.write("tests/unit/test_hello.py", NEW_TESTS.replace("Hello", "Bye"))
    [warning] = files.json("audit", "--rerun")["features"][0]["warnings"]
    assert (
        "FR-001 rested on tests/test_greeter.py::test_fr_001_greets_by_name, which was edited"
        in warning["problem"]
    )


def test_a_test_that_never_runs_the_new_code_is_hollow(project, monkeypatch):
    monkeypatch.delenv("VCSDD_MUTATION_ENABLED")
    cart = started(project)
    approve_spec(cart)
    project.write("tests/test_limit.py", LIMIT.replace("limit() {}", "callable(limit)"))
    cart.advance("2b")
    project.write("cart.py", "def limit():\n    return 3\n")
    cart.advance("2c")

    assert cart.refusals() == ["hollow_tests"]
