"""How much a passing test shows, and what the gates into 3 and `complete` ask of each requirement."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from vcsdd.pipeline.mutation import TriedMutant
from vcsdd.pipeline.text import count, one_line, some
from vcsdd.referee.gates import Gap

# From the weakest to the strongest.
EvidenceLevel = Literal["none", "hollow", "passes", "red", "mutants"]
PROVING: tuple[EvidenceLevel, ...] = ("red", "mutants")
_MOST_SURVIVORS = 3


def level_of(
    *, accepts_mutants: bool, caught_mutant: bool, was_red: bool, asserts_nothing: bool, is_whole_file: bool
) -> EvidenceLevel:
    """The evidence that one passing test gives. What was measured outranks what was only read."""
    if accepts_mutants or (asserts_nothing and not (caught_mutant or was_red)):
        return "hollow"
    if is_whole_file:
        return "passes"
    return "mutants" if caught_mutant else "red" if was_red else "passes"


def best(levels: Iterable[EvidenceLevel]) -> EvidenceLevel:
    """The strongest of some levels, or `none`."""
    return max(levels, key=get_args(EvidenceLevel).index, default="none")


@dataclass(frozen=True)
class HollowTests:
    """Tests that pass and cannot tell right from wrong. With no `survivors`, they assert nothing."""

    tests: Sequence[str]
    survivors: Sequence[TriedMutant] = ()

    @property
    def why(self) -> str:
        """The tests with the wrong code that they accept, to follow a colon."""
        names, is_one = some(list(self.tests), 3), len(self.tests) == 1
        if not self.survivors:
            return f"{names} {'asserts' if is_one else 'assert'} nothing about the code, so any code passes."
        wrong = (f"      {one_line(mutant.diff, 200)}" for mutant in self.survivors[:_MOST_SURVIVORS])
        return "\n".join([f"{names} still {'passes' if is_one else 'pass'} with this wrong code:", *wrong])


@dataclass(frozen=True)
class RequirementFacts:
    """What the gates need to know of one requirement."""

    id: str
    status: str
    is_mandatory: bool
    is_user_story: bool
    is_waived: bool
    # Its linked tests, whatever became of them, and those of its tests and checks that failed.
    tests: Sequence[str] = ()
    failed: Sequence[str] = ()
    awaits_check: bool = False
    hollow: HollowTests | None = None
    hollow_checks: Sequence[str] = ()
    # How its text differs from the one that its tests were written for.
    changes: Sequence[str] = ()


@dataclass(frozen=True)
class FeatureEvidence:
    """The requirements that ask for work or state a success criterion, and the tests that cite none."""

    # The feature as a shell argument.
    name: str
    requirements: Sequence[RequirementFacts]
    # The feature's new tests that pass and cite nothing. They are judged together.
    uncited: Sequence[str] = ()
    hollow_uncited: HollowTests | None = None
    # Begun in format 1, or adopted from the plugin: it was never asked for any of this.
    predates_rules: bool = False
    has_no_new_tests: bool = False
    requires_links: bool = False


@dataclass
class Ruling:
    """`rewritable` names the hollow tests behind the refusals."""

    refusals: list[Gap] = field(default_factory=list)
    warnings: list[Gap] = field(default_factory=list)
    rewritable: list[str] = field(default_factory=list)


def ruling_on_review(feature: FeatureEvidence) -> Ruling:
    """Entering 3 refuses hollow tests. It warns of what `complete` will refuse, which is cheaper now."""
    ruling, may_refuse = Ruling(), not (feature.predates_rules or feature.has_no_new_tests)
    for requirement in _unwaived(feature):
        if requirement.hollow and requirement.is_mandatory and may_refuse:
            fix = f"{_rewrite(requirement.id, feature)} {_or_waive(requirement.id, feature)}"
            ruling.refusals.append(Gap("hollow_tests", _hollow_problem(requirement), fix))
            ruling.rewritable += requirement.hollow.tests
        elif requirement.hollow or (requirement.is_mandatory and _is_due(requirement, feature)):
            ruling.warnings.append(_gap(requirement, feature))
    if hollow := feature.hollow_uncited:
        problem = f"The new tests that cite no requirement are hollow: {hollow.why}"
        if may_refuse and not _is_all_waived(feature):
            fix = f"{_rewrite('the spec', feature)} {_or_waive('all', feature)}"
            ruling.refusals.append(Gap("hollow_tests", problem, fix))
            ruling.rewritable += hollow.tests
        else:
            ruling.warnings.append(Gap("hollow_tests", problem, "Add a test that asserts the result."))
    return ruling


def ruling_on_completion(feature: FeatureEvidence) -> Ruling:
    """Entering `complete` refuses a mandatory requirement that is failing, stale, hollow or untested."""
    ruling = Ruling()
    for requirement in _unwaived(feature):
        if requirement.status == "verified":
            continue
        is_refused = requirement.is_mandatory and not (
            feature.predates_rules
            or _is_tested_through_others(requirement, feature)
            or _may_have_an_uncited_test(requirement, feature)
        )
        (ruling.refusals if is_refused else ruling.warnings).append(_gap(requirement, feature))
    return ruling


def without_tests(feature: FeatureEvidence) -> list[Gap]:
    """The mandatory requirements to which no test or check is linked, for 2a, where tests are written."""
    return [
        Gap(
            "requirement_untested",
            f"{requirement.id} has no test: none that vcsdd can find cites it.",
            f"Write a test that cites {requirement.id}. If it has one already, link that with "
            f"`vcsdd link {feature.name} --accept {shlex.quote(requirement.id)} TEST`.",
        )
        for requirement in _unwaived(feature)
        if requirement.is_mandatory
        and requirement.status == "untested"
        and not (requirement.tests or requirement.awaits_check or feature.predates_rules)
        and not _is_tested_through_others(requirement, feature)
    ]


def _unwaived(feature: FeatureEvidence) -> Iterator[RequirementFacts]:
    return (requirement for requirement in feature.requirements if not requirement.is_waived)


def _is_all_waived(feature: FeatureEvidence) -> bool:
    return all(requirement.is_waived for requirement in feature.requirements) and bool(feature.requirements)


def _is_due(requirement: RequirementFacts, feature: FeatureEvidence) -> bool:
    """Whether to warn of it before the review, when the checks may not have run yet."""
    is_met = requirement.status == "verified" or (requirement.awaits_check and not requirement.changes)
    return not (is_met or _is_tested_through_others(requirement, feature))


def _is_tested_through_others(requirement: RequirementFacts, feature: FeatureEvidence) -> bool:
    """A spec with user stories says everything twice, and its tests need follow only one of the two."""
    tested = [other for other in feature.requirements if other.tests]
    if any(other.is_user_story for other in tested):
        return not requirement.is_user_story
    return requirement.is_user_story and bool(tested)


def _may_have_an_uncited_test(requirement: RequirementFacts, feature: FeatureEvidence) -> bool:
    is_unknown = bool(feature.uncited) and not feature.hollow_uncited and not feature.requires_links
    return is_unknown and requirement.status == "untested" and not requirement.hollow


def _gap(requirement: RequirementFacts, feature: FeatureEvidence) -> Gap:
    """Why a requirement is not verified, and the shortest way to verify it."""
    name, waive = requirement.id, _or_waive(requirement.id, feature)
    back = f"`vcsdd reopen {feature.name} --to 2a --reason TEXT`"
    add = f"Add a test that cites {name} and asserts what it asks. If it fails, go back with {back}."
    if requirement.status == "failing":
        problem = f"{name} is failing: {some(list(requirement.failed), 3)}."
        return Gap("requirement_failing", problem, f"Fix the code. {waive}")
    if requirement.status == "stale":
        how = f" ({some(list(requirement.changes), 3)})" if requirement.changes else ""
        confirm = f"vcsdd link {feature.name} --confirm {shlex.quote(name)} --reason TEXT"
        problem = f"{name} has changed{how}, and none of its tests or checks has."
        return Gap("requirement_stale", problem, f"{add} If its tests still hold, a person runs `{confirm}`.")
    if requirement.hollow:
        return Gap("requirement_hollow", _hollow_problem(requirement), f"{add} {waive}")
    if requirement.hollow_checks:
        problem = f"{name} rests on a check that cannot fail: {some(list(requirement.hollow_checks), 3)}."
        return Gap("requirement_hollow", problem, f"{add} {waive}")
    if requirement.tests:
        problem = f"{name} is untested: {some(list(requirement.tests), 3)} was skipped or did not run."
        return Gap("requirement_untested", problem, f"Have tests.command run it. {add} {waive}")
    problem = f"{name} is untested: no test or check that passes is linked to it."
    if feature.uncited and not feature.hollow_uncited:
        problem += f" It may be among the {count(len(feature.uncited), 'new test')} with no link."
    accept = f"vcsdd link {feature.name} --accept {shlex.quote(name)} TEST"
    link = f"If it has a test already, link that with `{accept}`, which the implementation review must see."
    return Gap("requirement_untested", problem, f"{add} {link} {waive}")


def _hollow_problem(requirement: RequirementFacts) -> str:
    assert requirement.hollow is not None
    return f"The tests of {requirement.id} are hollow: {requirement.hollow.why}"


def _rewrite(subject: str, feature: FeatureEvidence) -> str:
    return (
        f"Assert the result that {subject} asks for. You may rewrite these tests now, or add others. "
        f"Fix the code if they then fail, and run `vcsdd advance {feature.name}` again."
    )


def _or_waive(name: str, feature: FeatureEvidence) -> str:
    return f"Or a person runs `vcsdd approve {feature.name} --waive {shlex.quote(name)} --reason TEXT`."
