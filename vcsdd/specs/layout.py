"""Which files make up a spec, and the part that each plays in its dialect."""

import logging
import os
import re
from pathlib import Path

from vcsdd.pipeline.default_paths import LINKS_FILE
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.text import one_line
from vcsdd.workspace.files import inside, shown

MAX_FILES = 1000
MAX_FOLDERS = 1000
MAX_FOLDER_BYTES = 32 * 2**20

MARKDOWN = (".md", ".markdown", ".mdx")
_MAIN_NAMES = ("behavioral-spec", "requirements", "spec", "prd")
# Each pattern is matched against a lower-case path from the spec folder, without its suffix.
_ARCHITECTURE = re.compile(
    r"(?:[^/]*[-_.])?(?:architecture|design)|plan|acceptance|data-model|test-plan|architecture/.*"
)
_TASKS = re.compile(r"(?:[^/]*[-_.])?tasks|epics?(?:[-_.][^/]*)?|(?:tasks|stories|epics)/.*|[^/]*\.story")
_NOTES = re.compile(
    r"research|quickstart|decisions|context|sources|proposal|changelog|(?:checklists|contracts|research)/.*"
)

logger = logging.getLogger(__name__)


def spec_files(directory: Path) -> list[Path]:
    """Markdown and YAML files, the main one first. A file that links make reachable twice is given once."""
    found: list[Path] = []
    for visited, (folder, subfolders, names) in enumerate(os.walk(directory)):
        subfolders[:] = (name for name in subfolders if not name.startswith(".") and name != "node_modules")
        wanted = (name for name in names if name.lower().endswith((*MARKDOWN, ".yaml", ".yml")))
        found += (Path(folder, name) for name in wanted if not name.startswith("."))
        if len(found) > MAX_FILES or visited > MAX_FOLDERS:
            problem = f"{shown(directory)} holds over {MAX_FILES:,} spec files or {MAX_FOLDERS:,} folders."
            raise InputError(problem, "Name one feature's spec folder.")
    # Links say which tests verify the spec. They are no part of what it asks, or of what its review judged.
    found = [path for path in found if path != directory / LINKS_FILE]
    files: dict[Path, Path] = {}
    for path in sorted(found, key=lambda path: (_precedence(path), len(path.parts), path.parts)):
        real = inside(directory, path.relative_to(directory))
        if real is None:
            logger.warning("%s links outside the spec folder, and is not read.", shown(path))
        elif real.is_file():
            files.setdefault(real, path)
    if sum(real.stat().st_size for real in files) > MAX_FOLDER_BYTES:
        problem = f"The spec files in {shown(directory)} are over {MAX_FOLDER_BYTES // 2**20} MiB in all."
        raise InputError(problem, "Name one feature's spec folder.")
    return list(files.values())


def spec_file(directory: Path, written: str, root: Path) -> Path:
    """The Markdown file that an amendment names, from the spec folder or else from the project."""
    name = written.strip().replace("\\", "/")
    path = inside(directory, name)
    if path and not os.path.isfile(path) and os.path.isfile(root / name):
        path = inside(directory, root / name)
    if path is None:
        raise InputError(f"{one_line(written, 200)} is outside the spec folder.")
    if not os.path.isfile(path):
        known = [path.relative_to(directory).as_posix() for path in spec_files(directory)]
        raise InputError(f"{one_line(written, 200)} does not exist in the spec.", did_you_mean(name, known))
    if not is_markdown(path):
        raise InputError(f"{written} is not Markdown.", "Edit it by hand.")
    return path


def _precedence(path: Path) -> int:
    return _MAIN_NAMES.index(path.stem.lower()) if is_main(path) else len(_MAIN_NAMES)


def is_markdown(path: Path) -> bool:
    """Tell by its suffix whether a file is Markdown."""
    return path.suffix.lower() in MARKDOWN


def is_main(path: Path) -> bool:
    """Tell whether a file has the name that some dialect gives its requirements."""
    return is_markdown(path) and path.stem.lower() in _MAIN_NAMES


def is_vcsdd(path: Path) -> bool:
    """Whether the file is part of a spec in the VCSDD plugin's layout."""
    return path.stem.endswith("behavioral-spec") or path.with_name("verification-architecture.md").exists()


def is_architecture(name: Path) -> bool:
    """Tell by its name whether a file describes the design."""
    return _matches(_ARCHITECTURE, name)


def holds_tasks(name: Path) -> bool:
    """Tell by its name whether a file may list tasks."""
    return is_markdown(name) and _matches(_TASKS, name)


def serves_any_story(name: Path) -> bool:
    """BMAD keeps all its stories and their notes in one folder. They share only checks and a design."""
    return not is_markdown(name) or (is_architecture(name) and not name.name[0].isdigit())


def may_define(name: Path) -> bool:
    """Designs, task lists and notes only cite. BMAD's epics hold the requirements where no PRD does."""
    if name.stem.lower().startswith("epic"):
        return is_markdown(name)
    return is_markdown(name) and not (is_architecture(name) or holds_tasks(name) or _matches(_NOTES, name))


def _matches(pattern: re.Pattern[str], name: Path) -> bool:
    return pattern.fullmatch(name.with_suffix("").as_posix().lower()) is not None
