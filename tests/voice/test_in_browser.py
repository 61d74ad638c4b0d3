"""The forms and the HTML report, in Chromium."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.browser import page  # noqa: F401
from tests.voice.exports import EXAMPLES, themes, voice

pytestmark = pytest.mark.browser
KINDS = ("nps", "csat", "ces", "exit", "widget")


class _Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(200, self.server.form.encode())

    def do_POST(self):
        self.server.posted.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.server.may_answer.wait(10)
        self._answer(self.server.status, b"")

    def _answer(self, status, body):
        self.send_response(status)
        self.send_header("Location", "/login")
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Survey:
    """A site on loopback that serves one form and keeps what it posts."""

    def __init__(self, project, tab, server):
        self.project, self.tab, self.server = project, tab, server

    def open(self, kind, *options, query=""):
        address = f"http://127.0.0.1:{self.server.server_port}"
        self.server.form = self.project.run(
            "voice", "form", kind, "--post-to", f"{address}/in", *options
        ).stdout
        self.tab.goto(f"{address}/{query}")
        return self.tab

    def send(self, choice, comment=""):
        self.tab.get_by_role("radio", name=choice, exact=True).check()
        self.tab.locator("textarea").fill(comment)
        self.tab.get_by_role("checkbox").check()
        self.tab.get_by_role("button").click()
        self.tab.locator("#thanks:visible, [role=alert]:not(:empty)").wait_for()

    def report(self):
        return voice(self.project, self.project.write("answers.jsonl", "\n".join(self.server.posted)))


@pytest.fixture
def survey(project, page):  # noqa: F811
    with ThreadingHTTPServer(("127.0.0.1", 0), _Site) as server:
        server.posted, server.status, server.may_answer = [], 200, threading.Event()
        server.may_answer.set()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield Survey(project, page, server)
        server.shutdown()


def test_what_all_five_forms_post_is_read_back(survey):
    survey.open("nps", query="?segment=Pro")
    survey.send("0", "Sync is broken")
    survey.open("csat", "--lang", "ja")
    survey.send("満足", "検索が便利です")
    survey.open("ces", "--touchpoint", "refund")
    survey.send("3")
    tab = survey.open("exit")
    tab.get_by_label("I am moving to another service").check()
    tab.get_by_label("Which service are you moving to?").fill("Spreadsheets")
    tab.get_by_role("radio", name="No", exact=True).check()
    survey.send("I am moving to another service")
    survey.open("widget")
    survey.send("I need a feature", "An export to PDF")

    report = survey.report()
    assert (report["responses"], report["not_counted"]) == (5, 0)
    assert (report["nps"]["score"], report["csat"]["mean"], report["ces"]["mean"]) == (-100, 4, 3)
    assert (report["segments"][0]["name"], report["touchpoints"][0]["name"]) == ("Pro", "refund")
    exits = report["exits"]
    assert (exits["competitors"], exits["would_return"]) == ({"Spreadsheets": 1}, {"yes": 0, "no": 1})
    export = themes(report)["export"]
    assert (export["channels"], export["stances"]["request"]) == ({"widget": 1}, 1)


@pytest.mark.parametrize(
    ("kind", "choice", "key"),
    [
        ("nps", "5", "nps"),
        ("ces", "1", "ces"),
        ("exit", "It costs too much", "exits"),
        ("widget", "Something else", "comments"),
    ],
)
def test_one_answer_alone_is_read_back(survey, kind, choice, key):
    survey.open(kind)
    survey.send(choice, "Hello there")
    assert survey.report()[key]


def test_the_keyboard_is_enough_and_nothing_is_sent_without_consent(survey):
    tab = survey.open("nps", "--product", '<i>Notes</i> & "co"')
    assert tab.get_by_role("group", name='recommend <i>Notes</i> & "co" to').is_visible()
    for key in ("Tab", "Space", *["ArrowRight"] * 9, "Enter"):
        tab.keyboard.press(key)
    assert tab.get_by_label("What do you like most?").is_visible()
    assert tab.evaluate("document.activeElement.name") == "consent"
    assert survey.server.posted == []
    for key in ("Space", "Tab", "Enter"):
        tab.keyboard.press(key)
    tab.locator("#thanks:focus").wait_for()
    (posted,) = map(json.loads, survey.server.posted)
    assert (posted["score"], posted["consent"]) == (9, True)


def test_a_failed_post_keeps_the_answer_and_its_edited_retry_counts_once(survey):
    tab = survey.open("nps")
    survey.server.status = 503
    survey.send("8", "Kept")
    assert "could not be sent" in tab.get_by_role("alert").inner_text()
    assert tab.locator("textarea").input_value() == "Kept"
    survey.server.status = 200
    tab.get_by_role("radio", name="10").check()
    tab.get_by_role("button").click()
    tab.locator("#thanks").wait_for()
    report = survey.report()
    assert (len(survey.server.posted), report["responses"], report["nps"]["score"]) == (2, 1, 100)


def test_a_retry_after_a_reload_counts_once_and_a_later_answer_is_new(survey):
    tab = survey.open("nps")
    for status, score in ((503, "0"), (200, "10"), (200, "9")):
        survey.server.status = status
        survey.send(score)
        tab.reload()
    report = survey.report()
    assert (report["responses"], report["not_counted"], report["nps"]["score"]) == (2, 1, 100)


def test_the_nps_scale_is_one_row_on_a_phone(survey):
    survey.tab.set_viewport_size({"width": 320, "height": 640})
    boxes = [point.bounding_box() for point in survey.open("nps").locator(".scale label").all()]
    assert len({box["y"] for box in boxes}) == 1 and min(box["width"] for box in boxes) >= 24


def test_a_redirect_to_a_login_page_is_a_failure_that_a_phone_shows(survey):
    survey.tab.set_viewport_size({"width": 320, "height": 480})
    tab = survey.open("exit")
    survey.server.status = 302
    tab.get_by_role("checkbox").check()
    tab.get_by_role("radio").first.check()
    tab.keyboard.press("Enter")
    error = tab.locator("[role=alert]:not(:empty)").bounding_box()
    assert 0 <= error["y"] <= 480 - error["height"]
    assert not tab.locator("#thanks").is_visible()


def test_a_message_of_spaces_is_refused_and_a_slow_post_shows_that_it_is_sending(survey):
    tab = survey.open("widget")
    tab.get_by_role("radio").first.check()
    tab.get_by_role("checkbox").check()
    tab.locator("textarea").fill(" \n\u3000")
    tab.get_by_role("button").click()
    assert tab.evaluate("document.activeElement.validationMessage") == "Please write a message."
    survey.server.may_answer.clear()
    tab.locator("textarea").fill("Sync is broken")
    tab.get_by_role("button").click()
    assert tab.get_by_role("button").inner_text() == "Sending…"
    tab.keyboard.press("Enter")
    survey.server.may_answer.set()
    tab.locator("#thanks").wait_for()
    assert len(survey.server.posted) == 1


@pytest.mark.parametrize("language", ["en", "ja"])
def test_every_control_is_labelled_and_fits_a_phone(survey, language):
    survey.tab.set_viewport_size({"width": 320, "height": 640})
    for kind in KINDS:
        tab = survey.open(kind, "--lang", language)
        labels = tab.locator("input:not([type=hidden]), textarea").evaluate_all(
            "controls => controls.map(control => control.labels[0]?.textContent.trim())"
        )
        assert all(labels), kind
        assert tab.evaluate("[document.documentElement.lang, document.documentElement.scrollWidth]") == [
            language,
            320,
        ]


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_report_draws_its_charts_and_fits_a_phone(survey, language):
    survey.project.run("voice", *EXAMPLES, "--lang", language, "-o", "report.html")
    tab = survey.tab
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.goto((survey.project.root / "report.html").as_uri())
    bars = (
        tab.locator("#scores svg")
        .first.locator("rect")
        .evaluate_all("bars => bars.map(bar => bar.getBBox().height)")
    )
    people = list(voice(survey.project, *EXAMPLES)["nps"]["distribution"].values())
    assert [bar / max(bars) for bar in bars] == pytest.approx(
        [count / max(people) for count in people], abs=0.01
    )
    assert tab.locator("#change").get_by_role("img").count() == 4
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    overflows = tab.locator(".table").evaluate_all(
        "boxes => boxes.map(box => box.scrollWidth - box.clientWidth)"
    )
    assert set(overflows) == {0}
