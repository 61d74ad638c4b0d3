"""`vcsdd link --accept` and `--confirm`, and the links.yaml that they write."""

import pytest

from tests.agents.hooks import refusal, start_feature, tool_event
from tests.trace.shop import column, edit, traced
from vcsdd.specs.folder import Spec
from vcsdd.specs.links_file import load_links

LINKS, TEST = "specs/cart/links.yaml", "tests/test_prices.py::test_takes_a_tenth_off"
OLD = "requirement: FR-01, test: tests/test_prices.py"
BLOCK = (
    "# Café\nlinks:\n- requirement: FR-01\n  test: tests/test_prices.py  # why\n\n# Later\nconfirmations:\n"
)
AS_SAVED = {
    "comments": BLOCK.encode(),
    "Windows": b"\xef\xbb\xbf" + BLOCK.replace("\n", "\r\n").encode(),
    "Windows-1252": BLOCK.encode("cp1252"),
    "UTF-16": BLOCK.encode("utf-16"),
    "no last line end": f"Links:\n    - {{{OLD}}}".encode(),
    "flow": f"links: [{{{OLD}}}]  # why\n".encode(),
    "an empty list": b"---\nlinks: []\n",
    "only a comment": b"# Nothing yet",
    "a folded reason": b"confirmations:\n  - requirement: FR-01\n    digest: a\n    reason: >\n      Fine.\n",
    "empty": b"",
}


def link(project, *arguments):
    return project.run("link", "specs/cart", *arguments)


@pytest.mark.parametrize("saved", AS_SAVED.values(), ids=AS_SAVED)
def test_entries_are_added_and_every_old_byte_stays(cart, saved):
    path = cart.write(LINKS, saved)
    outcome = link(cart, "--accept", "fr-10", TEST, "--confirm", "FR-02", "--reason", "It's: #fine")
    assert outcome.code == 0, outcome.stderr
    written = iter(path.read_bytes())
    assert all(byte in written for byte in saved)
    assert column(cart, "tests")["FR-10"] == [TEST]
    assert load_links(path.parent).confirmations[-1].reason == "It's: #fine"
    assert cart.run("validate").code == 0


def test_accepting_twice_changes_nothing_and_leaves_the_spec_as_reviewed(cart):
    reviewed = Spec.load(cart.root / "specs/cart").fingerprint()
    link(cart, "--accept", "FR-10", "test_takes_a_tenth_off")
    before = cart.snapshot()
    assert "already linked" in link(cart, "--accept", "FR-10", f"./{TEST}").stdout
    assert cart.snapshot() == before
    assert Spec.load(cart.root / "specs/cart").fingerprint() == reviewed


def test_a_confirmation_lapses_when_the_requirement_changes_again(cart):
    def holds():
        folder = cart.root / "specs/cart"
        return load_links(folder).confirmation_of(Spec.load(folder).find("FR-02")) is not None

    link(cart, "--confirm", "FR-02", "--reason", "Only the wording changed.")
    assert holds()
    edit(cart, "specs/cart/requirements.md", "10%", "20%")
    assert not holds()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--accept", "FR-10", TEST, "--accept", "FR-1", TEST], "Did you mean FR-01?"),
        (["--accept", "FR-10", TEST[:-2]], f"Did you mean {TEST}?"),
        (["--accept", "FR-10", "tests/test_price.py::a"], "Did you mean tests/test_prices.py?"),
        (["--accept", "FR-10", "cart.py"], "There is no test cart.py"),
        (["--accept", "FR-10", ""], "There is no test"),
        (["--confirm", "FR-01", "--reason", " "], "needs a reason"),
        (["--confirm", "FR-10", "--reason", "Fine"], "no test or check to confirm"),
        (["--reason", "Fine"], "goes with --confirm"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(cart, arguments, message):
    before, outcome = cart.snapshot(), link(cart, *arguments)
    assert (outcome.code, cart.snapshot()) == (2, before)
    assert message in outcome.stderr


def test_a_link_to_a_renamed_test_is_reported_and_counts_for_nothing(cart):
    link(cart, "--accept", "FR-10", TEST)
    edit(cart, "tests/test_prices.py", "tenth_off", "tenth_away")
    assert column(cart, "tests")["FR-10"] == []
    assert [broken["test"] for broken in traced(cart)["broken_links"]] == [TEST]
    assert "Did you mean test_takes_a_tenth_away?" in cart.run("trace", "specs/cart").stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [("links:\n- requirement: FR-01\n", "test"), ("#" * 2**20 + "\n", "limit of 1 MiB")],
    ids="ab",
)
def test_a_faulty_file_is_refused_and_kept(cart, text, message):
    cart.write(LINKS, text)
    outcome, validation = link(cart, "--accept", "FR-10", TEST), cart.run("validate")
    assert (outcome.code, validation.code, cart.read(LINKS)) == (2, 1, text)
    assert message in outcome.stderr
    assert LINKS in validation.stdout


def test_the_hook_lets_an_agent_link_but_not_confirm(cart):
    def is_refused(tool, **tool_input):
        return refusal(tool_event(cart, tool, **tool_input)) is not None

    start_feature(cart, "2b")
    assert not is_refused("Bash", command="vcsdd link --accept FR-10 test_confirm")
    assert not is_refused("Write", file_path=LINKS, content="links:\n- test: a.py::test_confirm")
    assert not is_refused("Write", file_path="site/links.yaml", content="confirmations:")
    assert is_refused("Bash", command="uv run vcsdd link cart --confirm=FR-01 --reason Fine")
    assert is_refused("Bash", command=f"cat other >> {LINKS}")
    assert is_refused("MultiEdit", file_path=LINKS, edits=[{"new_string": "confirmations:\n"}])
    cart.write(LINKS, "confirmations:\n- digest: abc\n")
    assert is_refused("Edit", file_path=LINKS, old_string="abc", new_string="def")
