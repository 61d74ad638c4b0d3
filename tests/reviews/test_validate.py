"""`vcsdd validate`, and the schemas that it uses."""

import json

import pytest
from jsonschema import Draft202012Validator

from tests.support import REPOSITORY
from vcsdd.referee.sending_back import route_feedback
from vcsdd.validation.schemas import schema_files

FEATURE = ".vcsdd/features/cart"
VERDICT_FILE = f"{FEATURE}/reviews/sprint-1/output/verdict.json"
FINDING_FILE = f"{FEATURE}/reviews/sprint-1/output/findings/FIND-001.json"
NOW = "2026-01-01T00:00:00Z"
STATE = {
    "featureName": "cart",
    "mode": "lean",
    "currentPhase": "3",
    "phaseHistory": [],
    "iterations": {},
    "proofObligations": [],
    "traceability": {"epicId": "VCSDD-cart-1", "beads": []},
    "gates": {},
    "sprintCount": 1,
    "createdAt": NOW,
    "updatedAt": NOW,
}
DIMENSION = {"name": "spec_fidelity", "verdict": "FAIL", "findings": ["FIND-001"]}
VERDICT = {
    "sprintNumber": 1,
    "feature": "cart",
    "overallVerdict": "FAIL",
    "dimensions": [DIMENSION],
    "timestamp": NOW,
}
FINDING = {
    "findingId": "FIND-001",
    "dimension": "spec_fidelity",
    "category": "spec_gap",
    "severity": "high",
    "description": "The spec is silent on an empty cart.",
    "evidence": {"filePath": "specs/cart/requirements.md", "lineRange": "1-3"},
}


@pytest.fixture
def valid(reviews):
    for file, content in ((f"{FEATURE}/state.json", STATE), (VERDICT_FILE, VERDICT), (FINDING_FILE, FINDING)):
        reviews.project.write(file, content)
    return reviews.project


def problems(project, *arguments):
    outcome = project.run("validate", *arguments, "--format", "json")
    assert outcome.code == (0 if outcome.json["valid"] else 1)
    return outcome.json["problems"]


def without(document, key):
    return {name: value for name, value in document.items() if name != key}


def test_the_schemas_are_current():
    saved = {path.name: path.read_text(encoding="utf-8") for path in (REPOSITORY / "schemas").glob("*.json")}

    assert saved == schema_files(), "run `python -m vcsdd.validation.schemas`"
    for text in saved.values():
        Draft202012Validator.check_schema(json.loads(text))


def test_a_workspace_is_valid_before_and_after_routing(valid):
    assert valid.run("validate").stdout == "3 files checked: valid.\n"

    route_feedback("cart")
    before = valid.snapshot()

    assert valid.run("validate").stdout == "7 files checked: valid.\n"
    assert valid.snapshot() == before


@pytest.mark.parametrize(
    ("file", "content", "path", "fix"),
    [
        (FINDING_FILE, FINDING | {"severity": "major"}, "$.severity", 'Use "high".'),
        (FINDING_FILE, FINDING | {"category": "spec-gap"}, "$.category", 'Use "spec_gap".'),
        (FINDING_FILE, FINDING | {"routeToPhase": 5}, "$.routeToPhase", 'Use "5".'),
        (FINDING_FILE, FINDING | {"findingId": "F1"}, "$.findingId", 'Write it like "FIND-001".'),
        (FINDING_FILE, FINDING | {"description": "Bad"}, "$.description", "Write 20 or more characters."),
        (FINDING_FILE, FINDING | {"resolution": None}, "$.resolution", "Give an object."),
        (FINDING_FILE, FINDING | {"my notes": 1}, '$["my notes"]', "Remove it."),
        (FINDING_FILE, without(FINDING, "findingId") | {"id": "FIND-001"}, "$.id", "Rename it to findingId."),
        (FINDING_FILE, FINDING | {"evidence": {"filePath": "a"}}, "$.evidence.lineRange", "Add it, like"),
        (FINDING_FILE, "{", "$", "Correct it there."),
        (
            VERDICT_FILE,
            VERDICT | {"dimensions": [DIMENSION | {"verdict": "fail"}]},
            "$.dimensions[0].verdict",
            "Use",
        ),
        (f"{FEATURE}/state.json", STATE | {"currentPhase": "later"}, "$.currentPhase", 'Use one of "init"'),
        (f"{FEATURE}/state.json", "<<<<<<< HEAD\n", "$", "Finish the merge"),
        (f"{FEATURE}/vcsdd.json", {"format": 3, "phase": "3"}, "$.mode", "Add it"),
        (
            f"{FEATURE}/contracts/sprint-1.md",
            "---\nsprintNumber: 1\nfeature: cart\n---\n",
            "$.criteria",
            "Add it",
        ),
        (f"{FEATURE}/contracts/sprint-1.md", "# Contract\n", "$", "Begin it with"),
        (".vcsdd/index.json", {"version": 2, "features": {}, "activeFeature": None}, "$.version", "Use 1."),
        (".vcsdd/config.yaml", "llm:\n  model:\n  modle: x\n", "$.llm.modle", "Rename it to model."),
        (".vcsdd/config.yaml", "llm: {temperature: 3}\n", "$.llm.temperature", "Use 2 or less."),
        (".vcsdd/config.yaml", "limits: {3: 0}\n", '$.limits["3"]', "Use 1 or more."),
        (".vcsdd/config.yaml", "limits: {4: 1}\n", "$", "Correct it."),
        (
            "specs/other/acceptance.yaml",
            "checks: [{id: a, type: comand}]",
            "$.checks[0].type",
            'Use "command".',
        ),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_fault_is_named_once_with_its_file_path_and_fix(valid, file, content, path, fix):
    valid.write(file, content)

    (problem,) = problems(valid)

    assert (problem["file"], problem["path"]) == (file, path)
    assert problem["fix"].startswith(fix)
    assert f"{file}\n  {path}: {problem['message']} {problem['fix']}\n" in valid.run("validate").stdout


def test_history_is_checked_line_by_line(valid):
    valid.write(".vcsdd/history.jsonl", '\ufeff{"timestamp":"t","event":"e"}\r\n\r\n{"event":"e"}\r\n{"time')

    assert [(each["line"], each["path"]) for each in problems(valid)] == [(3, "$.timestamp"), (4, "$")]


def test_typed_files_are_valid_as_people_type_them_and_add_categories(valid):
    valid.write(".vcsdd/config.yaml", '\ufeffLLM:\r\n  timeout: "30"\r\nrouting: {Legal Risk: 5}\r\n')
    valid.write(FINDING_FILE, FINDING | {"category": "legal_risk"})

    assert problems(valid) == []


def test_markdown_reviews_are_read_and_counted(valid):
    for sprint, text in ((2, "Verdict: PASS\n"), (3, "Looks fine\n"), (4, "Looks fine\n")):
        valid.write(f"{FEATURE}/reviews/sprint-{sprint}/verdict.md", text)

    assert [each["file"][-8:] for each in problems(valid)] == ["sprint-3", "sprint-4"]
    assert "Also read: 3 review files" in valid.run("validate").stdout


def test_a_target_narrows_the_check(valid):
    valid.write(".vcsdd/features/other/specs/spec.md", "# Other\n")

    assert [each["file"] for each in problems(valid)] == [".vcsdd/features/other/state.json"]
    assert problems(valid, "cart") == problems(valid, "specs/cart") == []


def test_nothing_to_check_is_an_error(project):
    outcome = project.run("validate")

    assert outcome.code == 2
    assert "no file to validate" in outcome.stderr
