import json
import subprocess

import pytest

from tests.features import finding
from tests.loop.greeter import ADD_TEST, FIX, RUN_TESTS, loop

# Fails while the code says Bye or lacks a docstring, and remembers its own last finding.
REVIEWER = """\
import json, pathlib, sys

prompt, code = sys.stdin.read(), pathlib.Path("greeter.py").read_text()
is_good = "# Documented" in code or "spec review" in prompt[:2000]
raised = {
    "description": f"The greeter is not documented, in {len(code.splitlines())} lines.",
    "evidence": {"filePath": "greeter.py", "lineRange": "1-1", "snippet": "def greet(name):"},
    "category": "implementation_bug",
    "severity": "high",
}
previous = [{"id": "FIND-001", "fixed": True, "reason": "Looked."}] * ("FIND-001" in prompt)
verdict = "PASS" if is_good else "FAIL"
findings = [] if is_good else [raised]
print(json.dumps({"overallVerdict": verdict, "findings": findings, "previousFindings": previous}))
"""


@pytest.fixture
def reviewed(feature):
    feature.project.write("../reviewer.py", REVIEWER)
    config = {"tests": {"command": RUN_TESTS}, "llm": {"command": "python ../reviewer.py"}}
    feature.project.write(".vcsdd/config.yaml", json.dumps(config))
    return feature


def reviewed_loop(files, agent, *arguments, code):
    return loop(files, agent, "--analyzer", "rules", *arguments, code=code)


def test_a_failed_check_is_routed_fixed_and_closed(feature):
    result = loop(feature, FIX, code=0)
    assert (result["phase"], result["next"]) == ("2b", "vcsdd advance greet")
    assert feature.beads == [("tests", "resolved")]


def test_a_stalled_feature_stays_paused_until_a_person_approves(feature):
    stalled = loop(feature, "true", code=3)
    assert stalled["next"] == "vcsdd approve greet --reason TEXT"
    again = loop(feature, FIX, code=3)
    assert (again["outcome"], again["rounds"], len(feature.escalations)) == ("paused", [], 1)
    feature.run("approve", "--reason", "Try again.")
    assert loop(feature, FIX, code=0)["outcome"] == "clean"


def test_the_loop_walks_from_phase_to_phase_with_the_findings(feature):
    feature.review("sprint-1", finding("test_coverage"))
    more = f"{ADD_TEST}; vcsdd resolve FIND-001 greet --as fixed"
    agent = f"if head -1 | grep -q 2a; then {more}; else {FIX}; fi"
    assert [each["phase"] for each in loop(feature, agent, code=0)["rounds"]] == ["2a", "2b"]


def test_a_finding_may_be_closed_a_round_after_its_fix(feature):
    feature.review("sprint-1", finding("implementation_bug"))
    agent = f"if grep -q Bye greeter.py; then {FIX}; else vcsdd resolve FIND-001 greet --as fixed; fi"
    assert len(loop(feature, agent, code=0)["rounds"]) == 2


def test_what_a_gate_misses_goes_to_the_agent(feature):
    feature.review("sprint-1", finding("test_coverage"))
    result = loop(feature, "cat > ../order; touch notes.md; vcsdd resolve FIND-001 greet --as fixed", code=3)
    assert (result["outcome"], result["phase"]) == ("no_change", "2a")
    assert "No test was added or edited." in feature.project.read("../order")


def test_with_no_reviewer_the_loop_waits_at_a_review_and_pauses_nothing(feature):
    feature.review("sprint-1", finding("spec_gap"))
    agent = f"echo 'Names keep their case.' >> {feature.spec}; vcsdd resolve FIND-001 greet --as fixed"
    result = loop(feature, agent, code=3)
    assert (result["outcome"], result["phase"], result["next"]) == ("waiting", "1c", "vcsdd review greet")
    assert feature.escalations == []


def test_an_amendment_that_weakens_is_held(feature):
    change = {"target_file": "requirements.md", "section": "FR-002", "action": "remove"}
    feature.review("sprint-1", finding("spec_gap", specAmendment=change))
    loop(feature, "true", "--apply", code=3)
    assert "FR-002" in feature.project.read(feature.spec)


def test_the_reviewer_judges_each_fix_until_it_passes(reviewed):
    agent = f"if grep -q Bye greeter.py; then {FIX}; else echo '# Documented' >> greeter.py; fi"
    result = reviewed_loop(reviewed, agent, code=0)
    assert (len(result["rounds"]), result["phase"], result["next"]) == (2, "3", "vcsdd advance greet")
    assert [each["verdict"] for each in reviewed.events("gate_recorded")] == ["FAIL", "PASS"]


def test_the_reviews_own_limit_ends_the_loop(reviewed):
    subprocess.run(FIX, shell=True, check=True)
    result = reviewed_loop(reviewed, "echo '# More' >> greeter.py", code=3)
    assert (result["outcome"], len(result["rounds"]), len(reviewed.escalations)) == ("paused", 2, 1)


def test_an_idle_agent_costs_no_second_review(reviewed):
    subprocess.run(FIX, shell=True, check=True)
    assert reviewed_loop(reviewed, "true", code=3)["outcome"] == "no_change"
    assert len(reviewed.events("gate_recorded")) == 1


def test_no_review_leaves_the_reviewer_out(reviewed):
    assert reviewed_loop(reviewed, FIX, "--no-review", code=0)["phase"] == "2b"
    assert reviewed.events("gate_recorded") == []


def test_checks_that_fail_before_the_code_is_due_are_not_passed_over_in_silence(bare):
    bare.project.run("init", bare.name)
    outcome = bare.project.run("loop", "--agent", "true", "-f", "json").json
    assert (outcome["outcome"], outcome["rounds"]) == ("clean", [])
    assert "Failing, as expected before phase 2b: 1 check." in outcome["summary"]
