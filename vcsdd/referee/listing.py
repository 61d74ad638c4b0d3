"""Read review rounds and work out where each finding goes, without writing anything."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vcsdd.features.feature import default_spec_dir
from vcsdd.features.index import active_feature
from vcsdd.features.target import Target
from vcsdd.pipeline.findings import Finding, Round, Status, Verdict
from vcsdd.pipeline.phases import Phase, earliest
from vcsdd.pipeline.routing import Route, Router
from vcsdd.pipeline.text import some
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.reviews.reading.rounds import findings_to_route
from vcsdd.reviews.rounds import current_round, named_round, rounds_in, rounds_of, router_for
from vcsdd.specs.citations import CitationReader
from vcsdd.workspace.files import inside
from vcsdd.workspace.folder import Workspace


@dataclass(frozen=True)
class RoutedRound:
    """`route` is where the round as a whole sends its feature."""

    round: Round
    findings: list[tuple[Finding, Route]]
    route: Route


@dataclass(frozen=True)
class RoundListing:
    """`unlisted` counts the feature's other rounds. `absent` holds the cited paths that do not exist."""

    feature: str | None
    phase: Phase | None
    rounds: list[RoutedRound]
    absent: frozenset[str]
    unlisted: int = 0


def list_rounds(target: Target, all_rounds: bool = False) -> RoundListing:
    """The round that `feedback` would take, or all of them."""
    target.require_feature()
    rounds = rounds_of(target)
    if all_rounds:
        return _listing(target.workspace, target, rounds)
    LoadedFeature.load(target, rounds)
    current = current_round(target, rounds)
    listing = _listing(target.workspace, target, [current] if current else [])
    return replace(listing, unlisted=len(rounds) - len(listing.rounds))


def list_target_rounds(target: str | None, project_dir: Path | None, all_rounds: bool) -> RoundListing:
    """As `list_rounds`. A feature with no state.json is at no gate, so all of its rounds are listed."""
    workspace = Workspace.find(project_dir, near=target)
    features = workspace.feature_names()
    stateless = [
        reviews.parent
        for reviews in workspace.folder.glob("features/*/reviews/")
        if reviews.parent.name not in features
    ]
    if written := target or active_feature(workspace):
        named = [
            folder for folder in stateless if folder.name == written or folder == Path(written).resolve()
        ]
    else:
        named = [] if features else stateless
    if len(named) != 1:
        return list_rounds(Target.open(target, project_dir), all_rounds)
    name = named[0].name
    bare = Target(workspace, name, default_spec_dir(workspace, name), None)
    listing = _listing(workspace, bare if bare.spec_dir.is_dir() else None, rounds_in(workspace, named[0]))
    return replace(listing, feature=name)


def list_named_round(review: Path, target: str | None, project_dir: Path | None) -> RoundListing:
    """List the findings of the review that the user named.

    With no `target`, the feature is the one whose folder holds the review, if any does.
    """
    if target:
        opened = Target.open(target, project_dir)
        return _listing(opened.workspace, opened, [named_round(opened.workspace, review)])
    workspace = Workspace.find(project_dir, near=str(review).partition("#iter-")[0])
    round_ = named_round(workspace, review)
    name = round_.review.removeprefix(".vcsdd/features/").partition("/")[0]
    owner = Target.of_feature(workspace, name) if name in workspace.feature_names() else None
    return _listing(workspace, owner, [round_])


def _listing(workspace: Workspace, target: Target | None, rounds: Sequence[Round]) -> RoundListing:
    feature = target.feature if target else None
    router = router_for(target) if target else Router(workspace.config.routing)
    # A finding without a JSON file of its own is closed in the ledger alone.
    closed = {
        (tracked.origin, tracked.edition, tracked.finding.id): tracked.status
        for tracked in (feature.ledger.findings if feature else ())
        if tracked.status not in (Status.OPEN, Status.SUPERSEDED)
    }
    bases = [workspace.root, *([target.spec_dir] if target else []), *([feature.folder] if feature else [])]
    cited = {place.path for round_ in rounds for finding in round_.findings for place in finding.evidence}
    reader = CitationReader(target.spec) if target and any(round_.findings for round_ in rounds) else None
    return RoundListing(
        feature.name if feature else None,
        feature.phase if feature else None,
        [_routed(round_, router, closed, reader) for round_ in rounds],
        frozenset(path for path in cited if not _is_in_project(workspace.root, bases, path)),
    )


def _routed(
    round_: Round,
    router: Router,
    closed: Mapping[tuple[str, str, str], Status],
    reader: CitationReader | None,
) -> RoutedRound:
    findings = []
    for finding in findings_to_route(round_):
        if reader and (undefined := reader.undefined_in_finding(finding)):
            note = f"It cites {some(undefined)}, not defined in the spec."
            finding = replace(finding, notes=(*finding.notes, note))
        status = closed.get((round_.review, round_.digest, finding.id))
        findings.append(
            (replace(finding, status=status) if status else finding, router.route(finding, round_.kind))
        )
    return RoutedRound(round_, findings if round_.findings else [], _route_of(round_, findings))


def _route_of(round_: Round, findings: list[tuple[Finding, Route]]) -> Route:
    if round_.verdict is Verdict.UNKNOWN:
        return Route(None, "its verdict cannot be told, so nothing is routed")
    if round_.verdict is Verdict.PASS:
        return Route(None, "it passed, so its findings are advisory" if findings else "it passed")
    routes = [route for finding, route in findings if finding.is_open]
    phases = [route.phase for route in routes if route.phase]
    if not phases:
        return routes[0] if routes else Route(None, "all of its findings are closed")
    if not round_.findings:
        return Route(phases[0], findings[0][0].notes[0])
    return Route(earliest(*phases), "the earliest phase among its open findings")


def _is_in_project(root: Path, bases: list[Path], path: str) -> bool:
    places = (inside(root, base / path) for base in bases)
    return any(place and os.path.exists(place) for place in places)
