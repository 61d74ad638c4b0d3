"""What people wrote: its sentiment, categories and themes, and what matters most."""

import pytest

from tests.voice.exports import analysed, column, csv_text, notes, themes, voice

SENTIMENTS = {
    1: [
        "I love the new editor",
        "Not bad at all",
        "It never crashes",
        "No problems so far",
        "Setup was slow, but the product is excellent",
        "I couldn't be happier",
        "とても便利です",
        "悪くないです",
        "問題ありません",
        "動作は遅くない",
        "使いにくくはない",
    ],
    0: ["Where is the settings page?", "It would be great to have dark mode", "ダークモードを追加してほしい"],
    -1: [
        "The app crashes",
        "This is not good",
        "It isn’t very helpful",
        "I don't like it",
        "I can't export my notes",
        "The editor is nice, but sync is terrible",
        "I would not recommend it",
        "読み込みが遅い",
        "便利ではない",
        "あまり良くないです",
        "使いやすくありません",
        "満足していません",
        "デザインは良いですが、よく落ちます",
        "ｴﾗｰが出ます",
    ],
}


@pytest.mark.parametrize(
    ("comment", "side"), [(text, side) for side, texts in SENTIMENTS.items() for text in texts]
)
def test_sentiment_in_english_and_japanese(project, comment, side):
    assert analysed(project, column("Comment", [comment]))["sentiment"]["mean"] == side


def test_the_respondents_score_beats_the_words(project):
    rows = [
        ["NPS", "Comment"],
        [0, "Great, just great. Thanks a lot."],
        [10, "Killer app, no bugs"],
        ["", "Awful"],
    ]
    sentiment = analysed(project, rows)["sentiment"]
    assert (sentiment["positive"], sentiment["negative"], sentiment["from_scores"]) == (1, 2, 2)


@pytest.mark.parametrize(
    ("comment", "category"),
    [
        ("Saving fails with an error", "bug"),
        ("Pages are slow", "performance"),
        ("Please add dark mode", "feature"),
        ("The layout is confusing", "ux"),
        ("Too expensive", "pricing"),
        ("The documentation is unclear", "content"),
        ("It never crashes", "praise"),
        ("保存するとエラーになる", "bug"),
        ("ボタンが見つけにくい", "ux"),
    ],
)
def test_categories(project, comment, category):
    assert analysed(project, column("Comment", [comment]))["categories"] == {category: 1}


def test_an_answer_to_what_should_change_is_a_request_and_not_praise(project):
    search = themes(analysed(project, column("What should we improve?", ["Better search"])))["search"]
    assert (search["stances"]["request"], search["stances"]["praise"]) == (1, 0)


@pytest.mark.parametrize(
    "heading", ["What would you change?", "Any other feedback that you wish to share, or ways to improve?"]
)
def test_having_nothing_to_ask_is_no_request(project, heading):
    content = ["All good", "Nothing - its awesome", "Nope, it works well"]
    silent = [
        "No suggestions",
        "Not at this time!",
        "Nothing I can think of right now.",
        "can't think of any",
    ]
    asking = ["Add a calendar", "Nothing, but more templates would be nice", "Nothing loads, it is slow"]
    report = analysed(project, column(heading, [*content, *silent, "🎈", *asking]))
    assert report["categories"] == {"praise": 3, "other": 1, "feature": 2, "performance": 1}


@pytest.mark.parametrize("heading", ["What would you change?", "What do you like most?"])
def test_answers_to_a_leading_question_show_no_sentiment_and_no_risk(project, heading):
    report = analysed(project, column(heading, ["Sync is awful, so we may cancel", "Search is great"]))
    assert (report["sentiment"], report["retention"], report["comments"]) == (None, None, 2)
    printed = project.run("voice", "export.csv").stdout
    assert "show no overall sentiment" in printed and "Sentiment" not in printed


@pytest.mark.parametrize(
    ("comment", "leaving"),
    [
        ("It disconnects if I switch to another tab", 0),
        ("I cannot cancel my order", 0),
        ("I had to uninstall and reinstall it", 0),
        ("We will switch to another provider", 1),
    ],
)
def test_only_leaving_the_product_is_talk_of_leaving(project, comment, leaving):
    assert analysed(project, [["NPS", "Comment"], [2, comment]])["retention"]["may_leave"] == leaving


def test_an_answer_in_another_script_is_still_a_request(project):
    assert analysed(project, column("What would you change?", ["Тёмная тема"]))["categories"] == {
        "feature": 1
    }


def test_the_grammar_of_an_unknown_language_is_no_theme(project):
    comments = [f"Bad: {thing} bahut dheere hota hai aur band bhi" for thing in ("order", "paisa", "chart")]
    assert analysed(project, column("Comment", comments))["themes"] == []


def test_a_theme_joins_channels_and_languages_and_its_quotes_can_be_traced(project):
    project.write("nps.csv", csv_text([["NPS", "Comment"], [9, "Lovely"], [10, "Nice, but I can't log in"]]))
    project.write("tickets.json", [{"subject": "ログインできません"}])
    login = themes(voice(project, "nps.csv", "tickets.json"))["login"]
    assert (login["channels"], login["stances"]["complaint"]) == ({"nps": 1, "support": 1}, 2)
    assert {(quote["file"], quote["row"]) for quote in login["quotes"]} == {
        ("nps.csv", 3),
        ("tickets.json", 1),
    }


def test_a_recurring_phrase_is_one_theme_spelled_as_people_spell_it(project):
    comments = ["Please add dark mode", "I wish it had a dark mode", "We need dark mode at night"]
    comments += ["ダークモードがほしい", "ダークモードを追加してください", "ダークモードがあると助かる"]
    assert set(themes(analysed(project, column("Comment", comments)))) == {
        "dark-mode",
        "ダークモードが欲しい",
    }


@pytest.mark.parametrize(
    "comment",
    ["@ZipShip vans are awful", "I hated it at Port Meadow", "acme notes is bad", "The mentor scheme is bad"],
)
def test_a_name_is_no_theme(project, comment):
    headings = ["App", "How satisfied are you with the mentor scheme?", "Comment"]
    report = analysed(project, [headings, *[["Acme Notes", 2, comment]] * 4])
    assert (report["themes"], report["no_clear_theme"]) == ([], 4)
    assert "No clear theme: 4 responses" in project.run("voice", "export.csv").stdout


def test_authors_and_fixed_text_stay_out_of_quotes(project):
    rows = [
        ["author", "title", "subject", "text"],
        ["Zorblat Quux", "Zorblat Quux", "Website feedback", "Sync is broken. Regards, zorblat"],
        ["Good Sync", "Good Sync", "Website feedback", "Sync was good, but now it fails to sync"],
        ["Xyzzy", "Xyzzy", "Website feedback", "Sync crashes"],
    ]
    assert {quote["text"] for quote in themes(analysed(project, rows))["sync"]["quotes"]} == {
        "Sync is broken. Regards, [name]",
        "Sync was good, but now it fails to sync",
        "Sync crashes",
    }


def test_praise_gets_no_apology(project):
    rows = [["Stars", "Comment"], [5, "Search killed my worst problem"], [1, "I love it. Export is there."]]
    assert analysed(project, rows)["replies"] == []


def test_five_hundred_angry_free_users_outrank_two_who_pay(project):
    rows = [["NPS", "Comment", "MRR"], *[[1, "Sync is broken", 0]] * 500, *[[5, "Export is broken", 900]] * 2]
    report = analysed(project, rows)
    assert [theme["id"] for theme in report["themes"]] == ["sync", "export"]


@pytest.mark.parametrize(
    ("sync", "export"),
    [
        ([[3, 10]] * 3, [[3, 10]] * 2),
        ([[3, 500]] * 2, [[3, 10]] * 2),
        ([[3, 10]] * 2, [[9, 10]] * 2),
    ],
    ids=["frequency", "revenue", "sentiment"],
)
def test_each_factor_raises_priority(project, sync, export):
    rows = [
        [*row, f"{name} is broken"] for name, group in (("Sync", sync), ("Export", export)) for row in group
    ]
    found = themes(analysed(project, [["NPS", "MRR", "Comment"], *rows]))
    assert found["sync"]["priority"] > found["export"]["priority"] > 0


def test_a_customer_who_writes_twice_pays_once(project):
    rows = [
        ["Customer ID", "MRR", "Comment"],
        ["c1", 100, "Sync is broken"],
        ["c1", 100, "Sync failed again"],
    ]
    assert themes(analysed(project, rows))["sync"]["revenue"] == 100


@pytest.mark.parametrize(
    ("heading", "amounts", "is_added"),
    [
        ("MRR", ["$100", "¥9,000"], False),
        ("MRR", ["$100", "50 USD"], True),
        ("MRR CAD", ["$100", "50"], True),
    ],
)
def test_revenue_is_added_only_in_one_currency(project, heading, amounts, is_added):
    report = analysed(project, [[heading, "Comment"], *([amount, "Sync is broken"] for amount in amounts)])
    assert (themes(report)["sync"]["revenue"] == 150) == is_added
    assert ("unlike_revenue" in notes(report)) != is_added


def test_a_rare_but_urgent_issue_is_p1_and_one_urgent_ticket_among_many_is_not(project):
    rows = [["Priority", "Comment"], *[["normal", "Search is bad"]] * 40, ["urgent", "Search is bad"]]
    found = themes(analysed(project, [*rows, ["", "I was charged twice"]]))
    assert (found["billing"]["level"], found["billing"]["urgent"], found["search"]["urgent"]) == (
        "P1",
        True,
        False,
    )


def test_segments_have_their_own_scores_and_top_issue(project):
    rows = [["Region", "NPS", "Comment"], *[["North", 2, "Sync is broken"]] * 4, *[["South", 10, ""]] * 3]
    report = analysed(project, rows, "--segment", "Region")
    segments = [(each["name"], each["nps"]["score"], each["top_issue"]) for each in report["segments"]]
    assert segments == [("North", -100, "sync"), ("South", 100, None)]
    assert report["retention"]["segments"] == {"North": 100}


def test_the_latest_period_is_compared_with_the_one_before(project):
    rows = [["Date", "NPS", "Comment"], *[["2025-03-10", 10, "Great search"]] * 20]
    rows += [["2025-04-10", 2, "Sync is broken"]] * 10 + [["2025-05-11", 2, "Sync is broken"]] * 10
    by_month = analysed(project, rows)["change"]
    assert (by_month["previous"]["period"], by_month["nps"], by_month["nps_beyond_margin"]) == (
        "2025-04",
        0,
        False,
    )
    report = analysed(project, rows, "--period", "quarter")
    assert (report["change"]["nps"], report["change"]["nps_beyond_margin"]) == (-200, True)
    assert {name: theme["trend"] for name, theme in themes(report).items()} == {
        "sync": "up",
        "search": "down",
    }


def test_an_earlier_export_is_compared_with_but_not_counted(project):
    project.write("old.csv", csv_text(column("NPS", [0, 10])))
    report = analysed(project, column("NPS", [10, 9, 8, 10]), "--previous", "old.csv")
    assert (report["responses"], report["change"]["nps"]) == (4, 75)


def test_exit_reasons_are_grouped(project):
    rows = [
        ["Why are you cancelling?", "MRR", "Would you return?", "Competitor"],
        ["Too expensive", 50, "Yes", ""],
        ["予算が削減された", 70, "No", ""],
        ["Switching to another tool", 10, "Yes", "Spreadsheets"],
        ["The project ended", 5, "", ""],
    ]
    exits = analysed(project, rows)["exits"]
    reasons = [(each["name"], each["people"], each["revenue"]) for each in exits["reasons"]]
    assert reasons == [("pricing", 2, 120), ("competitor", 1, 10), ("situation", 1, 5)]
    assert (exits["competitors"], exits["would_return"]) == ({"Spreadsheets": 1}, {"yes": 2, "no": 1})


def test_the_hand_off_counts_who_may_leave_and_each_kind_of_comment_gets_a_draft(project):
    rows = [
        ["NPS", "MRR", "Comment"],
        [2, 100, "Sync crashes. We will cancel."],
        [5, 40, "The price is awful"],
        [8, 10, "Please add an export"],
        [10, 10, "Search is wonderful, and I will not cancel my plan"],
    ]
    report = analysed(project, rows)
    retention = report["retention"]
    assert (retention["risk"], retention["may_leave"], retention["revenue_at_risk"]) == ("high", 1, 140)
    assert [reply["kind"] for reply in report["replies"]] == ["bug", "negative", "request", "praise"]
    assert "export" in report["replies"][2]["draft"]
