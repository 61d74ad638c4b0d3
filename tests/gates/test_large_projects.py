"""In a large project the records are packed and file times are cached, and no edit goes unseen."""

import json
import os
import subprocess
import sys

import pytest

from tests.features import FeatureFiles
from tests.support import Project

FILES = 250
LEDGER = ".vcsdd/features/{}/vcsdd.json"
CACHE = ".vcsdd/cache/files"


@pytest.fixture
def reviewed(at):
    """A feature whose implementation review has passed, in a project of some hundred files."""
    files = at("3")
    for number in range(FILES):
        files.project.write(f"lib/part{number}.py", f"VALUE = {number}\n")
        files.project.write(f"web/100% {number}.test.js", f"it('is {number}', () => {{ check({number}) }})\n")
    files.review("sprint-1")
    assert changed(files) == []
    return files


def changed(files):
    return [name for gate in files.status()["reviews"] for name in gate["changed"]]


def test_a_shallow_crlf_clone_names_what_changed(reviewed, tmp_path):
    project = reviewed.project
    assert "part7" not in project.read(LEDGER.format(reviewed.name))
    project.git("init")
    project.git("add", ".")
    project.git("commit", "-m", "Work")
    assert "cache" not in project.git("ls-files", ".vcsdd")
    project.git("clone", "--depth=1", "-c", "core.autocrlf=true", project.root.as_uri(), tmp_path / "clone")
    clone = FeatureFiles(Project(tmp_path / "clone"))
    assert changed(clone) == []
    assert "vcsdd.json" not in clone.project.run("validate").stdout

    clone.project.write("lib/part7.py", "VALUE = 8\n")
    clone.project.write("lib/added.py", "VALUE = 0\n")
    (clone.project.root / "lib/part9.py").unlink()
    clone.project.write("web/100% 3.test.js", "it('is 3', () => { check(4) })\n")

    assert changed(clone) == ["lib/added.py", "lib/part7.py", "lib/part9.py", "web/100% 3.test.js"]


def test_an_edit_that_keeps_the_size_and_the_date_is_seen(reviewed):
    file = reviewed.project.root / "lib/part7.py"
    assert b"lib/part7.py" in (reviewed.project.root / CACHE).read_bytes()
    before = file.stat()
    file.write_text("VALUE = 8\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert changed(reviewed) == ["lib/part7.py"]


def test_a_file_that_is_not_older_than_the_reading_is_not_cached(reviewed):
    os.utime(reviewed.project.root / "lib/part7.py", (4e9, 4e9))
    (reviewed.project.root / CACHE).unlink()

    assert changed(reviewed) == []
    assert b"lib/part7.py" not in (reviewed.project.root / CACHE).read_bytes()


def test_a_cache_that_is_damaged_or_cannot_be_written_changes_nothing(reviewed):
    cache = reviewed.project.root / CACHE
    cache.write_bytes(cache.read_bytes().replace(b"is 3", b"is 4"))
    assert changed(reviewed) == []

    cache.unlink()
    cache.mkdir()
    assert changed(reviewed) == []


def test_new_paths_in_the_settings_start_a_new_cache(reviewed):
    config = ".vcsdd/config.yaml"
    reviewed.project.write(config, "source: {paths: [greeter.py, util.py]}\n")

    assert "lib/part7.py" in changed(reviewed)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_file_name_that_is_not_utf_8_can_be_approved(at):
    files = at("3")
    files.project.write(os.fsdecode(b"caf\xe9.py"), "VALUE = 1\n")
    files.review("sprint-1")

    files.advance("5")

    assert changed(files) == []


def test_the_parser_is_not_loaded_when_no_code_has_to_be_read(reviewed):
    commands = [["--help"], ["status"], ["findings"], ["spec", "list"]]
    script = (
        "import json, sys\n"
        "from vcsdd.cli import main\n"
        "for command in json.loads(sys.argv[1]):\n"
        "    assert not main(command, standalone_mode=False), command\n"
        "    assert 'tree_sitter' not in sys.modules, command\n"
    )

    subprocess.run([sys.executable, "-c", script, json.dumps(commands)], check=True, capture_output=True)
