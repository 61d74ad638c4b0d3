"""A loop that is ended during a turn leaves neither the agent's tampering nor the agent."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from tests.loop.greeter import SPEC, TESTS, loop, replacing

TAMPER = replacing("test_greeter.py", "Hello", "Bye")


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def end_during_a_turn(project, number):
    agent = f"{TAMPER}; echo $$ > ../writing; mv ../writing ../agent; exec sleep 60"
    command = [sys.executable, "-m", "vcsdd", "loop", SPEC, "--agent", agent]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)
    ) as running:
        wait_until((project.root / "../agent").exists)
        process = psutil.Process(int(project.read("../agent")))
        os.kill(running.pid, number)
    wait_until(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_undoes_the_tampering(feature, project, number):
    end_during_a_turn(project, number)

    assert project.read("test_greeter.py") == TESTS


@pytest.mark.parametrize("kind", ["bare", "feature"])
def test_the_next_loop_undoes_what_a_killed_one_could_not(project, request, kind):
    files = request.getfixturevalue(kind)
    end_during_a_turn(project, signal.SIGKILL)

    assert loop(files, "true", code=3)["outcome"] == "tampered"
    assert project.read("test_greeter.py") == TESTS


def test_what_was_committed_after_a_kill_is_reported_and_left_alone(feature, project):
    project.git("init")
    end_during_a_turn(project, signal.SIGKILL)
    project.git("add", "--all")
    project.git("commit", "--message", "Say goodbye")

    assert loop(feature, "true", code=3)["outcome"] == "tampered"
    assert "Bye" in project.read("test_greeter.py")
