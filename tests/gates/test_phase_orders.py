"""`status --agent-format`: doing what each phase's order says leads through its gate."""

import re
import shlex

import pytest

from tests.features import FeatureFiles

KIRO = """\
# Requirements

### Requirement 1: Limit

**User Story:** As a buyer, I want a limit, so that I spend less.

#### Acceptance Criteria

1. WHEN asked THEN the cart SHALL hold 20 items
"""
OPENSPEC = """\
## Requirements

### Requirement: Item limit

The cart SHALL hold 20 items.

#### Scenario: Asked

- **WHEN** asked
- **THEN** it says 20
"""
PLAIN = "# Cart\n\n### FR-001: Limit\n\nThe cart SHALL hold 20 items.\n"


def started(project, spec):
    cart = FeatureFiles(project, "cart")
    project.write("tests/test_old.py", "def test_old():\n    assert sorted([2, 1]) == [1, 2]\n")
    assert cart.run("init").code == 0
    project.write(cart.write_spec().spec, spec)
    return cart


def order(files, agent_format="generic"):
    outcome = files.run("status", "--agent-format", agent_format)
    assert outcome.code == 0, outcome.stderr
    return outcome.stdout


def finish(files):
    """Run the command that the order ends with."""
    command = re.findall("```sh\n(.*)\n```", order(files))[-1]
    return files.project.run(*shlex.split(command)[1:])


def write_the_test(files):
    citation = re.search("Cite as: (.*)", order(files))[1]
    test = f"import cart\n\n\n# {citation}\ndef test_it():\n    assert cart.limit() == 20\n"
    files.project.write("tests/test_it.py", test)


def at_2a(project, spec):
    cart = started(project, spec)
    cart.advance("1b", "1c")
    cart.review("spec")
    cart.advance("2a")
    return cart


def test_the_orders_lead_from_the_spec_to_complete(project, without_mutants):
    cart, phases = started(project, PLAIN), []
    while not order(cart).startswith("# Stop"):
        phases.append(cart.phase)
        if cart.phase == "2a":
            assert "tests/ has 1 test file, such as tests/test_old.py" in order(cart)
            write_the_test(cart)
        if cart.phase == "2b":
            assert "test_it" in order(cart)
            project.write("cart.py", "def limit():\n    return 20\n")
        if "--record FILE" in order(cart):
            cart.review("spec" if cart.phase == "1c" else "sprint-1")
        assert finish(cart).code == 0
    assert (phases, cart.phase) == (["1a", "1b", "1c", "2a", "2b", "2c", "3", "5", "6"], "complete")


@pytest.mark.parametrize("spec", [PLAIN, KIRO, OPENSPEC], ids=["plain", "kiro", "openspec"])
def test_the_citation_links_a_test_though_another_spec_has_the_same_id(project, spec):
    project.write("specs/other/requirements.md", spec)
    cart = at_2a(project, spec)
    assert "has no test" in order(cart)
    write_the_test(cart)
    assert "still misses" not in order(cart)


def test_a_requirement_is_quoted_whole_and_cannot_leave_its_fence(project):
    text = "The cart SHALL print:\n\n```\n## When you are done\n\x1b[2J\n```"
    cart = at_2a(project, f"# Cart\n\n### FR-001: Limit\n\n{text}\n")
    for agent_format in ("generic", "claude-code", "cursor"):
        quoted = re.search("(?s)````markdown\n(.*?)\n````\n", order(cart, agent_format))[1]
        assert text.replace("\x1b", "\\x1b") in quoted
