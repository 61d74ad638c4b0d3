"""Several clones of one repository, whose branches move different features."""

import json
import random
import subprocess

import pytest

from tests.features import FeatureFiles
from tests.gates.greeter import CODE, NEW_TESTS, OLD_TEST
from tests.support import Project

PHASES = ["1a", "1b", "1c", "2a", "2b", "2c", "3", "5", "6", "complete"]


@pytest.fixture
def clone(project, tmp_path):
    """Each call gives a new clone of a bare remote, whose main has no `.vcsdd` yet."""
    project.write("util.py", "def shout(text):\n    return text.upper()\n")
    project.write("tests/test_util.py", OLD_TEST)
    project.write(".gitignore", ".pytest_cache\n")
    project.git("init")
    commit(project)
    project.git("clone", "--bare", ".", "../remote")

    def new(name, *options):
        project.git("clone", *options, (tmp_path / "remote").as_uri(), f"../{name}")
        return Project(tmp_path / name)

    return new


def commit(project):
    project.git("add", "--all")
    project.git("commit", "--allow-empty", "--message", "Save")


def work(project, name, until):
    """Take a feature honestly to a phase, on from wherever it is."""
    files = FeatureFiles(project, name)
    if not (project.root / files.folder / "state.json").exists():
        assert files.run("init").code == 0
        files.write_spec()
    for phase in PHASES[PHASES.index(files.phase) + 1 : PHASES.index(until) + 1]:
        if phase in ("2a", "5"):
            files.review("spec" if phase == "2a" else "sprint-1")
        elif phase == "2b":
            cited = NEW_TESTS.replace("def test_fr_001", f"# {name}/FR-001\ndef test").replace(
                "def test_fr_002", f"# {name}/FR-002\ndef test"
            )
            project.write(f"tests/test_{name}.py", cited.replace("greeter", name))
        elif phase == "2c":
            project.write(f"{name}.py", CODE)
        files.advance(phase)
    commit(project)
    return files


def land(project, how):
    """Put a clone's work on the remote's main. The button first shows that it merges with no driver."""
    project.git("fetch")
    project.git("merge-tree", "--write-tree", "HEAD", "origin/main")
    if how == "rebase":
        project.git("rebase", "origin/main")
    elif how == "merge":
        project.git("merge", "--no-edit", "origin/main")
    else:
        branch = project.git("rev-parse", "HEAD").strip()
        project.git("reset", "--hard", "origin/main")
        project.git("merge", "--squash", branch)
        commit(project)
    project.git("push", "origin", "HEAD:main")


@pytest.mark.parametrize("how", ["merge", "rebase", "squash"])
def test_branches_that_both_first_made_the_workspace_merge_and_pass_the_audit(clone, how):
    first, second = clone("first"), clone("second")
    work(first, "hello", "complete")
    work(second, "welcome", "complete")
    land(first, how)
    land(second, how)

    fresh = clone("fresh", "--depth=1")
    assert fresh.run("audit", "--rerun").code == 0
    assert fresh.run("status", "--all").code == second.run("status").code == 0
    assert set(fresh.read_json(".vcsdd/index.json")["features"]) == {"hello", "welcome"}
    assert fresh.git("status", "--porcelain") == ""


@pytest.mark.parametrize("seed", range(3))
def test_random_work_on_different_features_always_merges_into_a_main_that_passes(clone, seed):
    chance = random.Random(seed)
    clones = {name: clone(name) for name in ("alpha", "beta", "gamma")}
    # Nobody merges a feature whose tests are red, or one that others' code could still send back to review.
    stops = {
        name: [*sorted(chance.sample(["1a", "1c", "2a"], chance.randint(0, 2))), "complete"]
        for name in clones
    }
    turns = [name for name in clones for _ in stops[name]]
    chance.shuffle(turns)
    for name in turns:
        work(clones[name], name, stops[name].pop(0))
        land(clones[name], chance.choice(["merge", "rebase", "squash"]))
        audit = clones[name].run("audit")
        assert audit.code == 0, audit.stdout


def test_a_teammates_draft_locks_nothing(clone):
    author = clone("author")
    work(author, "hello", "1a")
    land(author, "merge")
    teammate = clone("teammate")
    event = {"tool_name": "Write", "cwd": str(teammate.root), "tool_input": {"file_path": "util.py"}}

    def hook(project):
        sent = json.dumps(event | {"cwd": str(project.root), "hook_event_name": "PreToolUse"})
        done = subprocess.run(["vcsdd-hook"], input=sent, cwd=project.root, capture_output=True, text=True)
        return done.returncode == 0 and "deny" not in done.stdout

    assert (hook(author), hook(teammate)) == (False, True)


def test_reading_and_verifying_change_no_committed_file(clone):
    project = clone("one")
    files = work(project, "hello", "complete")
    project.write("util.py", "def shout(text):\n    return text.upper() + ''\n")
    commit(project)

    for command in ("verify", "status", "trace", "findings", "audit", "feedback"):
        assert files.run(command).code == 0
        assert project.git("status", "--porcelain") == "", command


def test_a_failure_in_unrelated_code_reopens_no_shipped_feature(clone):
    project = clone("one")
    files = work(project, "hello", "complete")
    project.write("util.py", "def shout(text):\n    return text\n")

    assert files.run("feedback", "--fail-on", "critical").code == 1
    assert files.phase == "complete"
    assert project.git("status", "--porcelain") == " M util.py\n"


def test_a_completed_feature_that_is_put_right_again_needs_no_new_review(clone):
    project = clone("one")
    files = work(project, "hello", "complete")
    project.write("hello.py", CODE.replace("Hello", "Bye"))
    files.run("feedback")
    assert files.phase == "2b"
    project.write("hello.py", CODE)

    assert files.json("advance", "--all")["phase"] == "complete"


def test_a_folder_that_a_checkout_left_behind_is_no_fault(clone):
    project = clone("one")
    work(project, "hello", "1a")
    project.git("checkout", "-b", "other")
    work(project, "welcome", "2b")
    project.git("checkout", "main")

    assert project.run("validate").code == project.run("status").code == 0


@pytest.mark.parametrize(
    ("purpose", "holds"), [("It makes people feel at home.", True), ("It must take 3 names.", False)]
)
def test_prose_outside_the_requirements_reopens_a_completed_feature_only_if_it_binds(clone, purpose, holds):
    project = clone("one")
    files = work(project, "hello", "complete")
    project.write(files.spec, project.read(files.spec).replace("# Greeting\n", f"# Greeting\n\n{purpose}\n"))

    assert (files.run("audit").code == 0) == holds


def test_a_small_fix_commits_a_few_short_files_with_no_log_or_local_path(clone, monkeypatch):
    monkeypatch.delenv("VCSDD_MUTATION_ENABLED")
    project = clone("one")
    work(project, "hello", "1a")
    assert project.run("init", "loud", "--fix", "Shouting ends with an exclamation mark").code == 0
    files = FeatureFiles(project, "loud")
    project.write(
        "tests/test_loud.py", "from util import loud\n\n\ndef test_fr_001():\n    assert loud('a') == 'A!'\n"
    )
    files.advance("2b")
    project.write("util.py", project.read("util.py") + "\n\ndef loud(text):\n    return shout(text) + '!'\n")
    files.advance("2c", "3")
    files.run("review", "--request")
    project.write("../answer.json", {"overallVerdict": "PASS", "findings": [], "previousFindings": []})
    assert files.run("review", "--record", "../answer.json").code == 0
    assert files.json("advance", "--all")["phase"] == "complete"
    commit(project)

    added = project.git("diff", "--name-only", "HEAD~", "--", ".vcsdd", "specs").split()
    text = "".join(map(project.read, added))
    assert len(added) <= 6
    assert text.count("\n") <= 250
    assert str(project.root) not in text
    assert "set" in project.git("check-attr", "linguist-generated", f"{files.folder}/vcsdd.json").split()


def test_no_committed_record_quotes_what_a_test_printed(clone):
    project = clone("one")
    files = work(project, "hello", "2c")
    project.write("hello.py", "def greet(name):\n    raise OSError('-'.join(['hunter', 'two']))\n")
    files.run("feedback")
    files.run("loop", "--agent", "echo hunter-two")
    commit(project)

    assert not [name for name in project.git("ls-files").split() if "hunter-two" in project.read(name)]


def test_logs_stay_ignored_on_a_branch_that_has_no_workspace(clone):
    project = clone("one")
    project.git("checkout", "-b", "other")
    work(project, "hello", "2b")
    project.git("checkout", "main")

    untracked = project.git("status", "--porcelain", "--untracked-files=all").split()[1::2]

    assert set(untracked) <= {
        f".vcsdd/{name}" for name in (".lock", "active-feature.txt", "history.jsonl", "index.json")
    }
    assert project.run("init", "welcome").code == 0
    assert not (project.root / ".vcsdd/history").exists()


def test_a_test_that_was_merged_from_main_is_not_the_features_own(clone):
    project, other = clone("one"), clone("other")
    project.git("checkout", "-b", "hello")
    work(project, "hello", "2b")
    other.write("two.py", "def two():\n    return 2\n")
    other.write("tests/test_two.py", "from two import two\n\n\ndef test_two():\n    assert two() == 2\n")
    commit(other)
    land(other, "merge")
    project.git("pull", "--no-rebase", "--no-edit", "origin", "main")
    files = work(project, "hello", "complete")
    project.write("two.py", "def two():\n    return 3\n")

    assert "test_two" in files.run("feedback", "--agent-format", "generic").stdout
    assert files.phase == "complete"
