"""Working on a finding changes its status and nothing else: no other byte, and not its round's digest."""

import json
from pathlib import Path

import pytest

from vcsdd.pipeline.findings import Status
from vcsdd.reviews.reading.resolution import stage_resolution
from vcsdd.reviews.reading.rounds import read_round
from vcsdd.workspace.folder import Workspace

FILE = "sprint-1/output/findings/FIND-001.json"
SECTION = "Verdict: FAIL\n\n## FIND-001: Vague\n\nSeverity: low\n"


def read(reviews):
    return read_round(reviews.project.root, Path(reviews.path("sprint-1/output")))


def resolve(reviews, status, note=""):
    workspace = Workspace.find()
    with workspace.transaction() as transaction:
        stage_resolution(transaction, workspace.root, read(reviews).findings[0], status, note)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"id":"FIND-001","n":1.50}', '{"id":"FIND-001","n":1.50, "resolution": {"status": "fixed"}}'),
        (
            '\ufeff{\r\n\t"title": "caf\\u00e9"\r\n}',
            '\ufeff{\r\n\t"title": "caf\\u00e9",\r\n\t"resolution": {\r\n\t\t"status": "fixed"\r\n\t}\r\n}',
        ),
        (
            '{"resolution": "Rename it", "title": "Vague"}\n',
            '{"resolution": {"status": "fixed", "notes": "Rename it"}, "title": "Vague"}\n',
        ),
        (
            '{"title": "resolution", "Resolution": {"Status": "open", "by": "a"}}',
            '{"title": "resolution", "Resolution": {"Status": "fixed", "by": "a"}}',
        ),
        (
            '{\n "title": "Vague",\r\n "resolution": null\n}',
            '{\n "title": "Vague",\r\n "resolution": {\r\n  "status": "fixed"\r\n }\n}',
        ),
    ],
)
def test_only_the_resolution_changes(reviews, before, after):
    reviews.write(FILE, before)
    digest = read(reviews).digest

    resolve(reviews, Status.FIXED)

    assert reviews.project.read(reviews.path(FILE)) == after
    assert (read(reviews).digest, read(reviews).findings[0].status) == (digest, Status.FIXED)


def test_a_file_in_utf_16_stays_so(reviews):
    path = reviews.write(FILE, '{"title": "é"}'.encode("utf-16"))

    resolve(reviews, Status.OPEN)

    assert path.read_bytes() == '{"title": "é", "resolution": {"status": "open"}}'.encode("utf-16")


def test_open_never_replaces_what_is_there_and_a_note_is_added_once(reviews):
    path = reviews.write(FILE, {"title": "Vague"})

    resolve(reviews, Status.WONT_FIX, "By design")
    resolve(reviews, Status.WONT_FIX, "By design")
    resolve(reviews, Status.OPEN)

    assert json.loads(path.read_bytes())["resolution"] == {"status": "wont-fix", "notes": "By design"}


@pytest.mark.parametrize(
    ("name", "before", "after", "is_same_round"),
    [
        ("verdict.md", SECTION, SECTION.replace("\n", "\r\n"), True),
        ("verdict.md", SECTION, SECTION + "Status: fixed\n", True),
        ("verdict.md", SECTION, SECTION + "\n**Resolution**: fixed by\nrenaming it.\n", True),
        ("verdict.md", SECTION, SECTION + "\n### Resolution\n\nFixed.\n", True),
        ("verdict.md", SECTION, SECTION.replace("low", "high"), False),
        ("verdict.md", "Status: FAIL\n", "Status: PASS\n", False),
        (
            "verdict.md",
            "Resolution: none\nFAIL\n## Verdict\nFAIL",
            "Resolution: none\n## Verdict\nPASS",
            False,
        ),
        ("verdict.json", {"verdict": "FAIL", "n": 1}, '{"n":1,"verdict":"FAIL"}', True),
        ("verdict.json", {"findings": [{"id": "A"}]}, {"findings": [{"id": "A", "status": "fixed"}]}, True),
        ("verdict.json", {"status": "FAIL"}, {"status": "PASS"}, False),
        ("verdict.json", {"verdict": "FAIL", "timestamp": 1}, {"verdict": "FAIL", "timestamp": 2}, False),
    ],
)
def test_a_round_is_new_only_when_its_judgement_is(reviews, name, before, after, is_same_round):
    reviews.write(f"sprint-1/output/{name}", before)
    digest = read(reviews).digest

    reviews.write(f"sprint-1/output/{name}", after)

    assert (read(reviews).digest == digest) is is_same_round
