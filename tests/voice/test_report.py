"""The report in each format and language, and what must stay out of it."""

import os
import pty
import re
import subprocess
import sys
import tomllib

import pytest
from markdown_it import MarkdownIt

from tests.model_server import ModelServer
from tests.support import REPOSITORY
from tests.voice.exports import EXAMPLES, analysed, column, csv_text, themes, voice

FORMATS = ("terminal", "markdown", "html", "json")
CONTACTS = {
    "write to first.last+shop@mail.example.co.uk.": "write to [email].",
    "連絡はinfo@example.jpまで": "連絡は[email]まで",
    "ｉｎｆｏ＠ｅｘａｍｐｌｅ．ｊｐ": "[email]",
    "info [at] example.com": "[email]",
    "call +1 (202) 555-0143 today": "call [phone] today",
    "call 202.555.0143": "call [phone]",
    "電話は０９０−１２３４−５６７８です": "電話は[phone]です",
    "since 2025-03-01, in 10.2.3456, for 12000.50": "since 2025-03-01, in 10.2.3456, for 12000.50",
}


@pytest.mark.parametrize("output_format", FORMATS[:3])
@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("en", ["too uncertain to rate", "Not met", "Exit reasons", "Risk: high", "Reply drafts", "“MRR”"]),
        ("ja", ["評価できません", "未達", "解約理由", "リスク：高", "返信の下書き", "「MRR」"]),
    ],
)
def test_the_example_is_reported_in_full(project, output_format, language, expected):
    outcome = project.run("voice", *EXAMPLES, "--format", output_format, "--lang", language)
    assert (outcome.code, outcome.stderr, project.snapshot()) == (0, "", {})
    assert [words for words in expected if words not in outcome.stdout] == []


def test_both_languages_have_every_sentence_with_the_same_values():
    def fields(entry):
        if isinstance(entry, dict):
            return {key: fields(value) for key, value in entry.items()}
        return len(entry) if isinstance(entry, list) else set(re.findall(r"\{(\w+)", entry))

    words = REPOSITORY / "vcsdd/voice/render/words"
    english, japanese = (tomllib.loads((words / name).read_text("utf-8")) for name in ("en.toml", "ja.toml"))
    assert fields(english) == fields(japanese)
    tags = tomllib.loads((REPOSITORY / "vcsdd/voice/words/tags.toml").read_text("utf-8"))
    assert english["topic"].keys() == tags["topic"].keys()


def test_the_same_files_give_the_same_report_in_every_process(project):
    arguments = ("voice", *EXAMPLES, "--format", "json")
    first, second = (project.spawn(*arguments, env={**os.environ, "PYTHONHASHSEED": seed}) for seed in "12")
    assert first.json == second.json


@pytest.mark.parametrize(("name", "start"), [("r.md", "# "), ("r.HTML", "<!doctype"), ("r.json", "{")])
def test_the_files_name_sets_the_format(project, name, start):
    assert project.run("voice", EXAMPLES[0], "-o", name).stdout == ""
    assert project.read(name).startswith(start)


@pytest.mark.parametrize("output", ["a.json", "./a.json", "other.csv", "missing/r.md"])
def test_a_report_never_lands_on_an_export(project, output):
    project.write("a.json", [{"nps": 9}])
    project.write("other.csv", "NPS\n9\n")
    before = project.snapshot()
    assert (project.run("voice", "a.json", "-o", output).code, project.snapshot()) == (2, before)


@pytest.mark.parametrize(("written", "shown"), CONTACTS.items())
def test_contact_details_are_masked(project, written, shown):
    report = analysed(project, column("Comment", [f"Sync fails {written}"]))
    assert themes(report)["sync"]["quotes"][0]["text"] == f"Sync fails {shown}"


@pytest.mark.parametrize("output_format", FORMATS)
def test_contact_details_are_masked_in_every_column(project, output_format):
    contact = "hidden@example.com 202-555-0143"
    headings = ["NPS", f"Comment for {contact}", "Plan", "Exit reason", "Competitor", "Date", "Email"]
    rows = [[9, f"Sync fails {contact}", *[contact] * 5]] * 3 + [[contact, "", "Pro", "", "", "", ""]]
    project.write("a.csv", csv_text([headings, *rows]))
    printed = project.run("voice", "a.csv", "--format", output_format).stdout
    assert "Sync fails" in printed
    assert not re.search("hidden@|0143", printed)


def test_what_people_wrote_stays_text(project):
    text = "<b>bold</b> | [link](http://example.com) *star* \x1b[31m {n}"
    project.write("a.csv", csv_text([["Comment", "Plan"], [f"Sync fails\n# {text}", text], ["Fine", "Pro"]]))
    terminal, markdown, html = (
        project.run("voice", "a.csv", "--format", each).stdout for each in FORMATS[:3]
    )
    for page in (html, MarkdownIt("commonmark").enable("table").render(markdown)):
        assert page.count("&lt;b&gt;bold&lt;/b&gt; | [link](http://example.com) *star* \\x1b[31m {n}") >= 2
        assert "<b>" not in page
    assert "[link](http://example.com) *star* \\x1b[31m {n}" in terminal


def test_a_model_words_the_issues_sees_no_contacts_and_changes_no_figure(project, monkeypatch):
    rows = [["NPS", "Comment"], [2, "Sync fails. Mail hidden@example.com or call 202-555-0143"]]
    by_rules = themes(analysed(project, rows))["sync"]
    advice = [
        {"id": name, "summary": "Notes do not sync.", "action": "Retry."} for name in ("sync", "made-up")
    ]
    with ModelServer() as server:
        server.use(monkeypatch).reply({"themes": advice})
        assert voice(project, "export.csv", "--analyzer", "rules")["analyzer"] == "rules"
        report = voice(project, "export.csv")
    (request,) = server.requests
    assert "Mail [email] or call [phone]" in request.prompt
    assert report["themes"] == [{**by_rules, "summary": "Notes do not sync.", "action": "Retry."}]


def test_a_failing_model_costs_the_report_nothing_unless_it_was_required(project, monkeypatch):
    assert "none is configured" in project.run("voice", EXAMPLES[0], "--analyzer", "llm").stderr
    with ModelServer() as server:
        server.use(monkeypatch)
        fallback, required = (
            project.run("voice", EXAMPLES[0], "--analyzer", each) for each in ("auto", "llm")
        )
    assert (fallback.code, required.code) == (0, 2)
    assert "Using the rules analyser instead" in fallback.stderr
    assert "Issues by priority" in fallback.stdout


def test_progress_shows_on_a_terminal_and_stays_out_of_the_result(project):
    terminal, attached = pty.openpty()
    command = [sys.executable, "-m", "vcsdd", "voice", EXAMPLES[0], "--format", "json"]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=attached, env={**os.environ, "TERM": "xterm"}
    )
    shown = os.read(terminal, 65536)
    os.close(attached)
    os.close(terminal)
    assert b"Reading comments" in shown
    assert done.stdout.startswith(b"{")


def test_without_the_extra_it_says_what_to_install(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    outcome = project.run("voice", EXAMPLES[0])
    assert (outcome.code, ".[voice]" in outcome.stderr) == (2, True)
    assert project.run("voice", "form", "nps", "--post-to", "/answers").code == 0


@pytest.mark.parametrize(
    "address",
    ["example.com/a", "javascript:void(0)", "//example.com", "https://", "https://me:key@example.com", ""],
)
def test_a_form_needs_a_web_address_with_no_password(project, address):
    outcome = project.run("voice", "form", "nps", "--post-to", address)
    assert (outcome.code, outcome.stdout, "--post-to" in outcome.stderr) == (2, "", True)
