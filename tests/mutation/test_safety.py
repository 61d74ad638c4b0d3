"""Mutants run in a copy that works as the project does, and they leave nothing behind."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import psutil
import pytest

from tests.mutation.conftest import verdicts
from tests.toolchains import require_program

DELIVERY = "def delivery():\n    return 3\n"
UNITTEST = """\
import os, subprocess, sys, tempfile, time, unittest
import shop

class Shop(unittest.TestCase):
    def test_fr_002(self):
        {}
        self.assertEqual(shop.delivery(), 3)
"""
COMMAND = "python -m unittest -v"
DAEMON = "subprocess.Popen(['sleep', '600'], start_new_session=True, stdout=-3, stderr=-3).pid"


@pytest.fixture
def temporary(tmp_path):
    (tmp_path / "tmp").mkdir()
    return tmp_path / "tmp"


@pytest.fixture
def started(tmp_path, monkeypatch):
    """A file outside the copy in which confined tests may note their processes."""
    (tmp_path / "notes").mkdir()
    monkeypatch.setenv("VCSDD_MUTATION_WRITABLE", str(tmp_path / "notes"))
    return tmp_path / "notes" / "started"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(number):
    try:
        return psutil.Process(number).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_tests_get_ignored_files_and_variables_and_cannot_write_to_the_project(project, change, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "opensesame")
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    monkeypatch.setenv("SHOP_DATA", str(project.root / "data"))
    steps = [
        "assert os.environ['SHOP_PASSWORD'] and 'API_KEY' in open('.env').read()",
        "assert 'OPENAI_API_KEY' not in os.environ",
        "assert subprocess.check_output(['git', 'log', '--format=%s']) == b'Begin\\n'",
        f"assert tempfile.gettempdir() != {tempfile.gettempdir()!r}",
        "assert open('data/prices').read().startswith('3')",
        "names = ['notes', 'link/prices', os.environ['SHOP_DATA'] + '/prices']",
        "[open(name, 'a').write('!') for name in names]",
    ]
    (project.root / "link").symlink_to(project.root / "data")
    files = {
        ".gitignore": "data/\n.env\n",
        "data/prices": "3",
        "notes": "",
        ".env": "COLOUR=red\nAPI_KEY=x\n",
    }
    mutate = change(files, {"shop.py": DELIVERY, "test_shop.py": UNITTEST.format("; ".join(steps))}, COMMAND)

    outcome = mutate()

    assert outcome.json["verdict"] == "caught", outcome.stdout
    assert [project.read(name) for name in ("data/prices", "notes", "shop.py")] == ["3", "", DELIVERY]


FINDER = """\
import sys
from importlib.util import spec_from_file_location

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, {!r}) if name == "shop" else None

sys.meta_path.append(Finder)
"""


@pytest.mark.parametrize("kind", ["path", "import hook"])
def test_an_editable_install_is_measured(project, change, kind):
    venv.create(project.root / ".venv", symlinks=True)
    packages = next(project.root.glob(".venv/lib/*/site-packages"))
    (packages / "__editable___shop_finder.py").write_text(FINDER.format(str(project.root / "src/shop.py")))
    line = project.root / "src" if kind == "path" else "import __editable___shop_finder"
    (packages / "shop.pth").write_text(f"{line}\n")
    after = {"src/shop.py": DELIVERY, "test_shop.py": UNITTEST.format("pass")}

    outcome = change({".gitignore": ".venv/\n"}, after, f".venv/bin/{COMMAND}")()

    assert outcome.json["verdict"] == "caught", outcome.stdout


def test_a_workspace_package_is_loaded_from_the_copy(project, change):
    require_program("node")
    (project.root / "node_modules/@shop").mkdir(parents=True)
    (project.root / "node_modules/@shop/prices").symlink_to("../../packages/prices")
    before = {".gitignore": "node_modules/\n", "node_modules/three/index.js": "module.exports = 3;\n"}
    after = {
        "packages/prices/index.js": "exports.delivery = function () {\n  return 3;\n};\n",
        "packages/app/app.test.js": 'const test = require("node:test"), assert = require("node:assert");\n'
        'test("FR-002", () => { assert.equal(require("@shop/prices").delivery(), require("three")); });\n',
    }

    outcome = change(before, after, "cd packages/app && node --test")()

    assert outcome.json["verdict"] == "caught", outcome.stdout


def test_a_mutant_that_hangs_is_ended_with_all_that_it_started(change, started):
    note = f"print({DAEMON}, file=open({str(started)!r}, 'a'), flush=True)"
    hang = f"{note}; time.sleep(600 * (shop.delivery() == 4))"

    outcome = change({}, {"shop.py": DELIVERY, "test_shop.py": UNITTEST.format(hang)}, COMMAND)()

    assert verdicts(outcome)[1] == "caught"
    assert sorted(mutant["outcome"] for mutant in outcome.json["mutants"]) == ["caught", "timeout"]
    assert not any(is_running(int(number)) for number in started.read_text().split())


def test_a_mutant_that_takes_too_much_memory_is_ended(change, monkeypatch):
    monkeypatch.setattr("vcsdd.codebase.scratch.project_copy.MEMORY_LIMIT_BYTES", 60 * 2**20)
    hoard = "held = b'x' * (80_000_000 * (shop.delivery() == 4)); time.sleep(600 * bool(held))"

    outcome = change({}, {"shop.py": DELIVERY, "test_shop.py": UNITTEST.format(hoard)}, COMMAND)()

    assert sorted(mutant["outcome"] for mutant in outcome.json["mutants"]) == ["caught", "crashed"]


@pytest.mark.parametrize("ending", ["SIGINT", "SIGINT again", "SIGTERM", "SIGKILL", "SIGKILL to all"])
def test_an_interrupt_or_a_kill_leaves_nothing_behind(project, change, started, temporary, ending):
    note = f"print(os.getpid(), {DAEMON}, file=open({str(started)!r}, 'a'), flush=True)"
    hang = f"shop.delivery() == 3 or [{note}, time.sleep(600)]"
    change({}, {"shop.py": DELIVERY, "test_shop.py": UNITTEST.format(hang)}, COMMAND)
    command = [sys.executable, "-m", "vcsdd", "mutate", "specs/shop", "--since", "HEAD"]
    env = {**os.environ, "TMPDIR": str(temporary)}
    run = subprocess.Popen(command, env=env, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(lambda: started.exists() and started.read_text().endswith("\n"))
    children = psutil.Process(run.pid).children()

    if ending == "SIGKILL to all":
        next(child for child in children if "vcsdd.workspace.scratch" in child.cmdline()).kill()
    run.send_signal(getattr(signal, ending.split()[0]))
    while ending == "SIGINT again" and run.poll() is None:
        run.send_signal(signal.SIGINT)
        time.sleep(0.002)
    run.wait()
    if ending == "SIGKILL to all":
        assert list(temporary.iterdir())
        subprocess.run([*command, "--budget", "0.01"], env=env, check=True)

    numbers = [*map(int, started.read_text().split()), *(child.pid for child in children)]
    wait_until(lambda: not any(map(is_running, numbers)) and not list(temporary.iterdir()))
    assert Path("shop.py").read_text() == DELIVERY
