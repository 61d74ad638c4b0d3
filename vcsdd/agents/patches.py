"""Judge a patch in the `apply_patch` format, which Codex and Copilot use, by each file that it changes."""

from vcsdd.agents.guard import Objection, gravest, judge_write
from vcsdd.agents.host_paths import place_of

_UPDATE, _MOVE = "*** Update File", "*** Move to"
_HEADERS = ("*** Add File", "*** Delete File", _UPDATE, _MOVE)


def judge_patch(patch: str, folder: str) -> Objection | None:
    """The gravest objection to a file that the patch adds, updates, deletes or moves."""
    return gravest(
        # What a moved file holds cannot be told from the patch.
        [
            judge_write(place_of(folder, path), None if header == _MOVE else "\n".join(added_lines))
            for header, path, added_lines in _sections(patch)
        ]
    )


def _sections(patch: str) -> list[tuple[str, str, list[str]]]:
    """Each file's header, its path and the lines that it gains."""
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.split("\n"):
        # A header may be indented, except after an update, where a leading space marks an unchanged line.
        if sections and sections[-1][0] in (_UPDATE, _MOVE) and line.startswith(" "):
            continue
        header, _, path = line.strip().partition(":")
        if header in _HEADERS and path.strip():
            sections.append((header, path.strip(), []))
        elif sections and header.startswith("+"):
            sections[-1][2].append(line.lstrip()[1:])
    return sections
