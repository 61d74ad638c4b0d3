"""The page in Chromium: filters, themes, a phone and paper."""

import pytest

from tests.browser import page  # noqa: F401
from tests.features import FeatureFiles, finding
from tests.report.pages import report, with_markup_everywhere

pytestmark = pytest.mark.browser

# The lowest WCAG contrast of any visible text against the nearest painted background.
LOWEST_CONTRAST = """() => {
  const pen = document.createElement("canvas").getContext("2d", {willReadFrequently: true});
  const light = (colour) => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
  };
  const hasWords = (element) => [...element.childNodes].some((node) => node.data?.trim());
  const texts = [...document.querySelectorAll("body :not(script, svg *)")].filter(hasWords);
  return Math.min(...texts.map((each) => {
    const ratio = light(getComputedStyle(each).color) / light(behind(each));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture
def show(page):  # noqa: F811
    """Writes and opens the report. The policy blocking the page's own style or script fails the test."""
    complaints = []
    page.on("console", lambda message: complaints.append(message.text))

    def opened(project, *arguments):
        report(project, *arguments)
        page.goto((project.root / "report.html").as_uri())
        assert not complaints
        return page

    return opened


def shown_findings(within):
    return within.locator(".finding:visible .head b").all_inner_texts()


def test_findings_are_filtered_by_severity_and_phase(demo, show):
    shown = show(demo)
    assert shown_findings(shown) == ["unit-tests", "FIND-001", "FIND-002"]
    shown.get_by_role("checkbox", name="critical").check()
    shown.get_by_role("checkbox", name="medium").press("Space")
    assert shown_findings(shown) == ["unit-tests", "FIND-002"]
    shown.get_by_role("checkbox", name="1a").check()
    assert (shown_findings(shown), shown.get_by_role("status").inner_text()) == ([], "Showing 0 of 3")
    shown.get_by_role("checkbox", name="2a").check()
    assert shown_findings(shown) == ["FIND-002"]


def test_each_feature_has_its_own_filter(escalated, show):
    FeatureFiles(escalated.project, "other").left_by_plugin("3").review("sprint-1", finding("test_quality"))
    first, second = show(escalated.project, "--all").get_by_role("article").all()
    first.get_by_role("checkbox", name="low").first.check()
    assert (shown_findings(first), shown_findings(second)) == (["FIND-003"], ["FIND-001"])


def test_the_next_step_leads_to_its_finding_even_through_a_filter(demo, show):
    shown = show(demo)
    shown.get_by_role("checkbox", name="critical").check()
    shown.locator(".notice").get_by_role("link", name="FIND-001").click()
    assert shown.locator(":target:visible .head b").inner_text() == "FIND-001"


def test_past_findings_are_filtered_and_unfold_to_their_quoted_code(escalated, show):
    past = show(escalated.project).locator("[data-section=past]")
    assert past.locator("li:visible").count() == 5
    past.get_by_role("checkbox", name="critical").check()
    assert past.locator("li:visible summary b").all_inner_texts() == ["FIND-001"] * 2
    code = past.get_by_text("raise ValueError").first
    assert not code.is_visible()
    past.get_by_text("FIND-001").first.click()
    assert code.is_visible()


def test_both_themes_have_readable_contrast(demo, show):
    shown, backgrounds = show(demo), set()
    for scheme in ("light", "dark"):
        shown.emulate_media(color_scheme=scheme)
        backgrounds.add(shown.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert shown.evaluate(LOWEST_CONTRAST) >= 4.5
    assert len(backgrounds) == 2


def test_markup_stays_text_and_a_phone_never_scrolls_sideways(project, show):
    with_markup_everywhere(project)
    shown = show(project)
    assert shown.title() == "greet: vcsdd report"
    shown.set_viewport_size({"width": 320, "height": 640})
    shown.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    assert shown.evaluate("document.documentElement.scrollWidth") == 320
    assert shown.locator(".diagram.upright").is_visible() and not shown.locator(".diagram.wide").is_visible()


def test_the_policy_refuses_any_request(demo, show):
    attempt = "fetch('data:,x').then(() => 'fetched', () => 'refused')"
    assert show(demo).evaluate(attempt) == "refused"


def test_print_is_light_and_unfolds_the_escalation(escalated, show):
    shown = show(escalated.project)
    shown.emulate_media(media="print", color_scheme="dark")
    assert shown.locator(".card").first.evaluate("(card) => getComputedStyle(card).backgroundColor") == (
        "rgb(255, 255, 255)"
    )
    escalation = shown.get_by_text("How to go on")
    shown.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert escalation.is_visible() and not shown.get_by_role("navigation").is_visible()
    shown.evaluate("dispatchEvent(new Event('afterprint'))")
    assert not escalation.is_visible()
