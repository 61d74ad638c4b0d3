"""Which part of a project's file configures a test runner."""

import pytest

from vcsdd.codebase.runners import runner_settings

SUREFIRE = (
    '<project xmlns="http://maven.apache.org/POM/4.0.0"><build><plugins><plugin>'
    "<artifactId>maven-surefire-plugin</artifactId>{}</plugin></plugins></build></project>"
)
# For each file: some settings, the same ones written otherwise, and other settings.
FILES = [
    ("pytest.ini", "[pytest]\naddopts = -q -x", "# Why.\n[pytest]\naddopts=\n  -q\n  -x\n", "[pytest]"),
    (
        "api/pyproject.toml",
        '[tool.pytest.ini_options]\naddopts = "-q"',
        "[project]\ndependencies = ['a']\n[tool.pytest]\nini_options.addopts = '-q' # Why.",
        '[tool.pytest.ini_options]\naddopts = "-q"\n[project.entry-points.pytest11]\na = "a"',
    ),
    ("setup.cfg", "[tool:pytest]\na = 1", "[flake8]\nb = 2\n[tool:pytest]\na=1", "[tool:pytest]\na = 2"),
    ("tox.ini", "[pytest]\na = 1", "[tox]\nb = 2\n[pytest]\na=1", "[pytest]\na = 1\nno header"),
    (".mocharc.json", '{"spec": "a//b"}', '// Why.\n{ "spec" : "a//b" }', '{"spec": "a//c"}'),
    (".mocharc.yml", "spec: [a]", "# Why.\nspec:\n  - 'a'", "spec: [a]\nignore: b"),
    ("jest.config.js", "exports.a = 'b'", '// Why.\nexports.a = "b";', "exports.a = 'c'"),
    (
        "package.json",
        '{"scripts": {"test": "npm run unit", "unit": "mocha"}}',
        '{"version": "2", "scripts": {"unit": "mocha", "build": "tsc", "test": "npm  run unit"}}',
        '{"scripts": {"test": "npm run unit", "unit": "mocha -g a"}}',
    ),
    ("package.json", '{"jest": {"a": 1}}', '{"jest": {"a": 1}, "dependencies": {}}', '{"jest": {"a": 2}}'),
    (
        "vite.config.ts",
        "const skip = ['a']; export default { test: { exclude: skip } }",
        'const skip = ["a"]\nexport default { plugins: [{ test: /b/ }], test: { exclude: skip, } };',
        "const skip = ['a', 'b']; export default { test: { exclude: skip } }",
    ),
    ("Cargo.toml", "[lib]\ntest = true", "[dependencies]\na = '1'\n[lib]\ntest=true", "[lib]\ntest = false"),
    (".config/nextest.toml", "[a]\nb = 1", "a.b = 1", "a.b = 2"),
    (
        "pom.xml",
        SUREFIRE.format("<configuration><skip>false</skip></configuration>"),
        SUREFIRE.format("<version/><configuration>\n<!-- Why. --><skip>false</skip></configuration>"),
        SUREFIRE.format("<configuration><skip>true</skip></configuration>"),
    ),
]


@pytest.mark.parametrize(("path", "text", "same", "other"), FILES, ids=[row[0] for row in FILES])
def test_only_a_change_to_the_runners_own_settings_counts(path, text, same, other):
    assert runner_settings(path, text) == runner_settings(path, same) != ""
    assert runner_settings(path, text) != runner_settings(path, other)


@pytest.mark.parametrize(
    ("path", "text", "settings"),
    [
        ("pyproject.toml", "[project]\nname = 'a'", ""),
        ("package.json", '{"scripts": {"build": "tsc"}}', ""),
        ("Cargo.toml", "[[bench]]\nname = 'a'\nharness = false", ""),
        ("vite.config.js", "export default {}", ""),
        ("pom.xml", SUREFIRE.format(""), ""),
        ("src/not-pytest.ini", "[pytest]", None),
        ("pyproject.toml", "[damaged\n", "[damaged"),
    ],
)
def test_a_file_without_settings_gives_none_and_a_damaged_one_counts_whole(path, text, settings):
    assert runner_settings(path, text) == settings
