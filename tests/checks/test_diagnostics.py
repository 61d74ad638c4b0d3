"""Diagnoses of what the real tools printed for the faults planted in sample_projects.py."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.checks.sample_projects import CAPTURED, RUNS, lay_out
from tests.toolchains import require_program
from vcsdd.codebase.output import without_noise
from vcsdd.evidence.checks.diagnostics import diagnose
from vcsdd.evidence.checks.reports import read_report
from vcsdd.evidence.checks.results import CheckResult

UNITTEST = [
    ("syntax", "tests/test_broken.py:1", "SyntaxError"),
    ("import", "tests/test_tax.py:1", "taxlib"),
    ("exception", "shop/cart.py:9", "ZeroDivisionError"),
    ("exception", "shop/cart.py:13", "JSONDecodeError"),
    ("assertion", "tests/test_cart.py:8", "4 != 3"),
]
PYTEST = [
    *UNITTEST,
    ("assertion", "more/test_plain.py:13", "assert 4 == 3"),
    ("assertion", "more/test_plain.py:21", "DID NOT RAISE"),
    ("exception", "more/test_plain.py:8", "no database"),
]
RUFF = [("lint", "typed.py:1", "F401"), ("lint", "typed.py:2", "F401"), ("lint", "typed.py:9", "F821")]
TSC = [("import", "src/price.ts:1", "taxlib"), ("type", "src/price.ts:2", "TS2322")]
UNLOADED = ("import", "tests/tax.test.js:1", "taxlib")
THROWN = ("exception", "src/cart.js:5", "TypeError")
VITEST = [UNLOADED, THROWN, ("assertion", "tests/cart.test.js:5", "expected 4 to be 3")]
JEST = [UNLOADED, THROWN, ("assertion", "tests/cart.test.js:5", "Expected: 3, Received: 4")]
GO = [
    ("type", "tax/tax_test.go:5", "undefined: Rate"),
    ("assertion", "cart/cart_test.go:12", "not empty"),
    ("assertion", "cart/cart_test.go:7", "Total = 4, want 3"),
    ("exception", "stock/stock.go:4", "index out of range"),
]
# One row for each cause: failures that share one must be grouped.
CAUSES = {
    **dict.fromkeys(["pytest.txt", "pytest-v.txt", "pytest-rA.txt", "pytest.xml"], PYTEST),
    "unittest.txt": UNITTEST,
    **dict.fromkeys(["ruff.txt", "ruff-concise.txt", "ruff.sarif"], RUFF),
    "ruff-format.txt": [("lint", "typed.py:6", "reformatted")],
    "mypy.txt": [
        ("import", "typed.py:2", "taxlib"),
        ("type", "typed.py:6", "return-value"),
        ("type", "typed.py:9", "cost"),
    ],
    **dict.fromkeys(["tsc.txt", "tsc-pretty.txt"], TSC),
    **dict.fromkeys(["vitest.txt", "vitest.xml"], VITEST),
    **dict.fromkeys(["jest.txt", "jest-json.txt"], JEST),
    "jest.xml": JEST[1:],
    **dict.fromkeys(["go.txt", "go-v.txt"], GO),
    "cargo.txt": [
        ("assertion", "src/lib.rs:16", "left: 4, right: 3"),
        ("exception", "src/lib.rs:9", "out of bounds"),
    ],
    "cargo-build.txt": [("import", "tests/stock.rs:1", "taxlib"), ("type", "tests/stock.rs:4", "E0425")],
}


def failed(output, error="Exited with 1."):
    """`make check` hides which tool ran, so the output alone must tell."""
    return CheckResult("it", "it", False, output=output, error=error, command="make check")


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("capture", CAUSES)
def test_each_planted_fault_is_one_cause_at_its_own_line(project, capture, newline):
    lay_out(RUNS[capture][0], project.root)
    text = (CAPTURED / capture).read_text().replace("\n", newline)
    is_report = not capture.endswith(".txt")
    results = (
        read_report(project.write(capture, text), project.root).failures if is_report else [failed(text)]
    )

    causes = {each.cause: each for result in results for each in diagnose(result, project.root)}

    assert sorted((each.kind, each.places[0].location) for each in causes.values()) == sorted(
        row[:2] for row in CAUSES[capture]
    )
    messages = {each.places[0].location: each.message for each in causes.values()}
    assert [row for row in CAUSES[capture] if row[2] not in messages[row[1]]] == []


def test_with_no_traceback_the_test_and_its_file_are_still_named(project):
    files, _ = RUNS["pytest-no-traceback.txt"]
    lay_out(files, project.root)
    found = diagnose(failed((CAPTURED / "pytest-no-traceback.txt").read_text()), project.root)
    total = next(each for each in found if each.test == "test_total")
    assert (total.message, total.places[0].location) == ("AssertionError: 4 != 3", "tests/test_cart.py")


@pytest.mark.parametrize(
    ("result", "kind", "message"),
    [
        (failed("sh: 1: cargo: not found"), "missing_command", "Command not found: cargo"),
        (failed("ERROR: file or directory not found: tests/x"), "missing_file", "No such file: tests/x"),
        (failed("waiting", "Timed out after 5 s."), "timeout", "Timed out after 5 s."),
        (failed("starting\nerror: port in use\nbye"), "unknown", "error: port in use"),
    ],
)
def test_failures_outside_any_tool_are_named(project, result, kind, message):
    assert [(each.kind, each.message) for each in diagnose(result, project.root)] == [(kind, message)]


def test_two_runs_of_one_failure_read_alike_but_another_failure_does_not(project):
    project.write(
        "test_a.py",
        "def test_a(tmp_path):\n    assert object() == tmp_path\ndef test_b():\n    assert 4 == 3\n",
    )
    project.write("specs/cart/acceptance.yaml", "checks: [{command: python -m pytest}]")
    first, second = (
        project.run("verify", "specs/cart", "-f", "json").json["results"][0]["output"] for _ in "12"
    )
    assert first != second
    assert without_noise(first) == without_noise(second)
    assert without_noise(first) != without_noise(first.replace("4 == 3", "5 == 3"))


LINES = sorted({line for path in CAPTURED.glob("*.txt") for line in path.read_text().splitlines()})


@settings(max_examples=100)
@given(st.lists(st.sampled_from(LINES) | st.text(max_size=30), max_size=40))
def test_any_jumble_of_output_gets_a_diagnosis(lines):
    found = diagnose(failed("\n".join(lines)), CAPTURED)
    assert found
    assert all(each.message for each in found)


@pytest.mark.parametrize(
    ("assertion", "values"),
    [("strictEqual(4, 3)", "4 !== 3"), ("deepStrictEqual({ a: 1, b: 4 }, { a: 1, b: 3 })", "+ b: 4 - b: 3")],
)
def test_the_values_that_node_prints_below_its_message_are_in_the_cause(project, assertion, values):
    require_program("node")
    project.write("package.json", {"scripts": {"test": "node --test"}})
    project.write("a.test.js", f"require('node:test')('a', () => require('node:assert').{assertion})\n")
    [failure] = project.run("feedback", "--format", "json").json["failures"]
    assert failure["root_cause"].endswith(values)
