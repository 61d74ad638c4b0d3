"""The VCSDD plugin's traceability beads, gathered by requirement."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

_PROPERTIES = ("verification-property", "proof-obligation")
_ARTEFACTS = ("test-case", "implementation")


class TracedBead(NamedTuple):
    """`subject` is the id of what the bead stands for, such as REQ-001."""

    id: str
    type: str
    subject: str
    path: str
    status: str


def bead_chains(written: list[dict[str, Any]]) -> Iterator[list[TracedBead]]:
    """Group the plugin's beads into one chain for each requirement.

    A chain holds the requirement's bead, its neighbours, and the tests and code of its properties.
    """
    beads = {}
    # A link is often recorded at one end only.
    links: dict[str, set[str]] = defaultdict(set)
    for record in written:
        facts = (str(record.get(key) or "") for key in ("type", "externalId", "artifactPath", "status"))
        bead = TracedBead(str(record.get("beadId") or record.get("id")), *facts)
        beads[bead.id] = bead
        linked = record.get("linkedBeads")
        for other in map(str, linked if isinstance(linked, list) else ()):
            links[bead.id].add(other)
            links[other].add(bead.id)

    def neighbours(bead: TracedBead) -> list[TracedBead]:
        return [beads[link] for link in sorted(links[bead.id]) if link in beads]

    for bead in beads.values():
        if bead.type == "spec-requirement":
            near = neighbours(bead)
            far = (neighbour for one in near if one.type in _PROPERTIES for neighbour in neighbours(one))
            yield list(dict.fromkeys([bead, *near, *(bead for bead in far if bead.type in _ARTEFACTS)]))
