"""What a release saved must open, whole, in every later one. Never edit a saved workspace: add another.

Each `format-N.json` holds a project's files, by path, as lists of lines.
"""

import json
from pathlib import Path

import pytest

from tests.features import FeatureFiles


@pytest.fixture
def saved(project):
    for name, lines in json.loads(Path(__file__).with_name("format-1.json").read_text("utf-8")).items():
        project.write(name, "\n".join(lines))
    return FeatureFiles(project, "my-feature")


def test_its_approvals_and_evidence_still_hold(saved, project):
    features = project.run("status", "--all", "--format", "json").json["features"]
    assert [(each["name"], each["phase"], each["next"]) for each in features] == [
        ("gift-cards", "1c", "vcsdd advance gift-cards"),
        ("my-feature", "5", "vcsdd advance my-feature"),
    ]
    assert project.run("audit", "--rerun").code == 0
    assert project.run("proof", "list", "my-feature").stdout.startswith("proved")
    assert {each["status"] for each in saved.json("trace")["requirements"]} == {"verified"}


def test_it_goes_on_to_complete_and_loses_no_record(saved, project):
    before = project.read_json(f"{saved.folder}/vcsdd.json")
    # That release ran no mutants, and so let a hollow test through.
    assert saved.run("approve", "--waive", "FR-003", "--reason", "Checked by eye").code == 0
    saved.advance("6", "complete")
    after = project.read_json(f"{saved.folder}/vcsdd.json")
    for judged in (*before["rounds"], *after["rounds"]):
        # A completed feature keeps the digests of only its own files.
        judged["content"], judged["is_final"] = sorted(judged.get("content", {}).get("spec", ())), None
    for key in ("rounds", "findings", "moves"):
        assert after[key][: len(before[key])] == before[key]


def test_its_amendments_can_still_be_undone(saved, project):
    assert project.run("spec", "undo", "my-feature").code == 0
    assert "[NEEDS CLARIFICATION: FIND-001" in project.read(saved.spec)
