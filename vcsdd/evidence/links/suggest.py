"""Suggest existing tests for the requirements that have none. Nothing is run, and nothing is written."""

import heapq
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import itemgetter

from vcsdd.codebase.imports import imported_names, module_name
from vcsdd.codebase.written_tests import WrittenTests
from vcsdd.evidence.links.links import BrokenLink, Links, links_of
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import some
from vcsdd.specs.folder import Requirement, Spec
from vcsdd.specs.terms import terms_in
from vcsdd.workspace.files import shown

MOST_SUGGESTIONS = 3
# Only the likeliest files of each requirement are parsed, which keeps a large suite quick.
_FILES_PER_REQUIREMENT = 10
_NAME_WEIGHT = 3
_MOST_WORDS_SHOWN = 5
# What each sign adds to a score. The words of the test and those of its file each add up to 1.
_NAMED_FOR_IT = 1
_SUITS_OTHERS = 0.3
_WORDS_OF_TASKS = _WORDS_OF_SPEC = _IMPORTS_ITS_CODE = 0.5
_HIGHEST_SCORE = 2 + _NAMED_FOR_IT + _SUITS_OTHERS + _WORDS_OF_TASKS + _WORDS_OF_SPEC + _IMPORTS_ITS_CODE
# Each further test of one file counts for less, so that a close second file is shown too.
_SAME_FILE = 0.85
# BM25's usual constants: how soon a repeated word stops counting, and how much a long text is held back.
_SATURATION = 1.2
_LENGTH_PENALTY = 0.75
# The hyphen keeps an id such as FR-01 in one piece, so that it is recognised and dropped.
_CHUNK = re.compile(r"[^\W_][\w-]*")
# Labels that a spec's template puts in every requirement.
_TEMPLATE = re.compile(
    r"(?i)acceptance (?:criteria|scenarios)|user story|why this priority|priority:|independent test"
)


@dataclass(frozen=True, slots=True)
class Suggestion:
    """`score` is from 0 to 1. It orders one requirement's suggestions, and is not a probability."""

    test: str
    score: float
    why: str


@dataclass(frozen=True)
class Unlinked:
    """A requirement with no test of its own. `files` are the whole files that its tasks or plans name."""

    requirement: Requirement
    files: list[str]
    suggestions: list[Suggestion]


@dataclass(frozen=True)
class Suggestions:
    """What `vcsdd link` found. `argument` names the target in a suggested command."""

    feature: str
    argument: str
    requirements: list[Unlinked]
    broken_links: list[BrokenLink]


def suggest_links(target: Target) -> Suggestions:
    """Rank the project's tests for each requirement that no test is linked to by name."""
    spec = target.spec
    if not spec.requirements:
        fix = "Give each an id, such as `### FR-01: Title`."
        raise InputError(f"Nothing to link: {shown(target.spec_dir)} defines no requirement.", fix)
    links = links_of(target)
    by_file_alone = {citation for citation in links.stated if citation.is_whole_file}
    linked = {citation.id for citation in links.own if citation.in_tests and citation not in by_file_alone}
    wanting = [
        requirement
        for requirement in spec.requirements
        if requirement.id not in linked and not requirement.is_removed
    ]
    unlinked = list(_Ranking(spec, links, target.project.tests).of(wanting)) if wanting else []
    return Suggestions(target.name, target.argument, unlinked, links.broken)


class WordIndex:
    """Some named texts, each given as its terms."""

    def __init__(self, texts: Mapping[str, Counter[str]]) -> None:
        self._count = len(texts)
        average = sum(terms.total() for terms in texts.values()) / max(1, len(texts)) or 1
        self._strengths: dict[str, dict[str, float]] = {}
        for name, terms in texts.items():
            damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * terms.total() / average)
            for term, times in terms.items():
                self._strengths.setdefault(term, {})[name] = times / (times + damping)

    def scores(self, wanted: Iterable[str]) -> dict[str, float]:
        """Score each text that has any of these terms, as a share of the best score."""
        scores: dict[str, float] = {}
        for term in wanted:
            rarity = self._rarity(term)
            for name, strength in self._strengths.get(term, {}).items():
                scores[name] = scores.get(name, 0) + rarity * strength
        best = max(scores.values(), default=1)
        return {name: score / best for name, score in scores.items()}

    def shared(self, wanted: Iterable[str], name: str) -> list[str]:
        """Those of the terms that one text has, the most telling first."""
        found = [term for term in wanted if name in self._strengths.get(term, ())]
        return sorted(found, key=lambda term: -self._rarity(term) * self._strengths[term][name])

    def _rarity(self, term: str) -> float:
        users = len(self._strengths.get(term, ()))
        rarity = math.log(1 + (self._count - users + 0.5) / (users + 0.5))
        # Pairs of characters overlap, so each character would count twice.
        return rarity / 2 if _is_pair(term) else rarity


class _Ranking:
    """Ranks the test files first, by their text alone, and then the tests within the likeliest."""

    def __init__(self, spec: Spec, links: Links, written: WrittenTests) -> None:
        self._spec, self._written = spec, written
        self._wanted = {requirement.id: Wanted(requirement.text) for requirement in spec.requirements}
        self._files = WordIndex({file: _terms(file, written.sources.text(file)) for file in written.files})
        self._linked_files: dict[str, dict[str, None]] = {name: {} for name in self._wanted}
        self._citing_code: dict[str, dict[str, None]] = {name: {} for name in self._wanted}
        for citation in links.own:
            files = self._linked_files if citation.in_tests else self._citing_code
            files[citation.id][citation.file] = None
        spec_terms = dict.fromkeys(term for own in self._wanted.values() for term in own.terms)
        self._by_spec = self._files.scores(spec_terms)
        # By file, the requirements that are linked to it, or whose words it matches best.
        self._suits: dict[str, list[str]] = defaultdict(list)
        for name, wanted in self._wanted.items():
            scores = self._files.scores(wanted.terms)
            for file in self._linked_files[name] or heapq.nlargest(1, scores, key=scores.__getitem__):
                self._suits[file].append(name)

    def of(self, requirements: list[Requirement]) -> Iterator[Unlinked]:
        """Each requirement with its suggestions, best first."""
        likely = {requirement.id: self._likely_files(requirement.id) for requirement in requirements}
        files = dict.fromkeys(file for scores in likely.values() for file in scores)
        tests = (test for file in files for test in self._written.in_file(file))
        index = WordIndex({test.id: _terms(test.id, test.source.text_of(test.definition)) for test in tests})
        for requirement in requirements:
            name = requirement.id
            yield Unlinked(requirement, list(self._linked_files[name]), self._best(name, likely[name], index))

    def _likely_files(self, name: str) -> dict[str, float]:
        named = self._linked_files[name]
        task_text = " ".join(task.text for task in self._spec.tasks_for([name]))
        by_tasks = self._files.scores(Wanted(task_text).terms)
        by_words = dict.fromkeys([*named, *by_tasks], 0.0) | self._files.scores(self._wanted[name].terms)
        scores = {
            file: score
            + _NAMED_FOR_IT * (file in named)
            + _WORDS_OF_TASKS * by_tasks.get(file, 0)
            + _WORDS_OF_SPEC * self._by_spec.get(file, 0)
            + _SUITS_OTHERS * min(1, len(self._others_suited(name, file)) / 2)
            for file, score in by_words.items()
        }
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        with_tests = filter(self._written.in_file, ranked)
        return {
            file: scores[file] + _IMPORTS_ITS_CODE * bool(self._imported_code(name, file))
            for file in islice(with_tests, _FILES_PER_REQUIREMENT)
        }

    def _imported_code(self, name: str, file: str) -> list[str]:
        """The source files that cite the requirement, of those that this test file imports."""
        citing = self._citing_code[name]
        imported = imported_names(file, self._written.sources.source(file)) if citing else set()
        return [code for code in citing if module_name(code) in imported]

    def _best(self, name: str, files: dict[str, float], index: WordIndex) -> list[Suggestion]:
        by_words, scored = index.scores(self._wanted[name].terms), []
        for file, file_score in files.items():
            # A test that shares no word is worth showing only where a task or a plan points to its file.
            scores = {
                test.id: file_score + by_words.get(test.id, 0)
                for test in self._written.in_file(file)
                if test.id in by_words or file in self._linked_files[name]
            }
            for place, test_id in enumerate(heapq.nlargest(MOST_SUGGESTIONS, scores, key=scores.__getitem__)):
                scored.append((scores[test_id] * _SAME_FILE**place / _HIGHEST_SCORE, file, test_id))
        return [
            Suggestion(test_id, round(score, 2), self._why(name, file, test_id, index))
            for score, file, test_id in heapq.nlargest(MOST_SUGGESTIONS, scored, key=itemgetter(0))
        ]

    def _why(self, name: str, file: str, test_id: str, index: WordIndex) -> str:
        wanted, reasons = self._wanted[name], []
        if words := wanted.words_for(index.shared(wanted.terms, test_id))[:_MOST_WORDS_SHOWN]:
            quoted = ", ".join(f'"{word}"' for word in words)
            reasons.append(f"It shares {quoted} with the requirement.")
        if file in self._linked_files[name]:
            reasons.append(f"A task, plan or bead for {name} names its file.")
        if code := self._imported_code(name, file):
            reasons.append(f"Its file imports {code[0]}, which cites {name}.")
        if others := self._others_suited(name, file):
            reasons.append(f"Its file also suits {some(others, 2)}.")
        return " ".join(reasons)

    def _others_suited(self, name: str, file: str) -> list[str]:
        return [other for other in self._suits.get(file, ()) if other != name]


def _terms(name: str, text: str) -> Counter[str]:
    """A name says more about its subject than any line below it does."""
    return count_terms(f"{name} " * _NAME_WEIGHT + text)


def count_terms(text: str) -> Counter[str]:
    """How often each term occurs. Code repeats its words, so each is taken apart only once."""
    counts: Counter[str] = Counter()
    for chunk, times in Counter(_CHUNK.findall(unicodedata.normalize("NFKC", text))).items():
        for term in _terms_of_chunk(chunk):
            counts[term] += times
    return counts


@lru_cache(2**16)
def _terms_of_chunk(chunk: str) -> list[str]:
    return [term for term, _ in terms_in(chunk.replace("_", " "))]


class Wanted:
    """A requirement's terms, and the way back from them to its own words."""

    def __init__(self, text: str) -> None:
        self._text = unicodedata.normalize("NFKC", text).replace("_", " ")
        self.terms = dict(terms_in(_TEMPLATE.sub(" ", self._text)))

    def words_for(self, terms: list[str]) -> list[str]:
        """The words that gave these terms. Pairs of characters that overlap are joined up again."""
        words = []
        for term in terms:
            word = self.terms[term]
            if _is_pair(term):
                start = self._text.find(word)
                end = start + 2
                while start and self._text[start - 1 : start + 1] in terms:
                    start -= 1
                while self._text[end - 1 : end + 1] in terms:
                    end += 1
                word = self._text[start:end]
            words.append(word)
        return list(dict.fromkeys(words))


def _is_pair(term: str) -> bool:
    """Any other term has at least three letters."""
    return len(term) == 2
