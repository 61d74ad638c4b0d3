"""Exports as tools write them and people save them."""

import datetime
import io
import json
import unicodedata

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.voice.exports import analysed, columns_used, csv_text, notes, themes, voice

ROWS = [
    ["Date", "NPS", "Comment", "Plan", "MRR"],
    ["2025-01-15", 10, "Great café, “really” great", "Pro", "1200.50"],
    ["2025-02-20", 3, "Search is slow;\nvery slow", "Pro", "99"],
    ["2025-02-21", 9, "", "Free", "0"],
]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
PLAIN = csv_text(ROWS)


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def with_column(place, values):
    rows = [[*row[:place], value, *row[place + 1 :]] for row, value in zip(ROWS[1:], values, strict=True)]
    return [ROWS[0], *rows]


SAVED_AS = {
    "plain.csv": PLAIN,
    "marked.csv": PLAIN.encode("utf-8-sig"),
    "wide.csv": PLAIN.encode("utf-16"),
    "windows.csv": PLAIN.encode("cp1252"),
    "decomposed.csv": unicodedata.normalize("NFD", PLAIN),
    "semicolons.csv": csv_text(with_column(4, ["1.200,50 €", "99,00 €", "0"]), delimiter=";"),
    "declared.csv": "sep=;\r\n" + csv_text(ROWS, delimiter=";"),
    "tabs.tsv": csv_text(ROWS, delimiter="\t"),
    "titled.csv": csv_text([["Spring survey"], [], *ROWS, [], []]),
    "grouped.csv": csv_text([["Answers", "", "", "Account", ""], *ROWS]),
    "dollars.csv": csv_text(with_column(4, ["$1,200.50", "$99", "$0"])),
    "scientific.csv": csv_text(with_column(4, ["1.2005E+03", "9.9E+01", "0"])),
    "spellings.csv": csv_text(with_column(3, ["Pro", "pro. ", "Free"])),
    "american.csv": csv_text(with_column(0, ["1/15/2025 9:00 AM", "2/20/2025", "2/21/25"])),
    "european.csv": csv_text(with_column(0, ["15.01.2025", "20.02.2025", "21.02.2025"])),
    "worded.csv": csv_text(with_column(0, ["Jan 15, 2025", "20 February 2025", "2025年2月21日"])),
    "list.json": RECORDS,
    "envelope.json": {"count": 3, "data": {"responses": RECORDS}},
    "lines.jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "book.xlsx": workbook(
        Answers=with_column(0, [datetime.datetime(2025, *day) for day in ((1, 15), (2, 20), (2, 21))])
    ),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_way_of_saving_gives_the_same_result(project, name):
    report = voice(project, project.write(name, SAVED_AS[name]))
    assert (report["responses"], report["nps"]["score"]) == (3, 33)
    assert report["dates"] == {"first": "2025-01-15", "last": "2025-02-21"}
    assert [each["responses"] for each in report["segments"]] == [2, 1]
    assert (themes(report)["search"]["revenue"], report["sentiment"]["positive"]) == (99, 2)


def test_shift_jis_is_read(project):
    project.write("a.csv", csv_text([["満足度", "ご意見"], ["不満", "検索が遅いです"]]).encode("cp932"))
    assert themes(voice(project, "a.csv"))["search"]["quotes"][0]["text"] == "検索が遅いです"


def test_qualtrics_has_three_heading_rows_a_group_column_and_previews(project):
    question = "How likely are you to recommend us?"
    rows = [
        ["StartDate", "Status", "ResponseId", "Q1_NPS_GROUP", "Q1"],
        ["Start Date", "Response Type", "Response ID", f"{question} - Group", question],
        [json.dumps({"ImportId": name}) for name in ("startDate", "status", "_id", "QID1_NPS_GROUP", "QID1")],
        ["2025-01-01 10:00:00", "Survey Preview", "R_1", 1, 0],
        ["2025-01-02 10:00:00", "IP Address", "R_2", 3, 10],
        ["2025-01-03 10:00:00", "IP Address", "R_3", 2, 8],
    ]
    report = analysed(project, rows)
    assert (report["nps"]["score"], report["files"][0]["not_counted"]) == (50, {"preview": [4]})
    assert ("nps", 5) in columns_used(analysed(project, rows, "--nps", "Q1"))


def test_surveymonkey_has_two_heading_rows(project):
    rows = [
        ["Respondent ID", "Which do you use?", "", "How satisfied are you?", "Anything else?"],
        ["", "Web", "Phone", "Response", "Open-Ended Response"],
        ["101", "Web", "", "Very satisfied", "Sync is great"],
        ["102", "", "Phone", "Dissatisfied", "N/A"],
    ]
    report = analysed(project, rows)
    assert (report["responses"], report["csat"]["mean"], report["comments"]) == (2, 3.5, 1)


def test_play_console_reviews_leave_out_the_developers_reply(project):
    rows = [
        ["Package Name", "Review Submit Date and Time", "Star Rating", "Review Text", "Developer Reply Text"],
        ["com.example", "2025-03-01T10:00:00Z", 1, "Crashes on start", "We are sorry, please tell us more"],
        ["com.example", "2025-03-02T10:00:00Z", 5, "", ""],
    ]
    report = voice(project, project.write("a.csv", csv_text(rows).encode("utf-16")))
    assert columns_used(report) == [("stars", 3), ("date", 2), ("text", 4)]
    assert (report["csat"]["score"], report["csat"]["from"], report["nps"]) == (50, "stars", None)


def test_a_column_headed_review_is_text_and_not_a_date(project):
    assert columns_used(analysed(project, [["Stars", "Review"], [2, "Broke after 3 days"]])) == [
        ("stars", 1),
        ("text", 2),
    ]


def test_tab_separated_text_may_hold_bare_quotes(project):
    project.write("a.tsv", 'NPS\tComment\n3\t"Fast, they said\n9\tThe 7" screen is fine\n10\tGood\n')
    assert voice(project, "a.tsv")["responses"] == 3


def test_each_sheet_of_a_workbook_is_accounted_for(project):
    project.write("a.xlsx", workbook(Answers=ROWS, Owners=[["Team", "Floor"], ["Sales", 2]]))
    files = voice(project, "a.xlsx")["files"]
    assert [(each["name"], each["responses"], each["not_counted"]) for each in files] == [
        ("a.xlsx [Answers]", 3, {}),
        ("a.xlsx [Owners]", 0, {"unrecognised": [2]}),
    ]


def test_rows_that_are_not_responses_are_counted_and_explained(project):
    headings = ["Response ID", "NPS", "Consent", "Comment"]
    rows = [
        headings,
        ["a", 10, "yes", "Good"],
        [],
        ["b", 0, "no", "Do not store this"],
        ["a", 10, "yes", "Good"],
        headings,
        ["c", 2, "yes", "Slow", "and costly"],
        ["d", 8, "yes", "average"],
        ["Average", 9, "", ""],
    ]
    report = analysed(project, rows)
    reasons = {
        "blank": [3],
        "no_consent": [4],
        "duplicate": [5],
        "heading": [6],
        "overlong": [7],
        "summary": [9],
    }
    assert (report["responses"], report["not_counted"], report["files"][0]["not_counted"]) == (2, 6, reasons)
    printed = project.run("voice", "export.csv").stdout
    assert "Not counted, 1 row: a total or an average, not a response (row 9)." in printed
    assert "Do not store this" not in printed


@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("nps,comment\n(0-10),(text)\n10,Good\n2,Slow\n", {"remark": [2]}),
        ("nps,comment,mrr\n-,,-\n10,Good,5\n2,Slow,7\n", {"remark": [2]}),
        ("nps,mrr\npoints,USD\n10,5\n2,7\n", {"remark": [2]}),
        ("| nps | comment |\n|---|:---:|\n| 10 | Good |\n| 2 | Slow |\n", {"remark": [2]}),
        ("```csv\nnps,comment\n10,Good\n2,Slow\n```\n", {}),
        ("```\nnps\n10\n2\n```\n", {}),
        ("nps,comment\n10,Good\n2,Slow\n# the end\nExported by Surveys on 1 May\n", {"remark": [4, 5]}),
        ("id,nps\nr1,10\nr2,2\nAverage,6\nExported by Surveys on 1 May\n", {"summary": [4], "remark": [5]}),
    ],
    ids=["brackets", "dashes", "units", "markdown", "fence", "one-column-fence", "notes", "total-and-note"],
)
def test_what_stands_around_the_responses_is_not_one(project, text, reasons):
    project.write("a.csv", text)
    report = voice(project, "a.csv")
    assert (report["responses"], report["nps"]["score"], report["files"][0]["not_counted"]) == (2, 0, reasons)


@pytest.mark.parametrize(
    "text",
    [
        "nps,comment\n(no answer),Slow\n10,Good\n2,Slow\n",
        "nps,comment\n3,(see my ticket)\n10,Good\n2,Slow\n",
        "comment,nps\nGood,10\nSlow,2\nI would rather not give a score,\n",
        "survey,score\nnps,10\nnps,2\ncsat,4\n",
    ],
    ids=["unanswered", "aside", "no-score", "another-survey"],
)
def test_an_odd_first_or_last_response_still_counts(project, text):
    project.write("a.csv", text)
    report = voice(project, "a.csv")
    assert (report["responses"], report["not_counted"]) == (3, 0)


def test_a_forms_retry_in_another_file_counts_once_whatever_the_order(project):
    sent = {"responseId": "a1", "survey": "nps", "maxScore": 10, "consent": True}
    project.write("first.jsonl", {**sent, "timestamp": "2025-03-01T23:59:00.000Z", "score": 3})
    project.write("retry.jsonl", {**sent, "timestamp": "2025-03-02T00:01:00.000Z", "score": 10})
    for files in (["first.jsonl", "retry.jsonl"], ["retry.jsonl", "first.jsonl"]):
        report = voice(project, *files)
        assert (report["responses"], report["not_counted"], report["nps"]["score"]) == (1, 1, 100)


def test_equal_answers_with_no_id_are_different_people(project):
    assert analysed(project, [["NPS", "Comment"], *[[10, "Good"]] * 5])["responses"] == 5


def test_one_file_may_hold_several_surveys(project):
    answers = [("nps", 10), ("csat", 2), ("nps", 9), ("ces", 6)]
    project.write("a.json", [{"survey": survey, "score": score} for survey, score in answers])
    report = voice(project, "a.json")
    assert (report["nps"]["score"], report["csat"]["mean"], report["ces"]["mean"]) == (100, 2, 6)
    assert not notes(report)


def test_dates_that_fit_both_orders_are_not_guessed(project):
    rows = [["Date", "NPS"], ["01/02/2025", 9], ["03/04/2025", 2]]
    report = analysed(project, rows)
    assert report["change"] is None
    assert "--date-order" in notes(report)["date_order"]["message"]
    assert analysed(project, rows, "--date-order", "dmy")["change"]["current"]["period"] == "2025-04"


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("a.csv", "", "holds no responses"),
        ("a.csv", "NPS,Comment\n", "holds no responses"),
        ("a.csv", 'NPS,Comment\n9,ok\n3,"never closed\n4,lost\n', "a.csv:3 is not valid CSV"),
        ("a.csv", "Team,Floor\nSales,2\n", "It has 1 'Team', 2 'Floor'"),
        ("a.csv", ",".join("x" * 5001) + "\n1\n", "limit of 5,000 columns"),
        ("a.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(64), "neither text nor an xlsx workbook"),
        ("a.xlsx", workbook(Answers=ROWS)[:400], "not a readable xlsx workbook"),
        ("a.json", "[9, 10]", "Record 1 of a.json is not a JSON object"),
        ("a.jsonl", '{"nps": 9}\n{"nps": 8}\n{"nps": \n', "a.jsonl:3"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_the_cause(project, name, content, complaint):
    project.write(name, content)
    outcome = project.run("voice", name)
    assert (outcome.code, outcome.stdout) == (2, "")
    assert complaint in outcome.stderr


HEADINGS = st.sampled_from(
    ["NPS", "CSAT", "CES", "Rating", "Comment", "Date", "MRR", "Plan", "score", "survey", ""]
)
CELLS = st.one_of(
    st.integers(-1, 11),
    st.sampled_from(
        ["", "NA", "nps", "Very satisfied", "2025-02-30", "1/2/25", "1.2.3", "slow", "遅い", "1,", "²"]
    ),
    st.text(max_size=8),
)


@settings(max_examples=40)
@given(st.lists(HEADINGS, min_size=1, max_size=5), st.lists(st.lists(CELLS, max_size=6), max_size=8))
def test_any_table_is_reported_or_refused(project, headings, rows):
    project.write("a.csv", csv_text([headings, *rows]).encode(errors="replace"))
    outcome = project.run("voice", "a.csv", "--format", "markdown")
    assert (outcome.code, "## What was read" in outcome.stdout) in ((0, True), (2, False))


def test_side_notes_beyond_a_table_drop_no_row_and_add_none(project):
    workbook = openpyxl.Workbook()
    for row in (["NPS", "Comment"], [10, "Good", "Promoters", 1], [2, "Slow"], [None, None, "NPS", 0]):
        workbook.active.append(row)
    workbook.save(project.root / "a.xlsx")
    project.write("gap.csv", "NPS,Comment\n10,Good,,Promoters,1\n2,Slow\n")
    project.write("padded.csv", "NPS,Comment,,\n10,Good,,\n2,Slow,,\n,,,This is a note to myself\n")
    for name in ("a.xlsx", "gap.csv", "padded.csv"):
        report = voice(project, name)
        assert (report["responses"], report["comments"], report["nps"]["score"]) == (2, 2, 0)
