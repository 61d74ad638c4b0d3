"""The proposed commands, against the real runners where they are installed."""

import pytest

from tests.checks.sample_projects import CARGO, CARGO_BROKEN, GO, JEST, PYTHON, VITEST, lay_out
from tests.support import run_tests
from tests.toolchains import provide_toolchain
from vcsdd.codebase.runners.detection import propose_test_command

JAVASCRIPT = {
    ("tests/cart.test.js", "cart > adds prices", "failed"),
    ("tests/cart.test.js", "cart > passes", "passed"),
    ("tests/cart.test.js", "cart > is skipped", "skipped"),
}
WORKSPACE = {"Cargo.toml": '[workspace]\nmembers = ["*/one"]\nresolver = "2"\n'} | {
    f"{folder}/one/{name}": text.replace("shop", crate)
    for folder, crate in (("a", "tax"), ("b", "cart"))
    for name, text in CARGO.items()
}
SUITES = {
    "pytest": (
        PYTHON,
        {
            ("tests/test_cart.py", "test_total", "failed"),
            ("tests/test_cart.py", "test_passes", "passed"),
            ("tests/test_cart.py", "test_skipped", "skipped"),
        },
        ["tests/test_broken.py", "tests/test_tax.py"],
    ),
    "vitest": (VITEST, JAVASCRIPT, ["tests/tax.test.js"]),
    "jest": (JEST, JAVASCRIPT, ["tests/tax.test.js"]),
    "go": (
        GO,
        {
            ("cart/cart_test.go", "TestTable/empty_cart", "failed"),
            ("cart/cart_test.go", "TestSkipped", "skipped"),
            ("stock/cart_test.go", "TestPasses", "passed"),
            ("stock/cart_test.go", "TestFirst", "failed"),
        },
        ["example.com/shop/tax", "example.com/shop/stock"],
    ),
    "cargo": (CARGO, {("src/lib.rs", "passes", "passed"), ("tests/stock.rs", "takes_first", "failed")}, []),
    "cargo unbuilt": (CARGO_BROKEN, set(), ["shop"]),
    "cargo workspace": (
        WORKSPACE,
        {(f"{folder}/one/src/lib.rs", "adds", "failed") for folder in "ab"}
        | {(f"{folder}/one/tests/stock.rs", "takes_first", "failed") for folder in "ab"},
        [],
    ),
}


def run(project, command=None, timeout=120):
    return run_tests(command or propose_test_command(project.root), project.root, timeout)


@pytest.mark.parametrize("suite", SUITES)
def test_the_proposed_command_lists_each_test_and_load_error(project, suite):
    files, tests, unloaded = SUITES[suite]
    provide_toolchain(project.root, files)
    lay_out(files, project.root)

    done = run(project)

    assert done.problem == ""
    assert {(case.file, case.name, case.outcome) for case in done.cases} >= tests
    assert [case.id for case in done.cases if case.is_load_error] == unloaded


@pytest.mark.parametrize(
    ("files", "start"),
    [
        (VITEST, "npx --no-install vitest run"),
        (JEST, "npx --no-install jest"),
        (GO, "go test -v"),
        (CARGO, "cargo test"),
    ],
)
def test_a_command_is_proposed_from_the_projects_files(project, files, start):
    assert propose_test_command(project.root) is None
    lay_out(files, project.root)
    assert propose_test_command(project.root).startswith(start)


def test_a_project_with_no_tests_yet_is_an_empty_run(project):
    project.write("pyproject.toml", "")
    done = run(project)
    assert (done.cases, done.problem) == ((), "")


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("true", "does not list each test"),
        ("echo '3 passed in 0.1s'", "does not list each test"),
        ("echo broken; exit 4", "no test failed: broken"),
        ("true {junit}", "wrote no report"),
        ("no-such-runner", "Command not found"),
    ],
)
def test_a_run_that_cannot_be_believed_says_why(project, command, problem):
    assert problem in run(project, command).problem


def test_a_suite_that_hangs_is_stopped(project):
    assert run(project, "sleep 60", timeout=0.1).problem == "Timed out after 0.1 s."
