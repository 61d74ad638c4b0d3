"""A requirement that has changed while its tests have not is open work, though every check passes."""

import shlex

from vcsdd.pipeline.findings import Evidence, Finding, Severity, Source
from vcsdd.pipeline.ledger import TrackedFinding
from vcsdd.pipeline.phases import Phase
from vcsdd.pipeline.text import some
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.workspace.target import Target


def changed_requirements(target: Target) -> list[TrackedFinding]:
    """One finding for each. No ledger keeps them: like a check's, each ends when its cause does."""
    if not target.results_path.exists():
        return []
    from vcsdd.workflows.checks.results import readable_results

    spec, results = Spec.of(target), readable_results(target)
    tested = results.wordings
    reworded = [
        requirement
        for requirement in spec.requirements
        if requirement.id in tested and requirement.digest not in tested[requirement.id].digests
    ]
    if not reworded:
        return []
    from vcsdd.workflows.trace.chains import waiver_of
    from vcsdd.workflows.trace.wordings import Wordings

    wordings = Wordings(target, spec, results)
    waivers = target.feature.ledger.waivers if target.feature else {}
    return [
        _finding(target, requirement, wordings.changes(requirement), list(tested[requirement.id].verifiers))
        for requirement in reworded
        if wordings.is_unanswered(requirement)
        and not (requirement.is_dropped or waiver_of(requirement, waivers))
    ]


def _finding(
    target: Target, requirement: Requirement, changes: list[str], verifiers: list[str]
) -> TrackedFinding:
    name = requirement.id
    confirm = f"vcsdd link {target.argument} --confirm {shlex.quote(name)} --reason TEXT"
    advice = (
        f"Add a test that cites {name} and asserts what it says now, or update one of its tests. "
        f"Then make the code pass it. If the tests still hold as they are, a person runs `{confirm}`."
    )
    if target.feature and Phase.RED.before(target.feature.phase):
        back = f"vcsdd reopen {target.argument} --to 1b --reason TEXT"
        advice = f"First go back with `{back}`, and advance to 2a. {advice}"
    place = Evidence(
        target.workspace.relative(requirement.file), requirement.start_line, requirement.end_line
    )
    finding = Finding(
        f"{name} changed",
        f"{name} has changed ({some(changes, 3)}), but not what tests it: {some(verifiers, 3)}.",
        Severity.HIGH,
        "test_coverage",
        evidence=(place,),
        advice=advice,
        requirements=(name,),
    )
    return TrackedFinding(Source.CHECK, Source.CHECK.value, finding, Phase.RED, "its tests are written in 2a")
