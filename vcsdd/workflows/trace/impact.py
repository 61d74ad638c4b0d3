"""What a change to some requirements makes stale."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.text import some
from vcsdd.specs.citations import Citation
from vcsdd.specs.folder import Spec
from vcsdd.workflows.trace.links import ProjectLinks
from vcsdd.workspace.feature import Feature
from vcsdd.workspace.target import Target

_MOST_NAMED = 10


class Impact(NamedTuple):
    """Each item is a name to show. An impact is false when it lists nothing."""

    tasks: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    approvals: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.tasks or self.tests or self.approvals)

    def lines(self) -> list[str]:
        """One plain line for each kind that has any, such as "Tasks: Task 2, Task 5"."""
        kinds = {"Tasks": self.tasks, "Tests": self.tests, "Approvals": self.approvals}
        return [f"{kind}: {some(list(names), _MOST_NAMED)}" for kind, names in kinds.items() if names]


def impact_of(
    target: Target, requirement_ids: Iterable[str], tests: list[tuple[str, str]] | None = None
) -> Impact:
    """List the tasks, tests and approvals that a change to these requirements makes stale.

    Call it before the change: a removed requirement has no links, and a route back voids approvals.

    `tests` comes from `citing_tests`, which is slow, so a caller that writes asks for it before it locks.
    """
    spec = Spec.of(target)
    wanted = {found.id for name in requirement_ids if (found := spec.find(name))}
    if tests is None:
        tests = citing_tests(target, spec) if wanted else []
    return Impact(
        tuple(task.label for task in spec.tasks_for(wanted)),
        tuple(dict.fromkeys(label for cited_id, label in tests if cited_id in wanted)),
        tuple(name for kind in ReviewKind for name in approvals(target.feature, kind)),
    )


def citing_tests(target: Target, spec: Spec) -> list[tuple[str, str]]:
    """A requirement's id and a test's label, for each place where a test cites the spec."""
    citations = ProjectLinks(target.workspace).links(target, spec, tests_only=True).own
    return [(citation.id, citation.label) for citation in citations if citation.in_tests]


def tests_of(citations: Iterable[Citation], requirement_ids: set[str]) -> tuple[str, ...]:
    """Name the tests that cite any of these requirements, each once."""
    return tuple(
        dict.fromkeys(
            citation.label for citation in citations if citation.in_tests and citation.id in requirement_ids
        )
    )


def approvals(feature: Feature | None, kind: ReviewKind) -> Iterator[str]:
    """The PASS that stands at one gate, and its sign-off."""
    if feature is None:
        return
    judged = feature.ledger.latest(kind)
    if judged and not judged.historic:
        if judged.verdict is Verdict.PASS and not judged.void:
            yield f"{kind} review"
            yield from [f"{kind} sign-off by {judged.sign_off.by}"] if judged.sign_off else ()
        return
    # A gate that was passed under the plugin.
    gate = feature.state.part("gates").get("contract-review" if kind is ReviewKind.CONTRACT else kind.gate)
    is_trusted = (
        feature.ledger.trusts(kind.gate) if feature.has_own_records else not feature.phase.before(kind.gate)
    )
    if is_trusted and isinstance(gate, dict) and str(gate.get("verdict")).upper().startswith("PASS"):
        yield f"{kind} review"
        yield from [f"{kind} sign-off"] if gate.get("humanApproved") else ()
