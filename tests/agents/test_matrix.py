"""`status --format matrix`, for those who split the work into jobs."""

import pytest

from tests.agents.hooks import commit, start_feature

FAILING = "checks: [{id: unit, command: 'exit 1'}]\n"
CART = {"TARGET": "cart", "AUDIT": "yes", "VERIFY": "yes", "MUST_PASS": "yes", "FEEDBACK": "yes"}
PROJECT_TESTS = CART | {"TARGET": ".", "AUDIT": "no"}


def matrix(project, *options):
    return project.run("status", "--all", *options, "-f", "matrix").json


@pytest.fixture
def shop(project):
    project.git("init")
    for name, phase in (("cart", "2b"), ("login", "1a")):
        start_feature(project, phase, name)
        project.write(f"specs/{name}/requirements.md", "### FR-01: Total\n\nIt SHALL work.\n")
    project.write("specs/cart/acceptance.yaml", FAILING)
    return project


def test_each_changed_feature_gets_a_job(shop):
    base = commit(shop)
    shop.write("specs/cart/requirements.md", "### FR-01: Total\n\nIt SHALL add tax.\n")
    head = commit(shop)
    assert matrix(shop, "--changed-since", base) == [CART]
    assert matrix(shop, "--changed-since", head) == []


def test_with_no_base_every_feature_and_bare_spec_is_checked(shop):
    shop.write("specs/search/acceptance.yaml", FAILING)
    commit(shop)
    assert matrix(shop) == [
        CART,
        {"TARGET": "login", "AUDIT": "yes", "VERIFY": "no", "MUST_PASS": "no", "FEEDBACK": "no"},
        CART | {"TARGET": "specs/search", "AUDIT": "no"},
    ]


def test_specs_are_found_in_every_home_and_those_without_checks_share_the_project_s_tests(shop):
    homes = [".kiro/specs/a", "apps/web/kitty-specs/b", "openspec/changes/c", "openspec/specs/d"]
    for home in homes:
        shop.write(f"{home}/acceptance.yaml", FAILING)
    for name in "ef":
        shop.write(f".kiro/specs/{name}/requirements.md", "### Requirement 1\n")
    shop.write("tests/test_total.py", "def test_total():\n    assert 1 + 1 == 2\n")
    targets = [job["TARGET"] for job in matrix(shop, "--changed-since", commit(shop))]
    assert sorted(targets) == [".", *homes]


def test_tests_that_vcsdd_cannot_run_are_not_passed_over(project):
    project.write(".kiro/specs/cart/requirements.md", "### Requirement 1\n")
    project.write("test/cart_test.exs", "")
    assert matrix(project) == [PROJECT_TESTS]
    outcome = project.run("verify", ".")
    assert outcome.code == 2
    assert "tests.command" in outcome.stderr
