import json

import pytest

from tests.checks.sample_projects import CAPTURED, PYTHON, lay_out
from vcsdd.evidence.checks.reports import read_report
from vcsdd.pipeline.errors import InputError

JUNIT = '<testsuite><testcase name="a"/><testcase name="bé"><failure message="no"/></testcase></testsuite>'


def read(project, content):
    return read_report(project.write("report", content), project.root)


def sarif(*results, rules=()):
    return {
        "version": "2.1.0",
        "runs": [{"tool": {"driver": {"name": "scan", "rules": list(rules)}}, "results": list(results)}],
    }


def found_at(uri, line, **more):
    place = {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}
    return {"ruleId": "R1", "message": {"text": "Bad."}, "locations": [place], **more}


def test_what_verify_prints_is_read_back_whole(project):
    project.write("r.xml", JUNIT)
    checks = [{"id": "unit", "command": "cp r.xml {junit}", "category": "Spec-Gap", "requirements": ["FR-1"]}]
    project.write("specs/cart/acceptance.yaml", {"checks": checks})
    (result,) = read(project, project.run("verify", "specs/cart", "-f", "json").stdout).failures
    assert (result.id, result.category, result.requirements) == ("unit", "spec_gap", ("FR-1",))
    assert [test.outcome for test in result.tests] == ["passed", "failed"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        JUNIT,
        json.dumps(
            {"results": [{"id": "a", "passed": True}, {"name": "bé", "passed": "false", "error": "no"}]}
        ),
        json.dumps(
            {"Checks": [{"id": "a", "status": "PASS"}, {"id": "bé", "status": "fail ", "error": "no"}]}
        ),
    ],
    ids=["junit", "results", "checks"],
)
def test_each_shape_is_read_as_any_shell_saves_it(project, text, encoding):
    report = read(project, f"{text}\r\n".encode(encoding))
    assert [(each.name, each.passed, each.error) for each in report.results] == [
        ("a", True, ""),
        ("bé", False, "no"),
    ]


def test_a_folder_stands_for_its_junit_reports(project):
    project.write("reports/a.xml", JUNIT)
    project.write("reports/b.xml", JUNIT.replace("bé", "c"))
    assert [each.id for each in read_report(project.root / "reports", project.root).failures] == ["bé", "c"]


def test_sarif_severity_comes_from_the_score_or_the_level(project):
    rules = [{"id": "R2", "properties": {"security-severity": "9.1"}}]
    results = [
        found_at("a%20b.py", 3, level="note"),
        found_at("a.py", 1, ruleId="R2"),
        found_at("a.py", 2, suppressions=[{"kind": "inSource"}]),
        found_at("a.py", 4, kind="pass"),
    ]
    project.write("a b.py", "")
    failures = read(project, sarif(*results, rules=rules)).failures
    assert [(each.evidence[0].location, each.severity, each.category) for each in failures] == [
        ("a b.py:3", "low", None),
        ("a.py:1", "critical", "security_surface"),
    ]


def test_a_sarif_result_keeps_its_id_when_it_moves_and_clears_when_it_is_gone(project):
    before, after = (read(project, sarif(found_at("a.py", line))) for line in (1, 9))
    known = [before.failures[0].id]
    assert after.failures[0].id == known[0]
    assert after.cleared(known) == set()
    assert read(project, sarif()).cleared([*known, "other:R1"]) == set(known)


def test_a_real_linters_sarif_becomes_findings_through_feedback(project):
    lay_out(PYTHON, project.root)
    project.write("specs/cart/requirements.md", "### FR-01: Total\n\nIt SHALL add.\n")
    outcome = project.run("feedback", "specs/cart", "--verify-report", CAPTURED / "ruff.sarif", "-f", "json")
    places = {place for failure in outcome.json["failures"] for place in failure["locations"]}
    assert places == {"typed.py:1", "typed.py:2", "typed.py:9"}


ENTITIES = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param(content, message, id=message)
        for content, message in [
            (" \n", "is empty"),
            ("3 passed", "neither JSON nor XML"),
            ({"tests": []}, "not a known kind of report"),
            ({"results": []}, "lists no check or test"),
            ({"results": [{"id": "a"}]}, "neither `passed` nor `status`"),
            ({"checks": [{"id": "a", "status": "maybe"}]}, "expected pass, fail or skip"),
            ({"results": [{"passed": True}], "all_required_passed": False}, "but lists none"),
            ('{"results": [', "not valid JSON"),
            ({"runs": []}, "no runs"),
            ({"runs": [{"tool": {}}]}, "did not finish"),
            ("<html/>", "not JUnit"),
            (JUNIT[:-5], "not valid XML"),
            ("<testsuite><testcase name='a'><skipped/></testcase></testsuite>", "was skipped"),
            (f'<!DOCTYPE t [<!ENTITY e0 "x">{ENTITIES}]><testsuite>&e9;</testsuite>', "entities"),
            ("<testsuite>" * 100, "limit of 64 levels"),
            ("[" * 100_000, "nests deeper"),
        ]
    ],
)
def test_a_report_that_shows_nothing_is_refused_not_passed(project, content, message):
    with pytest.raises(InputError) as refusal:
        read(project, content)
    assert refusal.value.message.startswith("report")
    assert message in refusal.value.message
