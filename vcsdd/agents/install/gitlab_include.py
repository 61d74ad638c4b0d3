"""Fit vcsdd's job into the user's `.gitlab-ci.yml`, which gains or loses one `include` and nothing else."""

import re
from pathlib import Path
from typing import Any

import yaml

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.files import MAX_YAML_BYTES, decode, read_bytes, shown

JOBS_FILE = ".gitlab/vcsdd.yml"
_ITEM = f"- local: {JOBS_FILE}"
_ITEM_LINE = rf" *{re.escape(_ITEM)} *"
_MENTION = re.compile(rf"^[^#\n]*{re.escape(JOBS_FILE)}", re.MULTILINE)


def stage_for_jobs(path: Path) -> str:
    """Choose the stage for vcsdd's jobs: `test`, unless the user's own list of stages lacks it."""
    stages = _top_level(_text_of(path), path).get("stages")
    items = stages.value if isinstance(stages, yaml.SequenceNode) else []
    names = [item.value for item in items if isinstance(item.value, str) and not item.value.startswith(".")]
    return "test" if "test" in names or not names else names[-1]


def conditions_for_jobs(path: Path) -> list[str]:
    """When vcsdd's job runs: for branches, and for merge requests unless the user's jobs never do.

    GitLab judges a merge request by its own pipeline if it has one. A pipeline that held only vcsdd's job
    would let it merge while the user's jobs fail in the branch's.
    """
    text = _text_of(path)
    own = re.sub(rf"(?m)^include: *\r?\n{_ITEM_LINE}\r?$(?!\n *-)|^ *#.*", "", text)
    has_jobs = bool(_top_level(text, path).keys() - {"include", "stages", "variables", "default", "image"})
    if has_jobs and not re.search(r"(?im)merge_request|^(?:include|workflow):", own):
        return ["$CI_COMMIT_BRANCH"]
    return ['$CI_PIPELINE_SOURCE == "merge_request_event"', "$CI_COMMIT_BRANCH"]


def with_include(text: str, path: Path) -> str:
    """Add the include of vcsdd's jobs to a `.gitlab-ci.yml`, unless it is there."""
    if _MENTION.search(text):
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    top_level = _top_level(text, path)
    included = top_level.get("include")
    if included is None:
        block = f"include:{newline}  {_ITEM}"
        new = text + (block + newline if text.endswith("\n") or not text else newline + block)
    elif isinstance(included, yaml.SequenceNode) and not included.flow_style:
        lines = text.split("\n")
        margin = " " * included.start_mark.column
        lines.insert(included.start_mark.line, margin + _ITEM + newline[:-1])
        new = "\n".join(lines)
    else:
        new = text
    try:
        is_added = new != text and _top_level(new, path).keys() == {*top_level, "include"}
    except InputError:
        is_added = False
    if not is_added:
        fix = f"Make `include` a list with the line `{_ITEM}`, and run this again."
        raise InputError(f"{shown(path)} is written in a way that vcsdd cannot add an include to.", fix)
    return new


def without_include(text: str, path: Path) -> str:
    """Take the include of vcsdd's jobs out of a `.gitlab-ci.yml`."""
    included = _top_level(text, path).get("include")
    is_alone = isinstance(included, yaml.SequenceNode) and len(included.value) == 1
    ours = rf"include: *\r?\n{_ITEM_LINE}" if is_alone else _ITEM_LINE
    new = re.sub(rf"^{ours}\r?\n|\r?\n{ours}\Z", "", text, flags=re.MULTILINE)
    if _MENTION.search(new):
        raise InputError(
            f"{shown(path)} names {JOBS_FILE} in a form of its own.", "Remove that by hand first."
        )
    return new


def _text_of(path: Path) -> str:
    return decode(read_bytes(path, MAX_YAML_BYTES), path) if path.exists() else ""


def _top_level(text: str, path: Path) -> dict[str, Any]:
    """Nodes, not values: GitLab has tags of its own, and a header document may come first."""
    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{shown(path)}:{mark.line + 1}" if mark else shown(path)
        problem = f"{place} is not valid YAML: {getattr(error, 'problem', None) or error}."
        raise InputError(problem, "Correct it, and run this again.") from None
    if not documents or not isinstance(documents[-1], yaml.MappingNode):
        return {}
    return {key.value: value for key, value in documents[-1].value if isinstance(key.value, str)}
