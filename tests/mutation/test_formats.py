"""`mutate` for other tools: SARIF, and the report that Stryker's viewer reads."""

import json
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import jsonschema
import pytest

from tests.browser import page  # noqa: F401
from tests.toolchains import node_file

PASSWORD, IN_ENV_FILE, IN_SECRETS_FILE = "x9Kq2vLp7TzR", "Zr8w3NqV51bXk", "quiet words"
FILES = {
    ".env": f"SIGNING={IN_ENV_FILE}\n",
    ".env.py": f'def word():\n    return "{IN_SECRETS_FILE}"\n',
    "shop.py": f"""\
def cost(items):
    return len("🛒") * items - 5


def delivery():
    password = "{PASSWORD}"
    signed = password + "{IN_ENV_FILE}"
    return 3 if signed else 0


def tax():
    return 7
""",
    "test_shop.py": """\
import runpy, shop

def test_fr_001():
    assert shop.cost(30) == 25 and runpy.run_path(".env.py")["word"]()

def test_fr_002():
    assert shop.delivery() is not None
""",
}


@pytest.fixture
def report(change):
    def run(output_format):
        outcome = change({}, FILES, "python -m pytest --junitxml={junit}")("--format", output_format)
        assert outcome.code == 1, outcome.stderr
        assert not [secret for secret in (PASSWORD, IN_ENV_FILE, IN_SECRETS_FILE) if secret in outcome.stdout]
        return json.loads(outcome.stdout)

    return run


def test_sarif_points_to_the_hollow_test_and_to_each_best_survivor(report):
    (run,) = report("sarif")["runs"]

    places = {
        (result["ruleId"], result["level"], place["artifactLocation"]["uri"], place["region"]["startLine"])
        for result in run["results"]
        for place in [result["locations"][0]["physicalLocation"]]
    }
    assert {("hollow", "error", "test_shop.py", 6), ("survivor", "note", "shop.py", 8)} <= places
    assert run["properties"]["passed"] is False


def test_a_stryker_report_fits_its_schema_and_places_each_mutant_on_its_code(report):
    schema = node_file("mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json")

    document = report("stryker")

    jsonschema.validate(document, json.loads(schema.read_text()))
    assert list(document["files"]) == ["shop.py"]
    lines, statuses = document["files"]["shop.py"]["source"].split("\n"), set()
    for mutant in document["files"]["shop.py"]["mutants"]:
        start, end = mutant["location"]["start"], mutant["location"]["end"]
        units = lines[start["line"] - 1].encode("utf-16-le")[2 * start["column"] - 2 : 2 * end["column"] - 2]
        statuses.add((units.decode("utf-16-le"), mutant["status"]))
    assert {("5", "Killed"), ("3", "Survived"), ("7", "NoCoverage")} <= statuses


@pytest.mark.browser
def test_strykers_viewer_shows_the_report(report, page, tmp_path_factory):  # noqa: F811
    site = tmp_path_factory.mktemp("site")
    shutil.copy(node_file("mutation-testing-elements/dist/mutation-test-elements.js"), site / "viewer.js")
    (site / "report.json").write_text(json.dumps(report("stryker")))
    (site / "index.html").write_text(
        '<meta charset="utf-8"><script src="viewer.js"></script>'
        '<mutation-test-report-app src="report.json"></mutation-test-report-app>'
    )
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            page.get_by_role("link", name="shop.py").click()
            page.locator(".mutant.Survived").first.wait_for()
            assert "3" in page.locator(".mutant.Survived").all_inner_texts()
        finally:
            server.shutdown()
