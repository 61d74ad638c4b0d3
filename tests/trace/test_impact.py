import pytest

from tests.support import Project
from tests.trace.shop import edit, lay_out_cart, traced
from vcsdd.evidence.impact import impact_of
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.referee.editing import editing
from vcsdd.workspace.git import changed_since

SPEC = "specs/cart/requirements.md"
STATE = ".vcsdd/features/cart/state.json"
TENTH = "tests/test_prices.py::test_takes_a_tenth_off"


def commit(project):
    project.git("add", "-A")
    project.git("commit", "-m", "work")


@pytest.fixture
def committed(cart):
    cart.git("init")
    commit(cart)
    return cart


def pass_review(project, phase, folder):
    project.write(STATE, {"currentPhase": phase})
    project.write(f".vcsdd/features/cart/reviews/{folder}/output/verdict.json", {"overallVerdict": "PASS"})
    with editing(Target.open("cart")):
        pass


def test_impact_lists_only_what_hangs_on_the_requirement(cart):
    pass_review(cart, "1c", "spec/iteration-1")
    impact = impact_of(Target.open("cart"), ["FR-02"])
    assert impact.lines() == ["Tasks: Task 2", f"Tests: {TENTH}", "Approvals: spec review"]


def test_gates_passed_under_the_plugin_are_approvals_too(cart):
    gates = {"1c": {"verdict": "PASS", "humanApproved": True}, "3": {"verdict": "FAIL"}}
    cart.write(STATE, {"currentPhase": "3", "gates": gates})
    assert impact_of(Target.open("cart"), ["FR-10"]).lines() == ["Approvals: spec review, spec sign-off"]


def test_a_requirement_that_nothing_cites_has_no_impact(cart):
    assert not impact_of(Target.open("specs/cart"), ["FR-10", "FR-404"])


def test_changed_since_lists_added_modified_and_removed_requirements(committed):
    edit(committed, SPEC, "10%", "15%")
    edit(committed, SPEC, "FR-01: Total", "FR-03: Sum")
    document = traced(committed, "--changed-since", "HEAD")
    assert document["changes"]["requirements"] == {"FR-03": "added", "FR-02": "modified", "FR-01": "removed"}
    assert document["impact"] == {
        "tasks": ["Task 2", "Task 1"],
        "tests": [TENTH, "tests/test_prices.py::test_fr_01_adds_prices"],
        "approvals": [],
    }
    assert (
        f"Stale tests:\n  {TENTH}" in committed.run("trace", "specs/cart", "--changed-since", "HEAD").stdout
    )


def test_line_endings_and_ticked_tasks_are_no_change(committed):
    pass_review(committed, "1c", "spec/iteration-1")
    edit(committed, SPEC, "\n", "\r\n")
    edit(committed, "specs/cart/tasks.md", "[x]", "[ ]")
    assert committed.run("trace", "--changed-since", "HEAD").stdout == (
        "cart: no requirement changed since HEAD\nNothing is made stale.\n"
    )


def test_an_approval_is_stale_only_if_the_change_came_after_it(committed):
    edit(committed, SPEC, "10%", "15%")
    pass_review(committed, "1c", "spec/iteration-1")
    assert traced(committed, "--changed-since", "HEAD")["impact"]["approvals"] == []
    edit(committed, SPEC, "15%", "20%")
    assert traced(committed, "--changed-since", "HEAD")["impact"]["approvals"] == ["spec review"]


def test_changed_code_makes_the_implementation_review_stale(committed):
    pass_review(committed, "3", "sprint-1")
    edit(committed, "cart.py", "return price", "return price * 0.9")
    assert traced(committed, "--changed-since", "HEAD")["impact"]["approvals"] == ["implementation review"]


def test_later_work_on_the_base_branch_is_not_this_branchs_change(committed):
    committed.git("branch", "topic")
    edit(committed, SPEC, "10%", "15%")
    commit(committed)
    committed.git("switch", "topic")
    committed.write("new file é.py", "")
    committed.git("mv", "cart.py", "basket.py")
    assert changed_since(committed.root, "main") == ["basket.py", "cart.py", "new file é.py"]


def test_a_project_below_the_repositorys_root_has_its_own_paths(project):
    inner = Project(project.root / "apps" / "shop")
    lay_out_cart(inner)
    project.git("init")
    commit(project)
    project.write("other.py", "")
    edit(inner, SPEC, "10%", "15%")
    assert changed_since(inner.root, "HEAD") == [SPEC]
    assert traced(inner, "--changed-since", "HEAD")["changes"]["requirements"] == {"FR-02": "modified"}


@pytest.mark.parametrize("ref", ["nowhere", "--output=x", ""])
def test_an_unknown_ref_is_refused(committed, ref):
    before = committed.snapshot()
    outcome = committed.run("trace", "specs/cart", f"--changed-since={ref}")
    assert outcome.code == 2
    assert "git knows no commit" in outcome.stderr
    assert committed.snapshot() == before


def test_outside_a_repository_the_cause_is_named(cart):
    with pytest.raises(InputError, match="not a git repository"):
        changed_since(cart.root, "HEAD")
