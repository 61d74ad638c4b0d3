"""Which columns are scores, and what the scores come to."""

import pytest

from tests.voice.exports import analysed, column, columns_used, csv_text, notes, voice

RECOMMEND = "How likely are you to recommend us?"


def test_nps_matches_the_publisher(project, corpus):
    report = voice(project, corpus / "surveys/carpentries_longterm_2019.csv")
    assert (report["nps"]["score"], report["nps"]["answers"], report["nps"]["band"]) == (63, 134, "excellent")
    assert len(notes(report)["unanswered"]["rows"]) == 42


def test_csat_matches_the_publisher(project, corpus):
    csat = voice(project, corpus / "surveys/cncf_maintainers_2018h1_gsheets.csv")["csat"]
    assert (csat["mean"], csat["score"]) == (4.18, 76.8)


def test_csat_in_words_matches_the_publisher(project, corpus):
    report = voice(project, corpus / "surveys/cncf_ambassadors_2020h1_surveymonkey.csv")
    assert report["csat"]["distribution"] == {"1": 0, "2": 0, "3": 3, "4": 22, "5": 19}
    assert report["nps"] is None


def test_yes_no_maybe_in_a_real_export_is_a_score_and_no_nps(project, corpus):
    report = voice(project, corpus / "surveys/mybinder_2020_googleforms.csv")
    assert (report["responses"], report["nps"], report["themes"][0]["id"]) == (346, None, "speed")
    assert report["recommend"] == {"score": 80.1, "yes": 270, "maybe": 49, "no": 18, "answers": 337}


@pytest.mark.parametrize(
    ("heading", "answers"),
    [
        ("Would you recommend us?", ["Yes", "yes, often", "Maybe", "No"]),
        ("Would you recommend the course?", ["Definitely", "Probably", "Not sure", "Probably not"]),
        (RECOMMEND, ["Very likely", "Likely", "Neither likely nor unlikely", "Unlikely"]),
        ("友人に勧めたいですか？", ["はい", "はい", "どちらともいえない", "いいえ"]),
    ],
)
def test_a_recommendation_in_words_is_a_score_of_its_own(project, heading, answers):
    report = analysed(project, column(heading, [*answers, "n/a"]))
    assert report["recommend"] == {"score": 50, "yes": 2, "maybe": 1, "no": 1, "answers": 4}
    assert (report["nps"], report["sentiment"]["mean"], list(notes(report))) == (None, 0.25, ["unanswered"])
    printed = project.run("voice", "export.csv").stdout
    assert "Negative: 1 of the 4 responses whose sentiment is known (25.0%)." in printed


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#NAME?", "#¡DIV/0!", "#ДЕЛ/0!", "Err:502", "####"])
def test_a_spreadsheets_error_is_no_answer(project, error):
    report = analysed(project, [["NPS", "MRR", "Comment"], [error] * 3, [10, 5, "Good"], [9, 5, "#love!"]])
    assert (report["nps"]["score"], report["comments"], notes(report)["unanswered"]["rows"]) == (100, 2, [2])


def test_a_question_that_gives_no_score_is_counted_without_its_rare_answers(project):
    ticks = [
        "Docs",
        "Docs, Talks (online, local)",
        "Docs, CI",
        "CI, Talks (online, local)",
        "Talks (online, local)",
    ]
    ticks = [*ticks, "CI, Docs", "CI, Docs, Talks (online, local)", "Docs, Ask Zorblat"]
    rows = [
        ["NPS", "How can we help?", "Which team are you in?"],
        *([9, ticked, f"T{at}"] for at, ticked in enumerate(ticks)),
    ]
    found = notes(analysed(project, rows))
    assert found["counted"]["message"].endswith("Most chosen: Docs (6), Talks (online, local) (4), CI (4).")
    assert found["unused"]["message"] == "Not analysed: column 3 “Which team are you in?”."


@pytest.mark.parametrize(
    ("promoters", "passives", "detractors", "score", "band"),
    [
        (1, 0, 0, 100, "unclear"),
        (1, 7, 0, 13, "unclear"),
        (9, 1, 0, 90, "good"),
        (150, 50, 0, 75, "excellent"),
        (180, 20, 0, 90, "world_class"),
        (0, 7, 1, -13, "needs_improvement"),
        (10, 50, 40, -30, "critical"),
    ],
)
def test_nps_rounds_halves_outwards_and_has_only_a_band_that_its_margin_supports(
    project, promoters, passives, detractors, score, band
):
    nps = analysed(project, column(RECOMMEND, [9] * promoters + [7] * passives + [6] * detractors))["nps"]
    assert (nps["score"], nps["band"]) == (score, band)


def test_the_margin_is_the_textbook_one_for_many_answers_and_never_zero_for_few(project):
    # 1.96 × sqrt((0.5 + 0.2 − 0.3²) / 1000) = 4.8 points
    assert analysed(project, column("NPS", [10] * 500 + [8] * 300 + [0] * 200))["nps"]["margin"] == 5
    assert analysed(project, column("NPS", [10] * 3))["nps"]["margin"] > 50


def test_ces_is_held_against_its_three_targets(project):
    ces = analysed(project, column("How easy was it to get help?", [7, 7, 7, 7, 6, 6, 6, 5, 3, 2]))["ces"]
    assert (ces["mean"], ces["high_effort"], ces["low_effort"]) == (5.6, 20, 80)
    assert ces["targets_met"] == {"mean": True, "high_effort": False, "low_effort": True}


@pytest.mark.parametrize(
    ("heading", "answers", "scale", "scores"),
    [
        (RECOMMEND, ["10 - Extremely likely", "9", "0 (Not at all likely)"], "nps", [10, 9, 0]),
        (RECOMMEND, ["Strongly agree", "8", "9", "Strongly disagree"], "nps", [10, 8, 9, 0]),
        ("npsScore", ["9.0", "8/10", " 7 ", "１０"], "nps", [9, 8, 7, 10]),
        ("友人に勧める可能性は？", ["10点", "8点"], "nps", [10, 8]),
        ("Q3", ["Very satisfied", "satisfied", "Neutral", "Very dissatisfied"], "csat", [5, 4, 3, 1]),
        ("Satisfaction", ["Satisfied", "Somewhat satisfied", "Dissatisfied"], "csat", [5, 4, 1]),
        ("満足度", ["とても満足", "満足", "普通", "不満", "とても不満"], "csat", [5, 4, 3, 2, 1]),
        ("満足度", ["満足している", "やや満足", "あまり満足していない"], "csat", [5, 4, 2]),
        ("Satisfaction (1 = very satisfied, 5 = very dissatisfied)", ["1", "2", "5"], "csat", [5, 4, 1]),
        ("CSAT", ["😄", "😞", "4"], "csat", [5, 1, 4]),
        ("Setup", ["Very easy", "Somewhat easy", "Difficult"], "ces", [7, 5, 2]),
        ("CES", ["とても簡単だった", "やや難しかった", "どちらでもない"], "ces", [7, 3, 4]),
        ("Rating", ["★★★★☆", "5 stars", "1"], "stars", [4, 5, 1]),
    ],
)
def test_answers_are_read_as_people_give_them(project, heading, answers, scale, scores):
    distribution = analysed(project, column(heading, answers))[scale]["distribution"]
    assert [int(score) for score, people in distribution.items() for _ in range(people)] == sorted(scores)


@pytest.mark.parametrize(
    ("heading", "answers", "scale", "note"),
    [
        ("Did a friend recommend us?", ["Yes", "No"], "recommend", "other_scale"),
        (RECOMMEND, [1, 2, 3, 4, 5] * 5, "nps", "doubtful_scale"),
        (f"{RECOMMEND} (1-5)", [4, 5], "nps", "doubtful_scale"),
        ("How satisfied are you?", [10, 9, 8, 4, 5, 3, 5], "csat", "other_scale"),
        ("Score", [5, 1, 4], "nps", "unnamed_score"),
    ],
)
def test_a_lookalike_is_not_a_score_and_the_report_says_why(project, heading, answers, scale, note):
    report = analysed(project, column(heading, answers))
    assert report[scale] is None
    assert heading in notes(report)[note]["message"]


def test_a_bare_score_from_0_to_10_is_taken_for_nps_and_the_report_says_so(project):
    report = analysed(project, column("Score", [10, 9, 3]))
    assert (report["nps"]["score"], list(notes(report))) == (33, ["assumed_nps"])


def test_a_column_headed_nps_is_one_however_low_its_answers(project):
    assert analysed(project, column("NPS", [2] * 30))["nps"]["score"] == -100


def test_answers_off_the_scale_are_left_out_and_listed(project):
    report = analysed(project, [["id", "NPS"], *enumerate([10, 9, 9, 8, 3, 0, 11, -1, "7.5", "NA", ""])])
    assert (report["responses"], report["nps"]["answers"]) == (11, 6)
    assert (notes(report)["off_scale"]["rows"], notes(report)["unanswered"]["rows"]) == ([8, 9, 10], [11, 12])


@pytest.mark.parametrize(("nps", "text"), [("2", "3"), ("Q two", "q THREE"), ("two", "three")])
def test_a_column_is_chosen_by_number_or_heading(project, nps, text):
    report = analysed(
        project,
        [["Q one", "Q two", "Q three"], [1, 10, "Slow"], [2, 9, "Fine"]],
        "--nps",
        nps,
        "--text",
        text,
    )
    assert (report["nps"]["score"], columns_used(report)) == (100, [("nps", 2), ("text", 3)])


def test_a_choice_applies_only_to_the_files_that_it_fits(project):
    project.write("a.csv", csv_text([["id", "Q1"], [1, 10]]))
    project.write("b.csv", csv_text([["id", "Comment"], [1, "Search is slow"]]))
    report = voice(project, "a.csv", "b.csv", "--nps", "2")
    assert (report["nps"]["answers"], report["comments"]) == (1, 1)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--nps", "1"], "does not hold scores from 0 to 10: it has Yes, No"),
        (["--nps", "0"], "names no column"),
        (["--csat", "Recomend"], "Did you mean Recommend?"),
        (["--nps", "Q"], "fits columns 2, 3"),
        (["--nps", "2", "--nps", "3"], "names columns 2 and 3"),
    ],
)
def test_a_wrong_choice_is_refused(project, options, complaint):
    project.write("a.csv", csv_text([["Recommend", "Q", "Q"], ["Yes", 9, 8], ["No", 3, 2]]))
    outcome = project.run("voice", "a.csv", *options)
    assert (outcome.code, outcome.stdout) == (2, "")
    assert complaint in outcome.stderr


def test_of_two_satisfaction_questions_the_overall_one_is_used_and_the_other_named(project):
    report = analysed(project, [["Satisfaction with support", "Overall satisfaction"], [1, 5], [2, 4]])
    assert report["csat"]["score"] == 100
    assert "--csat 1" in notes(report)["also_fits"]["message"]


@pytest.mark.parametrize(
    "headings",
    [
        ["駐車場の満足度", "満足度"],
        ["CSAT for delivery", "Overall satisfaction"],
        ["CSAT 2023", "CSAT 2024"],
        ["CSAT Q4 2023", "CSAT Q1 2024"],
        ["Satisfaction (previous survey)", "Satisfaction with us now"],
    ],
)
def test_of_several_scores_the_overall_and_latest_is_used_and_named_beside_the_figure(project, headings):
    assert analysed(project, [headings, [1, 5], [2, 5]])["csat"]["score"] == 100
    scores = project.run("voice", "export.csv", "--format", "markdown").stdout.partition("What was read")[0]
    assert f"From “{headings[1]}”" in scores.replace("\\", "")
