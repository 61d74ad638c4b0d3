"""Recognise a row of a test whose id differs on each run, because a parameter is random or is the time."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache

from vcsdd.codebase.reported_tests import ReportedTests, own_name
from vcsdd.codebase.runners.runner import PROJECT
from vcsdd.codebase.written_tests import PLACEHOLDER
from vcsdd.pipeline.evidence import Result

# What plainly depends on when or where the tests ran. Running them again at once need not change it.
_CIRCUMSTANCE = re.compile(
    r"""(?ix) (?<!\w)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}
    | (?<!\d)\d{4}-\d\d-\d\d (?:[T_\ ]\d\d:\d\d[\d:.+Z-]*)? | (?<!\d)\d\d:\d\d:\d\d[\d.]*
    | (?<!\d)1\d{9,18}(?:\.\d+)?
    | [/\\](?:te?mp|var/folders/[\w/+-]+?/T)[/\\]+[\w.-]+"""
)


class ChangingIds:
    """Pairs the ids on record that a run lacks with the new rows that took their places.

    A row stands in for one row of its own test, and only if its id is seen to change: it differs in a uuid, a
    time or a temporary folder, or it does not come back when `run_again` gives the ids of a second run. So a
    row that was dropped, skipped or swapped for another is still missed.
    """

    def __init__(
        self,
        reported: ReportedTests,
        cases: Sequence[Result],
        run_again: Callable[[], Collection[str]] | None = None,
    ) -> None:
        self._cases = cases
        self._tests = reported
        self._ids_of_second_run = cache(run_again or tuple)

    def since(self, recorded: Iterable[str]) -> dict[str, str]:
        """The present id of each row whose id has changed. List the rows that passed before the others."""
        known = dict.fromkeys(recorded)
        present = {case.id for case in self._cases}
        missing = [case_id for case_id in known if case_id not in present]
        moved = _from_another_clone(missing, present - known.keys())
        known |= dict.fromkeys(moved.values())
        new_rows: dict[str, list[Result]] = defaultdict(list)
        for case in sorted(self._cases, key=lambda case: case.outcome != "passed") if missing else ():
            if case.id not in known and case.outcome != "skipped" and (stem := self._stem(case)):
                new_rows[stem].append(case)
        # Namesakes in several files once had one id. A failed one speaks for them, as it did then.
        by_weight = sorted(self._cases, key=lambda case: (case.outcome == "failed", case.outcome == "passed"))
        former_ids = set(missing) - {""}
        renamed = moved | {case.former_id: case.id for case in by_weight if case.former_id in former_ids}
        # Every plain match is made before a second run is thought of.
        for stands_in in (_differs_in_circumstance, self._never_recurs):
            for stem, rows in new_rows.items():
                for old_id in (old for old in missing if old.startswith(stem) and old not in renamed):
                    if row := next((row for row in rows if stands_in(row.id, old_id)), None):
                        renamed[old_id] = row.id
                        rows.remove(row)
        return renamed

    def _never_recurs(self, new_id: str, _old_id: str) -> bool:
        again = self._ids_of_second_run()
        return bool(again) and new_id not in again

    def _stem(self, case: Result) -> str:
        """How the id of every row of this case's test begins, or nothing if the case is no row."""
        if case.is_load_error or not case.id.endswith(case.name):
            return ""
        owners, test = case.id.removesuffix(case.name), self._tests.test_of(case)
        if test and PLACEHOLDER.search(title := " > ".join(test.definition.names)):
            lead = PLACEHOLDER.split(title)[0]
            return owners + (lead if case.name.startswith(lead) else lead.replace(" > ", " "))
        name = test.definition.name if test else own_name(case)
        end = case.name.find(name) + len(name)
        return owners + case.name[: end + 1] if name in case.name and end < len(case.name) else ""


def _from_another_clone(missing: list[str], new_ids: set[str]) -> dict[str, str]:
    """Older records hold the path of the clone that wrote them.

    And a clone at /app takes the route `/app/login` for a path of its own, where another clone does not.
    """
    moved = {old: new for new, old in _spelled_out(new_ids, missing).items()}
    return moved | _spelled_out(set(missing) - moved.keys(), sorted(new_ids - set(moved.values())))


def _spelled_out(case_ids: set[str], others: list[str]) -> dict[str, str]:
    """For each id that names the project, another that has a path there. Longer ids are more exact."""
    pairs: dict[str, str] = {}
    for case_id in sorted((case_id for case_id in case_ids if PROJECT in case_id), key=len, reverse=True):
        anywhere = re.compile(r"(?:/|[A-Za-z]:).+".join(map(re.escape, case_id.split(PROJECT))))
        if other := next(
            (own for own in filter(anywhere.fullmatch, others) if own not in pairs.values()), None
        ):
            pairs[case_id] = other
    return pairs


def _differs_in_circumstance(new_id: str, old_id: str) -> bool:
    return _CIRCUMSTANCE.sub("*", new_id) == _CIRCUMSTANCE.sub("*", old_id)
