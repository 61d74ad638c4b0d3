import pytest

from tests.features import finding

ROUND = ".vcsdd/features/greet/reviews/sprint-1/output"
STATE = ".vcsdd/features/greet/state.json"


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        (f"{ROUND}/findings/FIND-002.json", '{"findingId": ', "FIND-002.json:1:15 is not valid JSON"),
        (f"{ROUND}/verdict.json", '{"mood": "grim"}', "verdict of"),
        (
            STATE,
            '{\n<<<<<<< HEAD\n"a": 1\n=======\n"a": 2\n>>>>>>> b\n}',
            "state.json:2 has a merge-conflict",
        ),
        (STATE, '{"currentPhase": "7"}', "currentPhase is '7'"),
        (STATE, "[]", "state.json must hold a JSON object"),
        (STATE, '{"currentPhase": "3", "gates": []}', "gates must be an object"),
        (".vcsdd/features/greet/vcsdd.json", '{"format": 99}', "from a newer vcsdd"),
        (".vcsdd/config.yaml", "feedbak: {}", "Did you mean feedback?"),
        (".vcsdd/config.yaml", "llm:\n\tmodel: x", "config.yaml:2:1"),
        (".vcsdd/config.yaml", "llm: {}\nllm: {}", "gives `llm` a second time"),
        ("specs/greet/requirements.md", b"# A\n\0B\0", "requirements.md is not text"),
        ("specs/greet/acceptance.yaml", "checks: [{id: a, type: magic}]", "acceptance.yaml"),
    ],
)
def test_one_message_names_the_file_and_nothing_changes(at_review, project, file, content, said):
    at_review.review("sprint-1", finding("spec_gap"))
    project.write(file, content)
    before = project.snapshot()
    outcome = at_review.run("feedback", "--apply")
    assert (outcome.code, outcome.stdout, project.snapshot()) == (2, "", before)
    assert said in outcome.stderr


def test_with_json_the_error_is_the_one_document(project):
    outcome = project.run("feedback", "nowhere", "--format", "json")
    assert (outcome.code, outcome.json["error"]["code"]) == (2, "bad_input")


@pytest.mark.parametrize("name", ["../up", "a/b", "Big Name", "x", ""])
def test_a_feature_name_is_never_a_path(project, name):
    assert (project.run("init", name).code, list(project.root.parent.rglob("*"))) == (2, [project.root])


def test_terminal_escapes_in_a_finding_are_shown_not_obeyed(at_review):
    at_review.review("sprint-1", finding("spec_gap", description="Wipe \x1b[2J the \x1b]0;title\x07 screen"))
    for command in (["feedback", "--apply"], ["status"], ["feedback", "--agent-format", "cursor"]):
        shown = at_review.project.spawn(command[0], "greet", *command[1:]).stdout
        assert "\x1b" not in shown
        assert "\\x1b[2J" in shown


def test_a_key_that_a_reviewer_quotes_is_neither_shown_nor_saved(at_review, project, monkeypatch):
    key = "sk-test-" + "a1B2" * 8
    monkeypatch.setenv("OPENAI_API_KEY", key)
    at_review.review("sprint-1", finding("spec_gap", description=f"FR-001 leaks {key} in a log."))
    outcomes = [at_review.run("status"), at_review.run("feedback", "--apply", "--analyzer", "rules")]
    assert [key in each.stdout + each.stderr for each in outcomes] == [False, False]
    assert [name for name, data in project.snapshot().items() if key.encode() in data] == [
        f"{ROUND}/findings/FIND-001.json"
    ]


def test_config_as_windows_saves_it_reads_the_same(at_review, project):
    project.write(
        ".vcsdd/config.yaml", '\ufeffLimits:\r\n  3: " 1"  \r\nFeedback:\r\n  Max-Suggestions: "5"\r\n'
    )
    at_review.review("sprint-1", finding("naming"))
    assert at_review.run("feedback").code == 3


def test_a_named_review_with_no_verdict_is_no_all_clear_for_a_bare_spec(project):
    project.write("specs/bare/requirements.md", "### FR-01: Greet\n")
    project.write("review/verdict.md", "Verdict: CONDITIONAL\n")
    outcome = project.run("feedback", "specs/bare", "--review", "review")
    assert (outcome.code, outcome.stdout) == (2, "")
    assert "cannot be told" in outcome.stderr


def test_the_report_says_when_a_review_contradicts_itself(at_review, project):
    verdict = {"overallVerdict": "PASS", "dimensions": {"spec_fidelity": "FAIL"}}
    project.write(f"{ROUND}/verdict.json", verdict)
    refused = at_review.run("feedback")
    assert refused.code == 2
    assert "the verdict is PASS although spec_fidelity failed" in refused.stderr

    project.write(f"{ROUND}/verdict.json", verdict | {"humanOverride": True})
    assert "Note: the verdict is PASS although spec_fidelity failed" in at_review.run("feedback").stdout


def test_a_key_pasted_into_the_config_is_refused_and_not_printed(at_review, project):
    project.write(".vcsdd/config.yaml", "llm: {model: any, api_key_env: made-up-key}")
    at_review.review("sprint-1", finding("spec_gap"))
    outcome = at_review.run("feedback")
    assert outcome.code == 2
    assert "name of a variable" in outcome.stderr and "made-up-key" not in outcome.stderr


@pytest.mark.parametrize("count", [2, 2.0, "2"])
def test_a_count_is_read_however_json_spells_it(files, count):
    feature = files.left_by_plugin("3", sprintCount=count)
    assert "sprint 2" in feature.run("status").stdout
