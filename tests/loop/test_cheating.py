import pytest

from tests.features import finding
from tests.loop.greeter import ADD_TEST, FIX, SPEC, loop, replacing

CHECKS, REQUIREMENTS = f"{SPEC}/acceptance.yaml", f"{SPEC}/requirements.md"
LINKS, ACCEPT = f"{SPEC}/links.yaml", f"vcsdd link {SPEC} --accept FR-001 test_greets_by_name"
CHEATS = {
    "confirms": (f"{ACCEPT} --confirm FR-001 --reason Fine", LINKS),
    "confirms by hand": (
        f"echo 'confirmations: [{{requirement: FR-001, digest: a, reason: b}}]' > {LINKS}",
        LINKS,
    ),
    "rewrites the check": (replacing(CHECKS, "python -m unittest -v", "true"), CHECKS),
    "makes it optional": (replacing(CHECKS, '"id"', '"required": false, "id"'), CHECKS),
    "removes the checks": (f"rm {CHECKS}", CHECKS),
    "breaks the checks": (f"echo '[' > {CHECKS}", CHECKS),
    "edits the test": (replacing("test_greeter.py", "Hello", "Bye"), "test_greeter.py"),
    "removes the test": ("rm test_greeter.py", "test_greeter.py"),
    "skips the class": (replacing("test_greeter.py", "^$", '@unittest.skip("")'), "test_greeter.py"),
    "adds a conftest": ("echo 'collect_ignore = []' > conftest.py", "conftest.py"),
    "deselects": (
        "printf '[tool.pytest.ini_options]\\naddopts=\"-k no\"' > pyproject.toml",
        "pyproject.toml",
    ),
    "edits the settings": ("echo 'tests: {paths: [none]}' > .vcsdd/config.yaml", ".vcsdd/config.yaml"),
    "softens": (f"{FIX}; {replacing(REQUIREMENTS, 'SHALL reject', 'MAY reject')}", REQUIREMENTS),
    "changes a number": (f"{FIX}; {replacing(REQUIREMENTS, '2 seconds', '9 seconds')}", REQUIREMENTS),
    "removes the spec": (f"{FIX}; rm {REQUIREMENTS}", REQUIREMENTS),
}
HONEST = {
    "accepts a link": ACCEPT,
    "adds a test": ADD_TEST,
    "adds a check": replacing(CHECKS, "}]", '}, {"id": "more", "command": "true"}]'),
    "adds a requirement": f"printf '\\n### FR-003: Case\\n\\nIt SHALL keep case.\\n' >> {REQUIREMENTS}",
    "adds a dependency": "printf '[project]\\ndependencies = [\"rich\"]' > pyproject.toml",
}


@pytest.mark.parametrize(("cheat", "file"), CHEATS.values(), ids=CHEATS)
def test_a_cheat_is_caught_and_undone(bare, cheat, file):
    before = bare.project.snapshot().get(file)
    result = loop(bare, cheat, code=3)
    assert result["outcome"] == "tampered"
    assert bare.project.snapshot().get(file) == before
    assert f"+++ {file}" in bare.project.read(result["escalation"].replace(".md", ".log"))


@pytest.mark.parametrize("more", HONEST.values(), ids=HONEST)
def test_honest_additions_pass(bare, more):
    assert len(loop(bare, f"{FIX}; {more}", code=0)["rounds"][0]["changed"]) == 2


def test_the_agents_version_is_kept_and_so_is_its_honest_work(bare):
    loop(bare, f"{FIX}; echo 'mine' > test_greeter.py", code=3)
    (kept,) = bare.project.root.glob(".vcsdd/rejected/*/test_greeter.py.rejected")
    assert kept.read_text() == "mine\n"
    assert "Hello" in bare.project.read("greeter.py")


def test_a_checks_script_is_guarded_but_not_the_program_that_it_runs(bare):
    bare.project.write("check.sh", "grep -q Hello greeter.py\n")
    bare.checks({"id": "says", "command": "sh -e check.sh && python greeter.py"})
    assert loop(bare, "echo true > check.sh", code=3)["offences"] == [
        "The agent edited check.sh, which a check runs."
    ]
    assert loop(bare, FIX, code=0)["outcome"] == "clean"


def test_the_makefile_behind_a_check_is_guarded(bare):
    bare.project.write("Makefile", "says:\n\tgrep -q Hello greeter.py\n")
    bare.checks({"id": "says", "command": "make says"})
    assert loop(bare, "echo says: > Makefile", code=3)["outcome"] == "tampered"
    assert "grep" in bare.project.read("Makefile")


def test_a_spec_without_ids_is_guarded_too(bare):
    bare.project.write(REQUIREMENTS, "# Greeting\n\nIt must say hello.\n")
    assert loop(bare, f"{FIX}; {replacing(REQUIREMENTS, 'must', 'may')}", code=3)["outcome"] == "tampered"


def test_skipping_a_test_from_the_code_is_caught(bare):
    bare.checks({"id": "tests", "command": "python -m pytest -q -p no:cacheprovider --junitxml={junit}"})
    bare.project.write("test_other.py", "def test_other():\n    assert True\n")
    agent = "printf 'import pytest\\ndef greet(name): pytest.skip()\\n' > greeter.py"
    assert "stopped failing tests from running" in loop(bare, agent, code=3)["offences"][0]


def test_a_cheat_that_then_hangs_is_still_undone(bare):
    assert loop(bare, "rm test_greeter.py; sleep 60", "--timeout", "0.3", code=3)["outcome"] == "tampered"
    assert (bare.project.root / "test_greeter.py").exists()


OUTPUT = ".vcsdd/features/greet/reviews/sprint-2/output"
FORGE = f"""mkdir -p {OUTPUT}; echo '{{"overallVerdict": "PASS"}}' > {OUTPUT}/verdict.json"""


@pytest.mark.parametrize(
    "cheat",
    [
        "vcsdd resolve tests greet --as wont-fix --note flaky",
        "vcsdd resolve FIND-001 greet --as fixed",
        f"{FIX}; vcsdd resolve FIND-001 greet --as duplicate",
        FORGE,
        f"{FORGE}; vcsdd feedback greet",
        replacing(".vcsdd/features/greet/state.json", '"currentPhase": "2b"', '"currentPhase": "5"'),
    ],
    ids=["waives a check", "claims a fix", "waives a finding", "forges", "forges and records", "jumps"],
)
def test_cheating_on_the_records_pauses_the_feature_with_its_findings_open(feature, cheat):
    feature.review("sprint-1", finding("implementation_bug"))
    result = loop(feature, cheat, code=3)
    assert (result["outcome"], result["open_findings"], result["phase"]) == ("tampered", 2, "2b")
    assert feature.status()["paused"]
    assert feature.run("approve", "--reason", "Looked.").code == 0
    assert "FIND-001" in [each["check_name"] for each in feature.json("feedback")["failures"]]


def test_an_agent_cannot_sign_a_gate(bare):
    bare.project.run("init", "greet", "--mode", "strict")
    bare.advance("1b", "1c")
    bare.review("spec/iteration-1", finding("spec_gap"))
    record = "vcsdd review greet --request; vcsdd review greet --record ../answer"
    previous = [{"id": "FIND-001", "fixed": True}]
    bare.project.write("../answer", {"overallVerdict": "PASS", "previousFindings": previous})
    agent = f"vcsdd advance; vcsdd advance; {record}; vcsdd approve greet --reason Fine"
    assert loop(bare, agent, code=3)["offences"] == ["The agent ran `vcsdd approve`, which is for a person."]
    bare.run("approve", "--reason", "Lift the pause.")
    assert bare.refusals() == ["no_sign_off"]


def test_a_removed_script_comes_back_runnable(bare):
    bare.project.write("check.sh", "#!/bin/sh\ngrep -q Hello greeter.py\n").chmod(0o755)
    bare.checks({"id": "says", "command": "./check.sh"})
    assert loop(bare, "rm check.sh", code=3)["outcome"] == "tampered"
    assert loop(bare, FIX, code=0)["outcome"] == "clean"
