"""Time `vcsdd mutate` beside mutmut and cosmic-ray, on one commit and with one test.

Install pytest, mutmut and cosmic-ray in an environment of their own, and give its `bin` folder. Each tool
is narrowed as far as it allows: mutmut to the changed functions, and cosmic-ray to the changed lines.
The tools take turns, each in a fresh checkout.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.hollow_tests import SPEC, lay_out
from vcsdd.codebase.change import change_since_ref
from vcsdd.workspace.folder import Workspace


def vcsdd(folder: Path, test: str, tools: Path) -> list[list[str]]:
    return [[sys.executable, "-P", "-m", "vcsdd", "mutate", SPEC, "--since", "HEAD^"]]


def mutmut(folder: Path, test: str, tools: Path) -> list[list[str]]:
    files = change_since_ref(Workspace(folder), "HEAD^").source
    settings = {
        "source_paths": sorted({file.path.partition("/")[0] for file in files}),
        "only_mutate": [file.path for file in files],
        "pytest_add_cli_args_test_selection": [test],
    }
    with (folder / "pyproject.toml").open("a") as project:
        project.write("\n[tool.mutmut]\n")
        project.writelines(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    functions = [f"*{function.name}__mutmut_*" for file in files for function in file.functions]
    return [[str(tools / "mutmut"), "run", *functions]]


def cosmic_ray(folder: Path, test: str, tools: Path) -> list[list[str]]:
    files = [file.path for file in change_since_ref(Workspace(folder), "HEAD^").source]
    (folder / "ray.toml").write_text(
        f"[cosmic-ray]\nmodule-path = {json.dumps(files)}\ntimeout = 30.0\n"
        f"test-command = {json.dumps(f'{tools}/python -m pytest -x -q {test}')}\n"
        '[cosmic-ray.distributor]\nname = "local"\n[cosmic-ray.filters.git-filter]\nbranch = "HEAD^"\n'
    )
    return [
        [str(tools / "cosmic-ray"), "init", "ray.toml", "ray.sqlite"],
        [str(tools / "cr-filter-git"), "--config", "ray.toml", "ray.sqlite"],
        [str(tools / "cosmic-ray"), "exec", "ray.toml", "ray.sqlite"],
    ]


def timed(commands: list[list[str]], folder: Path) -> tuple[float, float]:
    """The wall and CPU seconds of the commands, with all that they start."""
    started, before = time.monotonic(), os.times()
    for command in commands:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return time.monotonic() - started, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("commit")
    parser.add_argument("test", help="the commit's one new test, as pytest names it")
    parser.add_argument("tools", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--without", choices=["mutmut", "cosmic_ray"], help="leave one tool out")
    options = parser.parse_args()
    tools = options.tools.absolute()
    times: dict[str, list[tuple[float, float]]] = {}
    for _ in range(options.rounds):
        for tool in (vcsdd, mutmut, cosmic_ray):
            if tool.__name__ == options.without:
                continue
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary, "project")
                lay_out(options.clone, options.commit, ".", str(tools / "python"), folder, "real")
                times.setdefault(tool.__name__, []).append(timed(tool(folder, options.test, tools), folder))
    for name, rounds in times.items():
        wall, cpu = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name:10} {wall:5.1f} s, {cpu:5.1f} s of CPU")


if __name__ == "__main__":
    main()
