"""Each agent's events, as its documentation gives them, and the answer that it can read."""

import pytest

from tests.agents.hooks import FEATURE, refusal, send, start_feature, tool_event

CODEX = {"turn_id": "1", "model": "m"}
COPILOT = {"timestamp": "2026-01-01T00:00:00Z"}
GEMINI = {**COPILOT, "hook_event_name": "BeforeTool", "transcript_path": "t.json"}


@pytest.fixture(autouse=True)
def writing_tests(project):
    start_feature(project, "2a")
    project.write("src/cart.py", "")


def patch(body):
    return f"*** Begin Patch\n{body}\n*** End Patch\n"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("*** Add File: tests/test_a.py\n+a\n  *** Add File: src/my cart.py \n+b", "src/my cart.py is"),
        ("*** Update File: src/cart.py\r\n@@\r\n-a\r\n+b", "src/cart.py is"),
        (f"*** Delete File: {FEATURE}/state.json", "own records"),
        ("*** Update File: notes.md\n*** Move to: src/notes.py\n@@\n+a", "src/notes.py is"),
        ("*** Update File: src/cart.py\n*** Move to: old.txt", "src/cart.py is"),
        ("*** Add File: specs/cart/links.yaml\n+confirmed: {}", "person's decision"),
        ("*** Add File: specs/cart/links.yaml\n+links: {}", None),
        ("*** Add File: tests/test_a.py\n+*** Add File: src/a.py", None),
        ("*** Update File: README.md\n@@\n *** Delete File: src/cart.py\n+b", None),
    ],
)
def test_a_patch_is_judged_by_each_file_however_it_arrives(project, body, cause):
    for event in (
        tool_event(project, "apply_patch", command=patch(body)) | CODEX,
        tool_event(project, "Edit") | COPILOT | {"tool_input": patch(body)},
        tool_event(project, "Bash", command=f"apply_patch <<'EOF'\n{patch(body)}EOF"),
        tool_event(project, "Bash", command=f"cat <<EOF | apply_patch\n{patch(body)}EOF"),
        tool_event(project, "Bash", command=f"apply_patch '{patch(body)}'"),
        tool_event(project, "PowerShell", command=f"@'\n{patch(body)}'@ | apply_patch"),
    ):
        reason = refusal(event)
        assert cause in reason if cause else reason is None


def test_a_patch_in_the_shell_follows_cd_and_counts_only_when_it_is_applied(project):
    document = f"<<'EOF'\n{patch('*** Add File: a.json')}EOF"
    assert "src/a.json" in refusal(tool_event(project, "Bash", command=f"cd src && apply_patch {document}"))
    assert refusal(tool_event(project, "Bash", command=f"cd src && cat {document}")) is None


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (r"& .\.venv\Scripts\vcsdd.exe approve --reason ok", "person's decision"),
        (r"'x' > src\new.py", "src/new.py"),
        ("Set-Content -Encoding utf8 -Value 'a b' `\n -Path src\\new.py", "src/new.py"),
        (r"Set-Location src; 'x' | out-file a.json", "src/a.json"),
        (r"Remove-Item -Force notes.md, src\cart.py", "src/cart.py"),
        (r"Copy-Item notes.md -Destination src", "src/notes.md"),
        (r"New-Item -ItemType File -Path src -Name a.py", "src/a.py"),
        (r"Rename-Item docs\a.txt a.py", "docs/a.py"),
        (r"pwsh -NoProfile -Command 'Add-Content src\cart.py x'", "src/cart.py"),
        (r"Set-Content notes.md src\cart.py", None),
        (r"Copy-Item src\cart.py notes.txt; New-Item -ItemType Directory src\new", None),
        ("@'\nit's a > src/cart.py\nvcsdd approve\n'@ | Set-Content tests\\test_a.py", None),
        ('Write-Host "run `"vcsdd approve`" > src/a.py"', None),
    ],
)
def test_powershell_is_judged_by_the_same_rules(project, command, cause):
    reason = refusal(tool_event(project, "PowerShell", command=command))
    assert cause in reason if cause else reason is None


def test_monitor_is_judged_when_it_runs_a_command(project):
    assert "person's decision" in refusal(tool_event(project, "Monitor", command="vcsdd approve"))
    assert refusal(tool_event(project, "Monitor", description="watch a socket")) is None


def test_a_command_starts_in_the_folder_that_the_call_names(project):
    cursor = tool_event(project, "Shell", command="touch a.json", working_directory=str(project.root / "src"))
    assert "src/a.json" in send(cursor | {"hook_event_name": "preToolUse"}).json["agent_message"]
    gemini = tool_event(project, "run_shell_command", command="touch a.json", dir_path="src")
    assert "src/a.json" in send(gemini | GEMINI).json["reason"]


def test_an_agent_that_cannot_ask_refuses_a_change_to_the_config(project):
    command = "touch .vcsdd/config.yaml"
    assert "user's decision" in refusal(tool_event(project, "Bash", command=command) | CODEX)
    assert send(tool_event(project, "Bash", command=command) | COPILOT).json["permissionDecision"] == "ask"
    answer = send(tool_event(project, "replace", file_path=".vcsdd/config.yaml") | GEMINI).json
    assert (answer["decision"], list(answer)) == ("deny", ["decision", "reason"])


def test_copilot_gets_a_flat_answer_and_never_an_exit_code_that_denies(project):
    answer = send(tool_event(project, "Write", path="src/a.py", file_text="x") | COPILOT).json
    assert answer["permissionDecision"] == "deny"
    assert "phase 2b" in answer["permissionDecisionReason"]
    assert refusal(tool_event(project, "Edit", command="view", path="src/cart.py") | COPILOT) is None
    unusable = send(tool_event(project, "Edit", surprise=1) | COPILOT)
    assert (unusable.code, unusable.stdout) == (0, "")
    assert "cannot use the event" in unusable.stderr


@pytest.mark.parametrize(
    ("tool", "given", "cause"),
    [
        ("create_file", {"filePath": "src/new.py", "content": "x"}, "src/new.py is"),
        ("create_file", {"filePath": "tests/test_new.py", "content": "x"}, None),
        ("replace_string_in_file", {"filePath": f"{FEATURE}/ledger.json", "newString": "x"}, "own records"),
        ("replace_string_in_file", {"filePath": "specs/a/links.yaml", "newString": "confirmed:"}, "person"),
        ("insert_edit_into_file", {"filePath": "specs/a/links.yaml", "code": "confirmed:"}, "person"),
        ("edit_notebook_file", {"filePath": "src/a.ipynb", "newCode": "x"}, "src/a.ipynb is"),
        (
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "README.md"}, {}, {"filePath": "src/cart.py", "newString": "x"}]},
            "src/cart.py is",
        ),
        ("editFiles", {"files": ["README.md", "src/cart.py"]}, "src/cart.py is"),
        ("apply_patch", {"input": patch("*** Delete File: src/cart.py")}, "src/cart.py is"),
        ("run_in_terminal", {"command": "vcsdd approve --reason ok"}, "person's decision"),
        ("run_in_terminal", {"command": "vcsdd status"}, None),
        ("create_and_run_task", {"task": {"command": "vcsdd", "args": ["approve"]}}, "person's decision"),
        ("read_file", {"filePath": "src/cart.py"}, None),
    ],
)
def test_copilot_in_vs_code_is_judged_under_its_own_tool_names(project, tool, given, cause):
    reason = refusal(tool_event(project, tool, **given) | COPILOT | {"transcript_path": "t.json"})
    assert cause in reason if cause else reason is None
