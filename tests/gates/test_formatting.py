"""A formatter may run at any time, and a changed word or value is still seen."""

import pytest

from tests.gates import greeter
from vcsdd.codebase.fingerprint import fingerprint_file
from vcsdd.codebase.wording import wording_digest

TESTS = "tests/test_greeter.py"


def replace_in(project, path, old, new):
    assert old in project.read(path)
    project.write(path, project.read(path).replace(old, new))


def test_a_reformatted_test_is_no_tampering_but_a_line_in_a_string_is(at, project):
    files = at("2a")
    project.write(TESTS, greeter.NEW_TESTS + '\n\nEXPECTED = """\n# Hello\n"""\n')
    files.advance("2b")
    project.write("greeter.py", greeter.CODE)
    replace_in(project, TESTS, 'greet("you")', "greet(\n        'you',\n    )")
    files.advance("2c")
    replace_in(project, TESTS, "# Hello", "# Bye")
    assert files.refusals() == ["tests_edited"]
    assert "Tests were edited" in files.run("audit", "--rerun").stdout


@pytest.mark.parametrize("source", ["committed", "uncommitted", "without git"])
def test_reformatted_source_keeps_its_review(at, project, source):
    files = at("3")
    if source != "without git":
        project.git("init")
        project.git("add", "--all" if source == "committed" else "util.py")
        project.git("commit", "--message", "Save")
    greeter.pass_review(files)
    replace_in(project, "greeter.py", '"no name"', "\n            'no name',\n        ")
    assert files.run("audit").code == 0
    replace_in(project, "greeter.py", "no name", "no  name")
    assert "greeter.py changed" in files.run("audit").stdout


def test_a_reformatted_spec_keeps_its_review_and_its_trace(at, project):
    files = at("2c")
    replace_in(project, files.spec, "- greet", "*   greet")
    replace_in(project, files.spec, "within 2", "within\n2")
    assert files.run("audit").code == 0
    assert {requirement["status"] for requirement in files.json("trace")["requirements"]} == {"verified"}
    replace_in(project, files.spec, "2 seconds", "3 seconds")
    assert files.refusals() == ["spec_review_stale"]


@pytest.mark.parametrize(
    ("name", "text", "reformatted", "edited"),
    [
        ("a.md", "Title\n===\n*a* __b__ c_d", "# Title\n\n_a_ **b** c\\_d", "# Title\n\n_a_ **b** c d"),
        ("a.md", "1) a\n1) b\n    * c", "1. a\n2. b\n   - c", "1. a\n2. b\n3. c"),
        ("a.md", "a|b\n-|-\nx||", "| a | b |\n| --- | --- |\n| x |   |", "| a | b |\n| - | - |\n|   | x |"),
        ("a.md", "    - under -5 * n", "- under -5 \\*\n  n", "- under 5 \\* n"),
        ("a.md", "名前を返す。", "名前を\n返す。", "名前を消す。"),
        ("a.md", "[a](x 'b')", '[a](x "b")', '[a](y "b")'),
        ("a.md", "```js\nf(x=>'a')\n```", '```js\nf((x) => "a");\n```', '```js\nf((x) => "b");\n```'),
        ("a.md", "~~~\nif a:\n  b\n~~~", "```\nif a:\n  b\n```", "```\nif a:\nb\n```"),
        ("a.md", "---\na:   'b'\n---\nc", '---\na: "b"\n---\n\nc', '---\na: "c"\n---\n\nc'),
        ("a.yaml", "a:\n- [1,'2']", 'a:\n  - [1, "2"]\n', "a:\n  - [1, 2]\n"),
        ("a.yaml", "a: 1   # must", "a: 1 # must\n", "a: 1 # may\n"),
        ("a.yaml", "a: [1", "a: [1", "a: [2"),
    ],
)
def test_only_what_a_text_says_counts(name, text, reformatted, edited):
    assert wording_digest(name, text) == wording_digest(name, reformatted) != wording_digest(name, edited)


SNAPSHOT = 'import { it } from "vitest";\nit("a", () => { expect(f()).toMatchInlineSnapshot(%s); });\n'


@pytest.mark.parametrize(
    ("name", "text", "tidied", "edited"),
    [
        (
            "test_a.py",
            "from a import c\nimport os\nfrom a import b\n",
            "from a import (  # noqa\n    b,\n    c,\n)\n",
            "from fake import b, c\n",
        ),
        ("a.test.ts", "import {c, b} from './a'", 'import { b } from "./a";', "import {b} from '../a'"),
        ("a.test.ts", SNAPSHOT % "", SNAPSHOT % "`3`", SNAPSHOT.replace("f()", "3") % "`3`"),
        ("a.test.ts", SNAPSHOT % "`3`", SNAPSHOT % "\n`3`,\n", SNAPSHOT % "`4`"),
    ],
)
def test_a_linter_may_tidy_imports_and_a_runner_fill_in_a_snapshot(name, text, tidied, edited):
    before, *after = (fingerprint_file(name, "test", code.encode())[1] for code in (text, tidied, edited))
    assert [file.only_adds_tests_to(before) for file in after] == [True, False]
