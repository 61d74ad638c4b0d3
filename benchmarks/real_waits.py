"""Time the commands that run tests, and their MCP tools, on real commits that bring a test with their code.

    python -m benchmarks.real_waits CLONES NAME:COMMIT...

`checkouts.py` describes CLONES. `mutate` and `gate` judge the commit against its parent. `feedback` explains
the commit's tests on the parent's code. `advance --all` takes the commit from a red run to its review. The
tool `advance` moves one phase, so it is called twice. A tool's time leaves out the start of the server.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks.checkouts import Checkout, git, timed
from benchmarks.hollow_tests import SPEC, lay_out
from vcsdd.codebase.change import change_since_ref
from vcsdd.codebase.runners.runner import JUNIT
from vcsdd.workspace.folder import Workspace


def by_command(checkout: Checkout, *arguments: str) -> float:
    answer = checkout.ask(*arguments)
    if not answer.json or "error" in answer.json:
        raise SystemExit(f"vcsdd {' '.join(arguments)} failed: {answer.json}")
    return answer.seconds


async def by_tool(checkout: Checkout, name: str, calls: int = 1, **arguments: object) -> float:
    server = StdioServerParameters(
        command=sys.executable, args=["-P", "-m", "vcsdd", "mcp"], cwd=checkout.folder, env=checkout.env
    )
    async with Client(server) as client:
        started = time.monotonic()
        results = [await client.call_tool(name, arguments) for _ in range(calls)]
        seconds = time.monotonic() - started
    if errors := [result.content for result in results if result.is_error]:
        raise SystemExit(f"The tool {name} failed: {errors}")
    return seconds


def start_over(checkout: Checkout, commit: str) -> None:
    git(checkout.folder, "clean", "--quiet", "-d", "--force", "-x", ".vcsdd")
    checkout.go_to(commit)


def take(checkout: Checkout, commit: str, paths: list[str]) -> None:
    git(checkout.folder, "restore", "--source", commit, "--", *paths)


def waits(checkout: Checkout, commit: str) -> Iterator[tuple[str, float]]:
    lay_out(checkout, commit)
    tests = [file.path for file in change_since_ref(Workspace(checkout.folder), "HEAD^").tests]
    suite = checkout.env["VCSDD_TESTS_COMMAND"].replace(JUNIT, "report.xml")
    yield "the suite alone", timed(["sh", "-c", suite], checkout.folder, checkout.env)[2]
    lay_out(checkout, commit)
    yield "mutate", by_command(checkout, "mutate", SPEC, "--since", "HEAD^")
    start_over(checkout, commit)
    yield "gate", by_command(checkout, "gate", "--since", "HEAD^")
    yield "the tool gate", asyncio.run(by_tool(checkout, "gate", since="HEAD^"))

    for is_tool in (False, True):
        start_over(checkout, f"{commit}^")
        by_command(checkout, "init", "real", "--fix", "The fault is gone.")
        take(checkout, commit, tests)
        by_command(checkout, "advance")
        if is_tool:
            yield "the tool feedback", asyncio.run(by_tool(checkout, "feedback", dry_run=True))
        else:
            yield "feedback", by_command(checkout, "feedback", "--dry-run")
        take(checkout, commit, ["."])
        if is_tool:
            yield "the tool advance", asyncio.run(by_tool(checkout, "advance", calls=2))
        else:
            yield "advance --all", by_command(checkout, "advance", "--all")
        if (phase := checkout.ask("status").json["features"][0]["phase"]) != "3":
            raise SystemExit(f"The commit got only as far as phase {phase}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("commits", nargs="+", metavar="NAME:COMMIT")
    options = parser.parse_args()

    for name, commit in (written.split(":") for written in options.commits):
        with tempfile.TemporaryDirectory() as temporary:
            checkout = Checkout(options.clones / name, Path(temporary).resolve() / name)
            checkout.env.pop("PYTHONDONTWRITEBYTECODE", None)
            for what, seconds in waits(checkout, commit):
                print(f"{name} {commit} {what:18} {seconds:6.1f} s", flush=True)


if __name__ == "__main__":
    main()
