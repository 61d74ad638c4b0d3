"""`vcsdd findings`: what it shows, and how it refuses."""

import os

import pytest

from vcsdd.referee.sending_back import route_feedback
from vcsdd.reviews.reading.entries import MAX_FINDINGS

FAIL = {"overallVerdict": "FAIL"}
OUTPUT = "sprint-1/output"


@pytest.fixture
def failed(reviews):
    reviews.project.write("src/cart.py", "total = 0\n")
    reviews.write(f"{OUTPUT}/verdict.json", FAIL)
    for number, category, file in ((1, "naming", "src/cart.py"), (2, "test_quality", "tests/gone.py")):
        finding = {"category": category, "severity": "high", "description": f"Fault {number}", "file": file}
        reviews.write(f"{OUTPUT}/findings/FIND-00{number}.json", finding)
    return reviews


def test_it_shows_each_route_and_why_and_writes_nothing(failed):
    before = failed.project.snapshot()

    outcome = failed.run()

    assert (outcome.code, outcome.stderr) == (0, "")
    assert outcome.stdout == (
        "FAIL .vcsdd/features/cart/reviews/sprint-1/output (implementation review, 2 findings)\n\n"
        "  FIND-002  high  test_quality  -> 2a\n"
        "    Fault 2\n"
        "    Where: tests/gone.py (not found)\n"
        "    Why: test_quality goes to 2a\n\n"
        "  FIND-001  high  naming  -> 2c\n"
        "    Fault 1\n"
        "    Where: src/cart.py\n"
        "    Why: naming goes to 2c\n\n"
        "  Routes to 2a (failing tests): the earliest phase among its open findings.\n"
    )
    assert failed.project.snapshot() == before


def test_it_shows_the_route_that_is_then_taken(failed):
    (before,) = failed.rounds()

    assert route_feedback("cart").to_phase == before["route_to"] == "2a"
    assert failed.rounds() == [before]


def test_a_finding_that_was_resolved_no_longer_counts(reviews):
    text = "Verdict: FAIL\n\n## FIND-001: A gap\n\nRoute: 1a\n\n## FIND-002: Vague\n\nRoute: 2c\n"
    reviews.write(f"{OUTPUT}/verdict.md", text)
    route_feedback("cart")

    assert reviews.project.run("resolve", "FIND-001", "--as", "wont-fix", "--note", "By design").code == 0

    (found,) = reviews.rounds()
    assert ([each["status"] for each in found["findings"]], found["route_to"]) == (["wont-fix", "open"], "2c")


def test_an_unreadable_file_stops_the_routing(failed):
    failed.write(f"{OUTPUT}/findings/FIND-003.json", "{")
    before = failed.project.snapshot()

    outcome = failed.project.run("feedback")

    assert (outcome.code, failed.project.snapshot()) == (2, before)
    assert "FIND-003.json" in outcome.stderr


def test_a_fail_with_no_findings_routes_on_its_summary(reviews):
    found = reviews.only({"verdict.json": FAIL | {"summary": "The tax is left out."}})

    assert (found["findings"], found["route_to"]) == ([], "2b")
    assert "routed on its summary" in found["why"]
    assert "Summary: The tax is left out." in reviews.run().stdout


def test_findings_beside_a_pass_are_advisory(failed):
    found = failed.only({"verdict.json": {"verdict": "PASS"}})

    assert (len(found["findings"]), found["route_to"]) == (2, None)
    assert "advisory" in found["why"]


def test_a_review_needs_no_feature(project):
    project.write("audit.md", "Verdict: FAIL\n\n## FIND-001: Vague\n\nCategory: naming\n")

    assert project.run("findings", "--review", "audit.md", "-f", "json").json["rounds"][0]["route_to"] == "2c"


def test_no_review_is_said(reviews):
    assert reviews.run().stdout == "cart has no review yet.\n"
    reviews.write("spec/output/verdict.json", {"verdict": "PASS"})
    assert "no review that counts at phase 3" in reviews.run().stdout


def test_terminal_escapes_are_shown_not_obeyed(reviews):
    hostile = dict.fromkeys(("id", "title", "category", "severity", "routeTo"), "\x1b[2J�")
    reviews.write(f"{OUTPUT}/verdict.json", FAIL | {"findings": [hostile | {"file": {"path": "\x1b[2J\0"}}]})

    assert reviews.run().stdout.count("\\x1b[2J") == 5


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("findings/FIND-003.json", '{\n"id": "FIND-003",\n}', "comma"),
        ("findings/FIND-003.json", '{\n"id": FIND-003}', "FIND-003.json:2:7 is not valid JSON"),
        ("findings/FIND-003.json", "", "FIND-003.json:1:1 is not valid JSON"),
        ("findings/FIND-003.json", "<<<<<<< HEAD\n{}\n", "FIND-003.json:1 has a merge-conflict marker"),
        ("findings/FIND-003.json", "7", "FIND-003.json is not a finding"),
        ("findings/FIND-003.yaml", "id: FIND-003", "FIND-003.yaml is neither JSON nor Markdown"),
        ("iteration-2/verdict.txt", "FAIL", "verdict.txt is neither JSON nor Markdown"),
        ("findings.md", b"# A\n\0B\0", "findings.md is not text"),
        ("findings.md", "## FIND-003\n```\n## FIND-004\n", "findings.md:2 opens a code block"),
        ("findings.md", "Verdict: PASS\n<<<<<<< HEAD\n", "findings.md:2 has a merge-conflict marker"),
        ("findings.md", "\n" * 250_001, "over the limit of 250,000 lines"),
        ("verdict.json", "[]", "verdict.json is not a verdict"),
        ("verdict.json", "[" * 5000 + "]" * 5000, "nests deeper than the limit"),
        ("findings.json", ["F-1"] * (MAX_FINDINGS + 1), "over the limit of 50,000 findings"),
        ("a/" * 12 + "verdict.json", FAIL, "nests deeper than the limit"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_file_that_cannot_be_read_is_named(failed, name, content, cause):
    failed.write(f"{OUTPUT}/{name}", content)

    outcome = failed.run()

    assert (outcome.code, outcome.stdout) == (2, "")
    assert cause in outcome.stderr


@pytest.mark.parametrize("name", ["findings/FIND-003.json", "iteration-2"])
def test_a_link_out_of_the_project_is_refused(failed, tmp_path, name):
    outside = tmp_path / "outside"
    outside.write_text("{}") if name.endswith(".json") else outside.mkdir()
    (failed.project.root / failed.path(f"{OUTPUT}/{name}")).symlink_to(outside)

    assert "leads outside the project" in failed.run().stderr
    assert "leads outside the project" in failed.run("cart", "--review", outside).stderr


def test_a_named_pipe_is_refused_rather_than_waited_for(failed):
    os.mkfifo(failed.path(f"{OUTPUT}/findings/FIND-003.json"))

    assert "not a regular file" in failed.run().stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--review", "nowhere"], "does not exist"),
        (["--review", "src"], "holds no review round"),
        (["--review", "src", "--all-rounds"], "cannot be combined"),
    ],
)
def test_a_bad_argument_gives_an_error_document(failed, arguments, cause):
    outcome = failed.run(*arguments, "--format", "json")

    assert outcome.code == 2
    assert cause in outcome.json["error"]["message"]
