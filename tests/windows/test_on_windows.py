"""The installed commands, from end to end, on CPython for Windows. That machine has no git and no `sh`."""

import json
import socket

import pytest

from tests.agents.hooks import start_feature
from tests.features import FeatureFiles
from tests.gates import greeter
from tests.support import Project

pytestmark = pytest.mark.windows

# The child outlives its parent's parent, and holds a connection open for as long as it lives.
STARTS_A_CHILD = """\
import os, subprocess, sys, time
child = "import socket, time; held = socket.create_connection(('127.0.0.1', {port})); time.sleep(600)"
parent = f"import subprocess, sys; subprocess.Popen([sys.executable, '-c', {{child!r}}])"
subprocess.run([sys.executable, "-c", parent])
time.sleep(600)
"""


def checkout(origin, folder, line_endings):
    """Commit everything, and clone it as git does on Windows (`crlf`) or on Linux (`lf`)."""
    origin.git("-c", "core.autocrlf=input", "add", "--all")
    origin.git("commit", "--message", "Work so far")
    origin.git("clone", "--config", f"core.autocrlf={line_endings == 'crlf'}", ".", str(folder))
    assert (b"\r\n" in (folder / "util.py").read_bytes()) == (line_endings == "crlf")
    return folder


def test_the_main_job_gives_what_it_gives_on_linux(windows, project, without_mutants):
    def findings(run):
        return [(failure["root_cause"], failure["locations"][0]) for failure in run.json["failures"]]

    there, here = (place.run("demo", ".", "--format", "json") for place in (windows, project))

    assert there.code == here.code, there.stderr
    assert findings(there) == findings(here)
    spec = "specs/my-feature/requirements.md"
    assert "NEEDS CLARIFICATION" in windows.read(spec)
    assert windows.read(spec) == project.read(spec)


def test_a_feature_passes_the_gates_and_mutants_there_and_keeps_its_approvals_both_ways(
    project, on_windows, tmp_path
):
    project.git("init")
    project.write(".gitignore", "__pycache__/\n")
    begun = FeatureFiles(project)
    greeter.start(begun)
    greeter.pass_spec_review(begun)

    moved = FeatureFiles(on_windows(checkout(project, tmp_path / "my café", "crlf")))
    moved.project.write("tests/test_greeter.py", greeter.NEW_TESTS.replace("\n", "\r\n"))
    moved.advance("2b")
    moved.project.write("greeter.py", greeter.CODE.replace("\n", "\r\n"))
    moved.advance("2c")
    moved.json("mutate")
    moved.advance("3")
    greeter.pass_review(moved)

    back = FeatureFiles(Project(checkout(moved.project, tmp_path / "back", "lf")))
    assert [row["evidence"] for row in back.json("trace")["requirements"]] == ["mutants", "mutants"]
    greeter.harden(back)
    back.advance("complete")
    back.json("audit", "--rerun")

    FeatureFiles(on_windows(checkout(back.project, tmp_path / "again", "crlf"))).json("audit")


def test_commands_are_read_as_sh_reads_them_and_a_spec_may_be_on_another_drive(windows, tmp_path):
    windows.write("tools/show.py", "import os, sys\nprint(ascii([os.environ['WHO'], *sys.argv[1:]]), 'é→')\n")
    windows.write("tools/wrapped.cmd", "@python tools/show.py %*\r\n")
    commands = [
        r"""WHO='a b' python3 tools\show.py "c d" '"e"&%OS%'""",
        "export WHO=me && tools/wrapped '^(a|b)$'",
        "no-such-program",
        "python -c 'import time; time.sleep(600)'",
    ]
    checks = [{"id": f"check-{at}", "command": command} for at, command in enumerate(commands)]
    checks[-1]["timeout"] = 1
    Project(tmp_path).write("elsewhere/acceptance.yaml", {"checks": checks})
    windows.link_drive("d", tmp_path)

    outcome = windows.run("verify", "D:\\elsewhere", "--project-dir", ".", "--format", "json")

    assert outcome.code == 1 and outcome.stdout, outcome.stderr
    quoted, batch, absent, slow = outcome.json["results"]
    assert quoted["output"].strip() == """['a b', 'c d', '"e"&%OS%'] é→"""
    assert batch["output"].strip() == "['me', '^(a|b)$'] é→"
    assert "not found" in absent["error"]
    assert "Timed out" in slow["error"]


@pytest.mark.parametrize("ending", ["stopped", "killed"])
def test_no_process_outlives_a_command_that_is_stopped_or_a_vcsdd_that_is_killed(windows, ending):
    runner = """\
import os, pathlib, sys, threading
from vcsdd.workspace.process import run_shell
cancel = threading.Event()
threading.Thread(target=lambda: run_shell("python start.py", pathlib.Path(), 600, cancel=cancel)).start()
cancel.set() if input() == "stopped" else os._exit(1)
sys.stdin.read()
"""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        windows.write("start.py", STARTS_A_CHILD.format(port=server.getsockname()[1]))
        with windows.start("python.exe", "-c", runner) as process, server.accept()[0] as child:
            print(ending, file=process.stdin, flush=True)
            child.settimeout(120)
            assert child.recv(1) == b""


def test_the_installed_hook_guards_a_file_however_its_path_is_spelled(windows):
    start_feature(windows, "1a")
    assert windows.run("install", "claude-code").code == 0
    [group] = windows.read_json(".claude/settings.json")["hooks"]["PreToolUse"]

    def reason(tool, folder, **given):
        event = {"hook_event_name": "PreToolUse", "cwd": folder, "tool_name": tool, "tool_input": given}
        answer = windows.execute(group["hooks"][0]["command"], stdin=json.dumps(event)).json
        return answer["hookSpecificOutput"]["permissionDecisionReason"]

    native = f"Z:{windows.root}".replace("/", "\\")
    assert reason("Write", native, file_path=f"{native}\\src\\cart.py").startswith("src/cart.py is")
    assert reason("Edit", f"/z:{windows.root}", file_path="src/cart.py").startswith("src/cart.py is")
    assert reason("Bash", "C:\\", command=f"rm '/z{windows.root}/src/cart.py'").startswith("src/cart.py is")
    assert "a person's decision" in reason("Bash", native, command=r".venv\Scripts\vcsdd.exe approve cart")
