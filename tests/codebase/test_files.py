"""The project's files are those that git lists, with or without the git program."""

import os
import shutil

import pytest

from tests.support import Project
from vcsdd.codebase.files import files_through_links, project_files


def write(project, *names):
    for name in names:
        project.write(name, "secret = 1\n")


def check_absent(project, glob):
    check = f"{{id: clean, type: pattern_absent, glob: '{glob}', patterns: [secret]}}"
    project.write("specs/x/requirements.md", "### FR-001: Rule\n\nIt SHALL hold.\n")
    project.write("specs/x/acceptance.yaml", f"checks: [{check}]")
    return project.run("verify", "specs/x")


def test_a_tracked_file_is_checked_though_gitignore_names_it(project):
    project.git("init")
    project.write(".gitignore", "forced.py\nlocal.py\n")
    project.write("src/clean.py", "")
    write(project, "src/forced.py", "src/local.py")
    project.git("add", "--force", "src/forced.py")

    outcome = check_absent(project, "src/**/*.py")

    assert outcome.code == 1
    assert "src/forced.py" in outcome.stdout
    assert "local.py" not in outcome.stdout


@pytest.mark.parametrize("has_git", [True, False])
def test_a_project_in_a_subfolder_follows_every_rule_above_it(project, monkeypatch, has_git):
    project.git("init")
    project.write(".git/info/exclude", "mine.py\n")
    project.write(".gitignore", "bin\\\n[z-a]\n/apps/shop/dist/\n*.gen.py\n")
    project.write("apps/shop/.gitignore", "!kept.gen.py\n")
    shop = Project(project.root / "apps/shop")
    write(shop, "cart.py", "mine.py", "dist/a.js", "b.gen.py", "kept.gen.py", "inner/a.py")
    write(shop, "node_modules/a/a.js", "env/pyvenv.cfg", "env/lib/a.py", ".vcsdd/a.json", "../other.py")
    Project(shop.root / "inner").git("init")
    if not has_git:
        monkeypatch.setenv("PATH", "")

    assert project_files(shop.root) == [".gitignore", "cart.py", "kept.gen.py"]


def test_worktrees_submodules_deleted_files_and_links_are_left_out(project, tmp_path):
    project.git("init")
    odd = ["a b.py", 'q"uote.py', "new\nline.py", "-dash.py", "é.py"]
    write(project, *odd, "gone.py", "moved/a.py", ".vcsdd/a.json", "vendor/a.py")
    vendor = Project(project.root / "vendor")
    for checkout in (vendor, project):
        checkout.git("init")
        checkout.git("add", ".")
        checkout.git("commit", "-m", "Start")
    project.git("worktree", "add", "trees/other")
    (project.root / "gone.py").unlink()
    shutil.move(project.root / "moved", tmp_path / "outside")
    (project.root / "moved").symlink_to(tmp_path / "outside")
    (project.root / "alias.py").symlink_to("é.py")

    assert project_files(project.root) == sorted(odd)
    assert files_through_links(project.root) == (sorted([*odd, "alias.py"]), ["moved"])


def test_a_project_that_its_repository_ignores_still_has_files(project):
    project.git("init")
    project.write(".gitignore", "*\n")
    write(project, "shop/cart.py")

    assert project_files(project.root / "shop") == ["cart.py"]


def test_the_variables_of_a_git_hook_do_not_move_the_project(project, monkeypatch):
    project.git("init")
    project.write(".gitignore", "*.gen.py\n")
    write(project, "shop/cart.py", "shop/a.gen.py")
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))

    assert project_files(project.root / "shop") == ["cart.py"]


def test_a_run_lists_the_files_once(project, tmp_path, monkeypatch):
    project.git("init")
    project.write("src/clean.py", "")
    calls, spy = tmp_path / "calls", tmp_path / "bin/git"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$@" >> {calls}\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", f"{spy.parent}{os.pathsep}{os.environ['PATH']}")

    assert check_absent(project, "src/*.py").code == 0
    assert calls.read_text().count("ls-files") == 1


def test_a_check_sees_a_file_that_an_earlier_check_wrote(project):
    project.write("src/clean.py", "")
    project.write("specs/x/requirements.md", "### FR-001: Rule\n\nIt SHALL hold.\n")
    absent = "type: pattern_absent, glob: 'src/*.py', patterns: [secret]"
    checks = f"{{id: a, {absent}}}, {{id: b, command: 'echo secret > src/new.py'}}, {{id: c, {absent}}}"
    project.write("specs/x/acceptance.yaml", f"checks: [{checks}]")

    assert "src/new.py" in project.run("verify", "specs/x", "--jobs", "1").stdout
