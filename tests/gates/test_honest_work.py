"""Tests as people really write them, and features that share a project: no gate may refuse these."""

import pytest

from tests.features import FeatureFiles
from tests.gates.greeter import CODE, NEW_TESTS, OLD_TEST

CONFTEST = "import pytest\nfrom greeter import greet\n\n\n@pytest.fixture\ndef hello():\n    return greet\n"
IN_A_CLASS = """\
class Test{}:
    @pytest.mark.parametrize(
        "name",
        ["{}"],
        ids=["first"],
    )
    def test_greets(self, name):
        assert greet(name) == "Hello, you"
"""
VITEST = r"""
describe('greet', () => {
  it('doesn\'t shout', () => {})
  it.todo('later')
  it.each([
    ['a'],
  ])('greets %s (%#)', () => {})
  it(
    "is wrapped",
    () => {},
  )
  for (const n of [1]) {
    it('case ' + n, () => {})
  }
})
"""
GO = """
func TestMain(m *testing.M) {
}
func Testify() {
}
func ExampleGreet() {
}
func TestGreet(t *testing.T) {
}
"""


def test_a_conftest_that_cannot_import_its_subject_yet_is_red(at, project):
    files = at("2a")
    project.write("tests/conftest.py", CONFTEST)
    project.write("tests/test_greeter.py", "def test_greets(hello):\n    assert hello('a') == 'Hello, a'\n")
    files.advance("2b")
    assert files.refusals() == ["tests_failing"]
    project.write("greeter.py", CODE)
    project.write("pytest.ini", "[pytest]\naddopts = -k 'not shout'\n")
    assert files.refusals() == ["tests_edited", "tests_dropped"]
    (project.root / "pytest.ini").unlink()
    files.advance("2c")


def test_fixtures_and_tests_written_to_be_skipped_are_not_owed_and_a_class_may_be_added(at, project):
    files = at("2a")
    unrun = "@pytest.fixture\ndef test_client(): ...\n"
    unrun += "@pytest.mark.skipif(True, reason='')\ndef test_on_mac(): ...\n"
    written = NEW_TESTS + unrun + IN_A_CLASS.format("One", "you")
    project.write("tests/test_greeter.py", written)
    project.write("tests/.test_greeter.py.swp", "left by an editor")
    project.write("tests/__snapshots__/a.snap", "exports[`a`] = 1;\n")
    files.advance("2b")
    (project.root / "tests/.test_greeter.py.swp").unlink()
    project.write("tests/__snapshots__/a.snap", "exports[`a`] = 1;\nexports[`b`] = 2;\n")
    project.write("greeter.py", CODE)
    project.write("tests/test_greeter.py", written + IN_A_CLASS.format("Two", "you"))
    files.advance("2c")
    project.write("tests/test_greeter.py", written + IN_A_CLASS.format("Two", "me"))
    assert "tests/test_greeter.py (TestTwo::test_greets)" in files.run("advance").stdout


@pytest.mark.parametrize(
    ("file", "text", "reported"),
    [
        ("greet.test.ts", VITEST, ["greets a (0)", "is wrapped", "greet > doesn't shout", "greet > case 1"]),
        ("greet_test.go", GO, ["TestGreet"]),
    ],
    ids=["vitest", "go"],
)
def test_only_what_a_runner_will_run_is_owed(at, project, file, text, reported):
    def report(*cases):
        old = '<testcase classname="tests.test_util" name="test_shout"/>'
        project.write("report.xml", f"<testsuite>{old}{''.join(cases)}</testsuite>")

    files = at("2a")
    project.write(".vcsdd/config.yaml", "tests: {command: 'cp report.xml {junit}'}")
    project.write(file, text)
    report(f'<testcase classname="{file}" name="{file}"><failure/></testcase>')
    files.advance("2b")
    passed = [f'<testcase classname="{file}" name="{name}"/>' for name in reported]
    todo = f'<testcase classname="{file}" name="greet > later"><skipped/></testcase>'
    report(*passed[1:], todo)
    assert files.refusals() == ["tests_dropped"]
    report(*passed, todo)
    files.advance("2c")


def test_a_rust_module_of_tests_is_guarded_like_any_test_file(at, project):
    files = at("2a")
    project.write("tests/test_greeter.py", NEW_TESTS)
    project.write("src/cart/tests.rs", "#[test]\nfn totals() {\n    assert_eq!(total(), 3);\n}\n")
    files.advance("2b")
    project.write("greeter.py", CODE)
    project.write("src/cart/tests.rs", "#[test]\nfn totals() {\n}\n")
    assert files.refusals() == ["tests_edited"]


def test_new_expected_data_makes_an_old_test_red(at, project):
    files = at("1c")
    project.write("tests/expected.txt", "A")
    project.write("tests/test_util.py", OLD_TEST.replace("'A'", "open('tests/expected.txt').read()"))
    files.review("spec")
    files.advance("2a")
    project.write("tests/expected.txt", "A!")
    files.advance("2b")


def test_one_features_red_tests_neither_open_nor_block_anothers_gates(at, project):
    greet, wave = at("2a"), FeatureFiles(project, "wave")
    wave.run("init")
    wave.write_spec().advance("1b", "1c")
    wave.review("spec")
    wave.advance("2a")
    project.write("tests/test_greeter.py", NEW_TESTS)
    greet.advance("2b")
    assert wave.refusals() == ["no_failing_test"]
    project.write("tests/conftest.py", "SHARED = 1\n")
    same_name = "test_fr_001_greets_by_name"
    project.write(
        "tests/test_waver.py", f"from waver import wave\n\n\ndef {same_name}():\n    assert wave()\n"
    )
    wave.advance("2b")
    project.write("greeter.py", CODE)
    project.write("waver.py", "def wave():\n    return False\n")
    greet.advance("2c", "3")
    assert wave.refusals() == ["tests_failing"]
    project.write("waver.py", "def wave():\n    return True\n")
    wave.advance("2c")
    own = list(project.read_json(f"{wave.folder}/vcsdd.json")["evidence"]["tests"])
    assert own == [f"tests/test_waver.py::{same_name}"]
