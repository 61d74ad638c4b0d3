"""A digest ignores what a formatter changes, and nothing else."""

import ast
import io
import random
import shutil
import subprocess
import sys
import tokenize
from pathlib import Path

import pytest

import vcsdd
from tests.codebase.test_syntax import SAMPLES
from tests.toolchains import node_program
from vcsdd.codebase.syntax import parse

SAME = [
    ("py", "a = ('b' \"c\")  # d", 'a = "bc"'),
    ("py", "a = 'it\\'s \\xAB'; b = 0XFF + 1.E+3", 'a = "it\'s \\xab"\nb = 0xff + 1.0e3'),
    ("py", "a = f'{b+1!r:>{c}}' '{'", 'a = f"{b + 1!r:>{c}}{{"'),
    ("py", "for (a, b) in (c): del (a), b", "for a, b in c:\n\tdel a, b"),
    ("py", "a: b[c] | d | e  # f", "a: (\n  b[c] | d | e  # f\n)"),
    ("py", "a = 1,", "a = (1,)"),
    ("py", "f(a for a in b)", "f(\n  (a for a in b),\n)"),
    ("py", "with a as b, \\\n c: pass", "with (\n  a as b,\n  c,\n):\n  pass"),
    ("py", "with a, b: pass", "with (a, b): pass"),
    ("py", "class A():\n  ''' B.\n\n  C. \n  '''", 'class A:\n    """B.\n\n    C."""'),
    ("py", "from a import b, c", "from a import (\n  b,\n  c,\n)"),
    ("py", "from a import c as d, b", "from a import (b, c as d)"),
    ("ts", "import { c, type B, a as e } from 'a'", 'import { a as e, type B, c, } from "a";'),
    ("js", "const a = b => ({'c': .50, d: new E})", "const a = (b) => ({ c: 0.5, d: new E(), });"),
    ("js", ";[a] = b && (c && /d/ig)", "[a] = b && c && /d/gi;"),
    ("js", "for (;a;) b()", "for (; a; ) b();"),
    ("jsx", "<a b='c'>d e <f/></a>", '(\n<a b="c">\n  d\n  e{" "}\n  <f />\n</a>\n);'),
    ("ts", "type A = 'b' | {c: 1, d: 2}", 'type A =\n  | "b"\n  | { c: 1; d: 2; };'),
    ("ts", "a<typeof import('b')>()\nlet c", 'a<typeof import("b")>();\nlet c;'),
    ("ts", "interface A {\n  b: C\n  in_stock: D\n}", "interface A { b: C; in_stock: D }"),
    ("ts", "a = await b() as C as D; e = !f as G", "a = (await b()) as C as D; e = (!f) as G"),
    ("py", "# a\rb = 1", "b = 1"),
    ("ts", "// @ts-ignore old reason\na()", "// @ts-ignore new reason\na()"),
    (
        "go",
        'import ("b"; "a")\nfunc f() (int) { if (a) { g(0XF,\n) } }',
        'import ("a"; "b")\nfunc f() int { if a { g(0xF) } }',
    ),
    ("rs", "use b::{d, c}; use a::{e};", "use a::e;\nuse b::{c, d,};"),
    (
        "rs",
        "fn f() { match a { 1 => return, _ => g(|b| b) } }",
        "fn f() { match a { 1 => { return; } _ => { g(|b| { b }) } } }",
    ),
    ("rs", "fn f() { assert!(g(1), h(|a| a)); }", "fn f() { assert!(g(1,), h(|a| { a }),); }"),
    ("java", "class A { int[] b = {(1),}; /* c */ }", "class A {\n  int[] b = {1};\n}"),
    ("cs", "class A { int[] b = {(1),}; // c\n}", "class A\n{\n  int[] b = { 1 };\n}"),
    ("rb", "a('b', [1,]); c # d", 'a "b", [1]\nc'),
    ("kt", "fun a() {\n\n  b() \n}", "// FR-01\nfun a() {\n  b()\n}"),
]
DIFFERENT = [
    ("py", 'a = """\n# 1\n"""', 'a = """\n# 2\n"""'),
    ("py", 'a = """\n b\n"""', 'a = """\n  b\n"""'),
    ("py", "a = (1,)", "a = (1)"),
    ("py", "a[1,]", "a[1]"),
    ("py", "from a import b as c", "from a import c as b"),
    ("js", "import { a } from 'a'", "import a from 'a'"),
    ("py", "(a,) = b", "(a) = b"),
    ("py", "f((a, b))", "f(a, b)"),
    ("py", "assert (a, b)", "assert a, b"),
    ("py", "(a + b) * c", "a + b * c"),
    ("py", "(a < b) < c", "a < b < c"),
    ("py", "if a:\n  b\n  c", "if a:\n  b\nc"),
    ("py", "a = 1.0", "a = 1"),
    ("py", "a = r'\\n'", "a = '\\n'"),
    ("py", "a = b'c'", "a = 'c'"),
    ("py", "a = f'{b}'", "a = '{b}'"),
    ("py", "a = f'{b = }'", "a = f'{b=}'"),
    ("py", "a = f'{b:>3}'", "a = f'{b:<3}'"),
    ("py", "a = ['b', 'c']", "a = ['b' 'c']"),
    ("js", "function f() { return\na }", "function f() { return a }"),
    ("js", "a = in_stock", "a = In_stock"),
    ("js", "a = [b,,]", "a = [b,]"),
    ("js", "a = `\n// 1\n`", "a = `\n// 2\n`"),
    ("js", "for (a;;) b", "for (;a;) b"),
    ("js", "if (a); b", "if (a) b"),
    ("js", "(a?.b).c", "a?.b.c"),
    ("js", "a = {'b.c': 1, ['d']: 2}", "a = {'b.c': 1, [d]: 2}"),
    ("js", "(a || b) && c", "a || b && c"),
    ("jsx", "<a>b <c/></a>", "<a>b\n<c/></a>"),
    ("ts", "// @ts-ignore\na()\nb()", "a()\n// @ts-ignore\nb()"),
    ("go", "//go:build never\n\npackage a", "package a"),
    ("go", "func Example() {\n// Output:\n// 1\n}", "func Example() {\n// Output:\n// 2\n}"),
    ("go", "func f() { for a(); ; {} }", "func f() { for ; ; a() {} }"),
    ("rs", "fn f() -> A { a }", "fn f() -> A { a; }"),
    ("rs", "fn f() { assert_eq!(a, (1,)); }", "fn f() { assert_eq!(a, (1)); }"),
    ("rs", "#[cfg(a)] use b; use c;", "use b; #[cfg(a)] use c;"),
    ("rs", "/// ```\n/// a(1);\n/// ```\nfn a() {}", "/// ```\n/// a(2);\n/// ```\nfn a() {}"),
    ("java", 'class A { String b = """\n  c\n  """; }', 'class A { String b = """\n   c\n  """; }'),
    ("cs", "class A { int[,] b; }", "class A { int[] b; }"),
    ("cs", 'class A { string b = $"{c:N1}"; }', 'class A { string b = $"{c:N2}"; }'),
    ("rb", "a = <<~B\n  # 1\nB\n", "a = <<~B\n  # 2\nB\n"),
    ("rb", "a = '#{b}'", 'a = "#{b}"'),
    ("kt", 'val a = """\n# 1\n"""', 'val a = """\n# 2\n"""'),
]
# These digests are stored in users' projects. If a new grammar changes one, adapt the language's description.
STORED = {
    "test_cart.py": "98a7921380dbbcd89fda",
    "cart.test.tsx": "f269a302e14f836acae7",
    "cart_test.go": "daad2bc7295d466d7482",
    "lib.rs": "72321da763e03685a8d0",
    "CartTest.java": "db254bd9e91457cef5e2",
    "CartTests.cs": "570402723e8bff11987b",
    "cart_spec.rb": "dc194148a069fdfe0043",
    "CartTest.kt": "95a9b954c43f8485cb25",
    "cart_test.cc": "0c94023bd55b4c92f0c4",
    "cart.bats": "6488addb4c49f0fbb2d5",
    "cart.feature": "84692156449f260c91e2",
}


def digest(suffix, text):
    source = parse(f"a.{suffix}", text + "\n")
    assert not source.has_errors
    return source.digest()


@pytest.mark.parametrize(("suffix", "before", "after"), SAME)
def test_layout_is_no_edit(suffix, before, after):
    assert digest(suffix, before) == digest(suffix, after)


@pytest.mark.parametrize(("suffix", "before", "after"), DIFFERENT)
def test_a_change_of_meaning_is_an_edit(suffix, before, after):
    assert digest(suffix, before) != digest(suffix, after)


def test_stored_digests_stay_the_same():
    assert {path: parse(path, SAMPLES[path][0]).digest() for path in SAMPLES} == STORED


def own_modules(chance, count):
    paths = chance.sample(sorted(Path(vcsdd.__file__).parent.rglob("*.py")), count)
    return [path.read_text(encoding="utf-8") for path in paths]


@pytest.mark.parametrize("seed", range(3))
def test_a_formatter_changes_no_digest(seed, tmp_path):
    pytest.importorskip("ruff")
    chance = random.Random(seed)
    originals = {tmp_path / f"m{number}.py": text for number, text in enumerate(own_modules(chance, 6))}
    for path, text in originals.items():
        path.write_text(text, encoding="utf-8")
    style = [f"--line-length={chance.choice([30, 60, 200])}", "--config=format.quote-style='single'"]
    subprocess.run(
        [sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", *style, tmp_path], check=True
    )
    formatted = [path.read_text(encoding="utf-8") for path in originals]
    assert formatted != list(originals.values())
    assert [digest("py", text) for text in formatted] == [digest("py", text) for text in originals.values()]


@pytest.mark.parametrize("seed", range(2))
def test_prettier_changes_no_digest(seed, tmp_path):
    prettier = node_program("prettier")
    chance = random.Random(seed)
    scripts = [Path(shutil.copy(path, tmp_path)) for path in Path(vcsdd.__file__).parent.rglob("*.js")]
    originals = [path.read_text(encoding="utf-8") for path in scripts]
    habits = ["--no-semi", "--single-quote", "--use-tabs", "--arrow-parens=avoid", "--trailing-comma=none"]
    style = [f"--print-width={chance.choice([30, 60, 200])}", *chance.sample(habits, 3)]
    subprocess.run([prettier, "--no-config", "--write", *style, *scripts], check=True, cwd=tmp_path)
    formatted = [path.read_text(encoding="utf-8") for path in scripts]
    assert formatted != originals
    assert [digest("js", text) for text in formatted] == [digest("js", text) for text in originals]


@pytest.mark.parametrize("seed", range(3))
def test_dropping_a_token_is_an_edit_whenever_python_says_so(seed):
    chance = random.Random(seed)
    edits = 0
    for text in own_modules(chance, 4):
        before, tree = digest("py", text), ast.dump(ast.parse(text))
        tokens = [
            token for token in tokenize.generate_tokens(io.StringIO(text).readline) if token.string.strip()
        ]
        for token in chance.sample(tokens, min(10, len(tokens))):
            lines = text.split("\n")
            (first, start), (last, end) = token.start, token.end
            lines[first - 1 : last] = [lines[first - 1][:start] + lines[last - 1][end:]]
            edited = "\n".join(lines)
            try:
                is_edit = ast.dump(ast.parse(edited)) != tree
            except SyntaxError:
                continue
            edits += is_edit
            assert (parse("a.py", edited).digest() != before) == is_edit, token
    assert edits
