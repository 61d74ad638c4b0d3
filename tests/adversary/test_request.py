"""What a review request shows, and what `advance` warns of."""

import pytest

from tests.features import FeatureFiles
from tests.gates import greeter

pytestmark = pytest.mark.usefixtures("without_mutants")
OTHERS = "".join(f"def other_{number}(value):\n    return value + {number}\n\n\n" for number in range(3000))
LIBRARY = "def polite(word):\n    return word.title()\n\n\n" + OTHERS
TASKS = """\
- [x] T001 Write `greeter.py` and `tests/test_names.py`
- [x] T002 Delete `old.py`
- [ ] T003 Log
"""


def request(files):
    assert files.run("review", "--request").code == 0
    return files.project.read(f"{files.folder}/reviews/input/request.md")


def test_a_small_change_to_a_large_file_leads_with_its_diff_and_the_code_around_it(project):
    files = FeatureFiles(project)
    project.write("greeter.py", LIBRARY)
    project.write("app.py", "import greeter\n\n\ndef main():\n    print(greeter.greet('all'))\n")
    greeter.start(files)
    greeter.pass_spec_review(files)
    greeter.write_tests(files)
    project.write("greeter.py", LIBRARY + greeter.CODE.replace("Hello, ", "{polite('hello')}, "))
    files.advance("2c", "3")
    page = request(files)
    parts = ["+def greet(name):", "12005  def greet(name):", "FR-001: verified, evidence", "SHALL reject"]
    assert sorted(parts, key=page.index) == parts
    assert "return word.title()" in page and "print(greeter.greet('all'))" in page
    assert "other_1500" not in page and len(page) < 10_000


def test_the_reviewer_and_the_author_are_told_the_same_doubts(project):
    files = FeatureFiles(project)
    greeter.start(files)
    project.write("specs/greet/tasks.md", TASKS)
    greeter.pass_spec_review(files)
    greeter.write_tests(files)
    lazy = greeter.CODE.replace('return f"Hello, {name}"', 'if name == "you":\n        return "Hello, you"')
    project.write("greeter.py", lazy + "\n\ndef farewell(name):\n    raise NotImplementedError\n")
    files.advance("2c")
    assert files.run("approve", "--waive", "FR-002", "--reason", "Checked by eye").code == 0
    warned, page = files.run("advance").stdout, request(files)
    for doubt in ("T003: Log", "T001: tests/test_names.py", "Checked by eye", "greeter.py:4:", "farewell"):
        assert doubt in warned and doubt in page.partition("What vcsdd knows: Each")[2]
    assert "old.py" not in warned


def test_a_repeated_spec_review_leads_with_the_spec_s_diff(project):
    files = FeatureFiles(project).left_by_plugin("1c")
    assert "## The change" not in request(files)
    finding = {"description": "Too slow.", "category": "spec_gap", "severity": "high"}
    project.write("answer.json", {"overallVerdict": "FAIL", "findings": [finding]})
    assert files.run("review", "--record", "answer.json").code == 1
    project.write(files.spec, project.read(files.spec).replace("2 seconds", "1 second"))
    diff = request(files).partition("## The change")[2].partition("## The last round")[0]
    assert '\n-The greeter SHALL answer "Hello, NAME" within 2 seconds.\n+The greeter' in diff


def test_with_no_base_the_request_says_so_and_shows_whole_files(project):
    files = FeatureFiles(project).left_by_plugin("3")
    project.write("greeter.py", greeter.CODE)
    page = request(files)
    assert "no record of the project as it was" in page and "## File: greeter.py" in page


def test_a_change_of_settings_alone_is_shown_with_its_excuse(project):
    files = FeatureFiles(project)
    project.write("limits.toml", "seconds = 5\n")
    project.git("init")
    project.git("add", "limits.toml")
    greeter.start(files)
    greeter.pass_spec_review(files)
    project.write("limits.toml", "seconds = 2\n")
    assert files.run("advance", "--no-new-tests", "Only a setting").code == 0
    files.advance("2c", "3")
    page = request(files)
    assert "limits.toml: modified. No copy" in page and "1  seconds = 2" in page
    assert "sprint 1, --no-new-tests: Only a setting" in page
