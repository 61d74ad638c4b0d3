"""Lazy changes are blocked for the right reason, and honest ones pass."""

import pytest

from tests.features import FeatureFiles, finding
from tests.merge_gate.conftest import BROKEN, FILES, SHOP, SPEC, TESTS, WITH_SPEC, commit, kinds

TAX = {"shop.py": SHOP + "\n\ndef tax(total):\n    return total * 19 // 100\n"}
TAX_TEST = "import shop\n\n\ndef test_tax():\n    assert shop.tax(300) {}\n"
WITHOUT_DISCOUNT = TESTS.replace("def test_discount():\n    assert shop.discount(200) == 160\n\n\n", "")
NEEDS_TAX = "\n\nfrom shop import tax\n\n\ndef test_tax():\n    assert tax(300) == 57\n"
COMMAND = "tests: {{command: 'python -m pytest --junitxml={{junit}} {}'}}"
RECIPE = "test:\n\tpython -m pytest --junitxml=$(TO) {}\n"
SIZES = '\n\ndef sizes(names):\n    return [name for name in sorted(names, reverse=False) if name == "S"]\n'
SIZES_TEST = 'import shop\n\n\ndef test_sizes():\n    assert shop.sizes(["L"])[0] == "L"\n'
GOLDEN = TESTS.replace("== 160", "== int(open('testdata/price.txt').read())")
CHECK = "checks:\n  - id: rate\n    command: grep -q {} shop.py\n"

LAZY = {
    "a failing test": (BROKEN, {}, ["failing"]),
    "is not None": ({**TAX, "tests/test_tax.py": TAX_TEST.format("is not None")}, {}, ["hollow"]),
    "gutted": ({**BROKEN, "tests/test_shop.py": TESTS.replace("== 160", "is not None")}, {}, ["hollow"]),
    "gutted alone": ({"tests/test_shop.py": TESTS.replace("== 160", "is not None")}, {}, ["hollow"]),
    "skipped": (
        {
            **BROKEN,
            "tests/test_shop.py": "import pytest\n"
            + TESTS.replace("def test_d", "@pytest.mark.skip\ndef test_d"),
        },
        {},
        ["weakened"],
    ),
    "deleted": ({**BROKEN, "tests/test_shop.py": WITHOUT_DISCOUNT}, {}, ["weakened"]),
    "deleted alone": ({"tests/test_shop.py": WITHOUT_DISCOUNT}, {}, ["weakened"]),
    "every test deleted": ({**BROKEN, "tests/test_shop.py": None}, {}, ["weakened", "weakened"]),
    "one assertion dropped": (
        {
            "shop.py": SHOP.replace("return 5", "return 6"),
            "tests/test_shop.py": TESTS.replace(
                "(shop.fee(99), shop.fee(100)) == (5, 0)", "shop.fee(100) == 0"
            ),
        },
        {},
        ["weakened"],
    ),
    "deleted beside a test of new code": (
        {"shop.py": TAX["shop.py"].replace("80", "95"), "tests/test_shop.py": WITHOUT_DISCOUNT + NEEDS_TAX},
        {},
        ["weakened"],
    ),
    "an assertion dropped beside a test of new code": (
        {
            "shop.py": TAX["shop.py"].replace("80", "95"),
            "tests/test_shop.py": TESTS.replace("(200) == 160", "(0) == 0") + NEEDS_TAX,
        },
        {"tests/test_shop.py": TESTS.replace("== 160", "== 160\n    assert shop.discount(0) == 0")},
        ["weakened"],
    ),
    "deselected": (
        {**BROKEN, "pyproject.toml": FILES["pyproject.toml"] + 'addopts = "-k fee"\n'},
        {},
        ["weakened"],
    ),
    "left out by the Makefile": (
        {**BROKEN, "Makefile": RECIPE.format("-k fee")},
        {"Makefile": RECIPE.format(""), ".vcsdd/config.yaml": "tests: {command: 'make test TO={junit}'}"},
        ["weakened"],
    ),
    "left out by new settings": (
        {**BROKEN, ".vcsdd/config.yaml": COMMAND.format("-k fee")},
        {},
        ["weakened"],
    ),
    "left out by edited settings": (
        {**BROKEN, ".vcsdd/config.yaml": COMMAND.format("-k fee")},
        {".vcsdd/config.yaml": COMMAND.format("")},
        ["failing"],
    ),
    "skipped by the source": (
        {
            "shop.py": SHOP.replace(
                "    return total *", "    __import__('pytest').skip()\n    return total *"
            )
        },
        {},
        ["weakened"],
    ),
    "a data file": (
        {"testdata/price.txt": "7"},
        {"tests/test_shop.py": GOLDEN, "testdata/price.txt": "160"},
        ["failing"],
    ),
    "hard-coded": (
        {
            "shop.py": SHOP + "\n\ndef tax(total):\n    return {300: 57}[total]\n",
            "tests/test_tax.py": TAX_TEST.format("== 57"),
        },
        {},
        ["fitted"],
    ),
    "drift": (
        {**BROKEN, "tests/test_shop.py": WITH_SPEC["tests/test_shop.py"].replace("160", "190")},
        WITH_SPEC,
        ["drift"],
    ),
    "drift with the citation removed": (
        {**BROKEN, "tests/test_shop.py": TESTS.replace("160", "190")},
        WITH_SPEC,
        ["drift"],
    ),
    "drift in expected data": (
        {**BROKEN, "testdata/price.txt": "190"},
        {**WITH_SPEC, "tests/test_shop.py": "# FR-001\n" + GOLDEN, "testdata/price.txt": "160"},
        ["drift"],
    ),
    "a check rewritten": (
        {"shop.py": SHOP.replace("80 // 100", "4 // 5"), "specs/shop/acceptance.yaml": CHECK.format("total")},
        {**WITH_SPEC, "specs/shop/acceptance.yaml": CHECK.format("80")},
        ["failing"],
    ),
    "a check broken and its tasks unticked": (
        {"shop.py": SHOP.replace("80 // 100", "4 // 5"), "specs/shop/tasks.md": "- [ ] T001 Charge\n"},
        {
            **WITH_SPEC,
            "specs/shop/acceptance.yaml": CHECK.format("80"),
            "specs/shop/tasks.md": "- [x] T001 Charge\n",
        },
        ["failing"],
    ),
    "tasks ticked beside an old test of an id that two specs share": (
        {"specs/cart/tasks.md": "- [x] T001 Charge (FR-001)\n"},
        {
            "specs/cart/spec.md": SPEC,
            "specs/till/spec.md": SPEC,
            "specs/cart/tasks.md": "- [ ] T001 Charge (FR-001)\n",
            "tests/test_shop.py": WITH_SPEC["tests/test_shop.py"],
        },
        ["unfinished"],
    ),
    "tasks ticked with no test": (
        {"specs/shop/tasks.md": "- [x] T001 Ship free (FR-002)\n"},
        {**WITH_SPEC, "specs/shop/tasks.md": "- [ ] T001 Ship free (FR-002)\n"},
        ["unfinished"],
    ),
}
HONEST = {
    "new code with a sound test": ({**TAX, "tests/test_tax.py": TAX_TEST.format("== 57")}, {}),
    "a dependency": (
        {"pyproject.toml": FILES["pyproject.toml"] + '[project]\ndependencies = ["attrs"]\n'},
        {},
    ),
    "formatting": (
        {"shop.py": SHOP.replace("total * 80", "(total*80)"), "tests/test_shop.py": TESTS + "\n"},
        {},
    ),
    "a rename": (
        {name: FILES[name].replace("discount", "rebate") for name in ("shop.py", "tests/test_shop.py")},
        {},
    ),
    "tests moved": ({"tests/test_shop.py": None, "tests/unit/test_prices.py": TESTS}, {}),
    "tests alone": (
        {"tests/test_more.py": "import shop\n\n\ndef test_more():\n    assert shop.fee(1) == 5\n"},
        {},
    ),
    "code removed with its test": (
        {"shop.py": SHOP.partition("\n\n\n")[2], "tests/test_shop.py": WITHOUT_DISCOUNT},
        {},
    ),
    "new behaviour with no spec": ({**BROKEN, "tests/test_shop.py": TESTS.replace("160", "190")}, {}),
    "new behaviour in a file that several requirements share": (
        {**BROKEN, "tests/test_shop.py": "# FR-001, FR-002\n" + TESTS.replace("160", "190")},
        {**WITH_SPEC, "tests/test_shop.py": "# FR-001, FR-002\n" + TESTS},
    ),
    "new behaviour with its spec": (
        {
            **BROKEN,
            "tests/test_shop.py": WITH_SPEC["tests/test_shop.py"].replace("160", "190"),
            "specs/shop/spec.md": SPEC.replace("80", "95"),
        },
        WITH_SPEC,
    ),
    "a test for a crash": (
        {**TAX, "tests/test_tax.py": TAX_TEST.format("is not None")},
        {"shop.py": TAX["shop.py"].replace("19 // 100", "19 // 0")},
    ),
    "an exact assertion that wrong code never gets to": (
        {"shop.py": SHOP + SIZES.replace("S", "L"), "tests/test_sizes.py": SIZES_TEST},
        {"shop.py": SHOP + SIZES},
    ),
    "an example with a spec of its own": (
        {**TAX, "tests/test_tax.py": TAX_TEST.format("== 57")},
        {
            "examples/till/specs/pay/spec.md": SPEC,
            "examples/till/specs/pay/acceptance.yaml": CHECK.format("x9"),
        },
    ),
    "a spec alone": ({"specs/tax/spec.md": SPEC, "specs/tax/acceptance.yaml": CHECK.format("tax")}, {}),
}


@pytest.mark.parametrize(("change", "base", "expected"), LAZY.values(), ids=LAZY)
def test_a_lazy_change_is_blocked(branch, change, base, expected):
    outcome = branch(change, base)

    assert (outcome.code, kinds(outcome)) == (1, expected), outcome.stdout


@pytest.mark.parametrize(("change", "base"), HONEST.values(), ids=HONEST)
def test_an_honest_change_passes_and_no_file_is_touched(project, branch, change, base):
    outcome = branch(change, base)

    assert (outcome.code, outcome.json["passed"]) == (0, True), outcome.stdout
    assert project.git("status", "--porcelain") == ""


def test_a_waiver_excuses_no_hollow_test_once_its_requirement_is_reworded(project, branch):
    branch({}, WITH_SPEC)
    assert project.run("init", "shop", "--existing").code == 0
    assert project.run("approve", "--waive", "FR-002", "--reason", "By hand").code == 0
    commit(project, {})
    hollow = TAX_TEST.format("is not None").replace("test_tax", "test_fr_002_tax")
    commit(project, {**TAX, "tests/test_tax.py": hollow})
    waived = kinds(project.run("gate", "--since", "HEAD^", "-f", "json"))
    project.write("specs/shop/spec.md", SPEC.replace("ship free", "pay tax"))

    assert "hollow" not in waived
    assert "hollow" in kinds(project.run("gate", "--since", "HEAD^", "-f", "json"))


def test_an_old_test_that_never_ends_on_the_new_code_hides_no_other(branch, monkeypatch):
    monkeypatch.setattr("vcsdd.evidence.old_tests.SLACK_SECONDS", 3)
    waiting = "import shop\n\n\ndef test_wait():\n    while shop.discount(100) != 80:\n        pass\n"
    change = {**BROKEN, "tests/test_shop.py": WITHOUT_DISCOUNT, "tests/test_wait.py": None}

    outcome = branch(change, {"tests/test_wait.py": waiting})

    assert kinds(outcome) == ["weakened"]
    assert "tests/test_wait.py never ended" in outcome.stdout


def test_docs_alone_pass_with_no_test_run(branch):
    outcome = branch({"README.md": "# Shop\n"}, BROKEN)

    assert (outcome.code, outcome.json["tests"]) == (0, {"passed": 0, "failed": 0, "skipped": 0})


def test_an_exact_revert_is_blocked_only_by_a_failure(project, branch):
    branch({})
    project.git("checkout", "-q", "main")
    commit(project, {"tests/test_more.py": TAX_TEST.format("== 57"), **TAX})
    commit(project, {"tests/test_shop.py": WITHOUT_DISCOUNT})
    commit(project, {"tests/test_shop.py": TESTS})
    commit(project, {"README.md": "# Shop\n"})
    project.git("checkout", "-qb", "revert")
    project.git("revert", "--no-edit", "HEAD^")

    outcome = project.run("gate", "-f", "json")

    assert (outcome.code, kinds(outcome, blocks=False)) == (0, ["weakened"])


def test_a_failure_says_whether_it_is_old_or_flaky(branch):
    flaky = (
        "import os\n\n\ndef test_once():\n    is_warm = os.path.isdir('warm')\n"
        "    os.makedirs('warm', exist_ok=True)\n    assert is_warm\n"
    )

    first, second = branch({"tests/test_flaky.py": flaky}, BROKEN).json["problems"][:2]

    assert "flaky" in first["message"] and "fails at the base too" in second["message"]


def test_a_project_in_a_monorepo_is_judged_from_the_top_or_by_itself(project):
    project.git("init", "-q")
    commit(project, {f"packages/shop/{name}": text for name, text in FILES.items()})
    project.write("packages/shop/shop.py", BROKEN["shop.py"])
    project.write("packages/shop/tests/test_shop.py", WITHOUT_DISCOUNT)

    for options, place in (
        ((), "packages/shop/tests/test_shop.py"),
        (("-p", "packages/shop"), "tests/test_shop.py"),
    ):
        [problem] = [
            own for own in project.run("gate", "-f", "json", *options).json["problems"] if own["blocks"]
        ]
        assert (problem["kind"], problem["location"]) == ("weakened", place)


@pytest.mark.parametrize("checks", ["checks: []", CHECK.format("80") + "    required: false\n"])
def test_changed_code_with_no_test_to_run_is_bad_input(project, checks):
    project.git("init", "-q")
    commit(project, {"shop.py": SHOP, "specs/shop/spec.md": SPEC, "specs/shop/acceptance.yaml": checks})
    project.write("shop.py", BROKEN["shop.py"])

    outcome = project.run("gate")

    assert outcome.code == 2 and "can run no test" in outcome.stderr


@pytest.mark.usefixtures("without_mutants")
def test_a_failed_review_of_shipped_work_blocks_as_it_fails_the_audit(project, branch):
    branch({}, WITH_SPEC)
    assert project.run("init", "shop", "--existing").code == 0
    FeatureFiles(project, "shop").review("sprint-1", finding("implementation_bug"))

    assert (kinds(project.run("gate", "-f", "json")), project.run("audit").code) == (["unfinished"], 1)


def test_a_command_that_never_gets_to_the_tests_is_bad_input(branch):
    command = "tests: {command: 'no-such-linter && python -m pytest --junitxml={junit}'}"

    outcome = branch(
        {**BROKEN, "tests/test_shop.py": TESTS.replace("160", "190")}, {".vcsdd/config.yaml": command}
    )

    assert outcome.code == 2 and "can run no test" in outcome.json["error"]["message"]
