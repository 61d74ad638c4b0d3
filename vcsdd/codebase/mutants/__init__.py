"""Make small wrong versions of a file's code, to learn whether its tests can tell right from wrong.

Nothing here runs or writes anything. What is particular to a language is in its `Behaviour`.
"""

from collections import Counter
from collections.abc import Collection, Iterable

from vcsdd.codebase.mutants.operators import edits_at
from vcsdd.codebase.mutants.records import FileMutants, LeftOut, Mutant, Rank
from vcsdd.codebase.mutants.safety import Hazards, Spared
from vcsdd.codebase.mutants.sites import sites_in
from vcsdd.codebase.syntax import parse
from vcsdd.codebase.syntax.parsed import ParsedSource

__all__ = ["FileMutants", "LeftOut", "Mutant", "Spared", "most_telling_first", "mutants_of"]

# A function with this many better mutants needs none that guess at the type of a value.
_ENOUGH_WITHOUT_GUESSES = 4


def mutants_of(
    path: str, text: str, lines: Collection[int] | None = None, spared: Spared | None = None
) -> FileMutants:
    """The mutants of the given lines of a source file, or of all of them, and what was unsafe to mutate."""
    source = parse(path, text, is_test_file=False)
    if not isinstance(source, ParsedSource):
        return FileMutants([], [LeftOut(f"{path}:1", "", "vcsdd cannot parse this file")])
    wanted = range(1, source.text.count("\n") + 2) if lines is None else lines
    return _mutants_on(path, text, source, Hazards(source, spared or Spared()), sorted(wanted))


def _mutants_on(
    path: str, text: str, source: ParsedSource, hazards: Hazards, lines: list[int]
) -> FileMutants:
    mutants: dict[tuple[int, int, str], Mutant] = {}
    left_out: dict[tuple[str, str], LeftOut] = {}
    for site in sites_in(source, lines):
        for edit in edits_at(site):
            if not site.covers(edit.node, lines):
                continue
            mutant = Mutant.of(path, text, site, edit)
            if reason := hazards.reason_to_leave(site, edit.node):
                omission = LeftOut(
                    mutant.location,
                    mutant.function,
                    reason,
                    bool(site.function and hazards.effect_of(site.function)),
                )
                left_out.setdefault((mutant.function, reason), omission)
            elif mutant.replacement != mutant.original:
                mutants.setdefault((edit.node.start_byte, edit.node.end_byte, edit.replacement), mutant)
    sure = Counter(mutant.function for mutant in mutants.values() if mutant.rank < Rank.DOUBTFUL)
    needed = (
        mutant
        for mutant in mutants.values()
        if mutant.rank < Rank.GUESS or sure[mutant.function] < _ENOUGH_WITHOUT_GUESSES
    )
    return FileMutants(most_telling_first(needed), list(left_out.values()))


def most_telling_first(mutants: Iterable[Mutant]) -> list[Mutant]:
    """Order the mutants of any files so that the first few are spread over functions, kinds and lines."""
    by_function: dict[tuple[str, str], list[tuple[int, Mutant]]] = {}
    repeats: Counter[tuple[str, str, object]] = Counter()
    for mutant in sorted(mutants, key=lambda mutant: (mutant.rank, mutant.path, mutant.line)):
        function = (mutant.path, mutant.function)
        likenesses = [(*function, mutant.kind), (*function, mutant.line)]
        cost = 2 * mutant.rank + sum(repeats[likeness] for likeness in likenesses)
        repeats.update(likenesses)
        by_function.setdefault(function, []).append((cost, mutant))
    turns = [
        (turn, cost, mutant)
        for costed in by_function.values()
        for turn, (cost, mutant) in enumerate(sorted(costed, key=lambda pair: pair[0]))
    ]
    return [mutant for _, _, mutant in sorted(turns, key=lambda entry: entry[:2])]
