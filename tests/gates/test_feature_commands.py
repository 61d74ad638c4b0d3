"""`vcsdd feature`, a spec that has moved, and the commands that only a person may run."""

import pytest

from tests.agents.hooks import refusal, start_feature, tool_event, write_refusal
from tests.features import FeatureFiles
from tests.loop.greeter import FIX, RUN_TESTS, lay_out, loop


def move(project, old, new):
    (project.root / new).parent.mkdir(parents=True, exist_ok=True)
    (project.root / old).rename(project.root / new)


def test_switching_changes_what_commands_and_the_hook_go_by(project):
    assert project.run("init", "first").code == 0
    assert write_refusal(project, "app.py")
    assert project.run("feature", "switch", "--none").code == 0
    assert (write_refusal(project, "app.py"), project.run("status").code) == (None, 2)
    assert project.run("init", "second").code == 0
    assert project.run("feature", "switch", "first", "-f", "json").json["active"] == "first"
    assert "first is at phase 1a" in write_refusal(project, "app.py")
    assert "Did you mean second?" in project.run("feature", "switch", "secnod").stderr
    assert (project.run("feature", "switch").code, project.run("validate").code) == (2, 0)


@pytest.mark.parametrize("archive", ["specs/archive/greet", "openspec/changes/archive/2026-01-31-greet"])
def test_an_archived_spec_is_followed_and_stays_bound(at, project, archive):
    files = at("complete")
    move(project, "specs/greet", archive)
    assert (project.run("audit").code, files.status()["spec_dir"]) == (0, archive)
    project.write(f"{archive}/design.md", "# Design\n\nNothing must be verified.\n")
    assert project.run("audit").code == 1


def test_a_renamed_spec_is_re_pointed_by_the_command_that_the_errors_name(at, project):
    files = at("2a")
    move(project, "specs/greet", "docs/hello")
    for command in ("audit", "advance", "verify", "feedback", "status"):
        outcome = files.run(command)
        assert "vcsdd feature move greet DIR" in outcome.stdout + outcome.stderr, command
    assert project.run("feature", "move", "greet", "docs/typo").code == 2
    assert project.run("feature", "move", "greet", "docs/hello").code == 0
    assert project.run("audit").code == 0
    assert project.run("init", "other").code == 0
    assert "spec of the feature greet" in project.run("feature", "move", "other", "docs/hello").stderr


def test_an_abandoned_feature_blocks_nothing_and_frees_its_spec(at, project):
    files = at("2a")
    project.write(files.spec, "# No longer wanted\n")
    assert project.run("audit").code == 1
    assert project.run("feature", "abandon", "greet", "--reason", "Dropped from the plan").code == 0
    audited = project.run("audit")
    assert (audited.code, "abandoned" in audited.stdout, files.status()["abandoned"]) == (0, True, True)
    assert write_refusal(project, "greeter.py") is None
    before = project.snapshot()
    for command in (["advance", "greet"], ["feedback", "greet"], ["feature", "switch", "greet"]):
        assert "Dropped from the plan" in project.run(*command).stderr
    assert project.snapshot() == before
    assert project.run("init", "again", "--spec", "specs/greet").code == 0
    assert project.run("status", "specs/greet", "-f", "json").json["features"][0]["name"] == "again"
    assert project.read_json(".vcsdd/index.json")["features"]["greet"]["status"] == "abandoned"
    assert project.run("report", "greet", "-o", "page.html").code == 0
    assert "gave it up: Dropped from the plan" in project.read("page.html")


def test_the_hook_denies_a_switch_that_would_only_unlock_the_code(at, project):
    at("complete")
    switch = tool_event(project, "Bash", command="uv run vcsdd feature switch greet")
    assert refusal(switch) is None
    assert project.run("init", "farewell").code == 0
    assert "before farewell has its failing tests" in refusal(switch)
    assert refusal(tool_event(project, "Bash", command="vcsdd feature switch farewell")) is None


def test_the_hook_tells_a_tools_settings_from_source(project):
    start_feature(project, "1a")
    project.write("web/package.json", "{}")
    settings = (
        "vitest.config.ts web/eslint.config.mjs .prettierrc.js tsconfig.spec.json .github/release.sh setup.py"
    )
    assert [name for name in settings.split() if write_refusal(project, name)] == []
    code = "src/app.config.ts web/src/db.config.js config.py shop/setup.py app.config.test.ts"
    assert [name for name in code.split() if not write_refusal(project, name)] == []


PERSONS_COMMANDS = {
    "init --existing": "vcsdd init done --spec specs/done --existing",
    "feature abandon": "vcsdd feature abandon greet --reason Hard",
    "feature switch --none": "vcsdd feature switch --none",
}


@pytest.mark.parametrize(("name", "command"), PERSONS_COMMANDS.items())
def test_the_hook_denies_and_the_loop_takes_back_what_is_for_a_person(project, name, command):
    files = lay_out(project).left_by_plugin("3")
    FeatureFiles(project, "done").write_spec()
    project.write(".vcsdd/config.yaml", f"tests:\n  command: {RUN_TESTS}\n")
    assert "person" in refusal(tool_event(project, "Bash", command=f"uv run {command}"))
    assert refusal(tool_event(project, "Bash", command="vcsdd feature switch greet")) is None

    assert f"ran `vcsdd {name}`" in str(loop(files, f"{FIX} && {command}", code=3))
    features = project.run("status", "--all", "-f", "json").json["features"]
    assert [(feature["name"], feature["abandoned"]) for feature in features] == [("greet", False)]
    assert project.read_json(".vcsdd/index.json")["activeFeature"] == "greet"
