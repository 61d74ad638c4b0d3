"""The rules analyser, on what the real tools printed."""

import pytest

from tests.analysis.shop import SPEC, failed_round, lay_out
from tests.checks import sample_projects
from tests.checks.sample_projects import CAPTURED, RUNS


def failures(project, *arguments):
    outcome = project.run("feedback", SPEC, "-f", "json", *arguments)
    assert outcome.code == 0, outcome.stderr
    return outcome.json["failures"]


def reported(project, *results):
    project.write(
        "report.json", {"results": [{"passed": False, "name": each["id"], **each} for each in results]}
    )
    return failures(project, "-r", "report.json")


@pytest.mark.parametrize(
    ("capture", "said", "place", "step"),
    [
        ("pytest.txt", "assert 4 == 3", "more/test_plain.py:13", "`total` (shop/cart.py:4)"),
        ("pytest-v.txt", "ZeroDivisionError", "shop/cart.py:9", "`average` (shop/cart.py:9)"),
        ("unittest.txt", "No module named 'taxlib'", "tests/test_tax.py:1", "Provide `taxlib`"),
        ("vitest.txt", "expected 4 to be 3", "tests/cart.test.js:5", "`total` (src/cart.js:1)"),
        ("jest.txt", "Expected: 3, Received: 4", "tests/cart.test.js:5", "add it to package.json"),
        ("go.txt", "Total = 4, want 3", "cart/cart_test.go:7", "`Total` (cart/cart.go:3)"),
        ("cargo.txt", "left: 4, right: 3", "src/lib.rs:16", "`total` (src/lib.rs:4)"),
        ("cargo-build.txt", "unresolved import", "tests/stock.rs:1", "`cargo add`"),
        ("ruff.txt", "F401 `os` imported but unused", "typed.py:1", "Remove unused import: `os`"),
        ("ruff-format.txt", "would be reformatted", "typed.py:6", "Run `ruff format`."),
        ("mypy.txt", "Incompatible return value type", "typed.py:6", "so that mypy accepts it"),
        ("tsc.txt", "TS2322", "src/price.ts:2", "so that tsc accepts it"),
    ],
)
def test_each_tool_s_output_gives_the_error_its_place_and_a_step(project, capture, said, place, step):
    sample_projects.lay_out(RUNS[capture][0], project.root)
    project.write(f"{SPEC}/requirements.md", "### FR-01: Total\n")
    items = reported(project, {"id": "check", "output": (CAPTURED / capture).read_text()})
    assert any(said in item["root_cause"] and place in item["locations"] for item in items)
    assert any(step in item["suggestion"] for item in items)


def test_the_failing_test_narrows_a_check_s_requirements_and_tasks(shop):
    [failure] = failures(shop)
    assert failure["check_name"] == "Unit tests"
    assert failure["root_cause"] == "test_total failed at tests/test_cart.py:9: AssertionError: 4 != 3"
    assert (failure["requirements"], failure["affected_tasks"]) == (["FR-01"], ["Task 1"])
    assert failure["locations"] == ["tests/test_cart.py:9", "shop/cart.py:1"]
    assert (failure["severity"], failure["spec_amendment"]) == ("critical", None)


def crash(module):
    frame = '  File "tests/test_cart.py", line 3, in <module>'
    return f"Traceback (most recent call last):\n{frame}\nModuleNotFoundError: No module named '{module}'"


def test_checks_with_one_cause_are_one_failure_and_others_stay_apart(shop):
    alike = [{"id": name, "output": crash("taxlib")} for name in ("unit", "smoke")]
    grouped, *apart = reported(shop, *alike, {"id": "a", "error": "failed"}, {"id": "b", "error": "failed"})
    assert "The same cause fails smoke." in grouped["root_cause"]
    assert [each["check_name"] for each in apart] == ["a", "b"]


@pytest.mark.parametrize(
    ("module", "category", "step"),
    [("shop.tax", "implementation_gap", "Write `shop.tax`"), ("taxlib", "dependency_missing", "install it")],
)
def test_a_missing_module_is_code_to_write_or_a_package_to_install(shop, module, category, step):
    [failure] = reported(shop, {"id": "unit", "output": crash(module)})
    assert failure["category"] == category
    assert step in failure["suggestion"]


@pytest.mark.parametrize(
    ("check", "step"),
    [
        ("type: files_exist, paths: [shop/tax.py]", "Create shop/tax.py."),
        (
            "type: pattern_absent, glob: shop/cart.py, patterns: [sum]",
            "Remove what matches at shop/cart.py:2.",
        ),
        (
            "type: pattern_present, glob: shop/cart.py, patterns: [coupon]",
            "`coupon` looks for in shop/cart.py",
        ),
        ("type: pattern_present, glob: 'api/*.py', patterns: [coupon]", "Create the files"),
        ("command: no-such-linter .", "Install `no-such-linter`"),
        ("command: sleep 5, timeout: 0.1", "Look for a hang"),
    ],
)
def test_each_kind_of_check_gets_its_own_step(shop, check, step):
    shop.write(f"{SPEC}/acceptance.yaml", f"checks: [{{id: one, {check}}}]")
    assert step in failures(shop)[0]["suggestion"]


def test_a_spec_finding_keeps_its_advice_and_leaves_a_question_on_its_requirement(project):
    words = "FR-02 does not say how [half] cents round.\n\nSuggested fix: Round down."
    failed_round(lay_out(project, "3"), {"category": "spec_gap", "severity": "high", "description": words})
    first = failures(project)[0]
    assert (first["suggestion"], first["affected_tasks"]) == ("Round down.", ["Task 2"])
    assert first["spec_amendment"] == {
        "target_file": "requirements.md",
        "section": "FR-02",
        "action": "add",
        "content": "[NEEDS CLARIFICATION: FIND-001: FR-02 does not say how (half) cents round.]",
    }


def test_max_suggestions_keeps_the_earliest_phase_and_limits_no_amendment(project):
    lay_out(project, "3").write(".vcsdd/config.yaml", "feedback: {max_suggestions: 2}")
    late = {"category": "naming", "severity": "critical", "description": "A poor name."}
    gaps = [{"category": "spec_gap", "severity": "low", "description": f"Gap {at}."} for at in range(3)]
    failed_round(project, late, *gaps)
    result = project.run("feedback", "cart", "-f", "json").json
    assert [each["check_name"] for each in result["failures"]] == ["FIND-002", "FIND-003"]
    assert len(result["amendments"]) == 3
    assert "3 more not shown" in result["summary"]


def test_the_rules_never_load_the_model_s_sdk(shop, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    outcome = shop.spawn("feedback", SPEC)
    assert "test_total failed" in outcome.stdout
    assert "vcsdd.feedback.analyzer" in outcome.stderr
    assert "openai" not in outcome.stderr
