"""The shell for a Windows machine that has none gives what `sh` gives, or refuses before it runs anything."""

import subprocess
import sys

import pytest

from vcsdd.workspace.shells import plain
from vcsdd.workspace.shells.spelling import spelled_for_windows

# As Windows starts it, with nothing but the standard library.
PLAIN_SHELL = [sys.executable, "-I", "-S", plain.__file__]


def run(project, shell, script):
    done = subprocess.run(
        [*shell, project.write("script", script)], capture_output=True, text=True, input="in"
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    "script",
    [
        r"""printf '[%s]' a\ b 'c "d"' "e \"f\" \g $ $NONE" '' x'y'"z" 'a$' ^b$ # note""",
        """A=1 B='2 3' printenv A B; echo "$A"; C='4 5'; printf '[%s]' $C "${C}6"; export C; printenv C""",
        "false && echo no || echo $?; true || echo no &&\n echo yes\nexit 3\necho no",
        "cd sub && printf '[%s]' *.py '*.py' none* [ab].py t.py::a[1]",
        "cat | tr a-z \\\n A-Z >out; echo more >> out; cat <out; ls none 2>/dev/null; echo aside >&2",
        "ls none 2>&1 | wc -l",
    ],
)
def test_it_agrees_with_sh(project, script):
    for name in ("sub/a.py", "sub/b.py"):
        project.write(name, "")

    assert run(project, PLAIN_SHELL, script) == run(project, ["sh"], script)


@pytest.mark.parametrize(
    "step", ["echo $(date)", "for a in b; do :; done", "(cd a)", "a &", "echo 'a", "a <<E"]
)
def test_anything_else_is_refused_before_any_step_runs(project, step):
    code, output, error = run(project, PLAIN_SHELL, f"echo ran && {step}")

    assert (code, output) == (127, "")
    assert "Install Git for Windows" in error


@pytest.mark.parametrize(
    ("written", "spelled"),
    [
        (
            "cd a && A='b c' python3 -c 'x; python3 y' python3",
            "cd a && A='b c' python -c 'x; python3 y' python3",
        ),
        (".venv/bin/python3 -m a; .venv/bin/pytest", ".venv/Scripts/python -m a; .venv/Scripts/pytest"),
        ("PYTHONPATH=src:C:/lib:. pytest a::b", "PYTHONPATH=src';'C:/lib';'. pytest a::b"),
        ("PYTHONPATH=src:lib python3 a", "PYTHONPATH=src';'lib python a"),
    ],
)
def test_a_command_from_linux_is_respelled(written, spelled):
    assert spelled_for_windows(written) == spelled
