"""The strict view of a workspace: every file against its schema, and every review through the reader."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from vcsdd.codebase.files import warn_of_unmatched_paths
from vcsdd.evidence.checks.acceptance import FILE_NAME, load_checks
from vcsdd.features.feature import Feature, default_spec_dir
from vcsdd.features.history import HISTORY_FILE
from vcsdd.features.ledger_file import LEDGER_FILE, ledger_bytes, read_ledger
from vcsdd.features.saving import rebuild_mirrors
from vcsdd.features.target import Target
from vcsdd.pipeline.default_paths import LINKS_FILE, SPEC_HOMES
from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import FORMAT
from vcsdd.reviews.reading.layout import RoundFiles, find_rounds, is_json
from vcsdd.reviews.reading.reading import read_unless_paperwork
from vcsdd.reviews.reading.rounds import refuse_if_unclear
from vcsdd.specs.links_file import load_links
from vcsdd.validation.schema_problems import MAX_PROBLEMS_PER_FILE, Problem, Schema
from vcsdd.workspace.files import (
    inside,
    parse_json,
    parse_yaml,
    read_bytes,
    read_json,
    read_text,
    read_yaml,
    shown,
)
from vcsdd.workspace.folder import LOCAL_IN_FEATURE, Workspace
from vcsdd.workspace.front_matter import front_matter_of
from vcsdd.workspace.transaction import MAX_RECORD_BYTES

_read_record = partial(read_json, limit=MAX_RECORD_BYTES)


@dataclass
class Validation:
    """`without_schema` holds review files in a form that has none, such as Markdown. They are only read."""

    checked: list[str] = field(default_factory=list)
    without_schema: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def validate_workspace(target: str | None = None, project_dir: Path | None = None) -> Validation:
    """Check one feature or spec folder, or else everything. A damaged file is a problem, not an error."""
    workspace = Workspace.find(project_dir, near=target)
    inspection = _Inspection(workspace)
    inspection.check_config()
    warn_of_unmatched_paths(workspace)
    if target is None:
        inspection.check_everything()
    elif target in workspace.feature_names():
        inspection.check_feature(target)
    elif (opened := Target.open(target, project_dir)).feature:
        inspection.check_feature(opened.name)
    else:
        inspection.check_spec_folder(opened.spec_dir)
    result = inspection.result
    if not result.checked and not result.problems:
        fix = "Run this in a project with a .vcsdd folder, or start one with `vcsdd init NAME`."
        raise InputError(f"{target or workspace.root} has no file to validate.", fix)
    return result


class _Inspection:
    def __init__(self, workspace: Workspace) -> None:
        self.result = Validation()
        self._workspace = workspace
        self._categories: list[str] = []
        self._spec_dirs: set[Path] = set()
        self._reported: set[str] = set()
        self._schema = cache(lambda name: Schema(name, self._categories))

    def check_config(self) -> None:
        def load() -> None:
            self._categories += self._workspace.config.routing

        self._check_typed(self._workspace.folder / "config.yaml", "config", load)

    def check_everything(self) -> None:
        rebuild_mirrors(self._workspace)
        folder = self._workspace.folder
        if (folder / "index.json").exists():
            self._check(folder / "index.json", "index")
        if (folder / "history.jsonl").exists():
            self._check_history(folder / "history.jsonl")
        for feature in filter(_has_shared_files, sorted(folder.glob("features/[!.]*/"))):
            with self._reading(feature):
                self.check_feature(feature.name)
        for home in SPEC_HOMES:
            for spec_dir in sorted(self._workspace.root.glob(f"{home}/*/")):
                self.check_spec_folder(spec_dir)

    def check_feature(self, name: str) -> None:
        folder = self._workspace.feature_folder(name)
        is_sound = self._check(folder / "state.json", "state")
        if (folder / LEDGER_FILE).exists():
            is_sound &= self._check(folder / LEDGER_FILE, "ledger", _read_ledger)
        if (folder / HISTORY_FILE).exists():
            self._check_history(folder / HISTORY_FILE)
        spec_dir = default_spec_dir(self._workspace, name)
        with self._reading(folder, is_news=is_sound):
            spec_dir = Feature.load(self._workspace, name).spec_dir
        self.check_spec_folder(spec_dir)
        for contract in sorted(folder.glob("contracts/sprint-*.md")):
            self._check(contract, "contract", _read_front_matter)
        if (folder / "reviews").exists():
            with self._reading(folder / "reviews"):
                for files in find_rounds(self._workspace.root, folder / "reviews"):
                    self._check_round(files)

    def check_spec_folder(self, spec_dir: Path) -> None:
        if spec_dir not in self._spec_dirs:
            self._spec_dirs.add(spec_dir)
            self._check_typed(spec_dir / FILE_NAME, "acceptance", lambda: load_checks(spec_dir))
            self._check_typed(spec_dir / LINKS_FILE, "links", lambda: load_links(spec_dir))

    def _check_round(self, files: RoundFiles) -> None:
        root = self._workspace.root
        forms = dict.fromkeys(files.verdicts, "verdict") | dict.fromkeys(files.singles, "finding")
        for file in (*forms, *files.lists, *files.topical):
            if file in forms and is_json(file):
                self._check(root / file, forms[file])
            else:
                self.result.without_schema.append(file)
        with self._reading(root / files.review):
            if round_ := read_unless_paperwork(root, files):
                refuse_if_unclear(round_)

    def _check_history(self, path: Path) -> None:
        file, problems = self._workspace.relative(path), self.result.problems
        self.result.checked.append(file)
        most = len(problems) + MAX_PROBLEMS_PER_FILE
        with self._reading(path):
            self._refuse_special(path)
            for number, line in enumerate(io.BytesIO(read_bytes(path, MAX_RECORD_BYTES)), 1):
                if len(problems) >= most or not line.strip():
                    continue
                try:
                    problems += self._schema("history").problems(parse_json(line, path), file, number)
                except InputError:
                    problems.append(
                        Problem(file, "$", "This line is not JSON.", "Correct or remove it.", number)
                    )

    def _check_typed(self, path: Path, schema: str, load: Callable[[], object]) -> None:
        """People type these, so what its loader forgives is valid. Else the schema lists each fault."""
        try:
            if path.exists():
                self._refuse_special(path, may_be_linked=True)
            load()
        except InputError as error:
            if not path.is_file() or self._check(path, schema, lambda path: _filled(read_yaml(path))):
                self._report(path, error)
        else:
            self.result.checked += [self._workspace.relative(path)] if path.exists() else []

    def _check(self, path: Path, schema: str, read: Callable[[Path], Any] = _read_record) -> bool:
        """Whether the file fits its schema."""
        file, before = self._workspace.relative(path), len(self.result.problems)
        self.result.checked.append(file)
        with self._reading(path):
            self._refuse_special(path)
            self.result.problems += self._schema(schema).problems(read(path), file)
        return len(self.result.problems) == before

    def _refuse_special(self, path: Path, may_be_linked: bool = False) -> None:
        if not may_be_linked and inside(self._workspace.root, path) is None:
            raise InputError(f"{shown(path)} leads outside the project.", "Move the file inside it.")
        if not path.is_file():
            raise InputError(f"{shown(path)} is missing, or is not a regular file.", "Restore it from git.")

    @contextmanager
    def _reading(self, path: Path, is_news: bool = True) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if is_news:
                self._report(path, error)

    def _report(self, path: Path, error: InputError) -> None:
        """Once, though a round's reader meets again the file that could not be parsed."""
        if error.message not in self._reported:
            self._reported.add(error.message)
            file = self._workspace.relative(path)
            self.result.problems.append(Problem(file, "$", error.message, error.fix or "Correct it."))


def _read_front_matter(path: Path) -> Any:
    found = front_matter_of(read_text(path, 2**20))
    if not found:
        fix = "Begin it with sprintNumber, feature and criteria, between two lines of ---."
        raise InputError(f"{shown(path)} has no front matter.", fix)
    # Blank lines stand in for the opening, so that an error names the file's own line.
    opening = "\n" * (found.block.count("\n", 0, found.block.index("---")) + 1)
    return parse_yaml((opening + found.settings).encode(), path)


def _filled(value: Any) -> Any:
    """Without blank values, which count as not given."""
    if isinstance(value, dict):
        return {str(key): _filled(part) for key, part in value.items() if part is not None}
    return [_filled(part) for part in value] if isinstance(value, list) else value


def _has_shared_files(folder: Path) -> bool:
    """A checkout of another branch leaves a feature's folder behind, with only local files in it."""
    local = {path for pattern in LOCAL_IN_FEATURE for path in folder.glob(pattern)}
    return any(
        file.is_file() and file.name != ".gitignore" and local.isdisjoint((file, *file.parents))
        for file in folder.rglob("*")
    )


def _read_ledger(path: Path) -> Any:
    """One in an earlier format is held to the schema as it will be saved."""
    document = _read_record(path)
    is_older = isinstance(document, dict) and document.get("format") in range(1, FORMAT)
    return json.loads(ledger_bytes(read_ledger(path)[0])) if is_older else document
