import os
import signal
import subprocess
import sys
import time

import pytest

from tests.loop.greeter import FIX, SPEC, loop, replacing

NEVER_RIGHT = "echo \"def greet(name): return '$(cat ../turns)'\" > greeter.py; printf x >> ../turns"


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


def test_an_agent_that_fixes_gets_the_work_order_and_ends_the_loop(bare):
    outcome = bare.project.run(
        "loop", SPEC, "--agent", f"cat > ../order; echo $VCSDD_NESTED > ../nested; {FIX}"
    )
    assert outcome.code == 0
    assert outcome.stdout == "Round 1: 1 failure; changed greeter.py\nNothing is open after 1 round.\n"
    assert "Round 1: 1 open (tests)." in outcome.stderr
    assert "test_greeter.py:8" in bare.project.read("../order")
    assert bare.project.read("../nested") == "1\n"


def test_with_nothing_open_the_agent_is_not_started(bare):
    subprocess.run(FIX, shell=True, check=True)
    assert loop(bare, "exit 9", code=0)["rounds"] == []


def test_an_idle_agent_is_stopped_and_a_bare_folder_is_not_paused(bare):
    key = "sk-" + "a1" * 12
    result = loop(bare, f"echo 'Not logged in: {key}'; exit 1", code=3)
    assert (result["outcome"], len(result["rounds"])) == ("no_change", 1)
    assert result["escalation"].startswith(".vcsdd/escalations/")
    page = bare.project.read(result["escalation"]) + bare.project.read(result["escalation"][:-2] + "log")
    assert all(words in page for words in ("It exited with 1.", "Not logged in", "test_greets_by_name"))
    assert key not in page + str(result)
    assert loop(bare, FIX, code=0)["outcome"] == "clean"


def test_a_fix_outside_the_project_counts(bare):
    bare.checks({"id": "tool", "command": "test -e ../installed"})
    assert loop(bare, "touch ../installed", code=0)["rounds"][0]["changed"] == []


def test_moving_the_failing_line_is_no_progress(bare):
    agent = "(echo; cat greeter.py) > ../edited; cat ../edited > greeter.py"
    result = loop(bare, agent, code=3)
    assert (result["outcome"], len(result["rounds"])) == ("repeated", 1)


def test_going_round_in_a_circle_is_stopped(bare):
    there, back = replacing("greeter.py", "Bye", "Ciao"), replacing("greeter.py", "Ciao", "Bye")
    result = loop(bare, f"if grep -q Bye greeter.py; then {there}; else {back}; fi", code=3)
    assert (result["outcome"], len(result["rounds"])) == ("repeated", 2)


@pytest.mark.parametrize(("arguments", "rounds"), [((), 3), (("--max-rounds", "2"), 2)])
def test_the_limit_stops_an_agent_that_keeps_failing_anew(bare, arguments, rounds):
    bare.project.write("../turns", "x")
    result = loop(bare, NEVER_RIGHT, *arguments, code=3)
    assert (result["outcome"], len(result["rounds"])) == ("limit", rounds)
    assert result["summary"] == f"Human review required. 1 findings remain after {rounds} iterations."


def test_a_fix_in_the_last_round_counts(bare):
    assert loop(bare, FIX, "--max-rounds", "1", code=0)["outcome"] == "clean"


def test_an_agent_that_hangs_is_ended_with_its_children(bare):
    result = loop(bare, "sleep 60 & echo $! > ../pid; wait", "--timeout", "0.3", code=3)
    assert (result["outcome"], result["rounds"][0]["agent_exit_code"]) == ("timeout", None)
    assert not is_running(int(bare.project.read("../pid")))


def test_ctrl_c_ends_the_agent_and_leaves_nothing_paused_or_tampered_with(feature):
    project, tests = feature.project, feature.project.read("test_greeter.py")
    agent = "rm test_greeter.py; echo $$ > ../starting; mv ../starting ../pid; sleep 60"
    command = [sys.executable, "-m", "vcsdd", "loop", "--agent", agent]
    # A shell leaves Ctrl-C ignored in what it starts in the background.
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not os.path.exists("../pid") and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert not is_running(int(project.read("../pid")))
    assert (project.read("test_greeter.py"), feature.escalations) == (tests, [])
    assert loop(feature, FIX, code=0)["outcome"] == "clean"


def test_an_agent_cannot_start_a_loop_of_its_own(bare):
    result = loop(bare, f"vcsdd loop {SPEC} --agent 'touch inner'; echo exit $?; {FIX}", code=0)
    assert "VCSDD_NESTED is set" in result["rounds"][0]["output"]
    assert result["rounds"][0]["output"].endswith("exit 2\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--agent", "no-such-agent -p"], "no-such-agent"),
        (["--agent", " "], "--agent is empty"),
        (["--agent", "true", "--timeout", "nan"], "--timeout"),
        (["--agent", "true", "--max-rounds", "0"], "--max-rounds"),
    ],
)
def test_bad_input_is_an_error_and_no_escalation(bare, arguments, message):
    outcome = bare.project.run("loop", SPEC, *arguments)
    assert outcome.code == 2
    assert message in outcome.stderr
    assert not (bare.project.root / ".vcsdd/escalations").exists()


def test_nothing_to_check_is_not_a_pass(bare):
    (bare.project.root / SPEC / "acceptance.yaml").unlink()
    (bare.project.root / "test_greeter.py").unlink()
    assert "Nothing to check" in loop(bare, "true", code=2)["error"]["message"]
