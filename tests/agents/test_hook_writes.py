import json
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from wcmatch import glob

from tests.agents.hooks import FEATURE, refusal, send, start_feature, tool_event, write_refusal
from tests.support import Project
from vcsdd.agents import hook_state
from vcsdd.features.state import parse_phase
from vcsdd.pipeline.globs import matches_any
from vcsdd.pipeline.phases import Phase


@pytest.mark.parametrize("phase", Phase)
def test_each_kind_of_file_opens_at_its_phase(project, phase):
    start_feature(project, phase)
    expected = {
        "src/cart.py": not phase.before(Phase.GREEN),
        "tests/test_cart.py": not phase.before(Phase.RED),
        "specs/cart/requirements.md": True,
        f"{FEATURE}/specs/behavioral-spec.md": True,
        f"{FEATURE}/contracts/sprint-1.md": True,
        f"{FEATURE}/verification/proofs/total.py": True,
        f"{FEATURE}/reviews/spec/iteration-1/output/verdict.json": phase == "1c",
        f"{FEATURE}/reviews/contracts/sprint-1/output/verdict.json": phase in ("2a", "2b", "2c"),
        f"{FEATURE}/reviews/sprint-1/output/findings/FIND-001.json": phase == "3",
        f"{FEATURE}/reviews/Phase_6/verdict.md": phase == "6",
        f"{FEATURE}/state.json": False,
        f"{FEATURE}/vcsdd.json": False,
        f"{FEATURE}/evidence/sprint-1-red-phase.log": False,
        f"{FEATURE}/escalations/escalation-1.md": False,
        ".vcsdd/history.jsonl": False,
        ".vcsdd/index.json": False,
        ".vcsdd/active-feature.txt": False,
        ".vcsdd/hook.json": False,
    }
    assert {path: write_refusal(project, path) is None for path in expected} == expected


def test_a_refusal_says_what_to_do_instead(project):
    start_feature(project, "2a")
    assert write_refusal(project, "src/cart.py") == (
        "src/cart.py is a source file (by `source.paths`), and those are written from phase 2b. cart is at "
        "phase 2a. Write tests that fail, then run `vcsdd advance`. `vcsdd status` says what is left."
    )


@pytest.mark.parametrize(
    ("path", "role"),
    [
        ("pkg/latest.py", "source"),
        ("contest/entry.go", "source"),
        ("docs/../src/data.json", "source"),
        ("web/cart.test.ts", "test"),
        ("src/tests/data.json", "test"),
        ("docs/lib/notes.md", None),
        ("docs/src/notes.md", None),
        ("specs/cart/contracts/api.ts", None),
        ("tests/__pycache__/x.pyc", None),
        ("../elsewhere/cart.py", None),
    ],
)
def test_paths_are_classed_from_the_project_never_by_substring(tmp_path, path, role):
    project = Project(tmp_path / "src" / "tests" / "shop")
    start_feature(project, "1a")
    reason = write_refusal(project, path)
    assert reason is None if role is None else f"is a {role} file" in reason


@pytest.mark.parametrize(
    ("tool", "key"), [("Edit", "file_path"), ("MultiEdit", "file_path"), ("NotebookEdit", "notebook_path")]
)
def test_every_writing_tool_is_judged_and_reading_is_not(project, tool, key):
    start_feature(project, "1a")
    assert refusal(tool_event(project, tool, **{key: "src/cart.py"}))
    assert refusal(tool_event(project, "Read", file_path="src/cart.py")) is None


def test_a_link_is_judged_by_where_it_leads(project):
    start_feature(project, "2b")
    (project.root / "notes.txt").symlink_to(f"{FEATURE}/state.json")
    assert "own records" in write_refusal(project, "notes.txt")


def test_a_review_goes_by_its_own_feature_and_code_by_the_active_one(project):
    start_feature(project, "3", name="older")
    start_feature(project, "1a")
    assert write_refusal(project, ".vcsdd/features/older/reviews/sprint-1/output/verdict.json") is None
    assert "cart is at phase 1a" in write_refusal(project, "src/cart.py")
    (project.root / ".vcsdd/index.json").unlink()
    assert write_refusal(project, "src/cart.py") is None
    project.write(".vcsdd/active-feature.txt", "\ufeffolder\r\ncart\r\n")
    assert "cart is at phase 1a" in write_refusal(project, "src/cart.py")


def test_the_user_is_asked_about_the_config(project):
    start_feature(project, "2b")
    answer = send(tool_event(project, "Edit", file_path=".vcsdd/config.yaml")).json
    assert answer["hookSpecificOutput"]["permissionDecision"] == "ask"


def test_an_edit_to_the_configured_globs_counts_at_once(project):
    start_feature(project, "1a")
    project.write(".vcsdd/config.yaml", "source: {paths: [app/]}\ntests: {paths: ['checks/*.{py,sh}']}\n")
    assert "source file" in write_refusal(project, "app/view.html")
    assert "test file" in write_refusal(project, "checks/a.sh")
    assert write_refusal(project, "tools/a.py") is None
    assert project.read_json(".vcsdd/hook.json")["source"] == ["app/**"]

    os.utime(project.root / ".vcsdd/hook.json", (1, 1))
    project.write(".vcsdd/config.yaml", "source: {pahts: [app/]}\n")
    assert "Did you mean paths?" in write_refusal(project, "tools/a.py")


def test_it_is_silent_without_a_workspace_or_a_feature(project):
    assert write_refusal(project, "src/cart.py") is None
    project.write(".vcsdd/config.yaml", "# paths: []\n")
    assert write_refusal(project, "src/cart.py") is None


def test_a_repository_inside_the_project_is_not_its_business(project):
    start_feature(project, "1a")
    project.write("vendor/lib/.git", "gitdir: elsewhere\n")
    assert write_refusal(project, "vendor/lib/a.py") is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (f"{FEATURE}/state.json", '{"currentPhase": "2b", ', "state.json is not valid JSON"),
        (f"{FEATURE}/state.json", '{\n "currentPhase": "2b",\n' + ' "a": {},\n' * 9000, "not valid JSON"),
        (f"{FEATURE}/state.json", "", "state.json is not valid JSON"),
        (f"{FEATURE}/state.json", "[]", "must hold a JSON object"),
        (f"{FEATURE}/state.json", '{"currentPhase": "soon"}', "'soon', which is not a phase"),
        (".vcsdd/hook.json", '{"tests": 3}', "hook.json must list globs"),
    ],
    ids=lambda value: value[:30],
)
def test_unreadable_state_is_named_and_permits_no_code(project, name, content, cause):
    start_feature(project, "2b")
    project.write(name, content)
    assert cause in write_refusal(project, "src/cart.py")


@pytest.mark.parametrize("place", ["first", "middle", "last"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_large_record_gives_its_own_phase_not_a_nested_one(project, place, newline):
    start_feature(project, "1a")
    decoys = [{"currentPhase": "2b"}] * 1000
    members = [("before", decoys), ("after", decoys)]
    members.insert(["first", "middle", "last"].index(place), ("currentPhase", "2a"))
    project.write(
        f"{FEATURE}/state.json", "\ufeff" + json.dumps(dict(members), indent=2).replace("\n", newline)
    )
    assert "is at phase 2a" in write_refusal(project, "src/cart.py")


@pytest.mark.parametrize(
    "written",
    [3, "Phase 2B", " 1c ", "phase2a", "ready-for-2b", "ready_for_5", "2a-red", "completed", "Done"],
)
def test_it_reads_a_phase_as_the_commands_do(project, written):
    start_feature(project, written)
    assert hook_state.phase_of(str(project.root), "cart") == parse_phase(written)


_NAMES = st.sampled_from(["a", "b", "ab", "a.py", ".a", "aab.ts", "test_a.py"])
_PARTS = _NAMES | st.sampled_from(
    ["*", "**", "*.py", "a*b*", "?", "[ab]", "[!a]*", "{a,b}", "*.{py,{ts,js}}"]
)


@given(st.lists(_NAMES, min_size=1, max_size=4), st.lists(_PARTS, min_size=1, max_size=4))
def test_it_matches_globs_as_wcmatch_does(names, parts):
    path, pattern = "/".join(names), "/".join(parts)
    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    may_be_folder = not set("*?[") & set(parts[-1])
    patterns = [pattern, f"{pattern}/**/*"] if may_be_folder else [pattern]
    assert matches_any(path, [pattern]) == glob.globmatch(path, patterns, flags=flags)


def test_cursor_gets_answers_in_its_own_form(project, tmp_path, monkeypatch):
    start_feature(project, "1a")
    monkeypatch.chdir(tmp_path)

    def answer(path):
        event = {"hook_event_name": "preToolUse", "cwd": "", "workspace_roots": [str(project.root)]}
        event |= {"tool_name": "Write", "tool_input": {"path": path}}
        return send(b"\xef\xbb\xbf" + json.dumps(event).encode()).json

    assert answer("README.md") == {"permission": "allow"}
    assert answer("src/a.py")["permission"] == "deny"
    assert "phase 2b" in answer("src/a.py")["agent_message"]


@pytest.mark.parametrize(
    "event",
    [b"", b"\xff", b"[]", b"[" * 100_000, b'{"hook_event_name": "PreToolUse", "tool_name": "Write"}'],
    ids=len,
)
def test_a_bad_event_is_reported_and_blocks_nothing(event):
    outcome = send(event)
    assert (outcome.code, outcome.stdout) == (1, "")
    assert "cannot use the event" in outcome.stderr


def test_a_mistyped_option_blocks_nothing():
    done = subprocess.run(["vcsdd-hook", "--strict"], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("usage:")


def test_a_tool_call_loads_nothing_beyond_json(project):
    start_feature(project, "1a")
    script = (
        "import gc, json, sys; before = set(sys.modules); from vcsdd.agents.hook import main; main();"
        "print([name for name in set(sys.modules) - before if not name.startswith('vcsdd')])"
    )
    event = json.dumps(tool_event(project, "Bash", command="echo x > src/a.py"))
    done = subprocess.run([sys.executable, "-c", script], input=event, capture_output=True, text=True)
    decision, loaded = done.stdout.splitlines()
    assert '"deny"' in decision
    assert loaded == "[]"
