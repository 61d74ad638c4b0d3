import pytest

from tests.features import REQUIREMENTS, FeatureFiles, finding
from vcsdd import Config


def test_an_untouched_scaffold_opens_no_gate(project):
    files = FeatureFiles(project)
    created = files.json("init")["created"]
    assert created == [files.spec, "specs/greet/acceptance.yaml", ".vcsdd/config.yaml"]
    assert (files.refusals(), project.run("verify").code) == (["no_requirements"], 2)
    project.write(files.spec, REQUIREMENTS + "\n[NEEDS CLARIFICATION: in which language?]\n")
    files.advance("1b")
    assert files.refusals() == ["needs_clarification"]


@pytest.mark.parametrize(
    ("folder", "spec", "text", "architecture"),
    [
        (
            ".kiro/specs/greet",
            "requirements.md",
            "### Requirement 1\n\n1. WHEN asked THEN greet\n",
            "design.md",
        ),
        ("specs/greet", "spec.md", "- **FR-001**: System MUST greet\n", "plan.md"),
        ("openspec/specs/greet", "spec.md", "### Requirement: Greeting\n\nIt SHALL greet.\n", "design.md"),
    ],
)
def test_each_dialects_own_files_open_the_first_gates(project, folder, spec, text, architecture):
    project.write(f"{folder}/{spec}", text)
    project.write(f"{folder}/{architecture}", "# Plan\n\nUnit tests.\n")
    files = FeatureFiles(project)
    assert (files.json("init")["created"], files.status()["spec_dir"]) == ([".vcsdd/config.yaml"], folder)
    files.advance("1b", "1c")


@pytest.mark.parametrize(
    ("file", "content", "command"),
    [
        ("pyproject.toml", "", "pytest"),
        ("package.json", {"devDependencies": {"vitest": "3"}}, "vitest"),
        ("package.json", {"devDependencies": {"jest": "30"}}, "jest"),
        ("go.mod", "module x\n", "go test"),
        ("Cargo.toml", "", "cargo test"),
    ],
)
def test_init_proposes_the_projects_test_command(project, file, content, command):
    project.write(file, content)
    assert command in project.run("init", "greet").stdout
    assert command in Config.load(project.root).tests.command


def test_init_never_overwrites_or_hides_anything(project):
    project.write(".intake.yaml", "feedback: {max_suggestions: 3}\n")
    project.write("docs/hello/requirements.md", REQUIREMENTS)
    assert project.run("init", "greet", "--spec", "docs/hello").code == 0
    assert Config.load(project.root).feedback.max_suggestions == 3
    before = project.snapshot()
    for again in (["greet"], ["other", "--spec", "docs/hello"], ["other", "--spec", "../outside"]):
        assert (project.run("init", *again).code, project.snapshot()) == (2, before)
    assert project.run("status", "docs/hello", "--format", "json").json["features"][0]["name"] == "greet"


def test_the_workspace_and_the_active_feature_are_found_from_a_subfolder(project):
    project.run("init", "first")
    project.run("init", "second")
    inside = type(project)(project.root / "specs/first")
    assert inside.run("status").stdout.startswith("second: phase 1a")


def test_status_names_the_next_command_at_each_turn(at):
    files = at("3")
    assert files.status()["next"] == "vcsdd review greet"
    files.review("sprint-1", finding("naming"))
    assert (files.status()["next"], files.status()["open_findings"]) == ("vcsdd feedback greet", 1)
    files.run("feedback")
    assert files.status()["next"] == "vcsdd advance greet"


def test_status_points_out_a_finding_that_came_back_in_other_words(project):
    files = FeatureFiles(project).left_by_plugin("3")
    files.review("sprint-1", finding("naming", description="greet accepts names made only of whitespace."))
    files.run("feedback")
    again = finding("naming", description="A whitespace name is still accepted by greet.")
    files.review("sprint-2", finding("naming", description="The module lacks a licence header."), again)
    assert [(each["id"], each["repeats"]) for each in files.status()["repeats"]] == [("FIND-002", "FIND-001")]


@pytest.mark.parametrize("columns", [30, 100])
def test_status_draws_the_pipeline_within_the_window(project, monkeypatch, columns):
    files = FeatureFiles(project).left_by_plugin("3")
    files.review("sprint-1", finding("naming", description="A long complaint. " * 20))
    monkeypatch.setenv("COLUMNS", str(columns))
    shown = files.run("status").stdout
    assert "2c [3] 5" in " ".join(shown.replace(">", "").split())
    assert max(map(len, shown.splitlines())) <= columns


def test_one_unreadable_feature_does_not_hide_the_rest(project):
    project.run("init", "greet")
    project.write(".vcsdd/features/broken/state.json", "{")
    outcome = project.run("status", "--all", "--format", "json")
    assert (outcome.code, len(outcome.json["features"]), list(outcome.json["unreadable"])) == (
        2,
        1,
        ["broken"],
    )


@pytest.mark.parametrize(
    ("file", "touched"),
    [
        ("specs/one/design.md", ["one"]),
        (".vcsdd/features/two/reviews/notes.md", ["two"]),
        ("README.md", []),
        ("src/shared.py", ["one", "two"]),
    ],
)
def test_changed_since_names_the_features_that_a_change_touches(project, file, touched):
    for name, phase in (("one", "3"), ("two", "2b"), ("early", "1a")):
        FeatureFiles(project, name).left_by_plugin(phase)
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Start")
    project.write(file, "changed\n")
    features = project.run("status", "--all", "--changed-since", "main", "--format", "json").json["features"]
    assert [each["name"] for each in features] == touched


def test_only_a_name_that_would_be_accepted_is_suggested(project):
    assert project.run("init", "My Cart").stderr.endswith("dashes, such as my-cart.\n")
    assert project.run("init", "Q").stderr.endswith("digits and dashes.\n")
