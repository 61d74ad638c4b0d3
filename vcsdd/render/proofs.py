"""Proof obligations, for a terminal or as JSON."""

from dataclasses import asdict
from typing import Any

from vcsdd.pipeline.text import visible
from vcsdd.referee.proofs import ProofStatus
from vcsdd.render.style import paint

_COLOURS = {"proved": "green", "failed": "red"}
_LAST_LINES = 20


def render_obligations(obligations: list[ProofStatus]) -> str:
    """List the proof obligations, each with its status."""
    lines = []
    for obligation in obligations:
        status = paint(obligation.status.ljust(7), "bold", _COLOURS.get(obligation.status, "yellow"))
        name = obligation.id + ("" if obligation.required else " (optional)")
        lines.append(f"{status} {visible(name)}: {visible(obligation.command) or 'no command yet'}")
        lines += (paint(f"        | {line}", "dim") for line in obligation.output.splitlines()[-_LAST_LINES:])
    return "\n".join(lines) or "No proof obligations. Record one with `vcsdd proof add ID --command CMD`."


def obligations_json(obligations: list[ProofStatus]) -> dict[str, Any]:
    """Build what `vcsdd proof` prints as JSON."""
    return {"obligations": [asdict(obligation) for obligation in obligations]}
