import re

import pytest

from tests.checks.sample_projects import CAPTURED, CARGO, GO, JEST, VITEST, lay_out
from tests.trace.shop import REQUIREMENTS, column, traced, verify_with, write_checks

# A file with two tests, of which the first passes and cites FR-01, and how a report names the two.
LANGUAGES = {
    "python": (
        "tests/test_a.py",
        "class TestA:\n    @mark.req('FR-01')\n    async def test_a(\n        self,\n    ):\n        pass\n\n"
        "    def test_b(self):\n        pass  # FR-02\n",
        ("tests.test_a.TestA", "test_a[1]", "test_b"),
    ),
    "typescript": (
        "src/a.test.ts",
        "describe('cart', () => {\n  it(\n    'FR-01: it\\'s a sum',\n    () => {},\n  );\n"
        "  // FR-02\n  test.each([1])('takes %i off', () => {});\n});\n",
        ("src/a.test.ts", "cart > FR-01: it's a sum", "cart > takes 1 off"),
    ),
    "javascript table": (
        "src/a.test.js",
        "it('adds FR-01', () => {});\n\nit.each([\n  [1],\n  [2],\n])('FR-02 takes %i off', () => {\n});\n",
        ("src/a.test.js", "adds FR-01", "FR-02 takes 2 off"),
    ),
    "go": (
        "a_test.go",
        "package a\nfunc TestFR01Adds(t *testing.T) {\n}\n\n// FR-02\nfunc TestOff(t *testing.T) {\n}\n",
        ("example.com/shop", "TestFR01Adds", "TestOff/row"),
    ),
    "java": (
        "src/test/java/shop/CartTest.java",
        "class CartTest {\n  /**\n   * FR-01\n   */\n  @Test\n  void adds() {\n  }\n\n"
        "  @Test void fr_02_off() {}\n}\n",
        ("shop.CartTest", "adds()", "fr_02_off"),
    ),
    "c#": (
        "Shop.Tests/CartTests.cs",
        'public class CartTests\n{\n  [Fact]\n  [Trait("req", "FR-01")]\n  public void Adds()\n  {\n  }\n'
        "  [Theory]\n  public void Off(int n)\n  {\n    // FR-02\n  }\n}\n",
        ("Shop.CartTests", "Shop.CartTests.Adds", "Off(n: 1)"),
    ),
    "ruby": (
        "spec/cart_spec.rb",
        "RSpec.describe 'cart' do\n  it 'adds FR-01' do\n  end\n  it 'reduces' do\n    # FR-02\n  end\nend\n",
        ("spec/cart_spec.rb", "cart adds FR-01", "cart reduces"),
    ),
    "unrecognised": (
        "test/cart_tests.erl",
        "fr_01_test() -> ok.\nfr_02_test() -> ok.\n",
        ("test/cart_tests.erl", "fr_01_test", "fr_02_test"),
    ),
}


@pytest.fixture
def spec(project):
    project.write("specs/cart/requirements.md", REQUIREMENTS)
    return project


def outcomes(project):
    return {name: set(found.values()) for name, found in column(project, "outcomes").items()}


def names(project, target="specs/cart"):
    tests = column(project, "tests", target)
    return {name: [test.rpartition("::")[2] for test in found] for name, found in tests.items() if found}


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
@pytest.mark.parametrize("language", LANGUAGES)
def test_tests_are_joined_to_their_results_in_any_language(spec, language, saved):
    file, text, (owner, first, second) = LANGUAGES[language]
    spec.write(file, saved(text))
    verify_with(spec, [(owner, first, "passed"), (owner, second, "failure")])
    assert outcomes(spec) == {"FR-01": {"passed"}, "FR-02": {"failed"}, "FR-10": set()}


@pytest.mark.parametrize(
    ("files", "capture", "file", "passing", "failing"),
    [
        (VITEST, "vitest.xml", "tests/cart.test.js", 'it("passes"', 'it("adds'),
        (JEST, "jest-json.txt", "tests/cart.test.js", 'it("passes"', 'it("adds'),
        (GO, "go-v.txt", "cart/cart_test.go", "func TestPasses", "func TestTable"),
        (CARGO, "cargo.txt", "src/lib.rs", "fn passes", "fn adds"),
    ],
)
def test_real_runners_results_are_joined(spec, files, capture, file, passing, failing):
    lay_out(files, spec.root)
    for opening, name in ((passing, "FR-01"), (failing, "FR-02")):
        spec.write(file, re.sub(rf"{re.escape(opening)}.*", rf"\g<0> // {name}", spec.read(file)))
    spec.write("printed.txt", (CAPTURED / capture).read_text())
    command = "cp printed.txt {junit}" if capture.endswith(".xml") else "cat printed.txt; exit 1"
    write_checks(spec, {"id": "unit", "command": command})
    spec.run("verify", "specs/cart")
    assert outcomes(spec) == {"FR-01": {"passed"}, "FR-02": {"failed"}, "FR-10": set()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '"""Covers\n\nFR-01."""\ndef test_a(): ...\ndef test_b(): ...  # FR-02\n',
            {"FR-01": ["test_a"], "FR-02": ["test_b"]},
        ),
        (
            "class TestIt:\n    # FR-01\n\n    def test_a(s): ...\n    def test_b(s): ...\n\n    # FR-02\n\n"
            "    def test_c(s): ...\ndef test_d(): ...\n",
            {"FR-01": ["test_a", "test_b"], "FR-02": ["test_c"]},
        ),
        (
            'class TestIt:\n    """FR-10"""\n    def test_a(s): ...\ndef test_b(): ...\n',
            {"FR-10": ["test_a"]},
        ),
        (
            "def test_a():\n    '''FR-01 to FR-10'''\n",
            {"FR-01": ["test_a"], "FR-02": ["test_a"], "FR-10": ["test_a"]},
        ),
        ('def test_a():\n    text = """\n# FR-01\n"""\ndef test_b(): ...\n', {"FR-01": ["test_a"]}),
        ("# TODO: FR-01\ndef test_a(): ...\n", {}),
        ("def helper():\n    pass  # FR-01\nNAME = 'FR-02'\ndef test_a(): ...\n", {}),
        ("def test_a():\n    '''NFR-01, FR-010, XFR-02'''\n", {}),
    ],
    ids=["header", "sections", "class", "range", "long string", "todo", "helper", "other ids"],
)
def test_a_citation_speaks_for_the_tests_that_a_reader_would_expect(spec, text, expected):
    spec.write("tests/test_it.py", text)
    assert names(spec) == expected


def test_a_file_named_after_a_requirement_links_all_its_tests(spec):
    spec.write("tests/test_fr_02.py", "def test_a(): ...\ndef test_b(): ...\n")
    assert names(spec) == {"FR-02": ["test_a", "test_b"]}


def test_rust_source_holds_both_code_and_tests(spec):
    spec.write("src/lib.rs", "// FR-01\nfn total() {}\nmod tests {\n    #[test]\n    fn fr_01_adds() {}\n}\n")
    assert column(spec, "code")["FR-01"] == ["src/lib.rs:1"]
    assert names(spec) == {"FR-01": ["fr_01_adds"]}


def test_ignored_files_prose_and_binaries_cite_nothing(spec):
    spec.write(".gitignore", "build/\n")
    for name in ("build/a.py", "node_modules/a/a.js", "README.md", "infra/main.tf"):
        spec.write(name, "# FR-01\n")
    spec.write("a.bin", b"\0 FR-01")
    spec.write("latin.py", b"# caf\xe9 FR-01\n")
    assert column(spec, "code")["FR-01"] == ["infra/main.tf:1", "latin.py:1"]


def test_a_test_file_over_the_limit_is_named(spec):
    spec.write("tests/test_big.py", "#" * 2**21)
    assert "tests/test_big.py is over the limit of 1 MiB" in spec.run("trace", "specs/cart").stderr


def test_cited_ids_that_no_spec_defines_are_reported(spec):
    spec.write("tests/test_it.py", "def test_fr_001_adds(req1): ...\n# FR-99, FR-01, NFR-3, UTF-8\n")
    spec.write("specs/cart/tasks.md", "## Task 1: Do FR-77\n")
    write_checks(spec, {"id": "unit", "command": "true", "requirements": ["FR-88"]})
    assert [tuple(each.values()) for each in traced(spec)["unknown_ids"]] == [
        ("FR-001", "tests/test_it.py:1", "Did you mean FR-01?"),
        ("FR-99", "tests/test_it.py:2", ""),
        ("NFR-3", "tests/test_it.py:2", ""),
        ("FR-77", "specs/cart/tasks.md:1", ""),
        ("FR-88", "specs/cart/acceptance.yaml#unit", ""),
    ]


def test_kiro_numbers_and_openspec_names_are_citations(project):
    project.write(
        ".kiro/specs/a/requirements.md",
        "### Requirement 1\n\n1. It SHALL add.\n\n### Requirement 2\n\n1. X\n",
    )
    project.write("openspec/specs/b/spec.md", "### Requirement: Empty basket\n\nIt SHALL be free.\n")
    project.write(
        "a_test.go", "// Requirements: 2.1\nfunc TestA() {}\nfunc TestEmptyBasket() {}\n// Requirement 7\n"
    )
    assert names(project, ".kiro/specs/a") == {"Requirement 2": ["TestA"]}
    assert names(project, "openspec/specs/b") == {"Empty basket": ["TestEmptyBasket"]}
    assert [each["id"] for each in traced(project, target=".kiro/specs/a")["unknown_ids"]] == [
        "Requirement 7"
    ]
