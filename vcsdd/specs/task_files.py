"""Find the ticked tasks that name a file which is not there."""

import re
from collections.abc import Iterator
from pathlib import Path

from vcsdd.codebase.files import project_files
from vcsdd.codebase.syntax import language_of
from vcsdd.specs.named_paths import named_paths
from vcsdd.specs.tasks import Task, by_themselves

# A longer word is no path that a person typed, and the file system would refuse it.
_LONGEST_PATH = 255
_FILE_NAME = re.compile(r"(?:^|/)\w[^/]*\.[a-z]{1,5}$")
_PRODUCT_NAME = re.compile(r"(?:^|/)[A-Z]\w*\.js$")
# A task that takes a file away is right to name one that is missing.
_TAKES_AWAY = re.compile(
    r"(?i)\b(?:delet|remov|renam|mov|drop|replac|merg|split|migrat)(?:e[ds]?|ing|s)?\b|[删削]除|移[除动動]"
)
_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*```.*?^[ \t]*```")


def missing_files(tasks: list[Task], root: Path, spec_dir: Path) -> Iterator[tuple[Task, list[str]]]:
    """Each ticked task with the paths in it that lead to no file, whichever folder they are given from."""
    files = project_files(root)
    folders = {folder for file in files for folder in file.split("/")[:-1]}

    def is_a_path(written: str) -> bool:
        if len(written.encode()) > _LONGEST_PATH or not _FILE_NAME.search(written):
            return False
        is_code = language_of(written) is not None and not _PRODUCT_NAME.search(written)
        return is_code or ("/" in written and written.partition("/")[0] in folders)

    def exists(path: str) -> bool:
        is_there = any((folder / path).exists() for folder in (root, spec_dir))
        return is_there or any(file.endswith(f"/{path}") for file in files)

    for task in (task for task in by_themselves(tasks) if task.done):
        lines = (line for line in _CODE_BLOCK.sub("", task.text).split("\n") if not _TAKES_AWAY.search(line))
        words = (path.removeprefix("./") for path, is_plain in named_paths("\n".join(lines)) if is_plain)
        named = dict.fromkeys(filter(is_a_path, words))
        if missing := [path for path in named if not exists(path)]:
            yield task, missing
