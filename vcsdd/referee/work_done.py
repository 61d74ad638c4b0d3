"""Look up what a feature has to show for its present phase, so that its next step fits its state."""

from typing import TYPE_CHECKING

from vcsdd.features.target import Target
from vcsdd.referee.gates import SpecFacts
from vcsdd.specs.folder import Spec

if TYPE_CHECKING:
    from vcsdd.referee.loaded import LoadedFeature


class WorkSoFar:
    """The answers to what `pipeline.guidance.WorkDone` asks."""

    def __init__(self, loaded: "LoadedFeature") -> None:
        self._loaded, self._accepted = loaded, loaded.ledger.expectations

    def is_spec_missing(self) -> bool:
        """Whether the spec folder that is on record is gone, and could not be followed."""
        return _is_spec_missing(self._loaded.target)

    def spec(self) -> SpecFacts:
        """What the spec has now. It is read afresh, since the command may just have amended it."""
        return spec_facts(self._loaded.target, Spec.afresh(self._loaded.target))

    def edited_tests(self) -> list[str]:
        """The test files with a test that is new or edited since the last gate that ran them."""
        if self._accepted is None:
            return []
        then = self._accepted.files
        return [
            name
            for name, now in self._loaded.content.tests.items()
            if now.tests.items() - (then[name].tests.items() if name in then else set())
        ]

    def has_code_changed(self) -> bool:
        """Whether the source or the tests have changed since the last gate that ran them."""
        return self._accepted is not None and self._accepted.source != self._loaded.content.code_digest()


def spec_facts(target: Target, spec: Spec) -> SpecFacts:
    """Gather what the gates before the spec review ask of a spec."""
    relative = target.workspace.relative
    # The project's tests always verify a fix or adopted work, so those need no other plan for it.
    is_verified_by_tests = bool(target.require_feature().ledger.begun_with)
    return SpecFacts(
        relative(spec.directory),
        relative(spec.requirements_file) if spec.requirements_file else None,
        bool(spec.requirements),
        is_verified_by_tests or spec.has_architecture(),
        [(f"{relative(path)}:{line}", words) for path, line, words in spec.clarifications()],
        _is_spec_missing(target),
    )


def _is_spec_missing(target: Target) -> bool:
    return target.require_feature().ledger.spec_dir is not None and not target.spec_dir.is_dir()
