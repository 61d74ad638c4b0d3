"""A feature goes from `init` through red and green under a runner that writes no report at `{junit}`."""

import pytest

from tests.checks.test_runners import MAVEN
from tests.features import FeatureFiles
from tests.toolchains import provide_toolchain

JAVA_TEST = """package shop;
public class GreeterTest {
  // FR-001
  @org.junit.Test public void greets() { org.junit.Assert.assertEquals("Hello", Greeter.greet()); }
}"""
NODE_TEST = """const { test } = require("node:test");
const { greet } = require("../greeter.js");
// FR-001
test("greets", () => { require("assert").equal(greet(), "Hello"); });
"""
GO_TEST = """package greet
import "testing"
// FR-001
func TestGreets(t *testing.T) { if Greet() != "Hello" { t.Fail() } }
"""
RUST_TEST = "#[test]\nfn {}() {{\n    assert_eq!(greet::{}(), 1);\n}}\n"
SPRINTS = {
    "Maven": (
        {"pom.xml": MAVEN["pom.xml"]},
        ("src/test/java/shop/GreeterTest.java", JAVA_TEST),
        (
            "src/main/java/shop/Greeter.java",
            'package shop; class Greeter {static String greet() {return "Hello";}}',
        ),
    ),
    "go": (
        {"go.mod": "module example.com/greet\n", "doc.go": "package greet\n"},
        ("greet_test.go", GO_TEST),
        ("greet.go", 'package greet\nfunc Greet() string { return "Hello" }\n'),
    ),
    "node:test": (
        {"package.json": '{"scripts": {"test": "node --test"}}', "pyproject.toml": ""},
        ("test/greeter.test.js", NODE_TEST),
        ("greeter.js", 'exports.greet = () => "Hello";'),
    ),
}


@pytest.mark.parametrize("runner", SPRINTS)
def test_a_test_that_does_not_load_opens_red_and_then_reaches_the_trace(project, runner):
    manifests, test, code = SPRINTS[runner]
    provide_toolchain(project.root, manifests)
    for name, text in manifests.items():
        project.write(name, text)
    feature = FeatureFiles(project).write_spec()
    assert project.run("init", "greet").code == 0
    feature.advance("1b", "1c")
    feature.review("spec/iteration-1")
    feature.advance("2a")
    project.write(*test)
    feature.advance("2b")
    project.write(*code)
    feature.advance("2c")

    statuses = {row["id"]: row["status"] for row in feature.json("trace")["requirements"]}
    assert statuses["FR-001"] == "verified"


def test_a_go_fix_is_tested_by_a_test_that_did_not_compile_at_red(project):
    manifests, test, code = SPRINTS["go"]
    provide_toolchain(project.root, manifests)
    for name, text in manifests.items():
        project.write(name, text)
    feature = FeatureFiles(project)
    assert project.run("init", "greet", "--fix", "It greets.").code == 0
    project.write(test[0], test[1].replace("// FR-001\n", ""))
    feature.advance("2b")
    project.write(*code)
    feature.advance("2c")

    assert feature.json("trace")["requirements"][0]["status"] == "verified"


def test_a_rust_test_may_be_renamed_in_a_file_that_does_not_compile_at_red(project):
    manifests = {"Cargo.toml": '[package]\nname = "greet"\nversion = "0.1.0"\nedition = "2021"\n'}
    provide_toolchain(project.root, manifests)
    project.write("Cargo.toml", manifests["Cargo.toml"])
    project.write(".gitignore", "target\n")
    project.write("src/lib.rs", "pub fn one() -> u8 { 1 }\n")
    project.write("tests/all.rs", RUST_TEST.format("counts", "one"))
    feature = FeatureFiles(project)
    assert project.run("init", "greet", "--fix", "It counts guests.").code == 0
    project.write(
        "tests/all.rs", RUST_TEST.format("counts_one", "one") + RUST_TEST.format("counts_guests", "guests")
    )

    assert feature.refusals() == ["tests_dropped"]
    feature.json("advance", "--dropped-tests", "It was renamed.")
    project.write("src/lib.rs", "pub fn one() -> u8 { 1 }\npub fn guests() -> u8 { 1 }\n")

    feature.advance("2c")
