"""A project that checks its formatting with Prettier can commit whatever vcsdd writes."""

import subprocess

import pytest

from tests.toolchains import node_program

URL = "https://git.example.com/team/vcsdd.git@v1"


@pytest.fixture
def prettier(project):
    program = node_program("prettier")
    return lambda *arguments: subprocess.run(
        [program, *arguments], cwd=project.root, capture_output=True, text=True
    )


def test_what_vcsdd_writes_passes_or_is_ignored(at, project, prettier):
    files = at("complete")
    assert prettier("--write", "specs").returncode == 0
    project.write(".prettierignore", ".pytest_cache\n")
    commands = [
        *(["install", service, "--from", URL] for service in ("github", "gitlab")),
        *(["install", agent] for agent in ("claude-code", "cursor", "codex", "copilot", "gemini")),
        ["install", "claude-code", "--allow"],
        ["link", files.name, "--accept", "FR-001", "tests/test_util.py::test_shout"],
        ["link", files.name, "--confirm", "FR-002", "--reason", "Still: the same. " * 9],
        ["spec", "amend", "add", "FR-003", files.name, "-c", "It SHALL wave.", "--apply"],
        ["init", "another"],
        ["init", "small", "--fix", "Greet loudly"],
    ]
    for command in commands:
        outcome = project.run(*command)
        assert outcome.code == 0, outcome.stderr
    assert prettier("--list-different", ".").stdout == ""


def test_records_that_were_reformatted_all_the_same_still_hold(at, project, prettier):
    files = at("6")
    before, status = project.snapshot(), files.status()
    assert prettier("--no-config", "--write", ".vcsdd").returncode == 0
    assert project.snapshot() != before
    assert files.status() == status
    files.advance("complete")
    assert project.run("audit").code == 0
