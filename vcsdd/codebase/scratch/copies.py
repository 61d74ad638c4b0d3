"""The confined copies in which one command runs the project's tests on other code than its own."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from vcsdd.codebase.mutants.safety import Spared, network_callers
from vcsdd.codebase.scratch.confinement import Confinement, confinement
from vcsdd.codebase.scratch.project_copy import ProjectCopy
from vcsdd.codebase.scratch.runner_in_copy import RunnerInCopy
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.workspace.config import Config
from vcsdd.workspace.scratch import scratch_folder


class Copies:
    """Each copy is made when it is first asked for. `stop` ends whatever runs in them."""

    def __init__(self, folder: Path, config: Config, written: WrittenTests) -> None:
        self.config, self.written, self.stop = config, written, threading.Event()
        self._folder, self._root = folder, written.sources.root
        self.runners: list[RunnerInCopy] = []
        self._names = map(str, itertools.count())

    @cached_property
    def confinement(self) -> Confinement:
        return confinement(self._folder, self._root, self.config.mutation)

    @cached_property
    def spared(self) -> Spared:
        """What may not run in another version, for want of confinement."""
        may_connect_unasked = self.confinement.can_connect and not self.config.mutation.network
        callers = network_callers(self.written.sources) if may_connect_unasked else frozenset()
        return Spared(writers=self.confinement.can_write, callers_of=callers)

    @property
    def first(self) -> RunnerInCopy:
        return self.runners[0] if self.runners else self.add()

    def add(self) -> RunnerInCopy:
        """Make one more copy."""
        folder = self._folder / next(self._names)
        copy = ProjectCopy(self._root, folder, self.config.secrets, self.confinement.launcher)
        self.runners.append(RunnerInCopy(copy, self.config, self.written, self.stop))
        return self.runners[-1]


@contextmanager
def scratch_copies(config: Config, written: WrittenTests) -> Iterator[Copies]:
    """Copies of the project whose tests are given. They are removed when the block ends."""
    with scratch_folder() as folder:
        copies = Copies(folder, config, written)
        try:
            yield copies
        finally:
            copies.stop.set()
            for runner in copies.runners:
                runner.warm.close()
