"""Ids restart in each feature, so FR-01 in a test may be anyone's. Tell which spec a citation means."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import PurePosixPath

from vcsdd.evidence.checks.acceptance import load_checks
from vcsdd.features.spec_folders import unnumbered
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.specs.citations import Citation, family
from vcsdd.specs.folder import Spec

_LABEL = re.compile(r"(?i)(?:feature|spec)s?(?=[*`'\"]{0,3}[:=/][*`'\" ]{0,4}([\w.+ -]{1,130}))")
_PATH = re.compile(r"[\w.@-]+(?:/[\w.@-]+)*")
# What many features share, so that a check which runs `tests/` claims nothing.
_COMMON_FOLDERS = frozenset({"", "test", "tests", "__tests__", "spec", "src", "lib", "app"})

logger = logging.getLogger(__name__)


class Claimant:
    """A spec, and the signs by which a citation is known to mean it."""

    def __init__(self, target: Target, spec: Spec) -> None:
        self.name = target.name
        # Spec Kit numbers its folders: 001-login is called login everywhere else.
        self.words = _words(unnumbered(target.name))
        self._target = target
        self._spec = spec

    @cached_property
    def families(self) -> set[str]:
        try:
            return {family(requirement.id) for requirement in self._spec.requirements}
        except InputError as error:
            logger.warning("%s Tests of %s may be taken for this feature's.", error.message, self.name)
            return set()

    def defines(self, requirement_id: str) -> bool:
        return family(requirement_id) in self.families and self._spec.find(requirement_id) is not None

    @cached_property
    def task_labels(self) -> set[str]:
        """The labels of its tasks, such as T012."""
        with suppress(InputError):
            return {task.label for task in self._spec.tasks}
        return set()

    @cached_property
    def paths(self) -> set[str]:
        """The files and folders that the feature's own records name."""
        written = (path for text in self._records() for path in _PATH.findall(text))
        return {
            path.removeprefix("./").rstrip("./") for path in written if "/" in path or "." in path
        } - _COMMON_FOLDERS

    def _records(self) -> Iterator[str]:
        with suppress(InputError):
            yield from (task.text for task in self._spec.tasks)
            yield from (check.command for check in load_checks(self._target.spec_dir) or ())
        if feature := self._target.feature:
            yield from (str(bead.get("artifactPath")) for bead in feature.state.beads)

    def wrote(self, citation: Citation) -> bool:
        """Whether this feature's gates saw the test arrive."""
        feature = self._target.feature
        record = feature.ledger.evidence.tests.get(citation.test or "") if feature else None
        return record is not None and record.is_new


class Ownership:
    """`rivals` is called only once a citation is found, since it reads every other spec."""

    def __init__(self, ours: Claimant, rivals: Callable[[], list[Claimant]]) -> None:
        self._ours = ours
        self._rivals = cache(rivals)
        self._sharing = cache(self._with_family)
        self._task_owners = lru_cache(8)(lambda file, text, sharing: _file_owners(file, text, list(sharing)))

    def claims(self, citations: list[Citation], text: str) -> Iterator[tuple[Citation, list[Claimant]]]:
        """Those of one file's citations that may be ours, each with the others whose it may be too."""
        by_family: dict[str, list[Claimant]] = {}
        for citation in citations:
            series = family(citation.id)
            sharing = self._sharing(series)
            if len(sharing) == 1:
                yield citation, []
                continue
            if series not in by_family:
                by_family[series] = _file_owners(citation.file, text, sharing)
            owners = _qualified(citation, sharing) or _test_owners(citation, by_family[series])
            if self._ours in owners:
                yield citation, [owner for owner in owners if owner is not self._ours]

    def own_tasks(self, labels: set[str], file: str, text: str) -> set[str]:
        """Those of the task ids in a file that can only be ours. Most features have a T001."""
        own = set()
        for label in labels:
            sharing = [self._ours, *(rival for rival in self._rivals() if label in rival.task_labels)]
            if len(sharing) == 1 or self._task_owners(file, text, tuple(sharing)) == [self._ours]:
                own.add(label)
        return own

    def _with_family(self, series: str) -> list[Claimant]:
        return [self._ours, *(rival for rival in self._rivals() if series in rival.families)]


def _file_owners(file: str, text: str, claimants: list[Claimant]) -> list[Claimant]:
    """Each sign narrows the choice: a `Feature:` label, the file's path, then the features' records."""
    labels = tuple({_words(unnumbered(label)) for label in _LABEL.findall(text)})
    claimants = (
        _longest(
            [claimant for claimant in claimants if any(label.startswith(claimant.words) for label in labels)]
        )
        or claimants
    )
    claimants = _named_in(_words(file), claimants) or claimants
    for path in (file, *map(str, PurePosixPath(file).parents)) if len(claimants) > 1 else ():
        if listing := [claimant for claimant in claimants if path in claimant.paths]:
            return listing
    return claimants


def _qualified(citation: Citation, claimants: list[Claimant]) -> list[Claimant]:
    """`checkout/FR-01` means that feature's, whoever owns the file."""
    qualifiers = re.findall(rf"(?<![\w-])([\w-]{{1,128}})[/:#]{re.escape(citation.id)}\b", citation.context)
    names = {_words(unnumbered(qualifier)) for qualifier in qualifiers}
    return [claimant for claimant in claimants if claimant.words in names] if names else []


def _test_owners(citation: Citation, claimants: list[Claimant]) -> list[Claimant]:
    """In a file that several share: `test_checkout_fr_01`, or a class named after the feature."""
    if len(claimants) == 1:
        return claimants
    before = _words(citation.context).partition(" " + _words(citation.id).split()[0])[0] + " "
    adjacent = _longest([claimant for claimant in claimants if before.endswith(claimant.words)])
    named = adjacent or _named_in(_words(" ".join(citation.groups)), claimants)
    return named or [claimant for claimant in claimants if claimant.wrote(citation)] or claimants


def _named_in(words: str, claimants: list[Claimant]) -> list[Claimant]:
    return _longest([claimant for claimant in claimants if claimant.words in words])


def _longest(named: list[Claimant]) -> list[Claimant]:
    """Where `cart-tax` is named, `cart` is not."""
    return [
        claimant
        for claimant in named
        if not any(claimant.words in other.words != claimant.words for other in named)
    ]


def _words(text: str) -> str:
    """`TestUserLogin`, `user_login` and `user-login` all hold " user login "."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", text)
    return f" {spaced.lower().strip()} "
