"""A real assertion sees what is wrong with a mutant, and `is not None` does not. Unsafe code has none."""

import random
from contextlib import suppress

import pytest

from vcsdd.codebase.mutants import mutants_of
from vcsdd.codebase.mutants.safety import Spared
from vcsdd.codebase.syntax import parse

# Each has a limit, a comparison, a greeting, a log line and a function that deletes a file.
SHOPS = {
    "py": 'import os\nLIMIT = 20\ndef fits(n: Literal[77]):\n "Doc 77."\n log.info("77")\n return n < LIMIT\n'
    'def greet(a): return f"Hi {a}"\ndef purge(p):\n os.remove(p)\n return 77\n',
    "js": "const LIMIT = 20\nconst fits = (n) => { console.log(77); return n < LIMIT }\n"
    "const greet = (a) => `Hi ${a}`\nfunction purge(p) { fs.rmSync(p); return 77 }\n",
    "tsx": "const LIMIT = 20\ntype A = 77\nfunction fits(n: 77): boolean { return n < LIMIT }\n"
    "const greet = (a: string) => <b>{`Hi ${a}`}</b>\nfunction purge(p) { unlink(p); return 77 }\n",
    "go": "package a\nconst LIMIT = 20\nfunc fits(n int) bool { log.Print(77); return n < LIMIT }\n"
    'func greet(a string) string { return "Hi " + a }\n'
    "func purge(p string) int { os.Remove(p); return 77 }\n",
    "rs": 'const LIMIT: u8 = 20;\nfn fits(n: u8) -> bool { debug!("77"); n < LIMIT }\n'
    'fn greet(a: &str) -> String { format!("Hi {a}") }\nfn purge(p: &str) -> u8 { fs::remove_file(p); 77 }\n'
    "#[cfg(test)]\nmod tests { fn sample() -> u8 { 77 } }\n#[test]\nfn t() { fits(77); }\n",
    "java": "class A { final int LIMIT = 20;\nboolean fits(int n) { LOG.info(77); return n < LIMIT; }\n"
    'String greet(String a) { return "Hi " + a; }\nint purge(Path p) { Files.delete(p); return 77; } }\n',
    "cs": "class A { const int LIMIT = 20;\nbool fits(int n) { Console.Write(77); return n < LIMIT; }\n"
    'string greet(string a) => $"Hi {a}";\nint purge(string p) { File.Delete(p); return 77; } }\n',
    "rb": 'LIMIT = 20\ndef fits(n)\n puts 77\n n < LIMIT\nend\ndef greet(a)\n "Hi #{a}"\nend\n'
    "def purge(p)\n File.delete(p)\n 77\nend\n",
}
SHOPS["ts"] = SHOPS["js"]
UNCONFINED = Spared(writers=True)


@pytest.mark.parametrize("suffix", SHOPS)
def test_behaviour_is_mutated_and_nothing_else_is(suffix):
    made = mutants_of(f"a.{suffix}", SHOPS[suffix], spared=UNCONFINED)

    diffs = [mutant.diff for mutant in made.mutants]
    assert {"20 -> 21", "20 -> 19", "n < LIMIT -> n >= LIMIT", "n < LIMIT -> n <= LIMIT"} <= set(diffs)
    assert any("XX " in diff for diff in diffs)
    assert not any("77" in diff for diff in diffs)
    assert not any(parse(f"a.{suffix}", mutant.text).has_errors for mutant in made.mutants)
    assert len({mutant.function for mutant in made.mutants[:3]}) == 3
    [left_out] = made.left_out
    assert left_out.function.endswith("purge")
    assert left_out.reason.startswith("it deletes or writes files")
    assert made == mutants_of(f"a.{suffix}", SHOPS[suffix], spared=UNCONFINED)


@pytest.mark.parametrize(
    ("code", "argument"),
    [
        ("def f(a): return 3", 0),
        ("def f(a): return True", 0),
        ("def f(p): return sum(p)", [1, 2]),
        ("def f(a): return a.strip()", " ab "),
        ("def f(a): return f'Hello, {a}!'", "you"),
        ("def f(a): return a + a", "ab"),
        ("def f(a): return a[0]", [5]),
        ("def f(a): return a > 3", 5),
        ("def f(a): return sorted(a)", [2, 1]),
        ("def f(a): return {'n': len(a)}", "ab"),
        ("import re\nR = re.compile(r'\\d+')\nf = R.findall", "a 12"),
        ("T = {'IF': int, 'AS': str}\ndef f(a): return T.get(a, list)", "IF"),
        ("def f(a):\n if a < 0:\n  return None\n return a * 2", 3),
        ("def f(a):\n if a > 0:\n  return a * 2", 3),
    ],
)
def test_a_small_function_can_be_judged(code, argument):
    def result_of(text):
        names = {}
        exec(text, names)
        return names["f"](argument)

    results = []
    for mutant in mutants_of("a.py", code).mutants:
        with suppress(TypeError, IndexError):
            results.append(result_of(mutant.text))

    assert None not in results
    assert sum(result != result_of(code) for result in results) >= 2


@pytest.mark.parametrize(
    ("suffix", "code", "reason"),
    [
        ("py", "from subprocess import run as go\ndef f(): return go(A, timeout=3)", "starts a process"),
        ("py", "def f():\n import requests as r\n return r.get(A).status + 1", "uses the network"),
        ("py", "def f(a, b):\n (a / b).unlink(missing_ok=True)", "writes files"),
        ("py", "def f(a, b):\n (a or b).write_text('a')", "writes files"),
        ("py", "async def f(a):\n await to_thread(shutil.rmtree, a, 3)", "writes files"),
        ("js", "function f(a) { require('node:child_process').exec(a, 3) }", "starts a process"),
        ("java", "class A { void f() { if (n > 3) all.forEach(File::delete); } }", "writes files"),
        ("java", "class A { void f() { if (n > 3) java.nio.file.Files.move(a, b); } }", "writes files"),
        ("py", "def f(p):\n with open(p, 'w') as out: out.write('a')", "writes files"),
        ("py", "DAYS = 30\ndef f(p):\n if age(p) > DAYS: p.unlink()", "DAYS is used by code that deletes"),
        ("py", "def f(a): return f'/var/{a.strip()}'", "a path"),
        ("py", "def f(a): return a / 'cache'", "a path"),
        ("py", "CACHE_DIR = 'cache'", "a path"),
        ("py", "def f(a): return 'https://example.com/' + a", "an address"),
        ("py", "A = 'DELETE FROM a WHERE b < 3'", "a query"),
        ("py", "A = ['git', 'clean']", "a command"),
        ("js", "import * as cp from 'node:child_process'\nconst f = () => cp.exec(a, 3)", "starts a process"),
        ("js", "async function f() { return (await fetch(a)).status + 1 }", "uses the network"),
        ("go", 'package a\nimport run "os/exec"\nfunc f() { run.Command("a") }', "starts a process"),
        ("rs", 'use std::fs::write;\nfn f() { write(a, "b"); }', "writes files"),
        ("rb", "def f\n `ls`\n 3\nend", "starts a process"),
        ("kt", "fun f() = 3", "cannot parse"),
    ],
)
def test_unsafe_code_is_left_out_with_the_reason(suffix, code, reason):
    made = mutants_of(f"a.{suffix}", code, spared=UNCONFINED)

    assert made.mutants == []
    assert reason in made.left_out[0].reason


def test_only_the_given_lines_change_and_the_other_bytes_stay():
    mutant = mutants_of("a.py", "\ufeffA = 1\r\nB = ('é', 5)\r\n", [2]).mutants[1]

    assert (mutant.location, mutant.text) == ("a.py:2", "\ufeffA = 1\r\nB = ('é', 6)\r\n")


@pytest.mark.parametrize("suffix", SHOPS)
def test_broken_code_raises_nothing(suffix):
    generator = random.Random(0)
    for _ in range(40):
        start = generator.randrange(len(SHOPS[suffix]))
        text = SHOPS[suffix][:start] + SHOPS[suffix][start + generator.randrange(12) :]
        assert all(mutant.text != text for mutant in mutants_of(f"a.{suffix}", text).mutants)


@pytest.mark.parametrize(
    ("suffix", "code", "is_mutated"),
    [
        ("py", "def f(p):\n p.write_text('a' * 3)", True),
        ("py", "def f(session):\n return session.get('a') + 3", True),
        ("py", "import requests\ndef f(session):\n return session.get('/a') + 3", False),
        ("js", "function f(store) { return store.fetch('a') + 3 }", True),
        ("js", "function f(text) { return /a/.exec(text).index + 3 }", True),
        ("js", "import net from 'node:net'\nfunction f(server) { return server.listen(3) }", False),
    ],
)
def test_under_confinement_code_is_spared_by_what_its_file_imports(suffix, code, is_mutated):
    assert bool(mutants_of(f"a.{suffix}", code).mutants) == is_mutated


def test_a_chain_of_thousands_of_terms_gives_only_a_few_mutants():
    code = "function page() {\n  return " + " +\n".join(["'<li>'"] * 5000) + ";\n}\nconst LIMIT = 20;\n"
    assert 2 < len(mutants_of("a.js", code).mutants) < 10
