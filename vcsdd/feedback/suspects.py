"""Rank the functions in which the fault behind some failed tests may lie, and give the reasons for each."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from vcsdd.codebase.last_pass import RecentEdits
from vcsdd.codebase.passages import Code
from vcsdd.codebase.sources import Function
from vcsdd.codebase.syntax.expressions import statements_of
from vcsdd.feedback.causes import Cause
from vcsdd.feedback.records import LocatedBy, Suspect
from vcsdd.feedback.spectrum import Spectrum
from vcsdd.pipeline.text import some
from vcsdd.specs.folder import Requirement, Spec

if TYPE_CHECKING:
    from vcsdd.codebase.mutants import Mutant

# What each sign adds at most. What the tests execute adds at most 1.
_EDITED = 1.5
_IN_TRACE = 0.6
_CITES = 0.4
_SHARED_WORDS = 0.6
_LINES_RUN = 0.1
_SAME_FILE_NAME = 0.3
_IN_MESSAGE = 0.5
# The share of a function's suspicion that falls on the project's own decorator of it.
_DECORATES = 0.8
# Without a record of the run, this stands in for it.
_CALLED = 0.8
_MOST_EDITED_FILES = 50
_LONGEST_WRAPPER = 2
_FILLER = frozenset({"test", "tests", "should", "the", "and", "for", "with", "when", "self"})


@dataclass
class Candidate:
    """A function, with the signs against it. `line` is where the trace shows it, or else its first."""

    function: Function
    line: int
    score: float = 0.0
    reasons: list[str] = field(default_factory=list)
    # Empty where it is not known which of its lines the failed tests ran.
    lines_run: frozenset[int] = frozenset()
    # The part of its score that comes from which tests run it.
    suspicion: float = 0.0

    @property
    def suspect(self) -> Suspect:
        """The function as it is reported."""
        why = "; ".join(self.reasons)
        name = self.function.definition.qualified_name
        return Suspect(f"{self.function.file}:{self.line}", name, f"{why[0].upper()}{why[1:]}.")


@dataclass(frozen=True)
class Ranking:
    """The candidates, likeliest first. Where they come from reading the code, `note` says why."""

    candidates: Sequence[Candidate] = ()
    located_by: LocatedBy | None = None
    note: str = ""

    def after_edits(self, passing: Sequence["Mutant"]) -> "Ranking":
        """A function comes first when one edit of it was seen to make the failed tests pass."""
        first, others = [], []
        for candidate in self.candidates:
            file, definition = candidate.function
            own = (
                edit for edit in passing if (edit.path, edit.function) == (file, definition.qualified_name)
            )
            if edit := next(own, None):
                reason = f"an edit of line {edit.line} makes the failed tests pass"
                first.append(replace(candidate, reasons=[reason, *candidate.reasons]))
            else:
                others.append(candidate)
        return replace(self, candidates=[*first, *others])


class Locator:
    """Ranks suspects for the failed tests of one check, given the record of their second run."""

    def __init__(self, spectrum: Spectrum, code: Code, edits: RecentEdits, spec: Spec) -> None:
        self._spectrum, self._code, self.edits, self._spec = spectrum, code, edits, spec

    def rank(self, causes: Sequence[Cause], requirements: Sequence[Requirement]) -> Ranking:
        """Rank the functions for causes that are taken to have one fault between them."""
        candidates = self._executed(causes)
        was_watched = bool(candidates)
        for function, line, weight, reason in self._signs(causes, was_watched):
            candidate = candidates.setdefault(function, Candidate(function, function.definition.line))
            candidate.line = line or candidate.line
            candidate.score += weight
            candidate.reasons.append(reason)
        if was_watched:
            for decorated in list(self._by_decorators(causes, candidates)):
                candidates.setdefault(decorated.function, decorated)
        else:
            for function in self._unwatched(causes, requirements):
                candidates.setdefault(function, Candidate(function, function.definition.line))
        for candidate in candidates.values():
            self._weigh_edits(candidate)
            self._weigh_citations(candidate, requirements)
        found = [candidate for candidate in candidates.values() if candidate.reasons]
        _weigh_words(found, causes)
        _weigh_file_names(found, causes)
        self._weigh_messages(found, causes)
        self._look_through_wrappers(found)
        found.sort(key=lambda candidate: -candidate.score)
        if was_watched:
            return Ranking(found, "running")
        unseen = "The failed tests were not seen to execute any of the project's functions."
        return Ranking(found, "reading", self._spectrum.problem or unseen)

    def _executed(self, causes: Sequence[Cause]) -> dict[Function, Candidate]:
        failed = [found.case for cause in causes for found in cause.diagnostics if found.case]
        return {
            function: Candidate(
                function,
                function.definition.line,
                reach.suspicion + _LINES_RUN * math.log(len(reach.lines_run)),
                [reach.in_words],
                reach.lines_run,
                reach.suspicion,
            )
            for function, reach in self._spectrum.reach_of(failed).items()
        }

    def _signs(
        self, causes: Sequence[Cause], was_watched: bool
    ) -> Iterator[tuple[Function, int, float, str]]:
        """The functions in the stack trace and, if the run was not watched, those that the test calls."""
        frames: dict[Function, tuple[int, int]] = {}
        for cause in causes:
            for depth, place in enumerate(cause.first.places):
                if function := self._code.function_at(place.path, place.start_line or 0):
                    frames.setdefault(function, (depth, place.start_line or 0))
        for function, (depth, line) in frames.items():
            reason = "the stack trace passes through it" if depth else "the stack trace ends in it"
            yield function, line, (_IN_TRACE + _CALLED * (not was_watched)) / (1 + depth), reason
        called = [] if was_watched else [function for cause in causes for function in cause.called]
        for position, function in enumerate(dict.fromkeys(called)):
            if function not in frames:
                yield function, 0, _CALLED / (1 + position + len(frames)), "the test calls this name"

    def _by_decorators(self, causes: Sequence[Cause], ran: dict[Function, Candidate]) -> Iterator[Candidate]:
        """A decorator runs as its module loads, so no test is seen to execute it."""
        hosts = {
            found[1]: candidate
            for candidate in sorted(ran.values(), key=lambda candidate: candidate.score)
            for decorator in candidate.function.definition.decorators
            if (found := re.match(r"@?(?:\w+\.)*(\w+)", decorator))
        }
        for function in self._code.functions_named(hosts):
            host = hosts[function.definition.name]
            reason = f"it decorates {host.function.definition.qualified_name}, which ran"
            yield Candidate(function, function.definition.line, _DECORATES * host.score, [reason])
        # A command or a route that is declared wrongly is never reached.
        named = _strings(" ".join(passage.text for cause in causes for passage in cause.test_passages))
        for file in dict.fromkeys(function.file for function in ran):
            functions = self._code.source(file).functions
            declared = [named & _strings(" ".join(own.decorators[:1])) for own in functions]
            for definition, strings in zip(functions, declared, strict=True):
                if strings and declared.count(strings) == 1:
                    reason = f"it is declared as `{min(strings)}`, which the test names, and it did not run"
                    yield Candidate(Function(file, definition), definition.line, _CALLED, [reason])

    def _weigh_messages(self, candidates: list[Candidate], causes: Sequence[Cause]) -> None:
        """A wrong text or error tends to come from the function whose code spells it out."""
        said = _phrases(" ".join(cause.first.message for cause in causes))
        shared = [said & _phrases(self._code_run_in(candidate)) for candidate in candidates]
        spread = Counter(phrase for phrases in shared for phrase in phrases)
        for candidate, phrases in zip(candidates, shared, strict=True):
            if phrases:
                rarest = min(sorted(phrases), key=spread.__getitem__)
                candidate.score += _IN_MESSAGE / spread[rarest]
                candidate.reasons.append(f"its code has `{rarest}`, as the failure does")

    def _code_run_in(self, candidate: Candidate) -> str:
        """Its body's lines that ran, which leaves out its name and its docstring."""
        passage = self._code.whole(candidate.function)
        lines = enumerate(passage.lines[1:], passage.start + 1)
        return "\n".join(line for number, line in lines if number in candidate.lines_run)

    def _look_through_wrappers(self, candidates: list[Candidate]) -> None:
        """A function that only hands its work to another gives that one its place."""
        by_name = {own.function.definition.name: own for own in sorted(candidates, key=lambda own: own.score)}
        for wrapper in sorted(candidates, key=lambda own: -own.score):
            file, definition = wrapper.function
            body = statements_of(definition.body)[bool(definition.docstring) :]
            if len(body) != 1 or body[0].end_point.row - body[0].start_point.row >= _LONGEST_WRAPPER:
                continue
            calls = (call for call in self._code.source(file).calls if definition.holds(call))
            inner = next((by_name[call.name] for call in calls if call.name in by_name), None)
            if inner and inner.score < wrapper.score and inner.suspicion >= wrapper.suspicion:
                inner.score = math.nextafter(wrapper.score, math.inf)
                inner.reasons.append(f"{definition.qualified_name} only wraps it")

    def _unwatched(self, causes: Sequence[Cause], requirements: Sequence[Requirement]) -> Iterator[Function]:
        """The functions of the files that were edited or name a requirement, since any may have run."""
        code, test_file = self._code, next((place.path for cause in causes for place in cause.places), "")
        files = [path for path in code.same_language(test_file) if not code.is_test(path)]
        edited = [path for path in files if path in self.edits.files][:_MOST_EDITED_FILES]
        for path in files:
            cites = any(requirement.id in code.text(path) for requirement in requirements)
            if cites or (path in edited and self.edits.lines_in(path)):
                yield from (Function(path, definition) for definition in code.source(path).functions)

    def _weigh_edits(self, candidate: Candidate) -> None:
        file, definition = candidate.function
        lines = (
            line for line in self.edits.lines_in(file) if definition.line <= line <= definition.last_line
        )
        if any(self._code.function_at(file, line) == candidate.function for line in lines):
            candidate.score += _EDITED
            candidate.reasons.append(f"it has changed since {self.edits.since}")

    def _weigh_citations(self, candidate: Candidate, requirements: Sequence[Requirement]) -> None:
        file, definition = candidate.function
        cited = self._spec.cited_in(self._code.source(file).text_of(definition)) if requirements else []
        if ids := [requirement.id for requirement in cited if requirement in requirements]:
            candidate.score += _CITES
            candidate.reasons.append(f"it cites {some(ids, 3)}")


def _weigh_words(candidates: list[Candidate], causes: Sequence[Cause]) -> None:
    """A test tends to be named after what it tests. A word counts for less the more functions have it."""
    in_names = _words(" ".join(name.partition("[")[0] for cause in causes for name in cause.tests))
    in_bodies = _words(" ".join(passage.text for cause in causes for passage in cause.test_passages))
    shared = [_shared(in_names | in_bodies, candidate.function) for candidate in candidates]
    spread = Counter(word for words in shared for word in words)
    weights = [
        sum(((word in in_names) + (word in in_bodies) / 2) / math.sqrt(spread[word]) for word in words)
        for words in shared
    ]
    heaviest = max([1.5, *weights])
    for candidate, words, weight in zip(candidates, shared, weights, strict=True):
        candidate.score += _SHARED_WORDS * weight / heaviest
        if named := [f"`{word}`" for word in words if word in in_names]:
            candidate.reasons.append(f"its name shares {some(named, 4)} with the test's")


def _weigh_file_names(candidates: list[Candidate], causes: Sequence[Cause]) -> None:
    """A test file tends to be named after the file that it tests."""
    tested = {
        _stem(found.case.file)
        for cause in causes
        for found in cause.diagnostics
        if found.case and found.case.file
    }
    alike = [
        candidate for candidate in candidates if any(map(_stem(candidate.function.file).issuperset, tested))
    ]
    for candidate in alike if len(alike) < len(candidates) else ():
        candidate.score += _SAME_FILE_NAME
        candidate.reasons.append("the test's file is named after its file")


def _stem(path: str) -> frozenset[str]:
    """The words of a file's name, less those that mark it as a test."""
    name = path.rpartition("/")[2].partition(".")[0]
    return frozenset(re.split("[_-]", re.sub(r"^test_|_(?:test|spec)$|Tests?$", "", name)))


def _strings(code: str) -> set[str]:
    return set(re.findall(r"""["']([\w/-]+)["']""", code))


def _phrases(text: str) -> set[str]:
    """Its compound names, and each run of three words."""
    names = re.findall(r"\b[A-Z][a-z]+(?:[A-Z][a-z]+)+\b", text)
    runs = re.findall(r"(?=\b([a-zA-Z]{2,} [a-z]+ [a-zA-Z]{2,})\b)", text)
    return {*runs, *(name for name in names if not name.endswith(("Error", "Exception")))}


def _shared(words: set[str], function: Function) -> list[str]:
    """The words that a function's name has. A longer one may stand anywhere, as `file` does in `tempfile`."""
    name = function.definition.qualified_name
    own, joined = _words(name), name.lower()
    return sorted(
        word for word in words if word in own or (len(word) > 3 and word.removesuffix("s") in joined)
    )


def _words(text: str) -> set[str]:
    """The words of identifiers in any style."""
    return {
        word.lower() for word in re.findall(r"[A-Z]{3,}(?![a-z])|[^\W\d_][^\W\d_A-Z]{2,}", text)
    } - _FILLER
