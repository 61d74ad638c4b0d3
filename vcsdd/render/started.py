"""The results of `vcsdd init` and `vcsdd feature`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from vcsdd.pipeline.text import visible
from vcsdd.render.style import paint, render_step

if TYPE_CHECKING:
    from vcsdd.referee.manage import Managed
    from vcsdd.referee.start import Started


def render_started(started: "Started") -> str:
    """Tell the user which feature was started, and what to do next."""
    feature = started.target.require_feature()
    spec = feature.workspace.relative(started.target.spec_dir)
    title = f"Started {feature.name} at phase {feature.phase}, in {feature.mode} mode."
    lines = [paint(f"Adopted {feature.name} as complete." if feature.ledger.is_adopted else title, "bold")]
    lines += [f"Spec: {visible(spec)}", *(f"Created: {visible(path)}" for path in started.created)]
    if command := started.test_command:
        hint = "" if started.is_test_command_set else " (proposed: put it in .vcsdd/config.yaml)"
        lines.append(visible(f"tests.command: {command}{hint}"))
    else:
        lines.append("No test runner was recognised: check tests.command in .vcsdd/config.yaml.")
    lines += map(visible, started.notes)
    lines += (
        f"{paint(f'{offer.why}:', 'yellow')}\n      {paint(offer.command, 'cyan')}"
        for offer in started.offers
    )
    step = started.next_step
    if started.offers:
        step = step._replace(
            advice=f"Start over with a command from above, or go on from here. {step.advice}"
        )
    return "\n".join([*lines, render_step(step)])


def started_json(started: "Started") -> dict[str, Any]:
    """Build what `vcsdd init --format json` prints."""
    feature = started.target.require_feature()
    return {
        "feature": feature.name,
        "mode": feature.mode,
        "phase": feature.phase,
        "spec_dir": feature.workspace.relative(started.target.spec_dir),
        "created": started.created,
        "test_command": started.test_command,
        "notes": started.notes,
        "offers": [asdict(offer) for offer in started.offers],
        "next": started.next_step.command,
    }


def render_managed(managed: "Managed") -> str:
    """Show what a `vcsdd feature` command did, and the next step."""
    return f"{paint(managed.outcome, 'bold')}\n{render_step(managed.next_step)}"


def managed_json(managed: "Managed") -> dict[str, Any]:
    """Build what a `vcsdd feature` command prints as JSON."""
    target = managed.target
    return {
        "feature": target and target.name,
        "phase": target and target.require_feature().phase,
        "spec_dir": target and target.workspace.relative(target.spec_dir),
        "active": managed.active,
        "outcome": managed.outcome,
        "next": managed.next_step.command,
    }
