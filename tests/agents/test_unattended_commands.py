"""The manual's commands for an unattended agent, which must not let it take a person's decision."""

import json
import re
import shlex
import subprocess
import sysconfig
import tomllib
from pathlib import Path

import pytest

from tests.agents.hooks import start_feature, tool_event

PAGE = Path(__file__).parents[2] / "docs/reference/agents.md"


def documented(program):
    block = PAGE.read_text(encoding="utf-8").partition("```sh\n")[2].partition("```")[0]
    commands = map(shlex.split, block.replace("\\\n", "").splitlines())
    return next(words for words in commands if program in words)


@pytest.mark.parametrize("program", ["claude", "copilot", "gemini"])
def test_a_list_of_commands_names_each_subcommand_that_it_allows(program):
    allowed = re.findall(r"\(vcsdd ?(\w*)", documented(program)[-1])
    assert allowed == ["verify", "resolve", "feedback", "advance"]


def test_codex_is_given_a_hook_that_refuses_approve_with_nothing_installed(project):
    start_feature(project, "1c")
    words = documented("codex")
    [group] = tomllib.loads(words[words.index("-c") + 1])["hooks"]["PreToolUse"]
    hook = Path(sysconfig.get_path("scripts"), group["hooks"][0]["command"])
    event = tool_event(project, "Bash", command="vcsdd approve --reason ok") | {"turn_id": "t"}

    answer = subprocess.run([hook], input=json.dumps(event), capture_output=True, text=True, check=True)

    assert re.fullmatch(group["matcher"], "Bash")
    assert json.loads(answer.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
