"""Features whose spec is an OpenSpec change."""

import re

from tests.features import FeatureFiles
from tests.gates.greeter import CODE

GREETING = """\
### Requirement: Greeting
The greeter SHALL answer with the name.

#### Scenario: A name
- **WHEN** the name is "you"
- **THEN** the answer is "Hello, you"
"""
TEST = """\
from greeter import greet


# CITATION
def test_greets():
    assert greet("you") == "Hello, you"
"""


def test_a_proof_follows_its_requirement_into_the_main_spec(project, monkeypatch):
    monkeypatch.delenv("VCSDD_MUTATION_ENABLED")
    project.write("openspec/changes/greet/specs/greeter/spec.md", f"## ADDED Requirements\n\n{GREETING}")
    project.write("tests/test_nothing.py", "def test_sums():\n    assert sum([1]) == 1\n")
    files = FeatureFiles(project)
    assert files.json("init")["spec_dir"] == "openspec/changes/greet"
    files.advance("1b", "1c")
    files.review("spec")
    files.advance("2a")
    citation = re.search("Cite as: (.*)", files.run("status", "--agent-format", "generic").stdout)[1]
    project.write("tests/test_greeter.py", TEST.replace("CITATION", citation))
    files.advance("2b")
    project.write("greeter.py", CODE)
    files.advance("2c", "3")
    files.review("sprint-1")
    files.advance("5", "6", "complete")

    # This is what `openspec archive` does.
    project.write(
        "openspec/specs/greeter/spec.md", f"# greeter\n\n## Purpose\nTBD\n\n## Requirements\n{GREETING}"
    )
    (project.root / "openspec/changes/archive").mkdir()
    (project.root / "openspec/changes/greet").rename(
        project.root / "openspec/changes/archive/2027-01-02-greet"
    )

    assert project.run("audit").code == 0
    (requirement,) = project.run("trace", "openspec/specs/greeter", "-f", "json").json["requirements"]
    assert (requirement["status"], requirement["proved"]) == ("verified", True)


def test_two_open_changes_of_one_requirement_are_told_of_each_other(project):
    for name in ("louder", "softer"):
        project.write(
            f"openspec/changes/{name}/specs/greeter/spec.md", f"## MODIFIED Requirements\n\n{GREETING}"
        )

    assert "softer also changes Greeting" in project.run("init", "louder").stdout
    assert "softer also changes Greeting" in project.run("status", "louder").stdout
