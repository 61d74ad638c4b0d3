"""Do the files that the plan speaks of as existing really exist?"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path, PurePosixPath

from vcsdd.codebase.files import project_files
from vcsdd.codebase.walk import would_ignore
from vcsdd.pipeline.findings import Evidence
from vcsdd.pipeline.text import count
from vcsdd.plan.records import Plan
from vcsdd.plan.verdict import Assessment
from vcsdd.workspace.files import inside
from vcsdd.workspace.folder import repository_root

_MAX_PATH_LENGTH = 255
# How far on either side of a path its cue is looked for, in characters.
_CUE_REACH = 120
_TOKEN = re.compile(r"(`?)([\w./\\~@:{}<>*\[\]$-]+)")
_EXTENSIONS = (
    "c|cc|cfg|cjs|cpp|cs|css|csv|dart|ex|exs|go|gradle|graphql|h|hpp|html|ini|java|js|json|jsx|kt|lock|lua|md|mjs"
    "|php|prisma|proto|py|pyi|rb|rs|rst|scala|scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue|xml|yaml|yml"
)
_FILE = re.compile(rf"[\w./~@:-]*\w\.(?:{_EXTENSIONS})")
_FOLDER = re.compile(r"[\w.][\w./@-]*/")
_PRODUCT_NAME = re.compile(r"[A-Z]\w*\.js(?:/|$)")
_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|[\n|。；]")

_CHANGES = r"(?:modif(?:y|ies)|updates?|edits?|extends?|reuses?|refactors?|patch(?:es)?|amends?|修改|复用)"
_NEAR = r"(?:\W+\w+){0,3}?\W*$"
_DENIED = re.compile(
    r"(?i)\b(?:no|not|never|without|if|whether|unless|any|absent|missing"
    r"|may|might|maybe|possibly|optionally)\b|n't"
)
_AT_RUN_TIME = r"(?:at run[ -]?time|on (?:the )?first (?:run|use|start|launch)|运行时|実行時)"
_EXISTS_BEFORE = re.compile(
    rf"(?:\b(?:existing|current|already|currently|{_CHANGES})\b|现有|已有|既存の){_NEAR}"
    r"|\b(?:lives?|exists?|resides?|is defined|are defined|is found|is located) (?:in|at|under)\W*$",
    re.I,
)
_EXISTS_AFTER = re.compile(
    r"\W*(?:(?:which|that|file) )?(?:exists|already|currently|existing\)|已存在)", re.I
)
_CREATES = re.compile(
    r"\b(?:creat(?:e|es|ed|ing)|new|adds?|generates?|scaffolds?|introduces?"
    r"|writes|saves|(?:written|saved) to)\b|新建|创建|生成|写入",
    re.I,
)
_CREATED_AFTER = re.compile(
    r"\W*(?:file )?(?:(?:which|that) )?(?:(?:will be|to be|is|gets) )?"
    rf"(?:new(?:\)|$)|created|added|(?:auto-?)?generated|written|produced|git-?ignored|{_AT_RUN_TIME}|自[动動]生成)",
    re.I,
)
_CREATED_BEFORE = re.compile(rf"{_AT_RUN_TIME}|generated\W*$", re.I)


class _Sense(Enum):
    EXISTS = auto()
    # Only implied, as by an "update" of a page. Its absence is no veto.
    PROBABLY_EXISTS = auto()
    CREATED = auto()
    NAMED = auto()


@dataclass(frozen=True, slots=True)
class _Mention:
    path: str
    sense: _Sense
    place: Evidence
    in_subtask: bool


def check_files(assessment: Assessment, plan: Plan, root: Path) -> None:
    """Report each path that the plan takes to exist, and that neither exists nor is made later."""
    mentions = list(_mentions(plan))
    claimed = [mention for mention in mentions if mention.sense in (_Sense.EXISTS, _Sense.PROBABLY_EXISTS)]
    claimed_at = {(mention.path, mention.place) for mention in claimed}
    created = _endings(mention.path for mention in mentions if mention.sense is _Sense.CREATED)
    # "Implement the model in src/user.py" makes that file for the subtasks that follow.
    produced = _endings(
        mention.path
        for mention in mentions
        if mention.in_subtask and (mention.path, mention.place) not in claimed_at
    )
    claims: dict[str, _Mention] = {}
    for mention in sorted(claimed, key=lambda mention: mention.sense.value):
        if not (mention.path in created or (mention.in_subtask and mention.path in produced)):
            claims.setdefault(mention.path, mention)
    codebase = _Codebase(root, (root / plan.path).parent)
    for claim in claims.values():
        _check(assessment, claim, codebase)
    assessment.checked.append(f"{count(len(claims), 'path')} said to exist.")


def _check(assessment: Assessment, claim: _Mention, codebase: "_Codebase") -> None:
    if claim.path.startswith("~") or inside(codebase.root, claim.path) is None:
        assessment.unverified.append(f"{claim.path} is outside the project, so it was not looked for.")
    elif not codebase.has(claim.path) and not codebase.ignores(claim.path):
        elsewhere = codebase.namesake(claim.path)
        assessment.add(
            f"missing {claim.path}",
            f"The plan relies on {claim.path}, which does not exist.",
            "Correct the path, or add a subtask that creates it."
            + (elsewhere and f" Did you mean {elsewhere}?"),
            claim.place,
            is_serious=claim.sense is _Sense.EXISTS,
        )


class _Codebase:
    """A plan may give a path from the project, from its own folder, or by its last parts alone."""

    def __init__(self, root: Path, plan_folder: Path) -> None:
        self.root = root
        self._plan_folder = plan_folder

    def has(self, path: str) -> bool:
        places = (inside(self.root, folder / path) for folder in (self.root, self._plan_folder))
        return any(place and place.exists() for place in places) or path in self._path_endings

    def ignores(self, path: str) -> bool:
        """What git ignores is made by a build, a run or each developer, so a checkout need not hold it."""
        top = repository_root(self.root) or self.root
        place = inside(self.root, path)
        if place is None or not place.is_relative_to(top):
            return False
        # A repository that ignores the whole project, as one for a home folder does, has no say in it.
        if top != self.root and would_ignore(top, self.root.relative_to(top).as_posix()):
            top = self.root
        return would_ignore(top, place.relative_to(top).as_posix())

    def namesake(self, path: str) -> str:
        """A file of the same name in another folder, or "" if there is none."""
        return self._by_name.get(PurePosixPath(path).name.lower(), "")

    @cached_property
    def _files(self) -> list[str]:
        return project_files(self.root)

    @cached_property
    def _path_endings(self) -> set[str]:
        return _endings(iter(self._files))

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {file.rpartition("/")[2].lower(): file for file in self._files}


def _endings(paths: Iterator[str]) -> set[str]:
    """Each path, its folders, and every way to shorten one of them from the front."""
    found: set[str] = set()
    for path in paths:
        while path and path not in found:
            parts = path.split("/")
            found.update("/".join(parts[start:]) for start in range(len(parts)))
            path = path.rpartition("/")[0]
    return found


def _mentions(plan: Plan) -> Iterator[_Mention]:
    for passage in plan.prose:
        yield from (_Mention(path, sense, passage.place, False) for path, sense in _paths(passage.text))
    for subtask in plan.subtasks:
        for path, sense in _paths(subtask.text):
            # What a finished subtask changed may since have been moved or deleted.
            yield _Mention(path, _Sense.NAMED if subtask.is_done else sense, subtask.place, True)


def _paths(text: str) -> Iterator[tuple[str, _Sense]]:
    previous_end, sense, before = -_CUE_REACH, _Sense.NAMED, ""
    for token in _TOKEN.finditer(text):
        if path := _as_path(token[2], is_code=bool(token[1])):
            between = text[previous_end : token.start()] if token.start() - previous_end < 12 else "-"
            # "Modify a.py, b.py and c.py" says the same of all three.
            if not re.fullmatch(r"`?,? (?:and |or )?", between):
                before = _CLAUSE_END.split(text[max(0, token.start() - _CUE_REACH) : token.start()])[-1]
                after = token[2][len(token[2].rstrip(".")) :] + text[token.end() : token.end() + _CUE_REACH]
                sense = _sense(before, _CLAUSE_END.split(after)[0])
            previous_end = token.end()
            is_weak = sense is _Sense.EXISTS and _is_weak_claim(path, bool(token[1]), before)
            yield path, _Sense.PROBABLY_EXISTS if is_weak else sense


def _is_weak_claim(path: str, is_code: bool, before: str) -> bool:
    """People "update" pages that they have yet to write, and a list of libraries may hold ruamel.yaml."""
    if "/" not in path and not _FILE.fullmatch(path):
        # A folder's bare name may stand for one anywhere, such as a user's home.
        return True
    if path.endswith((".md", ".rst", ".txt")):
        return re.search(r"(?i)\bupdates?\b", before) is not None and "existing" not in before.lower()
    return "/" not in path and not is_code and re.search(r"[(,:]\s*$", before) is not None


def _as_path(token: str, is_code: bool) -> str | None:
    if len(token) > _MAX_PATH_LENGTH or "://" in token:
        return None
    path = re.sub(r"(?::[\d-]+)*[.:]*$", "", token.rstrip("\\")).replace("\\", "/").removeprefix("./")
    if (
        _FILE.fullmatch(path)
        and not _PRODUCT_NAME.match(path)
        and (is_code or "/" in path or path[-3:] != ".js")
    ):
        return path
    return path.rstrip("/") if _FOLDER.fullmatch(path) else None


def _sense(before: str, after: str) -> _Sense:
    """What the clause around a path says of it. The cue nearest to the path wins."""
    if _CREATED_AFTER.match(after) or _CREATED_BEFORE.search(before):
        return _Sense.CREATED
    is_denied = _DENIED.search(" ".join(before.split()[-5:]) + " " + " ".join(after.split()[:3]))
    if _EXISTS_AFTER.match(after) and not is_denied:
        return _Sense.EXISTS
    cue = _EXISTS_BEFORE.search(before)
    if cue and not _CREATES.search(before, cue.start()) and not _is_a_noun(cue, before):
        return _Sense.NAMED if is_denied else _Sense.EXISTS
    return _Sense.CREATED if _CREATES.search(" ".join(before.split()[-4:])) else _Sense.NAMED


def _is_a_noun(cue: re.Match[str], before: str) -> bool:
    """As in "Implement the update endpoint in src/api.py" and "Show the current user in src/nav.ts"."""
    word, *between = re.findall(r"\w+", cue[0].lower())
    lead = re.findall(r"\w+", re.sub(r"\[\w+\]", "", before[: cue.start()].lower()))[-1:]
    is_ambiguous = word == "current" or re.fullmatch(_CHANGES, word) is not None
    return is_ambiguous and between[-1:] == ["in"] and lead not in ([], ["and"], ["will"], ["we"], ["then"])
