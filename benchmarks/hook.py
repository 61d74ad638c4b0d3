"""Time `vcsdd-hook` against a bare `python -c pass`, in a small and a large workspace.

Run it with the Python that has vcsdd installed. It exits 1 if a call takes over twice the bare time.
"""

import argparse
import compileall
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import vcsdd

LIMIT = 2.0
PATCH = "*** Begin Patch\n*** Add File: pkg/cart.py\n" + "+x = 1\n" * 200 + "*** End Patch\n"
CALLS = {
    "Write, allowed": ("Write", {"file_path": "tests/test_cart.py", "content": "x = 1\n" * 200}, False),
    "Write, denied": ("Write", {"file_path": "pkg/cart.py", "content": "x = 1\n" * 200}, True),
    "Bash, allowed": ("Bash", {"command": "python -m pytest -q 2>&1 | tail -20"}, False),
    "Bash, denied": ("Bash", {"command": "cat > pkg/cart.py <<'EOF'\n" + "x = 1\n" * 200 + "EOF"}, True),
    "Patch, denied": ("apply_patch", {"command": PATCH}, True),
    "Patch in Bash": ("Bash", {"command": f"apply_patch <<'EOF'\n{PATCH}EOF"}, True),
    "PowerShell": ("PowerShell", {"command": "Set-Content pkg\\cart.py @'\nx = 1\n'@"}, True),
}


def make_workspace(root: Path, features: int, beads: int) -> None:
    names = [f"feature-{number}" for number in range(features)]
    entries = {name: {"status": "active", "mode": "lean", "currentPhase": "2a"} for name in names}
    for name in names:
        own = [{"beadId": f"BEAD-{n}", "status": "open"} for n in range(beads if name == names[0] else 1)]
        state = {"featureName": name, "mode": "lean", "currentPhase": "2a", "traceability": {"beads": own}}
        (root / ".vcsdd/features" / name).mkdir(parents=True)
        (root / ".vcsdd/features" / name / "state.json").write_text(json.dumps(state, indent=2))
    index = {"version": 1, "features": entries, "activeFeature": names[0]}
    (root / ".vcsdd/index.json").write_text(json.dumps(index, indent=2))


def timed(command: list[str], stdin: bytes) -> tuple[float, bytes]:
    start = time.perf_counter()
    done = subprocess.run(command, input=stdin, capture_output=True, check=True)
    return time.perf_counter() - start, done.stdout


def measure(event: bytes, is_denied: bool, runs: int) -> tuple[float, float, float]:
    """Medians of the bare time, the hook's and their ratio. Runs alternate, so both meet the same load."""
    pairs = []
    for _ in range(runs):
        bare, _ = timed([sys.executable, "-c", "pass"], b"")
        hook, answer = timed([str(Path(sys.executable).with_name("vcsdd-hook"))], event)
        assert (b'"deny"' in answer) == is_denied, answer
        pairs.append((bare, hook, hook / bare))
    bare, hook, ratio = (statistics.median(column) for column in zip(*pairs, strict=True))
    return bare, hook, ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    # pip compiles a package as it installs it; a checkout may have no bytecode yet.
    compileall.compile_dir(Path(vcsdd.__file__).parent, quiet=1)
    worst = 0.0
    for features, beads in ((1, 10), (5000, 100_000)):
        print(f"Features: {features:,}. Beads in the active one: {beads:,}.")
        with tempfile.TemporaryDirectory() as folder:
            make_workspace(Path(folder), features, beads)
            for label, (tool, given, is_denied) in CALLS.items():
                event = {
                    "hook_event_name": "PreToolUse",
                    "cwd": folder,
                    "tool_name": tool,
                    "tool_input": given,
                }
                bare, hook, ratio = measure(json.dumps(event).encode(), is_denied, runs)
                print(f"  {label:15} {hook * 1000:5.1f} ms / {bare * 1000:5.1f} ms = {ratio:.2f}")
                worst = max(worst, ratio)
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
