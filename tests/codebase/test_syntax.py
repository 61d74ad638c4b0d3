"""What `parse` finds in each language."""

import subprocess
import sys

import pytest

from vcsdd.codebase.syntax import MAX_PARSED_CHARACTERS, parse

# Each file, then its tests and subtests, its functions, its first lines of assertions, and how many imports
# and other statements stand beside the tests.
SAMPLES = {
    "test_cart.py": (
        '''import pytest
LIMIT = """
def test_in_a_string(): pass
"""
@pytest.fixture
def test_data(): return 1
class TestCart:
    def helper(self):
        def test_inner(): pass
    @pytest.mark.parametrize("n", [1])
    async def test_adds(self, n):
        assert total(n)
        with pytest.raises(KeyError): mock.assert_called_once()
''',
        ["TestCart/test_adds"],
        ["test_data", "TestCart.helper", "TestCart.helper.test_inner"],
        [12, 13, 13],
        (1, 3),
    ),
    "cart.test.tsx": (
        """import { a } from 'a'
const b = require('b')
export const view = (n: number) => <b>{n}</b>
describe.skip('cart', () => {
  beforeEach(() => {})
  it('it\\'s a sum', () => { expect(view(1)).not.toBe(expect.any(2)) })
  it.each([[1]])('takes %i', () => { assert.equal(1, 2) })
  test.each`a`(`has ${b}`, async (t) => { await t.test('row ' + a, () => {}) })
  it.todo('later')
})
""",
        ["cart/it's a sum", "cart/takes %i", "cart/has ${b}", "cart/has ${b}/row ${...}", "cart/later"],
        ["view"],
        [6, 7],
        (2, 2),
    ),
    "cart_test.go": (
        """package cart
import "testing"
func TestMain(m *testing.M) {}
func (c *Cart[T]) Total() int { return 1 }
func TestAdds(t *testing.T) {
    t.Run("two rows", func(t *testing.T) { t.Errorf("%s", err.Error()) })
}
func ExampleSilent() {}
func ExampleCart() {
    // Output: 3
}
""",
        ["TestAdds", "TestAdds/two_rows", "ExampleCart"],
        ["TestMain", "Cart.Total", "ExampleSilent"],
        [6],
        (1, 4),
    ),
    "lib.rs": (
        """impl<T> Cart<T> { fn total(&self) {} }
#[cfg(test)]
mod tests {
    use super::*;
    #[tokio::test]
    // Slow.
    #[ignore]
    async fn adds() { assert_eq!(total(1), 2); }
}
""",
        ["tests/adds"],
        ["Cart.total"],
        [8],
        (1, 1),
    ),
    "CartTest.java": (
        """import a.B;
class CartTest {
  @BeforeEach void open() {}
  @Nested class Empty {
    @ParameterizedTest @ValueSource(ints = 1) void adds(int n) { assertThat(n).isEqualTo(1); }
  }
}
""",
        ["CartTest/Empty/adds"],
        ["CartTest.open"],
        [5],
        (1, 1),
    ),
    "CartTests.cs": (
        """using Xunit;
namespace Shop {
  public class CartTests {
    int Helper() => 1;
    [Trait("a", "b"), Fact]
    public void Adds() { Assert.Equal<int>(1, Helper()); }
  }
}
""",
        ["Shop/CartTests/Adds"],
        ["Shop.CartTests.Helper"],
        [6],
        (1, 1),
    ),
    "cart_spec.rb": (
        """require 'cart'
RSpec.describe Cart, 'when empty' do
  def helper; end
  it('adds') { expect(total(1)).to eq 2 }
end
class CartTest < Minitest::Test
  def test_adds
    assert_equal 1, 2
  end
end
""",
        ["Cart when empty/adds", "CartTest/test_adds"],
        ["Cart when empty.helper"],
        [4, 8],
        (1, 1),
    ),
    "CartTest.kt": (
        """import a.B
fun helper() = 1
class CartTest {
    // FR-01
    @Test
    fun `adds up`() {
        assertEquals(1, helper())
    }
}
""",
        ["CartTest/adds up"],
        ["helper"],
        [7],
        (1, 2),
    ),
    "cart_test.cc": ("TEST(Cart, Adds) {\n  EXPECT_EQ(1, 2);\n}\n", ["Adds"], [], [2], (0, 0)),
    "cart.bats": ('@test "adds" {\n  run cart\n}\n', ["adds"], [], [], (0, 0)),
    "cart.feature": ("Feature: Cart\n  Scenario: Adds\n    Given a cart\n", ["Adds"], [], [], (0, 1)),
}


def guarded(source):
    """The digests that guard a test file: those of its tests, and those of everything beside them."""
    beside = [source.digest(part, without=source.tests) for part in (*source.imports, *source.statements)]
    return {test.names: source.digest(test) for test in source.tests}, beside


@pytest.mark.parametrize("path", SAMPLES)
def test_the_parts_of_a_file_are_found(path):
    text, tests, functions, assertions, beside = SAMPLES[path]
    source = parse(path, text)
    assert not source.has_errors
    assert ["/".join(found.names) for found in source.definitions if "test" in found.kind] == tests
    assert [function.qualified_name for function in source.functions] == functions
    assert [assertion.first_line for assertion in source.assertions] == assertions
    assert (len(source.imports), len(source.statements)) == beside


@pytest.mark.parametrize("path", SAMPLES)
def test_a_file_saved_on_windows_is_the_same_file(path):
    text = SAMPLES[path][0]
    clean, saved = parse(path, text), parse(path, "\ufeff" + text.replace("\n", "\r\n"))
    assert (saved.digest(), guarded(saved)) == (clean.digest(), guarded(clean))


def test_a_test_carries_what_is_written_above_and_inside_it():
    source = parse(
        "test_a.py",
        "# Unrelated.\n\nclass TestA:  # Trailing.\n    # FR-01 é\n    @mark.parametrize('n', [1])\n"
        '    def test_a(self):\n        """Adds."""\n        shop.cart.add(1)\n',
    )
    (test,) = source.tests
    assert (test.first_line, test.line, test.last_line) == (4, 6, 8)
    assert (test.comments, test.docstring, test.is_table) == ("# FR-01 é", "Adds.", True)
    assert test.decorators == ("@mark.parametrize('n', [1])",)
    assert test.parents[0].comments == ""
    call = source.calls[-1]
    assert (call.callee, call.name, source.text_of(call)) == ("shop.cart.add", "add", "shop.cart.add(1)")
    assert test.holds(call)


def test_the_innermost_function_holds_a_line():
    source = parse("a.js", "class A {\n  b() {\n    const c = () => {\n      d(() => {})\n    }\n  }\n}\n")
    found = [source.function_at(line) for line in (1, 2, 4, 6)]
    assert [function and function.qualified_name for function in found] == [None, "A.b", "A.b.c", "A.b"]


def test_javascript_titles_are_read_as_the_runner_gives_them():
    source = parse(
        "a.test.js",
        """it.effect('a ' + b + ' c', () => {})
test.skipIf(windows)('\\ud83d\\ude00', shared, () => {})
test('by name', check)
test.beforeEach('no test', () => {})
rows.filter((it) => it.startsWith('no test') && t.test('no test'))
""",
    )
    assert [test.name for test in source.tests] == ["a ${...} c", "\U0001f600", "by name"]


def test_calls_within_a_rust_macro_are_found():
    source = parse("a.rs", "fn a() { assert_eq!(cart.total(1), 2); }")
    assert [call.name for call in source.calls] == ["assert_eq", "total"]


def test_outside_a_test_file_only_an_attribute_makes_a_test():
    assert not parse("a.py", "def test_connection(): pass", is_test_file=False).tests
    before = parse("a.rs", "fn a() {}\nmod t { #[test] fn b() { 1; } }", is_test_file=False)
    after = parse("a.rs", "fn a() {}\nmod t { #[test] fn b() { 2; } #[test] fn c() {} }", is_test_file=False)
    assert [test.name for test in after.tests] == ["b", "c"]
    assert before.digest(without=before.tests) == after.digest(without=after.tests)


@pytest.mark.parametrize(
    ("path", "added"),
    [
        (
            "test_cart.py",
            "    # FR-02\n    def test_b(self): pass\nclass TestMore:\n    def test_c(self): pass\n",
        ),
        ("cart.test.tsx", "describe('more', () => { it('b', () => {}) })\n"),
        ("lib.rs", "#[cfg(test)]\nmod more { #[test] fn b() {} }\n"),
    ],
)
def test_a_new_test_or_group_changes_nothing_else(path, added):
    tests, beside = guarded(parse(path, SAMPLES[path][0]))
    more_tests, still_beside = guarded(parse(path, SAMPLES[path][0] + added))
    assert tests.items() < more_tests.items()
    assert beside == still_beside


def test_skipping_a_group_edits_its_tests():
    running = parse("a.js", "// Never skip.\ndescribe('a', () => { it('b', () => {}) })")
    skipped = parse("a.js", "describe.skip('a', () => { it('b', () => {}) })")
    assert guarded(running)[0] != guarded(skipped)[0]
    assert (running.asks_for_skips, skipped.asks_for_skips) == (False, True)


def test_a_file_with_a_syntax_error_is_still_guarded():
    before, after = (parse("test_a.py", f"def test_a(:\n    assert a == '''\n# {n}\n") for n in (1, 2))
    assert before.has_errors
    assert before.digest() != after.digest()
    assert guarded(before) != guarded(after)


def test_a_syntax_error_elsewhere_edits_no_test():
    sound = "it('a', () => {\n  // Why.\n  b()\n})\n"
    before, after = parse("a.js", sound), parse("a.js", "c(1 2);\n" + sound)
    assert after.has_errors
    assert guarded(before)[0] == guarded(after)[0]


def test_a_deep_tree_needs_no_recursion():
    first, second = (parse("a.js", f"it('a', () => {'[' * 5000}{n}{']' * 5000})") for n in (1, 2))
    assert guarded(first) != guarded(second)


def test_a_file_too_long_to_parse_still_gives_its_tests():
    source = parse("test_a.py", f"DATA = '{'a' * MAX_PARSED_CHARACTERS}'\ndef test_a():\n    pass\n")
    assert [test.name for test in source.tests] == ["test_a"]


def test_a_grammar_loads_only_when_its_language_is_read():
    program = """
import sys
from vcsdd.codebase.syntax import parse
def loaded(): return sorted({name.split(".")[0] for name in sys.modules if name.startswith("tree_sitter")})
source = parse("a.go", "package a")
assert loaded() == []
source.digest()
assert loaded() == ["tree_sitter", "tree_sitter_go"]
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
