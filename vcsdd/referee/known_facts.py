"""What vcsdd has found out about a feature's work, for its reviewer and for the warnings of `advance`."""

from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile

from vcsdd.codebase.change import CodeChange, change_of
from vcsdd.codebase.shortcuts import Shortcut, echoed_literals, stubs
from vcsdd.evidence.links.links import ProjectLinks
from vcsdd.evidence.mutation.record import latest_mutation
from vcsdd.evidence.runs import Results, readable_results
from vcsdd.evidence.trace import Trace, trace_of
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.mutation import MutationResult
from vcsdd.pipeline.text import count, digest, one_line, some
from vcsdd.referee.gates import Gap
from vcsdd.referee.hardening import HardeningReports
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.specs.task_files import missing_files
from vcsdd.workspace.encoding import searchable_text
from vcsdd.workspace.files import read_bytes

_LONGEST_FACT = 240
_MOST_IN_A_REQUEST = 20
_MOST_IN_A_WARNING = 3
_MOST_TESTS_NAMED = 5
# By the code that its warning has.
_TITLES = {
    "surviving_mutants": "Wrong code that this feature's tests accept",
    "unmeasured": "New tests that have not been seen to catch wrong code",
    "waivers": "Waived requirements",
    "excuses": "Excuses given at the red gate",
    "open_tasks": "Open tasks",
    "missing_files": "Ticked tasks that name a missing file",
    "stubs": "Stubs",
    "echoed_literals": "Code that repeats a literal from its test",
    "empty_reports": "Hardening reports",
}
_LEVELS = (
    "Evidence: none; hollow (passes, but cannot tell right from wrong); passes (never seen to catch wrong "
    "code); red (failed against the earlier code); mutants (caught a small wrong version of the code)."
)


class KnownFacts:
    """Reads the records and the code, and runs nothing. A gate passes its unsaved `results`."""

    def __init__(self, loaded: LoadedFeature, results: Results | None = None) -> None:
        self.loaded, self.results = loaded, results or readable_results(loaded.target)
        self._links = ProjectLinks(loaded.target.workspace)

    @cached_property
    def change(self) -> CodeChange:
        return change_of(self.loaded.feature)

    @cached_property
    def trace(self) -> Trace:
        return trace_of(self.loaded.target, self.loaded.ledger, self.results, self._links)

    @property
    def linked_places(self) -> list[Evidence]:
        """Where the requirements' tests are and, if no source has changed, their code."""
        chains = self.trace.requirements
        locations = [test.location for chain in chains for test in chain.tests]
        if not self.change.source:
            locations += (place for chain in chains for place in chain.code)
        places = (location.rpartition(":") for location in dict.fromkeys(locations))
        return [Evidence(path, int(line)) for path, _, line in places if line.isdecimal()]

    def sections(self) -> dict[str, list[str]]:
        """The facts for a review request, under their headings."""
        return {
            "Each requirement's tests and evidence": [_LEVELS, *self.requirement_lines()],
            "Mutants": [self.mutation_summary()],
            **{_TITLES[code]: _at_most(facts, _MOST_IN_A_REQUEST) for code, facts in self._doubts().items()},
        }

    def warnings(self) -> list[Gap]:
        """What a reviewer is told to doubt, in short, for the author."""
        return [
            Gap(code, "\n      ".join([f"{_TITLES[code]}:", *_at_most(facts, _MOST_IN_A_WARNING)]), "")
            for code, facts in self._doubts().items()
            if facts
        ]

    def requirement_lines(self) -> list[str]:
        """Each requirement with its evidence, and the tests and checks behind it."""
        lines = []
        for chain in self.trace.requirements:
            verifiers = [
                f"{verifier.id} ({verifier.evidence if verifier.outcome == 'passed' else verifier.outcome})"
                for verifier in (*chain.tests, *chain.checks)
            ]
            linked = some(verifiers, _MOST_TESTS_NAMED) or "no test or check is linked"
            lines.append(one_line(f"{chain.id}: {chain.status}, evidence {chain.evidence}; {linked}"))
        return lines

    def mutation_summary(self) -> str:
        """How many mutants were run and what became of them, or that none was."""
        result = self._mutation
        tried = [mutant.outcome for mutant in result.mutants if mutant.outcome != "not_run"] if result else []
        if not tried:
            return f"No mutant was run on this code. {result.change.reason if result else ''}".rstrip()
        caught, survived = tried.count("caught"), tried.count("survived")
        tally = f"{caught} caught, {survived} survived, {len(tried) - caught - survived} crashed or hung"
        return f"{count(len(tried), 'mutant')} run: {tally}."

    def survivors(self) -> list[str]:
        """The mutants that all the tests accept, and those that all of one requirement's tests accept."""
        accepted = self._mutation.accepted() if self._mutation else {}
        return [
            mutant.diff + (f"  (passes the tests of {some(hollow)})" if hollow else "")
            for mutant, hollow in accepted.items()
        ]

    def _doubts(self) -> dict[str, list[str]]:
        loaded, tasks = self.loaded, self.loaded.spec.tasks
        waived = [(chain.id, chain.waiver) for chain in self.trace.requirements if chain.waiver]
        return {
            "surviving_mutants": self.survivors(),
            "unmeasured": list(self._unmeasured()),
            "waivers": [f"{name}, by {waiver.by}: {waiver.reason}" for name, waiver in waived],
            "excuses": list(self._excuses()),
            "open_tasks": [f"{task.label}: {task.title}" for task in tasks if not task.done],
            "missing_files": [
                f"{task.label}: {some(paths)}"
                for task, paths in missing_files(tasks, loaded.target.workspace.root, loaded.target.spec_dir)
            ],
            "stubs": [_described(stub) for stub in self._stubs()],
            "echoed_literals": [_described(echo) for echo in self._echoes()],
            "empty_reports": HardeningReports(loaded).saying_nothing(),
        }

    def _unmeasured(self) -> Iterator[str]:
        """The requirements whose new tests merely pass, each with why the mutants could not judge them."""
        verdicts = self._mutation.requirements if self._mutation else {}
        new = set(self.loaded.ledger.seen_tests.new)
        for chain in self.trace.requirements if self.change.source else ():
            judged = verdicts.get(chain.id)
            is_unproved = chain.evidence == "passes" and not chain.waiver
            if judged and judged.verdict == "unmeasured" and is_unproved and new.intersection(judged.tests):
                yield f"{chain.id}: {judged.reason}"

    def _excuses(self) -> Iterator[str]:
        """The head of each red gate's log names its excuses, and the tests that were dropped."""
        feature = self.loaded.feature
        for sprint in range(1, feature.state.sprint + 1):
            name = f"evidence/sprint-{sprint}-red-phase.log"
            log = read_bytes(feature.folder / name) if (feature.folder / name).is_file() else b""
            if digest(log) == feature.ledger.logs.get(name):
                lines = takewhile(bool, searchable_text(log).split("\n"))
                head = [line.partition(": ") for line in lines]
                dropped = some([test for key, _, test in head if key == "dropped"])
                for flag, _, reason in head:
                    if flag in ("no-new-tests", "dropped-tests"):
                        tests = f" ({dropped})" if flag == "dropped-tests" else ""
                        yield f"sprint {sprint}, --{flag}: {reason}{tests}"

    def _stubs(self) -> Iterator[Shortcut]:
        for file in self.change.source:
            yield from stubs(file.path, file.new.text, file.lines)

    def _echoes(self) -> Iterator[Shortcut]:
        written = self._links.tests
        files = {file.path for file in self.change.tests if file.status != "deleted"}
        files |= {place.path for place in self.linked_places}
        tests = [test for file in sorted(files) for test in written.in_file(file)]
        for file in self.change.source:
            yield from echoed_literals(file.path, file.new.text, file.lines, tests)

    @cached_property
    def _mutation(self) -> MutationResult | None:
        return latest_mutation(self.loaded.target, self._links.tests)


def _described(shortcut: Shortcut) -> str:
    return f"{shortcut.location}: {shortcut.function} {shortcut.description}"


def _at_most(facts: list[str], most: int) -> list[str]:
    more = [f"and {len(facts) - most} more"] * (len(facts) > most)
    return [*(one_line(fact, _LONGEST_FACT) for fact in facts[:most]), *more]
