"""Compare `status`, the session hook and a pattern check in a large repository and in a tiny one.

Both have a feature that was taken through the gates to a passed implementation review. The script exits 1
if `status` or the size of the committed records misses its target.

Run: python benchmarks/large_repository.py [--files N] [--test-files N] [--runs N] [--keep FOLDER]
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_RATIO = 3
MOST_KILOBYTES = 700
TESTS_PER_FILE = 4
WORDS = (  # noqa: SIM905
    "account address audit basket batch billing cache card cart client coupon credit customer delivery event "
    "export filter gateway import index invoice item ledger limit login message order parcel payment price "
    "profile queue quote rate refund report review route search session stock store tax token user wallet"
).split()
SPEC = "# Greeter\n\n### FR-001: Greet\n\nThe system SHALL greet a person by name.\n"
NEW_TEST = "from greeter import greet\n\n\ndef test_fr_001():\n    assert greet('you') == 'Hello, you'\n"
CHECK = "checks: [{id: no-debugger, type: pattern_absent, glob: 'src/cart/**/*.py', patterns: [breakpoint]}]"
VCSDD = (sys.executable, "-m", "vcsdd")
COMMANDS = {
    "status": (*VCSDD, "status"),
    "session hook": (str(Path(sys.executable).with_name("vcsdd-hook")),),
    "pattern check": (*VCSDD, "verify"),
}


def lay_out(root: Path, files: int, test_files: int) -> None:
    """Write files with varied names, no two of which have the same digests."""
    chance = random.Random(1)
    write(root / "src/cart/total.py", "TOTAL = 0\n")
    for number in range(files):
        area, part = WORDS[number % len(WORDS)], chance.choice(WORDS[:8])
        name = f"{'_'.join(chance.sample(WORDS, 2))}_{number // len(WORDS)}.py"
        if number >= test_files:
            write(root / "src" / area / part / name, f"def step(x):\n    return x + {number}\n")
            continue
        titles = ("_".join(chance.sample(WORDS, 3)) for _ in range(TESTS_PER_FILE))
        tests = "".join(f"\n\ndef test_{title}():\n    assert step({number})\n" for title in titles)
        write(root / "tests" / area / part / f"test_{name}", f"from {area}.{part} import step\n{tests}")


def pass_the_review(root: Path) -> None:
    """Take one feature through the real gates. Only its own test is run."""
    write(root / ".gitignore", "__pycache__/\n")
    command = f"{sys.executable} -m pytest --junitxml={{junit}} tests/test_greeter.py tests/test_old.py"
    write(root / "tests/test_old.py", "def test_old():\n    assert 1 + 1 == 2\n")
    write(root / "tests/test_greeter.py", "")
    write(root / ".vcsdd/config.yaml", json.dumps({"tests": {"command": command}}))
    run(root, "git", "init")
    commit(root)
    run(root, *VCSDD, "init", "greeter")
    write(root / "specs/greeter/requirements.md", SPEC)
    write(root / "specs/greeter/acceptance.yaml", CHECK)
    reviews, verdict = root / ".vcsdd/features/greeter/reviews", '{"overallVerdict": "PASS"}'
    for path, text, moves in (
        (root / "greeter.py", "def greet(name):\n    return ''\n", 2),
        (reviews / "spec/output/verdict.json", verdict, 1),
        (root / "tests/test_greeter.py", NEW_TEST, 1),
        (root / "greeter.py", "def greet(name):\n    return f'Hello, {name}'\n", 2),
        (reviews / "sprint-1/output/verdict.json", verdict, 0),
    ):
        write(path, text)
        for _ in range(moves):
            run(root, *VCSDD, "advance")
    run(root, *VCSDD, "status")
    commit(root)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def run(root: Path, *command: str, stdin: str = "") -> str:
    done = subprocess.run(command, cwd=root, input=stdin, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def commit(root: Path) -> None:
    run(root, "git", "add", "--all")
    settings = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")
    run(root, "git", *settings, "commit", "--quiet", "--message", "Work")


def seconds(root: Path, command: tuple[str, ...]) -> float:
    """Processor time, with that of git, which a busy machine disturbs less than the clock."""
    before = os.times()
    run(root, *command, stdin=json.dumps({"hook_event_name": "SessionStart", "cwd": str(root)}))
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def check_that_an_edit_is_named(root: Path) -> None:
    file = root / "src/cart/total.py"
    before = run(root, *COMMANDS["status"])
    write(file, "TOTAL = 1\n")
    after = run(root, *COMMANDS["status"])
    write(file, "TOTAL = 0\n")
    if "stale" in before or "src/cart/total.py" not in after:
        sys.exit(f"status is wrong. Before an edit:\n{before}\nAfter it:\n{after}")


def measure(tiny: Path, large: Path, runs: int) -> bool:
    """Print the figures, and say whether the targets are met."""
    shutil.rmtree(large / ".vcsdd/cache", ignore_errors=True)
    print(f"status with no cache: {seconds(large, COMMANDS['status']):.2f} s")
    ratios = {}
    for name, command in COMMANDS.items():
        pairs = [(seconds(tiny, command), seconds(large, command)) for _ in range(runs)]
        ratios[name] = statistics.median(slow / quick for quick, slow in pairs)
        quick, slow = map(statistics.median, zip(*pairs, strict=True))
        print(f"{name}: tiny {quick:.2f} s, large {slow:.2f} s, ratio {ratios[name]:.2f}")
    check_that_an_edit_is_named(large)
    records = run(large, "git", "ls-files", ".vcsdd").splitlines()
    kilobytes = sum((large / name).stat().st_size for name in records) / 1000
    print(f".vcsdd commits {kilobytes:.0f} KB")
    return ratios["status"] <= MOST_RATIO and kilobytes <= MOST_KILOBYTES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=30_000)
    parser.add_argument("--test-files", type=int, default=6_000, help="how many of the files are tests")
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--keep", type=Path, help="build the repositories here, or reuse those that are here")
    options = parser.parse_args()
    # Compiling vcsdd anew on each run would slow the tiny repository too, and flatter the ratio.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        for name, files, test_files in (("tiny", 10, 2), ("large", options.files, options.test_files)):
            if not (folder / name).exists():
                lay_out(folder / name, files, test_files)
                pass_the_review(folder / name)
        sys.exit(0 if measure(folder / "tiny", folder / "large", options.runs) else 1)


if __name__ == "__main__":
    main()
