"""What a change to some requirements makes stale, whether it is proposed or was made since a commit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from vcsdd.codebase.files import Roles
from vcsdd.codebase.fingerprint import is_only_reformatted
from vcsdd.evidence.links.links import links_of
from vcsdd.features.feature import Feature
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Verdict
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.snapshot import changed_code
from vcsdd.pipeline.text import some
from vcsdd.specs.citations import Citation
from vcsdd.specs.folder import Spec
from vcsdd.specs.restatements import Restatements
from vcsdd.workspace.files import shown
from vcsdd.workspace.git import branch_point, changed_since

_MOST_NAMED = 10
ChangeKind = Literal["added", "modified", "removed"]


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
    spec = target.spec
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
    citations = links_of(target, spec, tests_only=True).own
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


@dataclass(frozen=True)
class Changes:
    ref: str
    requirements: dict[str, ChangeKind]
    impact: Impact
    # The other places in the spec that name or repeat a modified or removed requirement.
    also_in: tuple[str, ...] = ()


def changes_since(target: Target, ref: str) -> Changes:
    """Compares the working files, committed or not, with the commit where this branch left `ref`."""
    root = target.workspace.root
    if not target.spec_dir.is_relative_to(root):
        raise InputError(f"{shown(target.spec_dir)} is outside the project.", "Name its project with -p.")
    changed, spec = changed_since(root, ref), target.spec
    with target.spec_at(branch_point(root, ref)) as old:
        requirements = _compared(old, spec)
        removed = {name for name, change in requirements.items() if change == "removed"}
        kept = requirements.keys() - removed
        tasks = [*spec.tasks_for(kept), *old.tasks_for(removed)]
        tests = tests_of(links_of(target, spec).own, kept) if kept else ()
        tests += tests_of(links_of(target, old).own, removed) if removed else ()
        also_in = Restatements(spec, before=old).places(requirements)
        spec_changed = old.fingerprint() != spec.fingerprint()
    code = set(filter(Roles(target.workspace.config).of, changed))
    impact = Impact(
        tuple(dict.fromkeys(task.label for task in tasks)),
        tuple(dict.fromkeys(tests)),
        tuple(_stale_approvals(target, spec, spec_changed, code)),
    )
    return Changes(ref, requirements, impact, also_in)


def _compared(old: Spec, new: Spec) -> dict[str, ChangeKind]:
    before, after = (
        {requirement.id: requirement.digest for requirement in spec.requirements} for spec in (old, new)
    )
    changes: dict[str, ChangeKind] = {
        name: "modified" if name in before else "added" for name in after if before.get(name) != after[name]
    }
    return changes | {name: "removed" for name in before if name not in after}


def _stale_approvals(target: Target, spec: Spec, spec_changed: bool, code: set[str]) -> Iterator[str]:
    """An approval that was given after the change, for the content as it now is, still stands."""

    for kind in ReviewKind if target.feature else ():
        judged = target.require_feature().ledger.latest(kind)
        content = judged.content if judged else None
        judges_code = kind in (ReviewKind.IMPLEMENTATION, ReviewKind.CONVERGENCE)
        if content is None:
            is_stale = spec_changed or (judges_code and bool(code))
        elif spec_changed and content.spec and content.spec != spec.fingerprint():
            is_stale = True
        elif judges_code and code:
            reformatted = partial(is_only_reformatted, target.workspace.root)
            is_stale = not code.isdisjoint(
                changed_code(target.with_all_rows(content), target.content, reformatted)
            )
        else:
            is_stale = False
        if is_stale:
            yield from approvals(target.feature, kind)
