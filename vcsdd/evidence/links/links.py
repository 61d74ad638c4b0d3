"""The citations in a project that belong to one spec."""

import logging
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from vcsdd.codebase.files import Roles
from vcsdd.codebase.project import Project
from vcsdd.codebase.sources import MAX_SOURCE_BYTES, is_code
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.links.ownership import Claimant, Ownership
from vcsdd.evidence.links.stated import stated_links
from vcsdd.features.feature import features_of
from vcsdd.features.openspec import archived_into, is_change_to
from vcsdd.features.target import Target
from vcsdd.pipeline.default_paths import SPEC_HOMES
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.specs.citations import Citation, CitationReader, with_tests
from vcsdd.specs.folder import Spec
from vcsdd.specs.links_file import load_links
from vcsdd.specs.task_ids import TaskIdReader
from vcsdd.workspace.encoding import source_text
from vcsdd.workspace.files import read_bytes
from vcsdd.workspace.folder import Workspace
from vcsdd.workspace.memo import remembered

logger = logging.getLogger(__name__)


class BrokenLink(NamedTuple):
    """An entry of links.yaml that links nothing, because its test or its requirement is gone."""

    id: str
    test: str
    problem: str


@dataclass(frozen=True)
class Links:
    """`ambiguous` citations could be another spec's, and are credited to none."""

    own: list[Citation] = field(default_factory=list)
    unknown: list[Citation] = field(default_factory=list)
    ambiguous: list[Citation] = field(default_factory=list)
    broken: list[BrokenLink] = field(default_factory=list)
    # Those of `own` that follow from a task, a plan or a bead that names a test file.
    stated: list[Citation] = field(default_factory=list)


def links_of(target: Target, spec: Spec | None = None, tests_only: bool = False) -> Links:
    """What the code cites, what was accepted, and what the spec's own records state.

    `tests_only` passes over the source files that hold no test, which is quicker.
    """
    return project_links(target.workspace).links(target, spec or target.spec, tests_only)


@remembered
def project_links(workspace: Workspace) -> "ProjectLinks":
    """The one reader of links that the steps of a command share."""
    return ProjectLinks(workspace)


class ProjectLinks:
    """A project's files and specs, listed once."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.tests = Project.of(workspace).tests
        self._bare_specs: dict[Path, Claimant] = {}

    def links(
        self, target: Target, spec: Spec, tests_only: bool = False, within: Container[str] | None = None
    ) -> Links:
        """`within` names the only files whose citations are wanted."""
        links, reader, ours = Links(), CitationReader(spec), Claimant(target, spec)
        ownership = Ownership(ours, lambda: self._rivals(target))
        task_ids = TaskIdReader(spec)
        for file, is_test_file in self._files.items() if spec.requirements else ():
            if within is not None and file not in within:
                continue
            if tests_only and not (is_test_file or self.tests.sources.may_hold_tests(file)):
                continue
            text = self._text(file)
            if is_test_file and (tasks := ownership.own_tasks(task_ids.named_in(text), file, text)):
                links.own.extend(task_ids.citations(tasks, file, self.tests.sources.source(file)))
            cited = reader.in_file(file, text, is_test_file)
            # A file that can only be another feature's is not worth parsing.
            if not any(ownership.claims(cited, text)):
                continue
            for citation, others in ownership.claims(
                with_tests(cited, self.tests.sources.source(file)), text
            ):
                is_shared = any(other.defines(citation.id) for other in others)
                if citation.is_defined:
                    (links.ambiguous if is_shared else links.own).append(citation)
                elif not is_shared:
                    links.unknown.append(citation)
        accepted, broken = accepted_links(target, spec, self.tests)
        links.own.extend(accepted)
        for archived in archived_into(target):
            moved = self.links(archived, archived.spec, tests_only=True).own
            links.own.extend(
                cited for cited in moved if cited.in_tests and spec.find(cited.id) and cited not in links.own
            )
        links.own.extend(self._of_a_fix(target, spec))
        stated = stated_links(target, spec, self.tests, links.own)
        return replace(links, own=_most_exact([*links.own, *stated]), broken=broken, stated=stated)

    def is_defined_elsewhere(self, target: Target, requirement_id: str) -> bool:
        return any(rival.defines(requirement_id) for rival in self._rivals(target))

    def _of_a_fix(self, target: Target, spec: Spec) -> list[Citation]:
        """A fix has one requirement, so its new tests need not cite it."""
        ledger = target.feature.ledger if target.feature else None
        if ledger is None or ledger.begun_with != "fix" or len(spec.requirements) != 1:
            return []
        relied_on = ledger.evidence.relied_on
        now = (
            self.tests.follow(name, relied_on[name], relied_on)
            if name in relied_on
            else self.tests.find(name)
            for name in ledger.evidence.new_tests
        )
        return [Citation.of_test(spec.requirements[0].id, test) for test in now if test]

    def _text(self, file: str) -> str:
        try:
            data = read_bytes(f"{self._workspace.root}/{file}", MAX_SOURCE_BYTES)
        except InputError as error:
            if self._files[file]:
                logger.warning("%s It is not traced.", error.message)
            return ""
        return source_text(data)

    @cached_property
    def _files(self) -> dict[str, bool]:
        """Each file that may hold code, and whether it is a test file."""
        config = self._workspace.config
        roles, lists_source = Roles(config), "paths" in config.source.model_fields_set
        listed = (file for file in self.tests.sources.files if is_code(file))
        return {
            file: role == "test"
            for file in listed
            if (role := roles.of(file)) or not (lists_source or file.endswith((".yaml", ".yml", ".html")))
        }

    def _rivals(self, target: Target) -> list[Claimant]:
        """The other features, the spec folders that belong to none, and the stories beside a story."""
        own = target.spec_dir.resolve()
        features = self._features
        homes = {self._workspace.root / home for home in SPEC_HOMES}
        homes |= {own.parent} if own.parent.name.endswith(("specs", "features")) else set()
        for folder in sorted(path.resolve() for home in homes for path in home.glob("*/")):
            if folder != own and folder not in features and folder not in self._bare_specs:
                bare = Target(self._workspace, folder.name, folder, None)
                self._bare_specs[folder] = Claimant(bare, Spec.load(folder))
        stories = (
            Claimant(Target(self._workspace, file.stem, file.parent, None, file), Spec.load(file))
            for file in target.spec.other_stories
        )
        return [*stories] + [
            claimant
            for folder, claimant in (features | self._bare_specs).items()
            if claimant.name != target.name
            and not folder.is_relative_to(own)
            and not own.is_relative_to(folder)
            # A change and the main spec that it is merged into mean the same requirement by one name.
            and not (is_change_to(own, folder) or is_change_to(folder, own))
        ]

    @cached_property
    def _features(self) -> dict[Path, Claimant]:
        """The features that are not abandoned, by their spec folders."""
        claimants = {}
        for feature in features_of(self._workspace).values():
            with suppress(InputError):
                if not feature.ledger.abandoned:
                    target = Target.around(feature)
                    claimants[target.spec_dir.resolve()] = Claimant(target, target.spec)
        return claimants


def _most_exact(citations: list[Citation]) -> list[Citation]:
    """Where a test is linked both by itself and with its whole file, keep only the first kind."""
    exact = {(citation.id, citation.test) for citation in citations if not citation.is_whole_file}
    return [
        citation
        for citation in citations
        if not (citation.is_whole_file and citation.test and (citation.id, citation.test) in exact)
    ]


def accepted_links(
    target: Target, spec: Spec, written: WrittenTests
) -> tuple[list[Citation], list[BrokenLink]]:
    """Give each sound entry as if its test cited the requirement, and the others with what is wrong."""
    citations, broken = [], []
    for link in dict.fromkeys(load_links(target.spec_dir).links):
        file, requirement = link.test.partition("::")[0], spec.find(link.requirement)
        test = written.find(link.test)
        is_test_file = file in written.sources.files and (
            written.sources.is_test(file) or written.in_file(file)
        )
        if requirement and test:
            citations.append(Citation.of_test(requirement.id, test))
        elif requirement and is_test_file and link.test == file:
            citations += Citation.of_test_file(requirement.id, file, written.in_file(file))
        elif not requirement:
            hint = did_you_mean(link.requirement, (known.id for known in spec.requirements))
            problem = f"The spec has no such requirement. {hint}"
            broken.append(BrokenLink(link.requirement, link.test, problem.strip()))
        elif is_test_file:
            hint = did_you_mean(
                link.test.partition("::")[2], (near.key.name for near in written.in_file(file))
            )
            broken.append(BrokenLink(requirement.id, link.test, f"The file has no such test. {hint}".strip()))
        else:
            broken.append(BrokenLink(requirement.id, link.test, "There is no such test file."))
    return citations, broken
