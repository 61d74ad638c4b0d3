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
SPRINTS = {
    "Maven": (
        {"pom.xml": MAVEN["pom.xml"]},
        ("src/test/java/shop/GreeterTest.java", JAVA_TEST),
        (
            "src/main/java/shop/Greeter.java",
            'package shop; class Greeter {static String greet() {return "Hello";}}',
        ),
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
