"""Real workspaces, and the VCSDD plugin's own schemas."""

import json
import shutil
import subprocess
import sys

import pytest
from jsonschema import Draft7Validator

from tests.support import REPOSITORY
from vcsdd.validation.schema_problems import Schema


def test_the_corpus_targets_are_met(corpus, tmp_path):
    shutil.copytree(corpus / "workspaces", tmp_path / "workspaces")
    command = [sys.executable, REPOSITORY / "benchmarks" / "corpus_reviews.py", tmp_path]

    scored = subprocess.run(command, capture_output=True, text=True)

    assert scored.returncode == 0, scored.stdout + scored.stderr


@pytest.mark.parametrize(
    ("ours", "theirs", "pattern"),
    [
        ("finding", "finding", "FIND-*.json"),
        ("verdict", "grading", "verdict.json"),
        ("index", "index", "index.json"),
    ],
)
def test_what_the_plugin_accepts_is_valid(corpus, ours, theirs, pattern):
    plugin = Draft7Validator(json.loads((corpus / f"plugin-schemas/vcsdd-{theirs}.schema.json").read_bytes()))
    documents = (json.loads(path.read_bytes()) for path in (corpus / "workspaces").rglob(pattern))
    accepted = [document for document in documents if plugin.is_valid(document)]
    schema = Schema(ours)

    assert accepted
    assert [problem for document in accepted for problem in schema.problems(document, pattern)] == []
