"""A feature's review rounds, in order, and the findings that a round hands to routing."""

import re
from math import inf
from pathlib import Path

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.findings import Finding, Round, Severity, Verdict
from vcsdd.pipeline.phases import ReviewKind
from vcsdd.pipeline.text import count, some
from vcsdd.reviews.reading.layout import RoundFiles, find_rounds, is_json, is_yaml
from vcsdd.reviews.reading.reading import read_named, read_unless_paperwork, states_verdict
from vcsdd.reviews.reading.verdicts import CONTRADICTION
from vcsdd.workspace.files import inside, shown

SUMMARY_FINDING = "SUMMARY"

_AGAIN = re.compile(r"(?<![a-z])re-?(?:try|run|do|review|check)")
_FINAL = re.compile(r"(?<![a-z])final(?![a-z])")


def read_rounds(root: Path, feature_folder: Path) -> list[Round]:
    """Every round under reviews/, by kind, and oldest first within each kind."""
    reviews = root / feature_folder / "reviews"
    if not reviews.exists():
        return []
    found = ((files, read_unless_paperwork(root, files)) for files in find_rounds(root, reviews))
    return _in_order([(files, round_) for files, round_ in found if round_])


def refuse_if_unclear(round_: Round) -> None:
    """Raise `InputError` for a round whose verdict cannot be told."""
    if round_.verdict is Verdict.UNKNOWN:
        fix = 'Give it a verdict.json with "overallVerdict": "PASS" or "FAIL".'
        if round_.review.lower().endswith(".md"):
            still_open = count(sum(finding.is_open for finding in round_.findings), "open finding")
            fix = f"It has {still_open}. Add a line `Verdict: PASS` or `Verdict: FAIL` to it."
        if cause := next((note for note in round_.notes if note.startswith(CONTRADICTION)), None):
            fix = f"{cause[0].upper()}{cause[1:]}. Make it give one verdict, or review again."
        raise InputError(f"The verdict of {round_.review} cannot be told.", fix)


def read_round(root: Path, path: Path) -> Round:
    """The round at a folder, a verdict file or a `review` string, from the working folder or the project."""
    root = root.resolve()
    named = re.fullmatch(r"(.*)#iter-(\d{1,6})", str(path), re.DOTALL)
    place = _existing(root, Path(named[1]) if named else path)
    if place.is_file():
        return read_named(root, _round_holding(root, place), place.relative_to(root).as_posix())
    candidates = _rounds_at(root, place)
    chosen = [files for files in candidates if files.suffix == (int(named[2]) if named else None)]
    if not chosen and not named:
        chosen = candidates = candidates or find_rounds(root, place)
    if len(chosen) == 1 or (chosen and chosen[0].folder == place.relative_to(root).as_posix()):
        return read_named(root, chosen[0])
    if candidates:
        choices = some([files.review for files in candidates])
        raise InputError(f"{path} does not name one review round.", f"Name one of {choices}.")
    raise InputError(f"{path} holds no review round.", "Name a folder with a verdict.json or a verdict.md.")


def _round_holding(root: Path, place: Path) -> RoundFiles:
    """The round that a file is part of, or else the file as a round of its own."""
    file = place.relative_to(root).as_posix()
    alone = RoundFiles(file, None, verdicts=[file])
    for files in () if is_yaml(file) else _rounds_at(root, place):
        if file in files.all:
            # Elsewhere in a project, unrelated reviews may lie side by side.
            if files.lists or files.singles or file.startswith(".vcsdd/"):
                return files
            return files if states_verdict(root, files) else alone
    return alone


def _rounds_at(root: Path, place: Path) -> list[RoundFiles]:
    """The rounds of a folder or a file's folder, that folder's own first."""
    folder = place if place.is_dir() else place.parent
    own = folder.relative_to(root).as_posix()
    if folder.name != "output" or folder == root:
        return sorted(find_rounds(root, folder, nested=False), key=lambda files: files.folder != own)
    # Its findings, or its verdict, may stand one level up.
    found = find_rounds(root, folder.parent, nested=False)
    return [files for files in found if files.folder == own] or found


def findings_to_route(round: Round) -> tuple[Finding, ...]:
    """The round's findings. A FAIL with none must still go somewhere, so its summary stands in."""
    if round.findings or round.verdict is not Verdict.FAIL:
        return round.findings
    stand_in = Finding(
        SUMMARY_FINDING,
        round.summary or f"The {round.kind} review failed and gave no reason.",
        Severity.HIGH,
        notes=("the review failed but lists no findings; routed on its summary",),
    )
    return (stand_in,)


def _existing(root: Path, path: Path) -> Path:
    place = next((place for place in (path.absolute(), root / path) if place.exists()), None)
    if place is None:
        raise InputError(f"The review {path} does not exist.", "`vcsdd findings --all-rounds` lists them.")
    resolved = inside(root, place)
    if resolved is None:
        raise InputError(f"{shown(place)} leads outside the project.", "Move the review inside it.")
    if not resolved.is_dir() and not resolved.is_file():
        raise InputError(f"Cannot read {shown(place)}: it is not a regular file.")
    return resolved


def _in_order(rounds: list[tuple[RoundFiles, Round]]) -> list[Round]:
    """By (sprint, iteration). Timestamps are written by a model, and mislead."""
    sprints: dict[str, int] = {}
    ranked = []
    for files, round in sorted(rounds, key=lambda pair: pair[1].iteration or 1):
        sprint = 1 if round.sprint is None else round.sprint
        # Only some verdicts state their sprint, and iteration-6 follows iteration-5 all the same.
        if files.iteration is not None:
            sprint = max(sprint, sprints.get(files.series, 0))
        sprints[files.series] = sprint
        # Of two copies of one round, the last is the judged one, in JSON, in the folder that gets rewritten.
        tie = (bool(files.verdicts), any(map(is_json, files.verdicts)), files.iteration is None)
        # A topical verdict that may or may not be the later one can withhold a PASS, but not give one.
        caution = 0 if files.verdicts or not files.topical else -1 if round.verdict is Verdict.PASS else 1
        name = [(len(part), part) for part in files.review.split("/")]
        iteration = round.iteration or (inf if files.says(_FINAL) else 1.5 if files.says(_AGAIN) else 1)
        ranked.append(((list(ReviewKind).index(round.kind), sprint, iteration, caution, tie, name), round))
    return [round for _, round in sorted(ranked, key=lambda pair: pair[0])]
