"""What the last release's docs show is still there. record.py wrote it down in surface.json."""

import json
from pathlib import Path

import pytest

from tests.promises.declared import PARTS
from tests.promises.tours import TOURS

SURFACES = [json.loads(path.read_text("utf-8")) for path in Path(__file__).parent.glob("surface*.json")]
# Each of these has its upgrade step in the changelog.
DELIBERATE_BREAKS = {("settings gates", "require_links=False")}


def broken_promises(part, facts):
    present = {(subject, str(fact)) for subject, fact in facts}
    promised = {
        (subject, fact)
        for surface in SURFACES
        for subject, row in surface[part.__name__].items()
        for fact in row
    }
    assert promised
    return "\n".join(f"{subject}  {fact}" for subject, fact in sorted(promised - present - DELIBERATE_BREAKS))


@pytest.mark.parametrize("part", PARTS)
def test_what_a_release_declared_is_still_declared(part):
    broken = broken_promises(part, part())
    assert not broken, broken


@pytest.mark.parametrize("tour", TOURS)
def test_commands_give_the_exit_codes_and_json_keys_of_the_release(project, tour):
    broken = broken_promises(tour, tour(project))
    assert not broken, broken
