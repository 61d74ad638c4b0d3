"""Compare `status`, the session hook and a pattern check in a large repository and in a tiny one.

Both have a feature that was taken through the gates to a passed implementation review. The script exits 1
if `status` or the size of the committed records misses its target.

Run: python benchmarks/large_repository.py [--files N] [--runs N] [--keep FOLDER]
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

TINY_FILES = 10
LARGE_FILES = 30_000
MOST_RATIO = 3
MOST_KILOBYTES = 1500
TESTS_PER_FILE = 4
WORDS = (  # noqa: SIM905
    "account address audit basket batch billing cache card cart client coupon credit customer delivery event "
    "export filter gateway import index invoice item ledger limit login message order parcel payment price "
    "profile queue quote rate refund report review route search session stock store tax token user wallet"
).split()
SPEC = "# Greeter\n\n### FR-001: Greet\n\nThe system SHALL greet a person by name.\n"
# No test cites the twenty requirements of this spec, so `link` has tests to suggest.
UNLINKED_SPEC = "specs/shop"
NEW_TEST = "from greeter import greet\n\n\ndef test_fr_001():\n    assert greet('you') == 'Hello, you'\n"
CHECK = "checks: [{id: no-debugger, type: pattern_absent, glob: 'src/cart/**/*.py', patterns: [breakpoint]}]"
VCSDD = (sys.executable, "-m", "vcsdd")
COMMANDS = {
    "status": (*VCSDD, "status"),
    "session hook": (str(Path(sys.executable).with_name("vcsdd-hook")),),
    "pattern check": (*VCSDD, "verify"),
}


def prepare(root: Path, files: int, phase: str = "3") -> None:
    """Build the repository if it is not there, and put its records back as they were in phase 2b or 3."""
    if not root.exists():
        lay_out(root, files)
        pass_the_review(root)
    shutil.rmtree(root / ".vcsdd")
    shutil.copytree(saved_records(root, phase), root / ".vcsdd")


def saved_records(root: Path, phase: str) -> Path:
    return root.with_name(f"{root.name}-records-{phase}")


def lay_out(root: Path, files: int) -> None:
    """Write files with varied names, no two of which have the same digests. A fifth of them hold tests."""
    chance = random.Random(1)
    write(root / "src/cart/total.py", "TOTAL = 0\n")
    rules = (
        f"### REQ-{n}: Rule\n\nIt SHALL keep the {' '.join(WORDS[n : n + 3])}.\n\n" for n in range(1, 21)
    )
    write(root / UNLINKED_SPEC / "requirements.md", "# Shop\n\n" + "".join(rules))
    for number in range(files):
        area, part = WORDS[number % len(WORDS)], chance.choice(WORDS[:8])
        name = f"{'_'.join(chance.sample(WORDS, 2))}_{number // len(WORDS)}.py"
        if number >= files // 5:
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

    def work(path: Path, text: str, moves: int) -> None:
        write(path, text)
        for _ in range(moves):
            run(root, *VCSDD, "advance")

    work(root / "greeter.py", "def greet(name):\n    return ''\n", moves=2)
    work(reviews / "spec/output/verdict.json", verdict, moves=1)
    work(root / "tests/test_greeter.py", NEW_TEST, moves=1)
    shutil.copytree(root / ".vcsdd", saved_records(root, "2b"))
    work(root / "greeter.py", "def greet(name):\n    return f'Hello, {name}'\n", moves=2)
    write(reviews / "sprint-1/output/verdict.json", verdict)
    run(root, *VCSDD, "status")
    commit(root)
    shutil.copytree(root / ".vcsdd", saved_records(root, "3"))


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
    parser.add_argument("--files", type=int, default=LARGE_FILES)
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument("--keep", type=Path, help="build the repositories here, or reuse those that are here")
    options = parser.parse_args()
    # Compiling vcsdd anew on each run would slow the tiny repository too, and flatter the ratio.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        prepare(folder / "tiny", TINY_FILES)
        prepare(folder / "large", options.files)
        sys.exit(0 if measure(folder / "tiny", folder / "large", options.runs) else 1)


if __name__ == "__main__":
    main()
