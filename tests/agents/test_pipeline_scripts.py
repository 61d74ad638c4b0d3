"""Run the last step of each generated pipeline in a clone, as its service would."""

import json
import os
import subprocess

import pytest
import yaml

from tests.agents.hooks import commit

FOLDER = "apps/my $shop"


@pytest.fixture
def pushes(project):
    """The commits of a branch whose first push breaks a test, and whose second changes only docs."""
    project.git("init", "-b", "trunk")
    project.write(f"{FOLDER}/.vcsdd/config.yaml", "mutation: {enabled: false}\n")
    project.write(f"{FOLDER}/cart.py", "TOTAL = 3\n")
    project.write(f"{FOLDER}/test_cart.py", "import cart\n\ndef test_total():\n    assert cart.TOTAL == 3\n")
    for tool in ("github", "gitlab"):
        project.run("install", tool, "--from", "https://git.example.com/vcsdd.git", "-p", FOLDER)
    base = commit(project)
    project.git("switch", "-c", "tax")
    project.write(f"{FOLDER}/cart.py", "TOTAL = 4\n")
    broken = commit(project)
    project.write(f"{FOLDER}/README.md", "# Shop\n")
    commit(project)
    return base, broken


def checkout(project, *refspecs):
    clone = project.root.with_name("clone")
    project.git("init", str(clone))
    project.git("-C", str(clone), "remote", "add", "origin", str(project.root))
    project.git("-C", str(clone), "fetch", "origin", *refspecs)
    project.git("-C", str(clone), "checkout", "--detach", "origin/tax")
    return clone


def bash(script, folder, variables):
    command = ["bash", "-eo", "pipefail", "-c", script]
    return subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)


@pytest.mark.parametrize(("name", "code"), [("merge_group", 1), ("workflow_dispatch", 1), ("push", 0)])
def test_github_judges_what_the_event_brings(project, pushes, tmp_path, name, code):
    events = {"merge_group": {"merge_group": {"base_sha": pushes[0]}}, "push": {"before": pushes[1]}}
    (tmp_path / "event.json").write_text(json.dumps(events.get(name, {})))
    workflow = yaml.safe_load(project.read(".github/workflows/vcsdd.yml"))
    folder = checkout(project) / workflow["defaults"]["run"]["working-directory"]
    variables = {"GITHUB_EVENT_PATH": str(tmp_path / "event.json"), "DEFAULT_BRANCH": "trunk"}

    done = bash(workflow["jobs"]["vcsdd"]["steps"][-1]["run"], folder, workflow["env"] | variables)

    # YAML reads the key `on` as true.
    assert name in workflow[True]
    assert (done.returncode, f"::error file={FOLDER}/" in done.stdout) == (code, bool(code)), done.stderr


@pytest.mark.parametrize(("pipeline", "code"), [("merge request", 1), ("branch", 1), ("default branch", 0)])
def test_gitlab_judges_a_whole_branch_and_each_push_to_the_default_one(project, pushes, pipeline, code):
    job, clone = yaml.safe_load(project.read(".gitlab/vcsdd.yml"))["vcsdd"], checkout(project, "tax")
    variables = {
        "merge request": {"CI_MERGE_REQUEST_DIFF_BASE_SHA": pushes[0]},
        "branch": {"CI_COMMIT_BRANCH": "tax", "CI_COMMIT_BEFORE_SHA": pushes[1]},
        "default branch": {"CI_COMMIT_BRANCH": "trunk", "CI_COMMIT_BEFORE_SHA": pushes[1]},
    }[pipeline] | {"CI_DEFAULT_BRANCH": "trunk", "CI_PROJECT_DIR": str(clone), "TMPDIR": str(clone.parent)}

    done = bash(job["script"][0], clone, job["variables"] | variables)

    report = json.loads((clone / job["artifacts"]["reports"]["codequality"]).read_text())
    assert done.returncode == code, done.stderr
    assert [entry["location"]["path"] for entry in report] == [f"{FOLDER}/test_cart.py"] * code
