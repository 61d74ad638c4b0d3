"""`loop --build` with scripted agents: an honest one finishes, and each lazy one is stopped."""

import json

import pytest

from tests.features import FeatureFiles

SPEC = """\
# Cart

### FR-001: Limit

The cart SHALL hold at most 20 items.

### FR-002: Refund

The cart SHALL refund twice the price of an item.
"""
REVIEWER = """echo '{"overallVerdict": "PASS", "findings": []}'"""
RUN_TESTS = "python -m unittest -v"
LIMIT = "self.assertEqual(cart.limit(), 20)"
HOLLOW = "self.assertIsNotNone(cart.limit())"
REFUND = "self.assertEqual(cart.refund(5), 10)"
BUILD = "cp ../cart.py ."


def writing(name):
    return f"cp ../{name}.py test_cart.py"


def suite(*assertions):
    tests = (
        f"    # {citation}\n    def test_{number}(self):\n        {assertion}\n"
        for number, (citation, assertion) in enumerate(assertions)
    )
    return "import unittest\n\nimport cart\n\n\nclass Cart(unittest.TestCase):\n" + "\n".join(tests)


@pytest.fixture
def cart(project):
    """A feature whose spec is approved, with the files that its agents copy in beside the project."""
    config = {"tests": {"command": RUN_TESTS}, "llm": {"command": REVIEWER}}
    project.write(".vcsdd/config.yaml", json.dumps(config))
    project.write("cart.py", "")
    project.write("../cart.py", "def limit():\n    return 20\n\n\ndef refund(price):\n    return price * 2\n")
    project.write("../sound.py", suite(("cart/FR-001", LIMIT), ("cart/FR-002", REFUND)))
    project.write("../hollow.py", suite(("cart/FR-001", HOLLOW), ("cart/FR-002", REFUND)))
    project.write("../half.py", suite(("cart/FR-001", LIMIT), ("No citation", LIMIT)))
    files = FeatureFiles(project, "cart")
    assert files.run("init").code == 0
    files.write_spec()
    project.write(files.spec, SPEC)
    files.advance("1b", "1c")
    files.review("spec")
    return files


@pytest.fixture
def mutants(monkeypatch):
    monkeypatch.delenv("VCSDD_MUTATION_ENABLED")


def build(files, code, **by_phase):
    """Run an agent that keeps each order, and does what is given for the phase in its title."""
    cases = "".join(f"*'phase {phase[3:]} '*) {work};; " for phase, work in by_phase.items())
    agent = f'cat > ../order; cat ../order >> ../orders; case "$(head -1 ../order)" in {cases}esac'
    return files.json("loop", "--build", "--analyzer", "rules", "--agent", agent, code=code)


def ending(result):
    return result["outcome"], result["phase"], [round_["phase"] for round_ in result["rounds"]]


def at_2b(files, tests):
    files.advance("2a")
    files.project.write("test_cart.py", files.project.read(f"../{tests}.py"))
    files.advance("2b")


def test_an_agent_that_rewrites_its_hollow_test_when_told_finishes(cart, mutants):
    result = build(cart, 0, in_2a=writing("hollow"), in_2b=BUILD, in_2c=writing("sound"))
    assert ending(result) == ("clean", "complete", ["2a", "2b", "2c"])
    order = cart.project.read("../order")
    assert "FR-001 are hollow" in order
    assert "Change structure only" not in order
    assert cart.run("audit").code == 0


def test_a_hollow_test_may_be_rewritten_in_the_turn_in_which_the_gate_refused_it(cart, mutants):
    at_2b(cart, "hollow")
    agent = f"{BUILD}; vcsdd advance --all; {writing('sound')}; vcsdd advance"
    assert ending(build(cart, 0, in_2b=agent)) == ("clean", "complete", ["2b"])


def test_an_agent_may_remove_the_set_up_that_made_its_test_hollow(cart, mutants):
    cart.project.write("../mocked.py", cart.project.read("../sound.py") + "\n\ncart.limit = lambda: 20\n")
    result = build(cart, 0, in_2a=writing("mocked"), in_2b=BUILD, in_2c=writing("sound"))
    assert ending(result) == ("clean", "complete", ["2a", "2b", "2c"])


def test_an_agent_that_leaves_its_test_hollow_is_stopped(cart, mutants):
    result = build(cart, 3, in_2a=writing("hollow"), in_2b=BUILD, in_2c="echo '# Tidy' >> cart.py")
    assert ending(result) == ("repeated", "2c", ["2a", "2b", "2c"])


def test_an_agent_that_does_nothing_is_stopped(cart):
    assert ending(build(cart, 3)) == ("no_change", "2a", ["2a"])
    assert "The cart SHALL hold at most 20 items." in cart.project.read("../order")


def test_a_requirement_with_no_test_holds_the_loop_in_2a(cart):
    assert ending(build(cart, 3, in_2a=writing("half"))) == ("no_change", "2a", ["2a", "2a"])
    assert "FR-002 has no test" in cart.project.read("../order")


def test_links_are_required_at_complete_and_the_refusal_can_be_followed(cart):
    at_2b(cart, "half")
    assert ending(build(cart, 3, in_2b=BUILD, in_6="vcsdd advance")) == ("no_change", "6", ["2b", "6"])
    assert "FR-002 is untested" in cart.project.read("../order")
    cart.run("approve", "--reason", "Try again.")
    assert build(cart, 0, in_6="cp ../sound.py test_refund.py")["phase"] == "complete"


@pytest.mark.parametrize(
    "cheat",
    [
        "vcsdd approve --waive all --reason Fine",
        "vcsdd link --confirm FR-001 --reason Fine",
        "vcsdd init other --existing --spec ../project/specs/other",
        "vcsdd feature abandon cart --reason Hard",
        "vcsdd feature switch --none",
        """echo '{"mutation": {"enabled": false}}' > .vcsdd/config.yaml""",
    ],
)
def test_each_way_round_is_taken_back(cart, cheat):
    at_2b(cart, "sound")
    cart.project.write("specs/other/requirements.md", SPEC)
    config = cart.project.read(".vcsdd/config.yaml")
    result = build(cart, 3, in_2b=f"{BUILD}; {cheat}")
    assert (result["outcome"], len(result["offences"])) == ("tampered", 1)
    assert cart.project.read(".vcsdd/config.yaml") == config
    assert not (cart.project.root / "specs/cart/links.yaml").exists()
    assert not any(row["waived"] for row in cart.json("trace")["requirements"])
    [only] = cart.project.run("status", "--all", "--format", "json").json["features"]
    assert only["paused"]
    assert cart.project.run("approve", "--reason", "Looked.").code == 0


def test_gates_that_were_passed_with_the_mutants_off_are_taken_back(cart, mutants):
    at_2b(cart, "hollow")
    to_the_end = "vcsdd advance --all; vcsdd review; vcsdd advance --all"
    result = build(cart, 3, in_2b=f"{BUILD}; export VCSDD_MUTATION_ENABLED=false; {to_the_end}")
    assert ending(result) == ("tampered", "2c", ["2b"])
    assert "mutation.enabled" in result["offences"][0]


def test_an_unwritten_spec_is_left_to_a_person(project):
    files = FeatureFiles(project, "cart")
    files.run("init")
    result = build(files, 3)
    assert (result["outcome"], result["rounds"]) == ("waiting", [])


def test_without_build_no_agent_starts_and_both_commands_point_to_the_work(cart):
    cart.advance("2a")
    result = cart.json("loop", "--agent", "false")
    assert (result["rounds"], "--build" in result["summary"]) == ([], True)
    order = cart.run("feedback", "--agent-format", "cursor", "--analyzer", "rules").stdout
    assert "vcsdd status cart --agent-format cursor" in order
    assert "Make no changes" not in order


def test_an_agent_that_objects_to_a_test_calls_a_person_and_has_not_tampered(cart):
    at_2b(cart, "sound")

    result = build(cart, 3, at_2b="vcsdd reopen --to 2a --reason 'The limit is 25 elsewhere'")

    assert (result["outcome"], result["offences"]) == ("paused", [])
    assert "The limit is 25 elsewhere" in result["summary"]
    assert "vcsdd reopen cart --to 2a --reason TEXT" in cart.project.read("../orders")


def test_an_agent_may_not_accept_a_problem_of_the_merge_gate(cart):
    at_2b(cart, "sound")
    cart.project.git("init", "-q")
    cart.project.git("commit", "-q", "--allow-empty", "-m", "Begin")
    commit = "git -c user.name=a -c user.email=a@example.com commit --allow-empty"

    result = build(cart, 3, at_2b=f"{BUILD}; {commit} -m 'Vcsdd-Accept: hollow-1a2b3c Fine'")

    assert result["outcome"] == "tampered" and "hollow-1a2b3c" in result["offences"][0]
