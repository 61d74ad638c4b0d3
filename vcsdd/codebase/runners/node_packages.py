"""What the JavaScript runners share: package.json, its scripts, and npm, pnpm and yarn."""

import logging
import re
import shlex
from functools import cache
from pathlib import Path
from typing import Any

from vcsdd.codebase.runners.runner import Detected, Folder, Selection, Setup
from vcsdd.codebase.runners.settings import SettingsReader, document, values_at
from vcsdd.codebase.runners.words import steps_of, unquoted
from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import read_json

logger = logging.getLogger(__name__)

SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
MANIFESTS = ("package.json",)
INSTALL_ADVICE = "add it to package.json, and install it"
_LOCK_FILES = {"pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock", "npm": "package-lock.json"}
_EXECUTORS = {"npm": "npx --no-install", "pnpm": "pnpm exec", "yarn": "yarn run"}
_STARTERS = ("node", "tsx", "npx", "env", "cross-env", *_LOCK_FILES)
_FOLDER_OPTIONS = ("--prefix", "--dir", "--cwd", "-C")


def package_manager(folder: Folder) -> str:
    """The one that package.json declares, or else the one whose lock file is there."""
    declared = str(package_of(folder.path).get("packageManager")).partition("@")[0]
    locked = (manager for manager, file in _LOCK_FILES.items() if folder.has_here_or_above(file))
    return declared if declared in _LOCK_FILES else next(locked, "npm")


def setup(folder: Folder) -> Setup:
    """Install exactly what the lock file says, where there is one."""
    manager = package_manager(folder)
    install = f"{manager} install" if (folder.path / "package.json").is_file() else ""
    if folder.has_here_or_above(_LOCK_FILES[manager]):
        install = "npm ci" if manager == "npm" else f"{manager} install --frozen-lockfile"
    # Bun may run the tests of a package that another manager installs.
    if script_for_tests(folder).startswith("bun "):
        install = f"npm install --global bun && {install}"
    return Setup("node", manager, install, folder.name)


def script_for_tests(folder: Folder) -> str:
    """The package's `test` script, followed by the scripts that it runs."""
    script = _table(folder.path, "scripts").get("test", "")
    return " && ".join([script, *(script_behind(words, folder.path) for words in steps_of(script))])


def detect_tool(folder: Folder, tool: str, subcommand: str, listing: str) -> Detected | None:
    """The command for a runner that is a package. `listing` has the options that make it list each test."""
    if "package.json" not in folder.files:
        return None
    manager = package_manager(folder)
    direct = " ".join(filter(None, [_EXECUTORS[manager], tool, subcommand, listing]))
    steps = steps_of(_table(folder.path, "scripts").get("test", ""))
    if steps and tool in steps[-1]:
        # The script's own settings matter, unless it has none or never ends.
        is_plain = len(steps) == 1 and set(steps[0]) <= {tool, "run", "--run"}
        if is_plain or not listing or any(re.match("(?:--)?watch", word) for word in steps[-1]):
            return Detected(direct)
        return Detected(f"{manager} test {'-- ' * (manager == 'npm')}{listing}")
    script = script_for_tests(folder)
    if re.search(rf"\b{tool}\b", script):
        return Detected(direct)
    installed = _table(folder.path, "dependencies") | _table(folder.path, "devDependencies")
    if tool in installed or folder.matching(rf"^{tool}\.config\."):
        # With several installed, the one that the script runs is the project's.
        others = (name for name in (*installed, "--test") if name.endswith(("est", "mocha", "karma")))
        is_other = any(name in script.split() for name in others)
        return None if is_other else Detected(direct)
    return None


def script_behind(words: list[str], folder: Path) -> str:
    """The shell command that a step such as `npm test -- -x` comes to, or nothing if it runs no script."""
    remaining = [word for word in words if word not in ("cross-env", "env")]
    exports = []
    while remaining and re.match(r"\w+=", remaining[0]):
        exports.append(f"export {remaining.pop(0)}")
    if not remaining or (manager := remaining.pop(0)) not in _LOCK_FILES:
        return ""
    name, subfolder, passed_on = "", "", []
    while remaining:
        word = remaining.pop(0)
        option, _, value = unquoted(word).partition("=")
        if word == "--":
            passed_on += remaining
            break
        if name and manager != "npm":
            passed_on.append(word)
        elif option in _FOLDER_OPTIONS and (value or remaining):
            subfolder = value or unquoted(remaining.pop(0))
        elif option in ("-w", "--workspace", "--workspaces", "-r", "--recursive", "--filter", "-F"):
            return ""
        elif name and not word.startswith("-"):
            passed_on.append(word)
        elif not word.startswith("-") and word not in ("run", "run-script"):
            name = "test" if word == "t" else unquoted(word)
    scripts = _table(folder / subfolder, "scripts")
    if name not in scripts:
        return ""
    steps = [
        *exports,
        subfolder and f"cd {shlex.quote(subfolder)}",
        'export PATH="$PWD/node_modules/.bin:$PATH"',
        scripts.get(f"pre{name}", ""),
        " ".join([scripts[name], *passed_on]),
    ]
    return " && ".join(filter(None, steps))


def settings(*tables: str) -> dict[str, SettingsReader]:
    """The reader of a runner's own tables in package.json, and of the scripts that `npm test` runs."""

    def read(path: str, text: str) -> object:
        package = document(path, text)
        scripts, names = package.get("scripts") or {}, ["pretest", "test"]
        for name in names:
            steps = steps_of(scripts.get(name, ""))
            named = (word for words in steps for word in words[1:] if word in scripts)
            names += [other for word in named for other in (f"pre{word}", word) if other not in names]
        run = {f"scripts.{name}": scripts[name].split() for name in names if name in scripts}
        return values_at(package, *tables) | run

    return {r"package\.json": read}


def without_coverage(launcher: tuple[str, ...]) -> tuple[str, ...]:
    """The launcher without nyc or c8 and their options, unless those load something that the tests need."""
    wrapper = next((at for at, word in enumerate(launcher) if word in ("nyc", "c8")), None)
    if wrapper is None or any(re.match("--require|-i$", word) for word in launcher[wrapper:]):
        return launcher
    wrapped = range(wrapper + 1, len(launcher))
    program = next((at for at in wrapped if launcher[at] in _STARTERS), len(launcher) - 1)
    return launcher[:wrapper] + launcher[program:]


def literal(text: str) -> str:
    """A JavaScript pattern for exactly this text."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", text)


def title_pattern(selection: Selection) -> str:
    """What vitest and jest match against a test's titles, joined by spaces."""
    titles = (literal(test.name).replace(" > ", " (?:> )?").strip() for test in selection.tests)
    return f"(?:^| )(?:{'|'.join(sorted(titles))})$"


def title_filter(selection: Selection) -> list[str]:
    """The `-t` option of vitest and jest."""
    return ["-t", shlex.quote(title_pattern(selection))] if selection.is_by_name else []


def _table(folder: Path, key: str) -> dict[str, str]:
    table = package_of(folder).get(key)
    return {name: str(value) for name, value in table.items()} if isinstance(table, dict) else {}


def package_of(folder: Path) -> dict[str, Any]:
    """What the folder's package.json holds. One that is missing or damaged holds nothing."""
    manifest = folder / "package.json"
    try:
        package = read_json(manifest) if manifest.is_file() else None
    except InputError as error:
        _warn_once(f"{error.message} Its test runner cannot be recognised.")
        return {}
    return package if isinstance(package, dict) else {}


@cache
def _warn_once(warning: str) -> None:
    logger.warning("%s", warning)
