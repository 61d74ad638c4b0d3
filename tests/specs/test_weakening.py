import pytest

from tests.specs.amending import amend_all
from tests.specs.dialects import INTAKE, KIRO, OPENSPEC, SPEC_KIT

CRITERIA = "#### Acceptance Criteria\n\n- A password has at least 12 characters\n"


def guarded(folder, spec, *amendment):
    result, [preview], _ = amend_all(folder, spec, amendment, allow_weakening=False)
    return result, preview


@pytest.mark.parametrize(
    ("spec", "amendment", "reason"),
    [
        (INTAKE, ("remove", "FR-10"), "removes FR-10"),
        (INTAKE, ("remove", "Functional"), "FR-01, FR-10"),
        (KIRO, ("remove", "1.2"), "removes 1.2"),
        (SPEC_KIT, ("modify", "FR-002", "- FR-002: System MUST show tiles.\n  - Any"), "removes FR-002a"),
        (INTAKE, ("modify", "FR-01", CRITERIA), 'criterion "A taken email is refused"'),
        (INTAKE, ("modify", "FR-01", CRITERIA + "- The form is blue"), 'criterion "A taken email'),
        (OPENSPEC, ("modify", "Token expiry", "### Requirement: Token expiry\n\nIt SHALL."), "Scenario: Old"),
        (INTAKE, ("modify", "FR-01", "Users SHOULD register with an email."), "softens"),
        (INTAKE, ("modify", "FR-01", "Users MAY register, and MUST wait."), "softens"),
        (INTAKE, ("modify", "FR-01", "Users register. <!-- MUST -->"), "softens"),
        ("- FR-1: It MUST NOT log keys.\n", ("modify", "FR-1", "It MUST log keys."), "softens"),
        ("- RF-1: El sistema DEBE cifrar.\n", ("modify", "RF-1", "El sistema puede cifrar."), "softens"),
        ("- FR-1: 系统必须加密。\n", ("modify", "FR-1", "系统可以加密。"), "softens"),
        (INTAKE, ("modify", "NFR-01", "Pages load in 500 ms."), "changes the number 200 ms"),
        (INTAKE, ("modify", "NFR-01", "Pages load in 200 s."), "changes the number 200 ms"),
        (INTAKE, ("modify", "NFR-01", "Pages load in 200 ms, unless it is busy."), 'with "unless"'),
        (INTAKE, ("modify", "NFR-01", "Pages load soon."), "changes the number 200 ms"),
        ("- FR-1: Retry three times.\n", ("modify", "FR-1", "Retry five times."), "changes the number 3"),
        ("- FR-1: Use AES-256.\n", ("modify", "FR-1", "Use AES-128."), "changes the number 256"),
        ("- FR-1: From 5 to 10.\n", ("modify", "FR-1", "From 10 to 5."), "changes the number"),
        ("- FR-1: Free at $50 or more.\n", ("modify", "FR-1", "Free over $50."), 'limit "at least 50"'),
        ("- FR-1: Load in < 2 s.\n", ("modify", "FR-1", "Load in >= 2 s."), 'limit "under 2"'),
        (INTAKE, ("modify", "Acceptance Criteria", CRITERIA.partition("\n\n")[2]), 'criterion "A taken'),
    ],
)
def test_an_amendment_that_asks_less_is_held(tmp_path, spec, amendment, reason):
    result, preview = guarded(tmp_path, spec, *amendment)
    assert (result, preview.status, preview.weakens) == (spec, "held", True)
    assert reason in preview.reason


@pytest.mark.parametrize(
    ("spec", "amendment"),
    [
        (INTAKE, ("modify", "FR-01", "Users SHALL register with an email, within 5 minutes.")),
        (INTAKE, ("modify", "NFR-01", "Every page MUST load in 200 milliseconds.")),
        (INTAKE, ("modify", "FR-01", CRITERIA + "- A taken email is refused with a message")),
        (INTAKE, ("add", "FR-01", "[NEEDS CLARIFICATION: should 12 be 8?]")),
        (INTAKE, ("add", "FR-02", "Users MAY leave.")),
        ("- FR-1: Free at $50 or more.\n", ("modify", "FR-1", "Free for at least $50.")),
        ("- FR-1: See FR-2. [NEEDS CLARIFICATION: must it be 3?]\n", ("modify", "FR-1", "See FR-3.")),
        ("# Spec\n\n## Open Questions\n\n- Why?\n", ("remove", "Open Questions")),
    ],
)
def test_an_amendment_that_asks_as_much_is_not(tmp_path, spec, amendment):
    _, preview = guarded(tmp_path, spec, *amendment)
    assert (preview.status, preview.weakens, preview.reason) == ("applied", False, "")
