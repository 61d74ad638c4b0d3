"""What the page says, read from the file that the command writes."""

import re
import shutil

import pytest

from tests.adversary.answers import answer
from tests.adversary.answers import finding as found
from tests.analysis.shop import lay_out
from tests.features import FeatureFiles, finding
from tests.model_server import USAGE, ModelServer
from tests.report.pages import MARKUP, report, with_markup_everywhere

KEY = "sk-" + "a1B2" * 8


def test_the_demo_shows_each_part_and_changes_nothing(demo):
    before = demo.snapshot()
    parts = report(demo).parts
    assert {name: data for name, data in demo.snapshot().items() if name != "report.html"} == before
    assert "0 of 4 requirements" in parts["proved"]
    for words in ("Failing: FR-001", "was tested: FR-002", "Untested: FR-003", "failed: unit-tests"):
        assert words in parts["not-proved"]
    assert "Hollow, since wrong code passes too: FR-004." in parts["not-proved"]
    assert "The tests of FR-004 accept 5 wrong versions" in parts["mutants"]
    assert "Real codereturn paid // 100Wrong, yet passesreturn (paid // 100) + 1" in parts["mutants"]
    counts = re.match(r"\D+(\d+) mutants run: (\d+) caught, (\d+) survived, (\d+) crashed", parts["mutants"])
    tried, *outcomes = map(int, counts.groups())
    assert all(outcomes) and sum(outcomes) == tried
    assert re.findall(r"\b(?:untested|hollow) (?:none|hollow)", parts["trace"]) == [
        "hollow hollow",
        "untested none",
    ]
    assert "1a → 1b → 1c → 2a → 2b → 2c → 3 → 4 back to 1a" in parts["path"]
    assert "Implementation review 1 sprint-1 · 1 high, 1 medium" in parts["rounds"]
    assert "shop/checkout.py:18-19 as it is now 18 def total(" in parts["findings"]
    assert "failed tests/test_checkout.py::Checkout::test_fr_001_fifty_dollars_ships_free" in parts["trace"]
    assert "FR-002 add in requirements.md, for FIND-001" in parts["amendments"]
    assert "+[NEEDS CLARIFICATION: FIND-001" in parts["amendments"]
    assert str(demo.root) not in demo.read("report.html")


def test_an_escalation_says_why_the_loop_is_not_converging(escalated):
    parts = report(escalated.project).parts
    assert "Human review required. 3 findings remain after 3 iterations." in parts["paused"]
    assert "vcsdd approve greet --reason TEXT" in parts["paused"]
    for words in (
        "Not converging",
        "3 of 3 rounds used. Findings went 3 → 2 → 3.",
        "All 3 rounds point to FR-002, greeter.py",
        "FIND-001 seems to have come back: “FR-002 rejects an empty name",
        "The spec must change to close FIND-001",
        "Sent back twice to 2b.",
    ):
        assert words in parts["loop"]
    assert "Likely a repeat of FIND-001 in sprint-2" in parts["findings"]
    assert parts["escalations"].startswith("Escalations waiting")
    assert "Iterations: 3" in parts["escalations"]


def test_a_persons_decisions_are_shown(escalated):
    assert escalated.resolve("FIND-003", "--as", "wont-fix", "--note", "Too small to matter.").code == 0
    assert escalated.run("approve", "--reason", "One more try.").code == 0
    parts = report(escalated.project).parts
    assert "paused" not in parts
    assert "approved" in parts["escalations"] and "One more try." in parts["escalations"]
    assert "Closed without a fix: FIND-003" in parts["not-proved"]
    assert "Note: Too small to matter." in parts["past"]


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ([], "No review yet"),
        ([2], "Too early to tell"),
        ([3, 1], "Findings are falling"),
        ([2, 2], "Not converging"),
        ([1, 4, 3], "Not converging"),
        ([3, 2, 1], "Out of rounds"),
        ([2, 0], "No review is failing"),
    ],
)
def test_the_loop_is_judged_by_its_rounds(project, counts, verdict):
    feature = FeatureFiles(project).left_by_plugin("3")
    for number, findings in enumerate(counts, 1):
        feature.review(f"sprint-{number}", *[finding("test_quality")] * findings)
    assert report(project).parts["loop"].startswith(f"The loop {verdict}")


def test_a_phase_set_by_hand_is_not_called_complete(project):
    feature = FeatureFiles(project).write_spec()
    assert feature.run("init").code == 0
    feature.edit_state(currentPhase="complete")
    page = report(project)
    assert "Records in doubt" in page.parts["loop"]
    assert "state.json was edited by hand" in page.text


def test_a_round_overwritten_in_place_keeps_its_bar_and_its_findings(project):
    feature = FeatureFiles(project).left_by_plugin("3")
    feature.review("sprint-1", finding("test_quality", description="The first words."))
    feature.json("feedback")
    feature.review("sprint-1", finding("test_quality", "low", description="The second words."))
    parts = report(project).parts
    assert "2 rounds" in parts["rounds"] and "The second words." in parts["findings"]
    assert "The first words." in parts["past"] and "The second words." not in parts["past"]


def test_a_check_that_passes_now_is_no_open_failure_until_its_result_is_stale(demo):
    code = demo.read("shop/checkout.py")
    demo.write("shop/checkout.py", code.replace("goods > FREE", "goods >= FREE"))
    assert demo.run("verify").code == 0
    parts = report(demo).parts
    assert "unit-tests" not in parts["findings"] and "2 open findings: 1 high, 1 medium" in parts["loop"]
    assert "unit-tests critical passes now" in parts["past"]
    assert "2 open findings: 1 high, 1 medium" in demo.run("status").stdout
    demo.write("shop/checkout.py", code)
    assert "unit-tests critical" in report(demo).parts["findings"]


def test_a_reviewers_markdown_is_rendered_and_code_in_it_loses_nothing(project):
    feature = FeatureFiles(project).left_by_plugin("3")
    words = "## Cause\n\n**Wrong** in __init__.py:\n\n- a*b*c is not `\\d+`\n- nor \\.py"
    for number in (1, 2):
        feature.review(f"sprint-{number}", finding("test_quality", description=words))
    page = report(project)
    assert "Cause Wrong in __init__.py: a*b*c is not \\d+ nor \\.py" in page.parts["past"]
    assert page.source.count("<strong>Wrong</strong>") == 2 and "**" not in page.text


def test_a_bare_spec_folder_gets_what_applies(project):
    feature = FeatureFiles(project).write_spec()
    feature.checks(
        {"id": "greets", "command": "test -d specs", "tags": ["FR-001"]}, {"id": "lint", "command": "false"}
    )
    project.run("verify", "specs/greet")
    assert project.run("spec", "amend", "remove", "FR-002", "specs/greet", "--apply").code == 0
    assert project.run("spec", "undo", "specs/greet").code == 0
    for name in ("greet", "greeting"):
        project.write(f".vcsdd/escalations/{name}.md", f"# Escalation: {name}\n\nThe {name} loop stalled.\n")
    parts = report(project, "specs/greet").parts
    assert not {"loop", "path", "rounds", "findings", "past"} & set(parts)
    assert "0 of 2 requirements" in parts["proved"] and "FR-001" not in parts["proved"]
    assert "never seen to catch wrong code: FR-001." in parts["not-proved"]
    assert "1 check failed: lint." in parts["not-proved"]
    assert "weakens the spec" in parts["amendments"] and "undone" in parts["amendments"]
    assert "The greet loop" in parts["escalations"] and "greeting" not in parts["escalations"]


def test_all_features_are_shown_when_none_is_active_and_the_paused_come_first(escalated):
    project = escalated.project
    FeatureFiles(project, "archive").left_by_plugin("complete")
    FeatureFiles(project, "billing").left_by_plugin("1a")
    outcome = project.run("report", "-o", "report.html", "-f", "json")
    features = ["greet", "billing", "archive"]
    assert outcome.json == {"output": "report.html", "features": features, "problems": []}
    assert project.run("init", "cart").code == 0
    page = report(project)
    assert "billing" not in page.text.replace(page.parts["others"], "")
    page = report(project, "--all")
    assert "4 features · 1 waiting for a person" in page.text
    ids = [attributes["id"] for _, attributes in page.elements if "id" in attributes]
    assert len(ids) == len(set(ids))
    assert {attributes["href"][1:] for tag, attributes in page.elements if tag == "a"} <= set(ids)


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (".vcsdd/features/other/state.json", "{"),
        ("specs/greet/acceptance.yaml", "checks: ["),
        (".vcsdd/features/greet/escalations/old.md", b"# A\n\0B\0"),
    ],
)
def test_a_damaged_file_is_named_and_the_rest_is_still_written(escalated, path, content):
    escalated.project.write(path, content)
    page = report(escalated.project, "--all", code=2)
    assert path in page.text and "Not converging" in page.parts["loop"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-o", "specs/greet/requirements.md"], "End it in .html"),
        (["-o", "out/report.html"], "There is no folder out"),
        (["gret", "-o", "report.html"], "Did you mean greet?"),
        (["greet", "--all", "-o", "report.html"], "leave out TARGET"),
        ([], "Missing option"),
    ],
)
def test_bad_usage_writes_nothing(project, arguments, words):
    FeatureFiles(project).left_by_plugin("1a")
    before = project.snapshot()
    outcome = project.run("report", *arguments)
    assert (outcome.code, project.snapshot()) == (2, before)
    assert words in outcome.stderr


def test_an_empty_project_has_nothing_to_report(project):
    outcome = project.run("report", "-o", "report.html")
    assert (outcome.code, project.snapshot()) == (2, {})
    assert "vcsdd init" in outcome.stderr


def test_no_key_and_no_private_file_reaches_the_page(project, tmp_path):
    feature = FeatureFiles(project).left_by_plugin("3")
    project.write(".env", "private-env\n")
    project.write("greeter.py", f"client = Client({KEY!r})\n")
    (tmp_path / "outside.md").write_text("private-outside\n")
    places = [".env", "greeter.py", "../outside.md", str(tmp_path / "outside.md")]
    cited = (finding("test_quality", evidence={"filePath": each, "lineRange": "1"}) for each in places)
    feature.review("sprint-1", *cited)
    note = project.write(f"{feature.folder}/escalations/note.md", f"The key is {KEY}.\n")
    note.with_name("link.md").symlink_to(tmp_path / "outside.md")
    page = report(project, code=2)
    assert "Client('[secret]')" in page.text and "The key is [secret]." in page.text
    assert KEY not in page.source and "private-" not in page.source

    project.write(".vcsdd/config.yaml", "feedback: {include_code_snippets: false}\n")
    assert "Client(" not in report(project, code=2).text


def test_a_models_review_with_no_known_price_is_not_shown_as_free(project, monkeypatch):
    with ModelServer() as server:
        server.use(monkeypatch).reply(answer("PASS"))
        assert lay_out(project, "3").run("review", "cart").code == 0
    parts = report(project, "cart").parts
    assert "Unknown: no cost is on record for 1 call." in parts["cost"] and "scripted" in parts["cost"]
    assert "The implementation review passed, and what it judged is unchanged." in parts["proved"]


def test_a_review_and_an_analysis_are_each_paid_for_once(project, monkeypatch):
    with ModelServer() as server:
        server.use(monkeypatch).reply(answer("FAIL", found()), usage={**USAGE, "cost": 0.02})
        advice = {"summary": "One.", "estimated_effort": "small", "failures": []}
        server.reply(advice, usage={**USAGE, "cost": 0.01})
        assert lay_out(project, "3").run("review", "cart").code == 1
        assert [project.run("feedback", "cart").code for _ in range(2)] == [0, 0]
    assert "$0.0300 for 2 calls." in report(project, "cart").parts["cost"]


def test_recorded_costs_are_added_up_for_this_feature_alone(project):
    FeatureFiles(project).left_by_plugin("1a")
    line = '{{"event":"model_analysed","featureName":"{}","model":"small","cost":{}}}\n'.format
    lines = [line("greet", 0.01), line("greet", 0.02), line("other", 5), line("greet", "null")]
    project.write(".vcsdd/history.jsonl", "".join(lines) + lines[0][:40])
    assert "At least $0.0300 for 3 calls, 1 of them with no cost on record." in report(project).parts["cost"]


def test_a_real_feature_with_39_rounds(project, corpus):
    source = corpus / "workspaces/notes-app/.vcsdd/features/ui-editor"
    shutil.copytree(source, project.root / ".vcsdd/features/ui-editor", copy_function=shutil.copyfile)
    page = report(project, "ui-editor")
    assert sum(attributes.get("class") == "round" for _, attributes in page.elements) == 39
    assert "73 moves" in page.parts["path"]


def test_outside_text_stays_text(project):
    with_markup_everywhere(project)
    page = report(project)
    for part in ("rounds", "findings", "past", "trace", "amendments", "escalations"):
        assert MARKUP in page.parts[part]
    assert [tag for tag, _ in page.elements if tag in ("script", "img", "link")] == ["script"]
    assert all(attributes["href"].startswith("#") for tag, attributes in page.elements if tag == "a")
    assert "\x1b" not in page.source and "\u202e" not in page.source


def test_proofs_and_stray_ids_are_shown(project):
    feature = FeatureFiles(project).left_by_plugin("5", proofObligations=[{"id": "PROP-003"}])
    project.write("tests/test_greeter.py", "def test_fr_009_shouts():\n    pass\n")
    for name, command in (("PROP-001", "true"), ("PROP-002", "false")):
        assert project.run("proof", "add", name, feature.name, "--command", command).code == 0
    assert project.run("proof", "run").code == 1
    parts = report(project).parts
    assert "Proofs that hold: PROP-001." in parts["proved"]
    assert "Proofs that fail: PROP-002. Proofs that vcsdd has not run: PROP-003." in parts["not-proved"]
    assert "1 citation of an id that no spec defines FR-009" in parts["trace"]


def test_a_loop_that_stalls_is_shown_as_stopped(project):
    feature = FeatureFiles(project).left_by_plugin("2b")
    feature.checks({"id": "greets", "command": "false"})
    assert feature.run("loop", "--agent", "true").code == 3
    parts = report(project).parts
    assert parts["loop"].startswith("The loop Stopped") and "Human review required." in parts["paused"]
    assert parts["escalations"].startswith("Escalations waiting")


def test_one_features_page_names_the_others_and_the_overview_counts_critical_findings(escalated):
    FeatureFiles(escalated.project, "other").left_by_plugin("3").review("sprint-1", finding("test_quality"))
    assert "1 other feature (other)" in report(escalated.project, "greet").parts["others"]
    overview = report(escalated.project, "--all")
    assert "1 critical finding open" in overview.text
    assert "others" not in overview.parts


def test_a_failed_checks_card_names_its_test(demo):
    assert re.search(r"Failed tests?: \S*test_\w+", report(demo).parts["findings"])
