"""Run the scripts of the generated pipelines as each service would."""

import json
import os
import subprocess

import pytest
import yaml

from tests.agents.hooks import start_feature

FAILING = "checks: [{id: unit, command: 'exit 1'}]\n"
CART = {"TARGET": "cart", "AUDIT": "yes", "VERIFY": "yes", "MUST_PASS": "yes", "FEEDBACK": "yes"}
PROJECT_TESTS = CART | {"TARGET": ".", "AUDIT": "no"}


def prefixed(job):
    return {f"VCSDD_{name}": value for name, value in job.items()}


def bash(project, script, **variables):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(
        command, cwd=project.root, env=os.environ | variables, capture_output=True, text=True
    )


def commit(project):
    project.git("add", ".")
    project.git("commit", "-m", "Change")
    return project.git("rev-parse", "HEAD").strip()


@pytest.fixture
def shop(project):
    project.git("init")
    for tool in ("github", "gitlab"):
        project.run("install", tool, "--from", "https://git.example.com/vcsdd.git")
    for name, phase in (("cart", "2b"), ("login", "1a")):
        start_feature(project, phase, name)
        project.write(f"specs/{name}/requirements.md", "### FR-01: Total\n\nIt SHALL work.\n")
    project.write("specs/cart/acceptance.yaml", FAILING)
    return project


def github_steps(project, job):
    steps = yaml.safe_load(project.read(".github/workflows/vcsdd.yml"))["jobs"][job]["steps"]
    return [step for step in steps if "run" in step]


def github_matrix(project, base):
    scratch = project.root.parent
    output = scratch / "output"
    output.write_text("")
    script = github_steps(project, "select")[-1]["run"]
    done = bash(project, script, BASE=base, RUNNER_TEMP=str(scratch), GITHUB_OUTPUT=str(output))
    assert done.returncode == 0, done.stderr
    return json.loads(output.read_text().removeprefix("jobs="))


def gitlab_child(project, **variables):
    job = yaml.safe_load(project.read(".gitlab/vcsdd.yml"))["vcsdd-select"]
    places = {"CI_PROJECT_DIR": str(project.root), "TMPDIR": str(project.root.parent)}
    done = bash(
        project, job["script"][0], **job["variables"], **places, CI_DEFAULT_BRANCH="main", **variables
    )
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(project.read("vcsdd-jobs.yml"))["vcsdd"]


def test_github_fans_out_over_the_changed_features(shop):
    base = commit(shop)
    shop.write("specs/cart/requirements.md", "### FR-01: Total\n\nIt SHALL add tax.\n")
    head = commit(shop)
    assert github_matrix(shop, base) == [CART]
    assert github_matrix(shop, head) == []


def test_with_no_base_every_feature_and_bare_spec_is_checked(shop):
    shop.write("specs/search/acceptance.yaml", FAILING)
    commit(shop)
    assert github_matrix(shop, "0" * 40) == [
        CART,
        {"TARGET": "login", "AUDIT": "yes", "VERIFY": "no", "MUST_PASS": "no", "FEEDBACK": "no"},
        CART | {"TARGET": "specs/search", "AUDIT": "no"},
    ]


def test_gitlab_compares_a_branch_with_the_default_one(shop):
    base = commit(shop)
    assert "parallel" not in gitlab_child(shop, CI_MERGE_REQUEST_DIFF_BASE_SHA=base)
    shop.git("remote", "add", "origin", str(shop.root))
    shop.git("switch", "-c", "tax")
    shop.write("specs/cart/requirements.md", "### FR-01: Total\n\nIt SHALL add tax.\n")
    commit(shop)
    child = gitlab_child(shop, CI_COMMIT_BRANCH="tax")
    assert child == {"extends": ".vcsdd-feature", "parallel": {"matrix": [prefixed(CART)]}}


def test_the_github_gate_passes_only_when_nothing_failed(shop):
    script = github_steps(shop, "vcsdd")[0]["run"]
    results = ("success", "skipped", "failure", "cancelled")
    passing = [
        (a, b) for a in results for b in results if bash(shop, script, SELECT=a, CHECK=b).returncode == 0
    ]
    assert passing == [("success", "success"), ("success", "skipped")]


def test_github_explains_a_failed_check_and_writes_nothing(shop):
    before = commit(shop)
    audit, verify, feedback = (
        bash(shop, step["run"], TARGET="cart", RUNNER_TEMP=str(shop.root.parent))
        for step in github_steps(shop, "check")[-3:]
    )
    opening, *_, closing = audit.stdout.splitlines()
    assert closing == opening.replace("stop-commands::", "") + "::"
    assert (verify.returncode, feedback.returncode) == (1, 0), feedback.stderr
    assert "::error " in feedback.stdout
    assert shop.git("diff", "--name-only", before) == ""


@pytest.mark.parametrize(("must_pass", "code"), [("yes", 1), ("no", 0)])
def test_gitlab_reports_a_failed_check(shop, must_pass, code):
    job = yaml.safe_load(shop.read(".gitlab/vcsdd-feature.yml"))[".vcsdd-feature"]
    variables = job["variables"] | prefixed(CART | {"MUST_PASS": must_pass, "AUDIT": "no"})
    places = {"CI_PROJECT_DIR": str(shop.root), "TMPDIR": str(shop.root.parent)}
    done = bash(shop, job["script"][0], **variables, **places)
    assert done.returncode == code, done.stderr
    assert len(shop.read_json(job["artifacts"]["reports"]["codequality"])) == 1


def test_specs_are_found_in_every_home_and_those_without_checks_share_the_project_s_tests(shop):
    homes = [".kiro/specs/a", "apps/web/kitty-specs/b", "openspec/changes/c", "openspec/specs/d"]
    for home in homes:
        shop.write(f"{home}/acceptance.yaml", FAILING)
    for name in "ef":
        shop.write(f".kiro/specs/{name}/requirements.md", "### Requirement 1\n")
    shop.write("tests/test_total.py", "def test_total():\n    assert 1 + 1 == 2\n")
    targets = [job["TARGET"] for job in github_matrix(shop, commit(shop))]
    assert sorted(targets) == [".", *homes]


@pytest.mark.parametrize(("total", "code"), [(3, 0), (4, 1)])
def test_a_kiro_project_with_no_acceptance_file_is_judged_by_its_tests(project, total, code):
    project.git("init")
    project.write(".kiro/specs/cart/requirements.md", "### Requirement 1\n\nIt SHALL add.\n")
    project.write("cart.py", f"TOTAL = {total}\n")
    project.write("test_cart.py", "import cart\n\ndef test_total():\n    assert cart.TOTAL == 3\n")
    for tool in ("github", "gitlab"):
        project.run("install", tool, "--from", "https://git.example.com/vcsdd.git")
    assert github_matrix(project, commit(project)) == [PROJECT_TESTS]
    verify = github_steps(project, "check")[-2]["run"]
    assert bash(project, verify, TARGET=".", RUNNER_TEMP=str(project.root.parent)).returncode == code

    job = yaml.safe_load(project.read(".gitlab/vcsdd-feature.yml"))[".vcsdd-feature"]
    places = {"CI_PROJECT_DIR": str(project.root), "TMPDIR": str(project.root.parent)}
    # A parent pipeline's own variables reach the job too.
    variables = job["variables"] | prefixed(PROJECT_TESTS) | {"TARGET": "production", "VERIFY": "no"}
    done = bash(project, job["script"][0], **variables, **places)
    assert done.returncode == code, done.stderr
    assert len(project.read_json("vcsdd-quality.json")) == code


def test_tests_that_vcsdd_cannot_run_are_not_passed_over(project):
    project.write(".kiro/specs/cart/requirements.md", "### Requirement 1\n")
    project.write("test/cart_test.exs", "")
    assert project.run("status", "--all", "-f", "matrix").json == [PROJECT_TESTS]
    outcome = project.run("verify", ".")
    assert outcome.code == 2
    assert "tests.command" in outcome.stderr
