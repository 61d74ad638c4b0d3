"""Find the requirements that any text mentions: a finding, a task, a test's name."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from vcsdd.specs import ids

# Numbers are rare in prose and quick to find, so the search starts from them and looks back for a prefix.
_NUMBER = re.compile(r"\d+")
_REST_OF_NUMBER = re.compile(r"(?:[._]\d{1,4}){0,3}[a-zA-Z]?(?![a-z\d]|[A-Z](?![a-z]))")
_RANGE = re.compile(r"[*`]{0,2} ?(?:[-–~〜]|\.\.\.?|to|through) ?[*`]{0,2}")
_LONGEST_RANGE = 200
# A whole number goes on a list after "Requirements", or where no word or unit follows it:
# "Requirement 2, 3" cites two, and "Requirement 1, 20 users" cites one.
_JOINT = r" ?(?:, and|[,，、&–-]|and) ?"
_NUMBER_LIST = (
    rf"\d{{1,4}}(?:[._]\d{{1,3}}){{0,2}}(?!\d)(?:{_JOINT}\d{{1,4}}(?:\.\d{{1,3}}){{1,2}}|、 ?\d{{1,4}}(?!\d)"
    r"| ?(?:, and|[,，&]|and) ?[1-9]\d{0,3}(?![^\W_]|%)(?(plural)|(?! (?!and \d)[^\W_]))){0,200}"
)
# A story's criteria, as BMAD cites them: "AC: 1, 3-5" or "AC #2".
_CRITERIA_LIST = re.compile(r"\bACs?[:： #]{1,3}(\d{1,3}(?: ?[,&–-] ?#?\d{1,3}){0,50})(?![\w%]|\.\d)")
_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")


class Mentions:
    """Gives positions in the list of (id, scheme) that it was built from."""

    def __init__(self, known: Sequence[tuple[str, ids.Scheme]]) -> None:
        self._codes: dict[tuple[str, str], int] = {}
        self._numbers: dict[str, int] = {}
        self._names: dict[tuple[str, ...], int] = {}
        self._unspaced_names: dict[str, int] = {}
        prefixes, keywords = set(), {ids.KEYWORD, "req"}
        for index, (name, scheme) in enumerate(known):
            prefix, number = ids.split_number(name)
            if scheme == "code":
                self._codes[_squeezed(prefix), number.lower()] = index
                prefixes.add("[-_]?".join(_WORD.findall(prefix)))
            elif scheme == "numbered":
                self._numbers[ids.key(number)] = index
                keywords.add(re.escape(prefix.strip()) or "req")
            elif _UNSPACED.search(name):
                self._unspaced_names[name] = index
            else:
                self._add_name(tuple(_WORD.findall(name.lower())), index)
        self._prefix_at = {index: prefix for (prefix, _), index in self._codes.items()}
        self._endings = {prefix[-1:] for prefix, _ in self._codes}
        self._reach = max(map(len, prefixes), default=0) + 2
        boundary = r"(?:(?<![A-Za-z\d])|(?<=[a-z])(?=[A-Z]))"
        self._prefix = re.compile(rf"{boundary}(?<![A-Z]-)(?i:{'|'.join(sorted(prefixes))})[-_]?\Z")
        listed = (
            rf"{boundary}(?i:{'|'.join(sorted(keywords))})(?P<plural>s)?[*:：]{{0,3}}[ _-]?({_NUMBER_LIST})"
        )
        self._numbered = re.compile(listed) if self._numbers else None
        self._lengths: dict[str, set[int]] = defaultdict(set)
        for words in self._names:
            self._lengths[words[0]].add(len(words))

    def _add_name(self, words: tuple[str, ...], index: int) -> None:
        """A name of one word is too common to count without "requirement" beside it."""
        for phrase in [words] if len(words) > 1 else [("requirement", *words), (*words, "requirement")]:
            self._names[phrase] = index

    def found_in(self, text: str) -> list[int]:
        found = list(self._coded(text)) if self._codes else []
        if "c" in self._endings:
            found += self._criteria(text)
        if self._numbered:
            found += (index for _, listed in self._numbered.findall(text) for index in self.numbered(listed))
        if self._names:
            found += self._named(text)
        found += (index for name, index in self._unspaced_names.items() if name in text)
        return list(dict.fromkeys(found))

    def numbered(self, listed: str) -> Iterator[int]:
        """Kiro's `1.1, 2.3`: a criterion stands for its requirement."""
        for number in re.findall(r"\d+(?:\.\d+){0,2}", listed.replace("_", ".")):
            while number and number not in self._numbers:
                number = number.rpartition(".")[0]
            if number:
                yield self._numbers[number]

    def _criteria(self, text: str) -> Iterator[int]:
        for listed in _CRITERIA_LIST.findall(text):
            for first, last in re.findall(r"(\d+)(?: ?[-–] ?#?(\d+))?", listed):
                numbers = range(int(first), int(last or first) + 1)
                found = (self._codes.get(("ac", str(number))) for number in numbers)
                yield from (index for index in found if index is not None)

    def _coded(self, text: str) -> Iterator[int]:
        previous, previous_end = -1, 0
        for digits in _NUMBER.finditer(text):
            start = digits.start()
            if text[max(0, start - 2) : start].rstrip("-_")[-1:].lower() not in self._endings:
                continue
            prefix = self._prefix.search(text, max(0, start - self._reach), start)
            rest = _REST_OF_NUMBER.match(text, digits.end())
            # A lone small letter before a number is a variable, such as r1.
            if not prefix or not rest or (len(prefix[0]) == 1 and prefix[0].islower()):
                continue
            index = self._lookup(_squeezed(prefix[0]), (digits[0] + rest[0]).lower().replace("_", "."))
            if index is None:
                continue
            if previous >= 0 and _RANGE.fullmatch(text, previous_end, prefix.start()):
                yield from self._between(previous, index)
            yield index
            previous, previous_end = index, rest.end()

    def _lookup(self, prefix: str, number: str) -> int | None:
        """FR-1.2 stands for FR-1 where it is not defined itself."""
        while number and (prefix, number) not in self._codes:
            number = number.rpartition(".")[0]
        return self._codes.get((prefix, number))

    def _between(self, first: int, last: int) -> list[int]:
        prefix = self._prefix_at.get(first)
        if prefix != self._prefix_at.get(last) or last - first > _LONGEST_RANGE:
            return []
        return [index for index in range(first + 1, last) if self._prefix_at.get(index) == prefix]

    def _named(self, text: str) -> Iterator[int]:
        words = tuple(_WORD.findall(text.lower()))
        free_from = 0
        for position, word in enumerate(words):
            if word in self._lengths and position >= free_from:
                for length in sorted(self._lengths[word], reverse=True):
                    if (index := self._names.get(words[position : position + length])) is not None:
                        yield index
                        free_from = position + length
                        break


def _squeezed(prefix: str) -> str:
    return prefix.replace("-", "").replace("_", "").lower()
