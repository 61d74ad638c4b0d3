"""A sprint's contract: `contracts/sprint-N.md`, which strict mode requires."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from vcsdd.features.feature import Feature
from vcsdd.pipeline.phases import Phase
from vcsdd.workspace.files import read_text
from vcsdd.workspace.front_matter import front_matter_of

# Part of a stored format: the plugin's digest is defined by this very pattern.
_DIGESTED_BLOCK = re.compile(r"\s*--- *\n(.*?)\n--- *(?=\n|\Z)", re.DOTALL)
_STATUS = re.compile(r"^status:(.*)\n?", re.MULTILINE | re.IGNORECASE)
_DEFINED_CRITERION = re.compile(
    r"""^(?:[\s#*+|>`_\d.)-]|\[[ xX]\])*(?:id:\s*["']?)?(CRIT-\d+)(?![^\W_])""", re.MULTILINE
)


@dataclass(frozen=True)
class Contract:
    path: Path
    sprint: int
    status: str
    criteria: tuple[str, ...]
    digest: str


def contract_path(feature: Feature, sprint: int) -> Path:
    """Give the place of a sprint's contract, whether or not it is written yet."""
    return feature.folder / "contracts" / f"sprint-{sprint}.md"


def contract_in_force(feature: Feature) -> Contract | None:
    """The latest contract since the spec was last approved: going back to fix a test needs no new one."""
    approvals = (
        m.sprint for m in reversed(feature.ledger.moves) if m.source is Phase.SPEC_REVIEW and m.proof
    )
    current = max(feature.state.sprint, 1)
    for sprint in range(current, max(next(approvals, 1), current - 1000) - 1, -1):
        if contract_path(feature, sprint).is_file():
            return _read(contract_path(feature, sprint), sprint)
    return None


def _read(path: Path, sprint: int) -> Contract:
    text = read_text(path)
    front = front_matter_of(text)
    stated = _STATUS.search(front.settings) if front else None
    status = stated[1].partition("#")[0].strip(" \t\"'").lower() if stated else ""
    lines = "\n".join(line for line in text.split("\n") if "CRIT-" in line)
    criteria = tuple(dict.fromkeys(_DEFINED_CRITERION.findall(lines)))
    return Contract(path, sprint, status, criteria, _digest(text))


def _digest(text: str) -> str:
    """Digest a contract as the plugin does: without its status, so that approving it changes nothing."""
    if block := _DIGESTED_BLOCK.match(text):
        text = f"---\n{_STATUS.sub('', block[1]).rstrip()}\n---{text[block.end() :]}"
    return hashlib.sha256(text.encode()).hexdigest()
