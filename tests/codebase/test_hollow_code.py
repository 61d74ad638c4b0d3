"""Reading alone finds tests that assert nothing, commands that cannot fail, stubs and copied literals."""

import random
import subprocess

import pytest

from vcsdd.codebase.hollow_commands import cannot_fail
from vcsdd.codebase.hollow_tests import asserts_nothing
from vcsdd.codebase.stubs import stubs
from vcsdd.codebase.syntax import parse
from vcsdd.codebase.written_tests import WrittenTest

FRAMES = {
    "py": "def test_a(self):\n    BODY\n",
    "ts": "test('a', async (t) => { BODY })",
    "go": "package a\nfunc TestA(t *testing.T) { BODY }",
    "rs": "#[test]\nfn a() { BODY }",
    "java": "class A { @Test void a() { BODY } }",
    "cs": "class A { [Fact] public void B() { BODY } }",
    "rb": "it 'a' do\n BODY\nend",
}


def written(suffix, text):
    source = parse(f"test_a.{suffix}", text)
    return WrittenTest(f"test_a.{suffix}", source.tests[0], source)


def framed(suffix, body):
    return written(suffix, FRAMES[suffix].replace("BODY", body))


@pytest.mark.parametrize(
    ("suffix", "hollow", "sound"),
    [
        ("py", "pass", "import shop"),
        ("py", "assert True", "assert LIMIT == 20"),
        ("py", "self.assertEqual(1, 1)", "self.assertValid(1)"),
        ("py", "x = [1]; assert len(x) == 1", "assert self.total == 1"),
        ("py", "print('ok')", "subprocess.run(['shop'], check=True)"),
        ("py", "a = 'A b'.lower().split(); assert a[0] == 'a'", "a = shop.tags('A'); assert a.pop() == 'a'"),
        ("py", "cart = Mock(return_value=1); assert cart.total()", "assert cart.total(cart=1)"),
        ("py", "a = MagicMock(); a.b.return_value = 1; assert a.b()", "a = Mock(wraps=shop); assert a.b()"),
        ("ts", "const f = vi.fn().mockReturnValue(1); expect(f()).toBe(1)", "expect(f()).toEqual({f: 1})"),
        ("ts", "expect('A'.toLowerCase()).toBe('a')", "expect(['A'].map(tag).pop()).toBe('a')"),
        ("ts", "", "await import('./shop')"),
        ("ts", "expect(1).not.toBe(2)", "expect('a').toMatchSnapshot()"),
        ("ts", "const a = 1; assert.ok(a)", "expect(send).toHaveBeenCalled()"),
        ("ts", "t.assert.equal(1, 1)", "expect(equal(1, 1)).toBe(true)"),
        ("go", 'if 1 != 1 { t.Fatal("no") }', 'sum := sum(1); if sum != 1 { t.Fatal("no") }'),
        ("go", 't.Log("ok")', "check(t)"),
        ("rs", "assert_eq!(2 + 2, 4);", "assert_eq!(add(2, 2), 4);"),
        ("java", "assertTrue(true);", "assertEquals(20, Cart.LIMIT);"),
        ("cs", "Assert.Equal(1, 1);", "Assert.NotNull(new Cart());"),
        ("rb", "expect(1).to eq(1)", "is_expected.to be_nil"),
        ("rb", "", "`shop`"),
    ],
)
def test_a_test_is_hollow_only_if_nothing_in_it_leads_elsewhere(suffix, hollow, sound):
    assert asserts_nothing(framed(suffix, hollow))
    assert not asserts_nothing(framed(suffix, sound))


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("py", "def test_a(checked_server): pass"),
        ("py", "@pytest.mark.usefixtures('checked')\ndef test_a(): pass"),
        ("py", "class A:\n def tearDown(self): assert clean()\n def test_a(self): pass"),
        ("ts", "afterEach(() => expect(leaks()).toBe(0)); test('a', () => {})"),
        ("ts", "test('a', checkEverything)"),
        ("java", "@SpringBootTest class A { @Test void loads() {} }"),
        ("kt", "@Test\nfun a() {\n}"),
    ],
)
def test_a_test_that_may_assert_elsewhere_is_not_hollow(suffix, text):
    assert not asserts_nothing(written(suffix, text))


@pytest.mark.parametrize(
    "command",
    ["true", ":", "exit 0", "echo 'a; false'", "x || true", "x; true", "(x) || exit 0", "x &", "sh -c true"],
)
def test_a_command_that_cannot_fail(command):
    assert cannot_fail(command)


@pytest.mark.parametrize(
    "command",
    [
        *("x", "x && echo ok", "x || exit 1; true", "set -e\nx\necho ok", "echo a | grep b", "x '||' true"),
        *("x; exit $?", "if x; then exit 1; fi; true", "a=$(x)", "pytest; echo done", "true; (x)"),
    ],
)
def test_a_command_that_can_fail(command):
    assert not cannot_fail(command)


def test_the_shell_agrees_that_a_command_cannot_fail():
    generator = random.Random(1)
    steps = ["true", "false", "exit 0", "exit", "echo", "set -e", "(false)"]
    joints = [" && ", " || ", "; ", "\n", " | "]
    for _ in range(300):
        command = "".join(generator.choice(steps) + generator.choice(joints) for _ in range(3))
        command += generator.choice(steps)
        if cannot_fail(command):
            assert subprocess.run(["sh", "-c", command], capture_output=True).returncode == 0, command


@pytest.mark.parametrize(
    ("suffix", "stub", "finished"),
    [
        ("py", "def f(a):\n 'Doc.'\n pass", "@click.group()\ndef f(): pass"),
        ("py", "class A:\n def f(self): raise NotImplementedError", "class A(Protocol):\n def f(self): ..."),
        (
            "py",
            "def f(a):\n return 0  # TODO",
            "class A:\n def f(s): raise NotImplementedError\nclass B(A): 1",
        ),
        (
            "ts",
            "const f = () => { throw new Error('not implemented') }",
            "function f() { throw new E('no') }",
        ),
        ("go", 'package a\nfunc F() int { panic("TODO") }', "package a\nfunc (a A) Close() {}"),
        ("rs", "fn f() -> u8 { todo!() }", "trait A { fn f() -> u8 { unimplemented!() } }"),
        ("java", "class A { int f() { return 0; /* TODO */ } }", "class A { A() {} }"),
        ("cs", "class A { int F() => throw new NotImplementedException(); }", "interface A { int F(); }"),
        ("rb", "def f\n raise NotImplementedError\nend", "def f\n 3\nend"),
    ],
)
def test_stubs_are_told_from_code_that_is_empty_on_purpose(suffix, stub, finished):
    assert len(stubs(f"a.{suffix}", stub)) == 1
    assert stubs(f"a.{suffix}", stub, lines=[9]) == []
    assert stubs(f"a.{suffix}", finished) == []
