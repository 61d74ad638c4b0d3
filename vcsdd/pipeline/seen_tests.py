"""What a feature's gates have seen of its tests, and how to find such a test again after edits and moves."""

from collections.abc import Mapping
from dataclasses import dataclass, field

LIKENESS_DIGITS = 12


@dataclass(frozen=True, slots=True)
class Likeness:
    """Two digests of a test or check: of all of it, and of its body, which a new name leaves alone."""

    whole: str
    body: str


@dataclass(slots=True)
class ProvingTest:
    """A test on which some requirements rested when the feature went to its review or was completed."""

    requirements: list[str]
    likeness: Likeness


@dataclass(slots=True)
class SeenTests:
    """Tests are known by their written ids, `path::name`."""

    # The tests that the feature added, or edited so that they failed.
    new: list[str] = field(default_factory=list)
    # Those that failed against the code as it was before, each with its digest at the time.
    red: dict[str, str] = field(default_factory=dict)
    proving: dict[str, ProvingTest] = field(default_factory=dict)
    # The proving tests, of any feature, that `--dropped-tests` excused here, each with the reason.
    dropped: dict[str, str] = field(default_factory=dict)
    # The reason that `--no-new-tests` gave for the present sprint.
    no_new_tests: str = ""
    # The keys of the findings on the tests that an earlier sprint dealt with.
    answered_findings: list[str] = field(default_factory=list)


def successor_of(test: str, then: Likeness, now: Mapping[str, Likeness]) -> str | None:
    """The id that a test has now: its own, or that of the same test in another file or under a new name."""
    if test in now:
        return test
    moved = (other for other, likeness in now.items() if likeness.whole == then.whole)
    renamed = (other for other, likeness in now.items() if likeness.body == then.body)
    return next(moved, None) or next(renamed, None)


def is_any_added_or_edited(then: Mapping[str, Likeness], now: Mapping[str, Likeness]) -> bool:
    """Whether `now` holds something new. To move, rename, copy or remove a test adds nothing."""
    bodies = {likeness.body for likeness in then.values()}
    return any(
        likeness != then[name] if name in then else likeness.body not in bodies
        for name, likeness in now.items()
    )
