"""Propose a test command that lists every test, from the files that a project has."""

from pathlib import Path

from vcsdd.workspace.files import read_json

_PYTEST_SIGNS = ("pytest.ini", "conftest.py", "test_*.py", "test*/**/test_*.py", "test*/**/*_test.py")
_PYTHON_SIGNS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements*.txt")


def propose_test_command(root: Path) -> str | None:
    if runner := _javascript_runner(root):
        return runner
    has_python_tests = _has(root, _PYTEST_SIGNS)
    if (root / "go.mod").is_file():
        return "go test -v ./..."
    if (root / "Cargo.toml").is_file() and not has_python_tests:
        return "cargo test --workspace --no-fail-fast"
    if has_python_tests or _has(root, _PYTHON_SIGNS):
        return f"{_python(root)} -m pytest --junitxml={{junit}}"
    return None


def _has(root: Path, globs: tuple[str, ...]) -> bool:
    return any(next(root.glob(glob), None) for glob in globs)


def _python(root: Path) -> str:
    if (root / "uv.lock").is_file():
        return "uv run python"
    if (root / "poetry.lock").is_file():
        return "poetry run python"
    # Not .venv/bin/python: the command is committed, and must work in CI too.
    return "python"


def _javascript_runner(root: Path) -> str | None:
    package = read_json(root / "package.json") if (root / "package.json").is_file() else None
    if not isinstance(package, dict):
        return None
    tables = (package.get(key) for key in ("dependencies", "devDependencies"))
    names = {name for table in tables if isinstance(table, dict) for name in table}
    scripts = package.get("scripts")
    script = str(scripts.get("test", "")).split() if isinstance(scripts, dict) else []
    commands = {
        "vitest": "npx --no-install vitest run --reporter=default --reporter=junit "
        "--outputFile.junit={junit}",
        "jest": "npx --no-install jest --json",
    }
    # With both installed, the one that `npm test` runs.
    for known in (script, names, [name for name in commands if _has(root, (f"{name}.config.*",))]):
        for name, command in commands.items():
            if name in known:
                return command
    return None
