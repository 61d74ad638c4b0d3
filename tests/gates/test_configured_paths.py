"""Folders and globs in the settings and in checks."""

import pytest

from tests.agents.hooks import start_feature, write_refusal
from tests.features import FeatureFiles

FOLDERS = ["shop", "shop/", "./shop", "shop\\", ".\\shop\\", "{shop,lib}", "**/cart", "*/cart/", "."]


def configure(project, source, tests="[checks]"):
    project.write(".vcsdd/config.yaml", f"source:\n  paths: {source}\ntests:\n  paths: {tests}\n")


@pytest.mark.parametrize("paths", [*(f"['{folder}']" for folder in FOLDERS), "lib, shop/**/*.{py,ts}"])
def test_an_edit_in_a_configured_folder_ends_the_approval(project, paths):
    files = FeatureFiles(project).left_by_plugin("3")
    configure(project, paths)
    project.write("shop/cart/total.py", "RATE = 1\n")
    files.review("sprint-1")
    files.advance("5")
    project.write("shop/cart/total.py", "RATE = 2\n")
    assert "shop/cart/total.py" in files.run("status").stdout


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_check_searches_all_of_a_folder(project, folder):
    files = FeatureFiles(project).write_spec()
    project.write("shop/cart/total.py", "breakpoint()\n")
    files.checks({"id": "clean", "type": "pattern_absent", "glob": folder, "patterns": "^breakpoint"})
    assert "shop/cart/total.py:1" in project.run("verify", "specs/greet").stdout


def test_the_hook_guards_a_folder_and_not_its_namesakes(project):
    start_feature(project, "1a")
    configure(project, "[shop, 'app/[slug]']")
    assert "source file" in write_refusal(project, "shop/cart/total.py")
    assert "source file" in write_refusal(project, "app/[slug]/page.tsx")
    assert "test file" in write_refusal(project, "checks/total.py")
    assert not write_refusal(project, "shopping/total.py")


@pytest.mark.parametrize("command", ["status", "advance", "validate", "feedback", "audit"])
def test_a_configured_path_that_matches_nothing_gets_one_warning(project, command):
    files = FeatureFiles(project).left_by_plugin("1a")
    files.checks({"id": "fine", "command": "true"})
    project.write("shop/cart.py", "")
    assert "matches no file" not in files.run(command).stderr
    configure(project, "[shop, shpo]")
    warnings = [line for line in files.run(command).stderr.splitlines() if "matches no file" in line]
    assert [line.split(" matches")[0] for line in warnings] == [
        "warning: `checks` in tests.paths",
        "warning: `shpo` in source.paths",
    ]


def test_one_mistyped_glob_among_those_of_a_check_gets_a_warning(project):
    project.write("shop/cart.py", "")
    check = {"id": "clean", "type": "pattern_absent", "glob": ["shop", "lbi"], "patterns": "breakpoint"}
    FeatureFiles(project).write_spec().checks(check)
    assert "lbi matches no file" in project.run("verify", "specs/greet").stderr
