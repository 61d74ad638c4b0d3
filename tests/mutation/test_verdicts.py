"""What counts as a catch and as a survivor, and whose it is."""

import pytest

from tests.mutation.conftest import verdicts

DELIVERY = "def delivery():\n    return 3\n"
HOLLOW = "import shop\n\ndef test_fr_002():\n    assert shop.delivery() is not None\n"
SOUND = HOLLOW.replace("is not None", "== 3")


def outcomes(outcome):
    return [mutant["outcome"] for mutant in outcome.json["mutants"]]


def test_survivors_are_shown_as_diffs_and_the_first_run_says_what_it_does(project, change):
    change({}, {"shop.py": DELIVERY, "test_shop.py": HOLLOW})

    first = project.run("mutate", "specs/shop", "--since", "HEAD")
    project.write("test_shop.py", SOUND)
    second = project.run("mutate", "specs/shop", "--since", "HEAD", "-j", "2")

    assert (first.code, second.code) == (1, 0)
    assert "shop.py:2  return 3  ->  return 4" in first.stdout
    for word in ("mutation.enabled", "mutation.exclude", "mutation.budget"):
        assert word in first.stderr and word not in second.stderr


def test_a_bare_spec_folder_needs_a_ref(project, change):
    change({}, {})

    outcome = project.run("mutate", "specs/shop")

    assert outcome.code == 2 and "--since" in outcome.stderr


@pytest.mark.parametrize(("name", "verdict"), [("test_fr_002", "hollow"), ("test_no_crash", "unmeasured")])
def test_an_error_in_the_old_code_excuses_only_a_test_that_no_requirement_rests_on(change, name, verdict):
    old, test = "def delivery():\n    return 3 // 0\n", HOLLOW.replace("test_fr_002", name)

    outcome = change({"shop.py": old}, {"shop.py": DELIVERY, "test_shop.py": test})()

    assert (outcome.json["verdict"], outcomes(outcome)) == (verdict, ["survived", "survived"])


@pytest.mark.parametrize(
    "check", ["assert shop.rates()['near'] is not None", "assert 'near' in open('shop.py').read()"]
)
def test_neither_a_missing_key_nor_the_source_s_text_is_a_catch(change, check):
    old, new = (f"def rates():\n    return dict({rates})\n" for rates in ("", "near=3, far=5"))
    test = f"import shop\n\ndef test_fr_002():\n    {check}\n"

    assert change({"shop.py": old}, {"shop.py": new, "test_shop.py": test})().json["verdict"] == "hollow"


@pytest.mark.parametrize(("check", "verdict"), [("is not None", "hollow"), ("== 4", "caught")])
def test_a_changed_table_is_mutated(change, check, verdict):
    code = "RATES = {{'near': {}}}\n\ndef rate(zone):\n    return RATES[zone]\n"
    test = f"import shop\n\ndef test_fr_002():\n    assert shop.rate('near') {check}\n"

    outcome = change({"shop.py": code.format(3)}, {"shop.py": code.format(4), "test_shop.py": test})()

    assert outcome.json["verdict"] == verdict and outcome.json["mutants"][0]["location"] == "shop.py:1"


def test_failing_against_a_stub_is_no_catch(change):
    outcome = change(
        {"shop.py": "def delivery():\n    pass\n"}, {"shop.py": DELIVERY, "test_shop.py": HOLLOW}
    )()

    assert outcome.json["verdict"] == "hollow"


def test_a_mutant_that_crashes_is_neither_caught_nor_a_survivor(change):
    checks = "def checked(price):\n    return {3: price}[price]\n"
    test = HOLLOW.replace("import shop", "import checks, shop").replace(
        "shop.delivery()", "checks.checked(shop.delivery())"
    )

    outcome = change({"checks.py": checks}, {"shop.py": DELIVERY, "test_shop.py": test})()

    assert outcomes(outcome)[:2] == ["crashed"] * 2


def test_a_mutant_that_leads_to_no_value_is_no_catch(change):
    code = "def delivery(is_near=None):\n    if not is_near:\n        return 3\n"

    outcome = change({}, {"shop.py": code, "test_shop.py": HOLLOW})()

    assert outcome.json["verdict"] == "hollow"


def test_a_test_that_never_calls_the_change_is_unmeasured(change):
    test = HOLLOW + "\ndef test_fr_001():\n    assert len([print]) == 1\n"

    outcome = change({}, {"shop.py": DELIVERY, "test_shop.py": test})()

    assert verdicts(outcome) == ["unmeasured", "hollow"]
    assert "reach" in outcome.json["requirements"][0]["reason"]


def test_tests_are_not_hollow_while_one_of_them_cannot_pass_in_the_copy(change, tmp_path):
    needy = f"def test_fr_002_price():\n    os.mkdir('{tmp_path}/out')\n    assert shop.delivery() == 3\n"

    outcome = change({}, {"shop.py": DELIVERY, "test_shop.py": f"import os\n{HOLLOW}\n{needy}"})()

    assert (outcome.code, verdicts(outcome)[1]) == (0, "unmeasured")
    assert "test_fr_002_price" in outcome.json["reason"]


def test_an_old_test_is_not_hollow_for_passing_through_a_new_branch(change):
    old = "def cost(items):\n    return items * 2\n"
    new = old.replace("    return", "    if items > 20:\n        raise ValueError\n    return")
    old_test = "import pytest, shop\n\ndef test_fr_002():\n    assert shop.cost(3) == 6\n"
    new_test = "\ndef test_fr_001():\n    with pytest.raises(ValueError):\n        shop.cost(21)\n"

    mutate = change(
        {"shop.py": old, "test_shop.py": old_test}, {"shop.py": new, "test_shop.py": old_test + new_test}
    )

    assert verdicts(mutate()) == ["caught", "caught"]


def test_a_command_that_names_no_runner_is_run_whole(change):
    files = {"shop.py": DELIVERY, "test_shop.py": HOLLOW}

    outcome = change({"check.sh": 'python -m pytest --junitxml="$1"\n'}, files, "sh check.sh {junit}")()

    assert verdicts(outcome) == ["unmeasured", "hollow"]


def test_tests_of_a_stale_build_are_unmeasured(change):
    built = {
        "dist/built_shop.py": DELIVERY,
        "test_shop.py": HOLLOW.replace("shop\n", "built_shop as shop\n", 1),
    }
    command = "PYTHONPATH=dist python -m pytest --junitxml={junit}"

    outcome = change({".gitignore": "dist/\n"}, {"shop.py": DELIVERY, **built}, command)()

    assert (outcome.code, outcome.json["verdict"]) == (0, "unmeasured")
    assert "survived" not in outcomes(outcome)


def test_the_budget_never_ends_a_run_before_its_verdict(change):
    outcome = change({}, {"shop.py": DELIVERY, "test_shop.py": HOLLOW})("--budget", "0.001")

    assert (outcome.code, outcome.json["verdict"]) == (1, "hollow")


def test_the_settings_spare_files_or_turn_it_off(project, change):
    mutate = change({}, {"shop.py": DELIVERY, "test_shop.py": HOLLOW})

    for setting in ({"exclude": ["shop.py"]}, {"enabled": False}):
        project.write(".vcsdd/config.yaml", {"mutation": setting})
        outcome = mutate()
        assert (outcome.code, outcome.json["verdict"], outcome.json["mutants"]) == (0, "unmeasured", [])


def test_with_no_base_what_the_tests_execute_is_mutated(project, change):
    change({"shop.py": DELIVERY + "\n\ndef unused():\n    return 7\n", "test_shop.py": HOLLOW}, {})
    project.run("init", "shop")

    outcome = project.run("mutate", "-f", "json")

    assert verdicts(outcome) == ["unmeasured", "hollow"]
    assert {mutant["location"] for mutant in outcome.json["mutants"]} == {"shop.py:2"}


def test_the_trace_shows_a_catch_until_the_test_is_edited(project, change):
    def evidence():
        return project.run("trace", "-f", "json").json["requirements"][1]["evidence"]

    checks = {"checks": [{"id": "tests", "command": "python -m pytest --junitxml={junit}"}]}
    change({"shop.py": DELIVERY, "test_shop.py": SOUND, "specs/shop/acceptance.yaml": checks}, {})
    project.run("init", "shop")
    project.run("verify")
    project.run("mutate")
    assert evidence() == "mutants"

    project.write("test_shop.py", SOUND.replace("== 3", "> 0"))
    assert evidence() == "none"


def test_a_test_that_mocks_the_function_it_tests_is_hollow(change):
    test = (
        "import shop\n\ndef test_fr_002(monkeypatch):\n"
        "    monkeypatch.setattr(shop, 'delivery', lambda: 3)\n    assert shop.delivery() == 3\n"
    )

    outcome = change({}, {"shop.py": DELIVERY, "test_shop.py": test})()

    assert verdicts(outcome) == ["unmeasured", "hollow"]


def test_a_mock_of_the_subject_is_hollow_though_the_test_runs_other_code(change):
    test = (
        "import orders, shop\nfrom unittest.mock import patch\n\ndef test_fr_002():\n    orders.start()\n"
        "    with patch('shop.delivery', return_value=3):\n        assert shop.delivery() == 3\n"
    )
    before = {"orders.py": "def start():\n    return []\n"}

    outcome = change(before, {"shop.py": DELIVERY, "test_shop.py": test})()

    assert outcome.json["verdict"] == "hollow"


def test_asking_only_whether_a_name_exists_is_no_catch(change):
    test = "import shop\n\ndef test_fr_002():\n    assert hasattr(shop, 'delivery')\n"

    outcome = change({"shop.py": "NAME = 'shop'\n"}, {"shop.py": DELIVERY, "test_shop.py": test})()

    assert outcome.json["verdict"] == "hollow"


@pytest.mark.parametrize(
    ("body", "check", "verdict"),
    [
        ("pass", "shop.delivery()", "hollow"),
        ("raise NotImplementedError", "assert callable(shop.delivery)", "hollow"),
        ("raise NotImplementedError", "pytest.raises(NotImplementedError, shop.delivery)", "unmeasured"),
    ],
)
def test_a_test_that_passes_over_a_stub_is_hollow(change, body, check, verdict):
    test = f"import pytest, shop\n\ndef test_fr_002():\n    {check}\n"

    outcome = change({}, {"shop.py": f"def delivery():\n    {body}\n", "test_shop.py": test})()

    assert outcome.json["verdict"] == verdict


SAVER = """\
def delivery():
    return 3


def save(folder):
    (folder / "bill").write_text(f"{delivery()}ENDING") or __import__("subprocess").run("true")
"""
SAVER_TEST = """\
import shop


def test_fr_002(tmp_path):
    shop.save(tmp_path)
    assert (tmp_path / "bill").read_text() CHECK
"""


@pytest.mark.parametrize(
    ("check", "verdict"), [("is not None", "hollow"), ("== '3 dollars'", "caught"), ("[0] == '3'", "caught")]
)
def test_where_the_change_is_unsafe_to_mutate_its_tests_meet_the_other_code_they_run(change, check, verdict):
    old, new = (SAVER.replace("ENDING", ending) for ending in ("", " dollars"))

    outcome = change({"shop.py": old}, {"shop.py": new, "test_shop.py": SAVER_TEST.replace("CHECK", check)})()

    assert outcome.json["verdict"] == verdict
    assert {mutant["location"] for mutant in outcome.json["mutants"][1:]} <= {"shop.py:2"}
