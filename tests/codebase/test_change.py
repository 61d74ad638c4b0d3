"""A feature's base, and the change since it, in real repositories."""

import pytest

from tests.features import FeatureFiles
from tests.support import Project
from vcsdd.features.target import Target

CART = """\
LIMIT = 20


def total(prices, tax):
    label = 'total'
    if prices:
        tax += 1
        tax *= 2
    return sum(prices) + tax, label


def count(items):
    return len([items, 1])
"""


def enter_2a(project):
    files = FeatureFiles(project).left_by_plugin("1c")
    project.write(".vcsdd/config.yaml", "tests:\n  command: 'false'\n")
    files.review("spec")
    files.advance("2a")


def commit(project, subject):
    project.git("add", "-A")
    project.git("commit", "-m", subject)


def change(project):
    return Target.open("greet", project.root).change()


def statuses(project):
    return {file.path: file.status for file in change(project).files}


@pytest.mark.parametrize("history", ["no git", "no commit", "committed", "dirty"])
def test_the_change_is_counted_from_the_files_as_they_were_on_entering_2a(project, history):
    project.write("cart.py", "older = 1\n" if history == "dirty" else CART)
    for name in ("gone.py", "same.py"):
        project.write(name, "value = 1\n")
    if history != "no git":
        project.git("init")
    if history in ("committed", "dirty"):
        commit(project, "Start")
    project.write("cart.py", CART)
    enter_2a(project)
    project.write("cart.py", CART.replace("20", "10"))
    project.write("new.py", "value = 2\n")
    (project.root / "gone.py").unlink()
    assert statuses(project) == {"cart.py": "modified", "gone.py": "deleted", "new.py": "added"}
    assert (change(project).source[0].old.text, change(project).source[0].lines) == (CART, [1])


@pytest.mark.parametrize(
    ("old", "new", "lines", "functions"),
    [
        ("[items, 1]", "[\n        items,  # all\n        1,\n    ]", [], []),
        ("'total'\n    if prices", '"total"\n    if not prices', [6], ["total"]),
        (" + tax,", ",", [9], ["total"]),
        ("        tax *= 2", "    tax *= 2", [8], ["total"]),
        ("        tax += 1\n", "", [], ["total"]),
    ],
)
def test_only_code_that_differs_is_a_changed_line(project, old, new, lines, functions):
    project.write("cart.py", CART)
    enter_2a(project)
    project.write("cart.py", CART.replace(old, new))
    (file,) = change(project).files
    assert (file.lines, [function.name for function in file.functions]) == (lines, functions)


def test_a_file_of_secrets_is_no_part_of_a_change(project):
    project.write("src/.env", "PASSWORD=hunter2\n")
    project.write("settings.py", f"KEY = 'ghp_{'a1B2' * 9}'\n")
    enter_2a(project)
    assert "src/.env" not in project.read_json(".vcsdd/features/greet/vcsdd.json")["base"]["uncommitted"]
    project.write("src/.env", "PASSWORD=other\n")
    project.write("settings.py", "KEY = None\n")
    assert [(file.path, file.is_old_known) for file in change(project).files] == [("settings.py", True)]


@pytest.mark.parametrize("way", ["rebase", "merge"])
def test_what_the_branch_takes_in_from_main_is_not_its_change(project, tmp_path_factory, way):
    project.git("init")
    project.write("cart.py", CART)
    commit(project, "Start")
    project.git("switch", "-c", "work")
    project.write("earlier.py", "value = 1\n")
    commit(project, "Work before the feature")
    enter_2a(project)
    project.write("cart.py", CART.replace("20", "10"))
    commit(project, "Lower the limit")
    project.git("switch", "main")
    project.write("theirs.py", "value = 1\n")
    commit(project, "Other work")
    project.git("switch", "work")
    project.git(way, "main")
    assert statuses(project) == {"cart.py": "modified"}

    shallow = Project(tmp_path_factory.mktemp("shallow"))
    shallow.git("clone", "--depth", "1", project.root.as_uri(), ".")
    assert not change(shallow).has_base and "--unshallow" in change(shallow).problem
