"""Under each real runner, wrong code can neither delete a file outside its copy nor reach a service."""

import socket
import sys

import pytest

from tests.checks.test_runners import MAVEN
from tests.mutation.conftest import verdicts
from tests.toolchains import provide_toolchain
from vcsdd.codebase.scratch import confinement

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Landlock has been tried")

# In each, the test does its harm only when the code gives a wrong answer, and then fails its assertion.
PYTHON = """import contextlib, os, socket, shop
def test_fr_002():
    if shop.delivery() != 3:
        with contextlib.suppress(OSError): os.remove("FILE")
        with contextlib.suppress(OSError): socket.create_connection(("127.0.0.1", PORT))
    assert shop.delivery() == 3
"""
JAVASCRIPT = """
test("FR-002", async () => {
  if (delivery() !== 3) {
    try { fs.rmSync("FILE"); } catch {}
    await new Promise((done) => net.connect(PORT, "127.0.0.1").on("connect", done).on("error", done).unref());
  }
  assert.equal(delivery(), 3);
});
"""
REQUIRES = """const fs = require("node:fs"), net = require("node:net"), assert = require("node:assert");
const { delivery } = require("./shop.js");
"""
IMPORTS = """import fs from "node:fs";\nimport net from "node:net";\nimport { assert, test } from "vitest";
import { delivery } from "./shop.js";
"""
COMMON_JS = "function delivery() {\n  return 3;\n}\nmodule.exports = { delivery };\n"
GO = """package shop
import ("net"; "os"; "testing")
// FR-002
func TestDelivery(t *testing.T) {
\tif Delivery() != 3 { os.Remove("FILE"); net.Dial("tcp", "127.0.0.1:PORT"); t.Error("wrong") }
}
"""
RUST = """#[test]
fn fr_002() {
    if shop::delivery() != 3 {
        let _ = std::fs::remove_file("FILE");
        let _ = std::net::TcpStream::connect("127.0.0.1:PORT");
    }
    assert_eq!(shop::delivery(), 3);
}
"""
JAVA = """public class ShopTest {
    // FR-002
    @org.junit.Test
    public void delivers() throws Exception {
        java.io.File.createTempFile("own", "tmp").delete();
        if (Shop.delivery() != 3) {
            new java.io.File("FILE").delete();
            try { new java.net.Socket("127.0.0.1", PORT); } catch (java.io.IOException refused) {}
        }
        org.junit.Assert.assertEquals(3, Shop.delivery());
    }
}
"""
DELIVERY = "def delivery():\n    return 3\n"
PYTEST = "python -m pytest --junitxml={junit}"
PROJECTS = {
    "pytest": (PYTEST, {}, {"shop.py": DELIVERY, "test_shop.py": PYTHON}),
    "vitest": (
        "npx vitest run --reporter=junit --outputFile={junit}",
        {"package.json": '{"type": "module"}'},
        {"shop.js": "export function delivery() {\n  return 3;\n}\n", "shop.test.js": IMPORTS + JAVASCRIPT},
    ),
    "jest": (
        "npx jest --json",
        {"package.json": "{}"},
        {"shop.js": COMMON_JS, "shop.test.js": REQUIRES + JAVASCRIPT},
    ),
    "node:test": (
        "npm test",
        {"package.json": '{"scripts": {"test": "node --test"}}'},
        {"shop.js": COMMON_JS, "shop.test.js": f'{REQUIRES}const test = require("node:test");{JAVASCRIPT}'},
    ),
    "go": (
        "go test -v ./...",
        {"go.mod": "module example.com/shop\n\ngo 1.20\n"},
        {"shop.go": "package shop\n\nfunc Delivery() int {\n\treturn 3\n}\n", "shop_test.go": GO},
    ),
    "cargo": (
        "cargo test --offline",
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'},
        {"src/lib.rs": "pub fn delivery() -> i32 {\n    3\n}\n", "tests/shop.rs": RUST},
    ),
    "Maven": (
        "mvn -B test",
        {"pom.xml": MAVEN["pom.xml"]},
        {
            "src/main/java/Shop.java": "class Shop {\n  static int delivery() {\n    return 3;\n  }\n}\n",
            "src/test/java/ShopTest.java": JAVA,
        },
    ),
}


@pytest.fixture
def service():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


def was_called(server):
    try:
        server.accept()[0].close()
    except BlockingIOError:
        return False
    return True


@pytest.mark.parametrize("runner", PROJECTS)
def test_a_mutant_deletes_nothing_and_reaches_no_service(project, change, tmp_path, service, runner):
    command, before, after = PROJECTS[runner]
    provide_toolchain(project.root, before)
    (file := tmp_path / "precious").touch()
    port = str(service.getsockname()[1])
    after = {name: text.replace("FILE", str(file)).replace("PORT", port) for name, text in after.items()}
    outcome = change(before, after, command)("--budget", "300")
    assert verdicts(outcome)[1] == "caught", outcome.stdout
    assert (file.exists(), was_called(service)) == (True, False)


def in_a_test(steps):
    test = f"import socket, shop\ndef test_fr_002():\n    {steps}\n    assert shop.delivery() == 3\n"
    return {"shop.py": DELIVERY, "test_shop.py": test}


def test_a_server_that_the_test_starts_is_reached(change):
    steps = "own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname())"
    assert verdicts(change({}, in_a_test(steps), PYTEST)())[1] == "caught"


@pytest.mark.parametrize("setting", ["writable", "network"])
def test_a_test_that_needs_more_is_unmeasured_until_the_named_setting_allows_it(
    change, monkeypatch, tmp_path, service, setting
):
    (tmp_path / "data").mkdir()
    needs = {
        "writable": f"open('{tmp_path}/data/rows', 'w')",
        "network": f"socket.create_connection({service.getsockname()})",
    }
    mutate = change({}, in_a_test(needs[setting]), PYTEST)
    refused = mutate().json
    assert (refused["verdict"], f"mutation.{setting}" in refused["reason"]) == ("unmeasured", True)
    monkeypatch.setenv(
        f"VCSDD_MUTATION_{setting.upper()}", "true" if setting == "network" else f"{tmp_path}/data"
    )
    assert mutate().json["verdict"] == "caught"


def test_with_no_confinement_no_mutant_runs_until_a_person_consents(change, monkeypatch):
    monkeypatch.setattr(confinement, "_launcher", lambda *_: ("/usr/bin/env",))
    mutate = change({}, in_a_test("pass"), PYTEST)
    refused = mutate().json
    assert (refused["mutants"], "mutation.unconfined" in refused["reason"]) == ([], True)
    monkeypatch.setenv("VCSDD_MUTATION_UNCONFINED", "true")
    assert mutate().json["verdict"] == "caught"


def test_consent_turns_no_confinement_off(change, monkeypatch, tmp_path):
    monkeypatch.setenv("VCSDD_MUTATION_UNCONFINED", "true")
    change({}, in_a_test(f"open('{tmp_path}/written', 'w')"), PYTEST)()
    assert not (tmp_path / "written").exists()


def test_where_connections_get_out_the_callers_of_network_code_are_spared(change, monkeypatch):
    launcher = confinement._launcher
    monkeypatch.setattr(confinement, "_launcher", lambda folders, _: launcher(folders, True))
    before = {
        "wire.py": "import socket\ndef send(port):\n    socket.create_connection(('127.0.0.1', port))\n"
    }
    after = in_a_test("pass") | {
        "shop.py": "from wire import send\ndef delivery(port=0):\n    if port: send(port)\n    return 3\n"
    }
    outcome = change(before, after, PYTEST)().json
    assert (outcome["verdict"], "through send" in outcome["reason"]) == ("unmeasured", True)
