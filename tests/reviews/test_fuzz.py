"""Whatever a review's files hold, it is read or refused with a message."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import Project
from vcsdd.pipeline.errors import InputError
from vcsdd.referee.sending_back import route_feedback
from vcsdd.reviews.reading.rounds import read_round, read_rounds

KEYS = st.sampled_from(
    ["id", "findings", "verdict", "dimensions", "name", "description", "severity", "category", "routeTo"]
) | st.sampled_from(
    ["evidence", "file", "lines", "resolution", "status", "specAmendment", "iteration", "A-1"]
)
WORDS = st.sampled_from(
    ["FAIL", "FIND-001", "find-001", "fixed", "a.py:9-1", "2b", "", " ", "\ud800", "\0", "²"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
JSON = st.dictionaries(KEYS, VALUES, max_size=5)
PIECES = ["\n", "\n## ", "\n- ", "\n|", "**", "|", "\n```", "\n---\n", "<!--", "(", "²", "\r", "\0", "a.py:3"]
LABELS = ["FIND-001", "Finding 2", "Findings", "\nVerdict: FAIL", "\nSeverity: high", "\nID: ", "\nFile: "]
MARKDOWN = st.lists(st.sampled_from(PIECES + LABELS), max_size=30).map("".join)
FILES = st.fixed_dictionaries(
    {},
    optional=dict.fromkeys(("verdict.json", "findings.json", "findings/FIND-001.json"), JSON)
    | dict.fromkeys(("verdict.md", "findings.md", "findings/FIND-002.md"), MARKDOWN),
)


@settings(max_examples=150)
@given(FILES)
def test_a_round_that_is_read_has_distinct_described_findings(files):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        for name, content in files.items():
            Project(root).write(f"cart/reviews/sprint-1/{name}", content)
        try:
            rounds = read_rounds(root, root / "cart")
        except InputError as error:
            assert "sprint-1" in error.message
            return
        for round_ in rounds:
            named = read_round(root, Path(round_.review))
            if round_.verdict == "UNKNOWN":
                assert (named.digest, named.verdict != "PASS") == (round_.digest, True)
            else:
                assert named == round_
            assert len({finding.id.upper() for finding in round_.findings}) == len(round_.findings)
            assert all(finding.id.encode() and finding.description.encode() for finding in round_.findings)


@pytest.mark.parametrize("value", ["!!bool x", '!!float ""', "!!timestamp x", "0x" + "f" * 5000], ids=len)
def test_front_matter_that_yaml_cannot_build_is_read_as_labels(reviews, value):
    text = f"---\nseverity: high\nlines: {value}\nfile: a.py\n---\n# Vague\n"

    assert reviews.finding("findings/FIND-001.md", text)["severity"] == "high"


def test_half_a_surrogate_pair_can_be_routed(reviews):
    half = "cut off \ud83d"
    finding = {"id": half, "description": {half: half}, "evidence": {"filePath": half}, "category": "naming"}
    reviews.write("sprint-1/verdict.json", {"verdict": "FAIL"})
    reviews.write("sprint-1/findings/FIND-001.json", finding)

    assert route_feedback("cart").by_phase == {"2c": ["cut off \\ud83d"]}


def test_a_wrapped_finding_is_the_same_after_routing(reviews):
    before = reviews.finding("findings/first.json", {"finding": {"id": "A-1", "title": "Vague"}})

    route_feedback("cart")

    assert reviews.rounds()[0]["findings"] == [before]


def test_a_file_name_that_is_not_text_is_refused(reviews):
    reviews.write(os.fsdecode(b"sprint-1/findings/caf\xe9.json"), {"title": "Vague"})

    outcome = reviews.run()

    assert outcome.code == 2
    assert "Rename it" in outcome.stderr
