"""Where the phase machine lets a feature go."""

import pytest

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.machine import check_move, feedback_path, next_phase, ways_back
from vcsdd.pipeline.phases import Phase


@pytest.mark.parametrize(
    ("source", "following", "earlier"),
    [
        ("1a", "1b", ""),
        ("2b", "2c", "1a 1b 2a"),
        ("3", "5", "1a 1b 2a 2b 2c"),
        ("4", "5", "1a 1b 2a 2b 2c"),
        ("5", "6", "1a 1b 2a 2b 2c 3"),
        ("complete", None, "1a 1b 2a 2b 2c 3 5"),
    ],
)
def test_the_ways_on_and_back(source, following, earlier):
    assert next_phase(Phase(source)) == following
    assert ways_back(Phase(source)) == earlier.split()


@pytest.mark.parametrize(
    ("source", "target", "path"),
    [("2b", "1a", "1a"), ("3", "2b", "4 2b"), ("3", "5", "4 5"), ("5", "5", ""), ("1c", "2a", "")],
)
def test_feedback_never_skips_a_gate_that_lies_ahead(source, target, path):
    assert feedback_path(Phase(source), Phase(target)) == path.split()


def test_a_move_that_no_trigger_makes_is_refused():
    with pytest.raises(InputError, match="from phase 1a to 2b"):
        check_move(Phase.SPEC, Phase.GREEN)
