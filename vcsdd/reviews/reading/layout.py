"""Which files make up which round, told from names alone."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import SEVERITY_WORDS
from vcsdd.pipeline.routing import DIMENSIONS
from vcsdd.pipeline.text import some, visible
from vcsdd.workspace.files import inside, relative_path, shown

MAX_FILES = 200_000
MAX_DEPTH = 12

_ITERATION = re.compile(r"[-_. ]?(?<![a-z])(?:iter(?:ation)?|round|attempt|rev(?:iew)?|r|v)[-_. ]?(\d{1,6})")
_SHORT_ITERATION = re.compile(r"(?:[-_. ]|(?<=verdict))(\d{1,3})$")
_SPRINT = re.compile(r"[-_. ]?sprint[-_. ]?(\d{1,6})")
# Only known words may qualify a name: `codex-verdict.json` is a second opinion.
_SUBJECT = (
    r"(?P<subject>(?:(?:adversar(?:y|ial)|contract|convergence|final|impl(?:ementation)?|overall|review|spec"
    r"|(?:phase|sprint)[-_]?\d{1,6}[abc]?)[-_ ]){0,4})"
)
_ROLE = re.compile(
    rf"{_SUBJECT}(?P<role>verdict|findings|review|convergence(?:[-_]report)?|grading)(?:[-_.]final)?"
)
_DIMENSION = "|".join(name.replace("_", "[-_]?") for name in DIMENSIONS)
# Names that may be a verdict's, or a request's or a summary's: they count only where there is no other.
# The empty one is what is left of `iteration-2`.
_STAND_IN = re.compile(
    rf"{_SUBJECT}(?:(?:code[-_])?review|adversar(?:y|ial)|verdict|sprint[-_]?\d{{1,6}})(?:[-_](?:report|results?))?"
    rf"|{_DIMENSION}|(?=.*verdict)(?:verdict[-_.])?(?:spec|edge|impl|correct|struct|verif)[\w.-]*|"
)
# A verdict or a review that is named after its topic, such as `night-mode-verdict`.
_TOPICAL = re.compile(r"(?<![a-z])(?:verdict|review|critique|assessment)(?![a-z])")
_PAPERWORK = re.compile(
    r"(?:^|[-_. ])(?:template|example|schema|request|prompt|instructions|checklist|manifest|notes|response"
    r"|draft|old|bak|backup|opinion)(?:[-_. ](?:verdict|review))?$|^(?:prior|previous)[-_. ]"
)
_SECOND_OPINION = re.compile(r"(?:codex|claude|gemini|copilot|cursor|coderabbit|gpt[\w.]*|self)[-_ ]review")
_GROUP_OF_FINDINGS = re.compile("|".join([*SEVERITY_WORDS, _DIMENSION, "open"]))
_FINDING = re.compile(r"find(?:ing)?[-_]?\d|find(?:ing)?[-_].*\d")
_NOT_A_FINDING = re.compile(r"(?:readme|index|summary|notes|manifest)$|.*[-_.]resolution$")
_NOT_A_ROUND = re.compile(r"(?:inputs?|notes|second[-_ ]?opinions?)(?![a-z])")
_LEFTOVER = re.compile(r".*(?:~|\.(?:bak|orig|rej|tmp|swp|log|png|jpe?g|gif|pdf|diff|patch))")
# vcsdd's own record of who reviewed, which holds no findings.
REVIEWER_FILE = "reviewer.json"
_SUFFIXES = ("json", "md", "markdown")


@dataclass
class RoundFiles:
    """`folder` is relative to the project, and so is each file. `suffix` is the N of `*-iter-N` names."""

    folder: str
    suffix: int | None
    verdicts: list[str] = field(default_factory=list)
    # Files such as findings.md, which hold several findings, and files that hold one each.
    lists: list[str] = field(default_factory=list)
    singles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Files such as reviews/spec-verdict.md share their folder with other rounds, so a file names the round.
    shares_folder: bool = False
    # Its verdict files have names such as review.md, so only their content can tell whether it is a round.
    is_guessed: bool = False
    # Files such as night-mode-verdict.md, where no file is plainly the verdict.
    topical: list[str] = field(default_factory=list)

    @property
    def all(self) -> list[str]:
        """Every file that it holds."""
        return [*self.verdicts, *self.topical, *self.lists, *self.singles]

    @property
    def review(self) -> str:
        """The name by which the round is shown and recorded."""
        if self.shares_folder:
            return (self.verdicts or self.lists or self.topical)[0]
        return self.folder if self.suffix is None else f"{self.folder}#iter-{self.suffix}"

    @property
    def _place(self) -> str:
        """The part below reviews/, since a feature's own name may hold any word."""
        return f"/{self.review}/".lower().rpartition("/reviews/")[2]

    @property
    def sprint(self) -> int | None:
        """The sprint that its path names, if any."""
        return _last_number(_SPRINT, self._place)

    @property
    def iteration(self) -> int | None:
        """The iteration that its path names, if any."""
        return _last_number(_ITERATION, self._place)

    def says(self, words: re.Pattern[str]) -> bool:
        """Whether its path below reviews/ holds the words."""
        return words.search(self._place) is not None

    @property
    def series(self) -> str:
        """What the successive iterations of one review have in common."""
        return "/".join(re.findall(r"[^/#]+", _ITERATION.sub("", self._place).replace("output", "")))

    @property
    def topic(self) -> str:
        """The first folder that says more than a sprint or an iteration, such as `spec` or `phase-6`."""
        return _SPRINT.sub("", self.series).strip("/-_. ").partition("/")[0]


def find_rounds(root: Path, folder: Path, nested: bool = True) -> list[RoundFiles]:
    """The rounds of `folder` and of its `output`, and with `nested` all those further below."""
    _refuse_outside(root, folder)
    scan = _Scan(root, folder, nested)
    scan.visit(relative_path(folder, root), depth=0)
    scan.take_stand_ins()
    rounds = scan.rounds
    for (place, suffix), output in list(rounds.items()):
        above, _, name = place.rpartition("/")
        files = rounds.get((above, suffix)) if name.lower() == "output" else None
        # The verdict and its findings are sometimes one level apart.
        if files and not (output.verdicts and files.verdicts):
            kept, joined = (files, output) if files.verdicts else (output, files)
            kept.lists += joined.lists
            kept.singles += joined.singles
            kept.notes += joined.notes
            kept.topical += joined.topical
            rounds.pop((joined.folder, suffix), None)
    found = [files for files in rounds.values() if files.all]
    _note_the_rest(found, scan.listed)
    return found


def not_taken_in(files: list[str]) -> str:
    """The note on a round that names files which it does not hold."""
    return f"not taken in: {some([visible(Path(file).name) for file in files])}"


def _note_the_rest(rounds: list[RoundFiles], listed: list[str]) -> None:
    """Tell each round under reviews/ of whatever lies in its folder and belongs to no round."""
    own = {
        (files.folder, files.suffix): files
        for files in rounds
        if not files.shares_folder and "/reviews/" in f"/{files.folder}"
    }
    # The plain round of a folder, or else its first, answers for files that name no iteration.
    first = {files.folder: files for files in sorted(own.values(), key=lambda files: -(files.suffix or 0))}
    rest: dict[str, tuple[RoundFiles, list[str]]] = {}
    held = {file for files in rounds for file in files.all}
    for file in listed:
        folder, _, name = file.rpartition("/")
        if file not in held and name != REVIEWER_FILE and not _LEFTOVER.fullmatch(name.lower()):
            suffix = _split_iteration(Path(name.lower()).stem)[1]
            if files := own.get((folder, suffix)) or first.get(folder) or first.get(f"{folder}/output"):
                rest.setdefault(files.review, (files, []))[1].append(file)
    for files, names in rest.values():
        files.notes.append(not_taken_in(names))


def is_json(file: str) -> bool:
    """Whether the file's name says that it is JSON."""
    return file[-5:].lower() == ".json"


def is_yaml(file: str) -> bool:
    """Whether the file's name says that it is YAML."""
    return file.lower().endswith((".yml", ".yaml"))


class _Scan:
    def __init__(self, root: Path, top: Path, nested: bool) -> None:
        self.rounds: dict[tuple[str, int | None], RoundFiles] = {}
        # The files that were met, and the folders that were passed over.
        self.listed: list[str] = []
        self._root = root
        self._top = top
        self._nested = nested
        self._seen = 0
        self._stand_ins: list[tuple[str, os.DirEntry[str]]] = []
        self._topical: list[tuple[str, os.DirEntry[str]]] = []

    def visit(self, folder: str, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise InputError(f"{folder} nests deeper than the limit of {MAX_DEPTH} folders.", "Flatten it.")
        entries = self._entries(folder)
        self._refuse_other_formats(folder, entries)
        for entry in entries:
            path = f"{folder}/{entry.name}"
            if not entry.is_dir():
                self.listed.append(path)
                self._take_file(folder, entry)
                continue
            name, suffix = _split_iteration(entry.name.lower())
            if name == "findings":
                self._take_findings(path, self._round(folder, suffix))
            elif entry.is_symlink() and inside(self._top, entry.path):
                continue  # Such as `latest`: its round is read under its own name.
            elif entry.name.lower() == "output" or (self._nested and not _NOT_A_ROUND.match(name)):
                self.visit(path, depth + 1)
            elif _NOT_A_ROUND.match(name) and not name.startswith("input"):
                self.listed.append(path)

    def take_stand_ins(self) -> None:
        """Passing over sprint-2/review.md would let sprint 1's verdict count in its place."""
        judged = set()
        for (place, _), files in self.rounds.items():
            if files.verdicts:
                judged |= {Path(place), *Path(place).parents, Path(place, "output")}
        for folder, entry in self._stand_ins:
            name, suffix = _round_named_by(folder, entry)
            if Path(folder, name) in judged or (name and folder.lower().endswith("/output")):
                continue
            files = self._round(f"{folder}/{name}/" if name else folder, suffix)
            files.folder, files.shares_folder, files.is_guessed = folder, bool(name), True
            files.verdicts.append(self._readable(folder, entry))
        for folder, entry in self._topical:
            self._take_topical(folder, entry, judged)

    def _take_topical(self, folder: str, entry: os.DirEntry[str], judged: set[Path]) -> None:
        """Beside a plain verdict it is a second opinion, unless its name makes it a round of its own."""
        name, suffix = _round_named_by(folder, entry)
        name = "" if folder.lower().endswith("/output") else name
        if Path(folder, name) in judged:
            stem = entry.name.lower().rpartition(".")[0]
            own = self.rounds.get((folder, suffix))
            is_loose = folder.lower().endswith("/reviews") and not name
            if "verdict" not in stem or (own and own.verdicts) or not (is_loose or (suffix or 0) > 1):
                return
            name = stem if is_loose else name
        files = self._round(f"{folder}/{name}/" if name else folder, suffix)
        files.folder, files.shares_folder = folder, bool(name)
        files.topical.append(self._readable(folder, entry))

    def _take_file(self, folder: str, entry: os.DirEntry[str]) -> None:
        stem, _, extension = entry.name.lower().rpartition(".")
        if extension not in _SUFFIXES:
            return
        named, suffix = _role_of(stem)
        if not named:
            if _FINDING.match(stem) and not _NOT_A_FINDING.match(stem):
                self._round(folder, None).singles.append(self._readable(folder, entry))
            elif _STAND_IN.fullmatch(stem) or _STAND_IN.fullmatch(_split_iteration(stem)[0]):
                self._stand_ins.append((folder, entry))
            elif _TOPICAL.search(stem) and not (_PAPERWORK.search(stem) or _SECOND_OPINION.match(stem)):
                self._topical.append((folder, entry))
            return
        if named["subject"] and folder.lower().endswith("/reviews"):
            subject = named["subject"].replace("review", "").strip("-_ ")
            files = self._round(f"{folder}/{subject}/", suffix)
            files.folder, files.shares_folder = folder, True
        elif named["role"] != "review" or folder.lower().endswith("/output"):
            files = self._round(folder, suffix)
        else:
            # Outside `output`, a "review" may be a request for one, or a second opinion.
            self._stand_ins.append((folder, entry))
            return
        (files.lists if named["role"] == "findings" else files.verdicts).append(self._readable(folder, entry))
        files.verdicts.sort(key=_precedence)

    def _take_findings(self, folder: str, files: RoundFiles, is_inner: bool = False) -> None:
        entries = self._entries(folder)
        self._refuse_other_formats(folder, entries)
        for entry in entries:
            name = entry.name.lower()
            stem, _, extension = name.rpartition(".")
            if not is_inner and entry.is_dir() and (iteration := _ITERATION.fullmatch(name)):
                later = self._round(files.folder, int(iteration[1]))
                self._take_findings(f"{folder}/{entry.name}", later, is_inner=True)
            elif not is_inner and entry.is_dir() and _GROUP_OF_FINDINGS.fullmatch(name):
                self._take_findings(f"{folder}/{entry.name}", files, is_inner=True)
            elif extension not in _SUFFIXES:
                files.notes.append(f"{folder}/{entry.name} is not read: it is not a JSON or Markdown file")
            elif stem == "findings":
                files.lists.append(self._readable(folder, entry))
            elif not _NOT_A_FINDING.match(stem):
                files.singles.append(self._readable(folder, entry))
            else:
                self.listed.append(f"{files.folder}/{entry.name}")

    def _refuse_other_formats(self, folder: str, entries: list[os.DirEntry[str]]) -> None:
        """Passing over a verdict.yaml would let an older round count in its place."""
        others = [entry for entry in entries if entry.name.lower().rpartition(".")[2] not in _SUFFIXES]
        readable = set(entries) - set(others) if others else ()
        read = {entry.name.lower().partition(".")[0] for entry in readable}
        for entry in others:
            stem = entry.name.lower().partition(".")[0]
            is_review = _FINDING.match(stem) or _split_iteration(stem)[0] == "verdict"
            if (
                is_review
                and stem not in read
                and not entry.is_dir()
                and not _LEFTOVER.fullmatch(entry.name.lower())
            ):
                problem = f"{shown(self._root / folder / entry.name)} is neither JSON nor Markdown."
                raise InputError(problem, "Save it as .json or .md.")

    def _readable(self, folder: str, entry: os.DirEntry[str]) -> str:
        if entry.is_symlink():
            _refuse_outside(self._root, Path(entry))
        # Opening a named pipe would wait for ever.
        if not entry.is_file():
            raise InputError(f"Cannot read {shown(Path(entry))}: it is not a regular file.", "Replace it.")
        file = f"{folder}/{entry.name}"
        if visible(file) != file:
            raise InputError(f"The name {visible(file)} is not plain UTF-8 text.", "Rename it.")
        return file

    def _round(self, folder: str, suffix: int | None) -> RoundFiles:
        return self.rounds.setdefault((folder, suffix), RoundFiles(folder, suffix))

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        if os.path.islink(self._root / folder):
            _refuse_outside(self._root, self._root / folder)
        entries = []
        try:
            with os.scandir(self._root / folder) as listing:
                for entry in listing:
                    self._seen += 1
                    if self._seen > MAX_FILES:
                        problem = f"{folder} takes the reviews over the limit of {MAX_FILES:,} files."
                        raise InputError(problem, "Move old rounds out of reviews/.")
                    if not entry.name.startswith("."):
                        entries.append(entry)
        except OSError as error:
            raise InputError(f"Cannot read {shown(self._root / folder)}: {error.strerror}.") from None
        # Shorter names first, so that FIND-2 comes before FIND-10.
        return sorted(entries, key=lambda entry: (len(entry.name.partition(".")[0]), entry.name))


def _round_named_by(folder: str, entry: os.DirEntry[str]) -> tuple[str, int | None]:
    """The sprint and the iteration in a file's name. A name such as sprint-2.md does a folder's work."""
    stem = entry.name.lower().rpartition(".")[0]
    sprint = _SPRINT.search(stem)
    name = stem[: sprint.end()] if sprint and not _SPRINT.search(Path(folder).name.lower()) else ""
    return name, _split_iteration(stem[sprint.end() if sprint else 0 :])[1]


def _role_of(stem: str) -> tuple[re.Match[str] | None, int | None]:
    """What a file's name says that it is, and its iteration."""
    name, suffix = _split_iteration(stem)
    # In `spec-review-2`, the word that numbers the round also says what the file is.
    return _ROLE.fullmatch(name) or _ROLE.fullmatch(stem.rstrip("0123456789").rstrip("-_ ")), suffix


def _precedence(file: str) -> tuple[bool, bool, bool, int]:
    name = file.rpartition("/")[2].lower()
    return "verdict" not in name, not is_json(file), "final" not in name, len(name)


def _split_iteration(name: str) -> tuple[str, int | None]:
    found = _ITERATION.search(name) or _SHORT_ITERATION.search(name)
    if not found:
        return name.strip(), None
    return (name[: found.start()] + name[found.end() :]).strip("-_. "), int(found[1])


def _last_number(pattern: re.Pattern[str], text: str) -> int | None:
    numbers = pattern.findall(text)
    return int(numbers[-1]) if numbers else None


def _refuse_outside(root: Path, path: Path) -> None:
    if inside(root, path) is None:
        raise InputError(f"{shown(path)} leads outside the project.", "Move the review inside it.")
