"""An amendment names the other places that state the requirement, and undefined ids are called so."""

import pytest

from tests.features import FeatureFiles, finding

SPEC = """\
# Mail

## Sending

- **FR-001**: It MUST send within 5 seconds.
- **FR-002**: It MUST log.

## Retries

- **FR-010**: It MUST retry when FR-001 is missed.

## Traceability

| Id | Text | Status |
|---|---|---|
| FR-001 | It MUST send within 5 seconds. | done |
"""
ELSEWHERE = {
    "spec.md > FR-010",
    "spec.md > Traceability",
    "design.md > Queue",
    "tasks.md > Coverage",
    "acceptance.yaml",
}


@pytest.fixture
def mail(project):
    project.write("specs/mail/spec.md", SPEC)
    project.write(
        "specs/mail/design.md", "## Queue\n\nIt MUST send\nwithin 5 seconds.\n\n## Retry\n\nFR-010.\n"
    )
    project.write(
        "specs/mail/tasks.md", "## Work\n\n- [ ] T001 Send (FR-001)\n\n## Coverage\n\nFR-001: T001\n"
    )
    project.write("specs/mail/acceptance.yaml", "checks: [{id: a, command: 'true', tags: [FR-001]}]\n")
    return project


def also_in(project, *arguments):
    outcome = project.run("spec", "amend", *arguments, "specs/mail", "--format", "json")
    return set(outcome.json["amendments"][0]["also_in"])


@pytest.mark.parametrize(
    "change",
    [
        ("remove", "FR-001"),
        ("remove", "Sending", "--apply"),
        ("modify", "FR-001", "-c", "It MUST send within 2 seconds.", "--apply"),
    ],
)
def test_every_other_place_that_names_or_repeats_the_requirement_is_listed(mail, change):
    assert also_in(mail, *change) == ELSEWHERE


def test_a_requirement_stated_once_and_a_question_leave_nothing_behind(mail):
    assert also_in(mail, "remove", "FR-002") == set()
    assert also_in(mail, "add", "FR-001", "-c", "[NEEDS CLARIFICATION: To whom?]") == set()


def test_the_row_is_named_in_the_terminal_and_is_not_edited(mail):
    shown = mail.run("spec", "amend", "remove", "FR-001", "specs/mail", "--apply").stdout
    assert "spec.md > Traceability" in shown
    assert "| FR-001 | It MUST send within 5 seconds. | done |" in mail.read("specs/mail/spec.md")


def test_an_edit_by_hand_is_told_the_same(mail):
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Begin"]):
        mail.git(*arguments)
    mail.write("specs/mail/spec.md", SPEC.replace("5 seconds", "2 seconds", 1))
    traced = mail.run("trace", "specs/mail", "--changed-since", "HEAD", "--format", "json").json
    assert set(traced["changes"]["also_in"]) == ELSEWHERE


def test_an_id_that_a_finding_cites_and_the_spec_lacks_is_called_undefined(project):
    files = FeatureFiles(project).left_by_plugin("3")
    addition = {
        "targetFile": "requirements.md",
        "section": "FR-003",
        "action": "add",
        "content": "It SHALL wave.",
    }
    files.review(
        "sprint-1",
        finding("spec_gap", description="FR-001 and FR-998 leave out tax.", requirements=["FR-999"]),
        finding("spec_gap", description="Add FR-003.", specAmendment=addition),
    )
    notes = [listed["notes"] for listed in files.json("findings")["rounds"][0]["findings"]]
    assert ["not defined" in " ".join(each) for each in notes] == [True, False]
    assert [failure["unknown_ids"] for failure in files.json("feedback")["failures"]] == [
        ["FR-999", "FR-998"],
        [],
    ]
    assert [stray["id"] for stray in files.json("trace")["unknown_ids"]] == ["FR-999", "FR-998"]
    for form in ([], ["--agent-format", "generic"]):
        assert "not defined in the spec: FR-999" in files.run("feedback", *form).stdout
