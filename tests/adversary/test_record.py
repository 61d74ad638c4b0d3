"""`review --request` and `review --record`: a PASS belongs to what the request showed."""

import json

import pytest

from tests.adversary.answers import CONTRACT, REQUEST, answer, finding, record, request, reviewed
from tests.analysis.shop import FEATURE, SPEC, lay_out


def edit(project, name):
    project.write(name, project.read(name) + "\nchanged = True\n")


def test_with_no_model_the_request_is_written_and_its_form_can_be_filled_in(project):
    outcome = lay_out(project, "3").run("review", "cart", "-f", "json")
    assert (outcome.code, outcome.json["verdict"], outcome.json["request"]) == (0, None, REQUEST)
    page = project.read(REQUEST)
    assert "   2      return sum(prices) + 1" in page
    assert project.run("findings", "cart", "--all-rounds", "-f", "json").json["rounds"] == []

    form = json.loads(page.partition("```json")[2].partition("```")[0])
    assert record(project, form).code == 2
    filled = json.dumps(form | {"findings": [], "overallVerdict": "PASS"}, indent=2)
    project.write("answer.md", f"\ufeffMy review:\n```json\n{filled}\n```\n".replace("\n", "\r\n"))
    recorded = project.run("review", "cart", "--record", "answer.md")
    assert recorded.code == 0
    assert recorded.stdout.startswith("PASS implementation review of cart")
    assert recorded.stdout.endswith("Next: vcsdd advance cart\n")
    assert not (project.root / REQUEST).exists()


def test_asking_twice_changes_nothing(project):
    first = request(lay_out(project, "3"))
    before = project.snapshot()
    assert (request(project), project.snapshot()) == (first, before)


@pytest.mark.parametrize(
    ("phase", "edited", "named"),
    [
        ("1c", f"{SPEC}/design.md", "design.md"),
        ("2c", f"{FEATURE}/contracts/sprint-1.md", "the contract"),
        ("3", "shop/cart.py", "shop/cart.py"),
    ],
)
def test_a_pass_for_content_that_changed_after_the_request_opens_nothing(project, phase, edited, named):
    lay_out(project, phase, "strict" if phase == "2c" else "lean")
    if phase == "2c":
        project.write(edited, CONTRACT)
    seen, asked = project.read(edited), request(project)
    edit(project, edited)
    outcome = record(project, answer("PASS", requestId=asked))
    assert (outcome.json["changed"], outcome.json["next"]) == ([named], "vcsdd review cart")
    project.write(edited, seen)
    assert project.run("status", "cart", "-f", "json").json["features"][0]["next"] == "vcsdd advance cart"


def test_an_answer_to_a_replaced_request_is_refused_with_its_id_or_without(project):
    old = request(lay_out(project, "3"))
    edit(project, "shop/cart.py")
    new = request(project)
    assert "judges other content" in record(project, answer("PASS", requestId=old)).stderr
    assert "no requestId" in record(project, answer("PASS")).stderr
    assert record(project, answer("PASS", requestId=new)).code == 0


def test_an_old_pass_cannot_be_recorded_again_for_new_code(project):
    request(lay_out(project, "3"))
    assert record(project, answer("PASS")).code == 0
    edit(project, "shop/cart.py")
    assert "No review request is waiting" in record(project, answer("PASS")).stderr
    request(project)
    assert "no requestId" in record(project, answer("PASS")).stderr


def test_a_request_lapses_when_another_round_is_judged(project):
    asked = request(lay_out(project, "3"))
    project.write(f"{FEATURE}/reviews/sprint-1/output/verdict.json", {"overallVerdict": "FAIL"})
    outcome = record(project, answer("PASS", requestId=asked, fixed=["SUMMARY"]))
    assert (outcome.code, "another round judged" in outcome.stderr) == (2, True)


@pytest.mark.parametrize(
    ("given", "line"),
    [
        ("", "it is empty"),
        ("LGTM", "not a JSON object"),
        ('{"overallVerdict": "PASS",', "not valid JSON"),
        (b"{\x81", "is not text"),
        (b" " * (4 * 2**20 + 1), "over the limit"),
        ({"findings": []}, "overallVerdict"),
        ({"overallVerdict": "PASS", "verdict": "FAIL"}, "given twice"),
        (answer("PASS"), "whether these are fixed: FIND-001"),
        (answer("PASS", fixed=["FIND-001"], issues=[finding()]), "`issues`"),
        (answer("FAIL", fixed=["FIND-001"]), "no finding says what is wrong"),
        (answer("FAIL", finding(category="style"), fixed=["FIND-001"]), "findings.0.category"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_answer_is_named_and_changes_nothing(project, given, line):
    reviewed(lay_out(project, "3"), answer("FAIL", finding()))
    request(project)
    before = project.snapshot()
    outcome = record(project, given)
    assert (outcome.code, line in outcome.stderr, project.snapshot()) == (2, True, before)


def test_no_secret_or_env_file_enters_the_request_or_the_round(project):
    key = "sk-" + "a1" * 12
    lay_out(project, "3").write("src/.env", "DATABASE=hidden")
    project.write("shop/pay.py", f"client = Client('{key}')\n")
    request(project)
    assert "hidden" not in project.read(REQUEST)
    assert "Client('[secret]')" in project.read(REQUEST)
    outcome = record(project, answer("FAIL", finding("shop/pay.py", "1", f"Client('{key}')")))
    assert outcome.json["findings"][0]["unverified"] is None
    assert [name for name, data in project.snapshot().items() if key.encode() in data] == ["shop/pay.py"]
