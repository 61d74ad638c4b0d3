"""Proof obligations: commands that must succeed, for the code as it is, before hardening ends."""

import logging
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vcsdd.codebase.test_runs import drop_stale_bytecode
from vcsdd.evidence.checks.acceptance import Check
from vcsdd.evidence.checks.results import CheckResult
from vcsdd.evidence.checks.running import run_check
from vcsdd.features.target import Target
from vcsdd.pipeline.errors import InputError, did_you_mean
from vcsdd.pipeline.ledger import Proof
from vcsdd.pipeline.text import one_line
from vcsdd.referee.editing import editing
from vcsdd.referee.loaded import LoadedFeature
from vcsdd.workspace.secrets import mask_secrets
from vcsdd.workspace.transaction import Transaction

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ProofStatus:
    """`status` is pending, failed, proved, or stale when the code has changed since it was proved."""

    id: str
    command: str
    required: bool
    status: str
    # What a command that has just failed printed.
    output: str = ""


@dataclass(frozen=True)
class ProofRuns:
    """What some obligations' commands gave, for the code with this digest."""

    code: str
    results: dict[str, CheckResult]

    @classmethod
    def gather(cls, loaded: LoadedFeature, ids: Sequence[str]) -> "ProofRuns":
        workspace, proofs = loaded.target.workspace, loaded.ledger.proofs
        runs = cls(loaded.target.content.code_digest() if ids else "", {})
        for name in (name for name in ids if proofs[name].command):
            logger.info("Proving %s", name)
            drop_stale_bytecode(workspace.root)
            check = Check(id=name, command=proofs[name].command, timeout=workspace.config.tests.timeout)
            if result := run_check(check, workspace, threading.Event()):
                runs.results[name] = result
        return runs

    def record(self, transaction: Transaction, loaded: LoadedFeature) -> None:
        feature = loaded.feature
        for name, result in self.results.items():
            status = "proved" if result.passed else "failed"
            feature.ledger.proofs[name].proved_for = self.code if result.passed else None
            log = (
                feature.folder
                / "verification"
                / "proof-results"
                / f"{re.sub(r'[^A-Za-z0-9-]', '_', name)}.log"
            )
            text = f"{name}: {status}\ncommand: {one_line(result.command)}\n\n{result.output}\n{result.error}"
            transaction.write(log, f"{text.rstrip()}\n".encode(errors="backslashreplace"))
            feature.state.note_obligation(name, status=status, artifact=feature.workspace.relative(log))
            feature.log("proof_run", id=name, status=status)


def obligations(loaded: LoadedFeature) -> list[ProofStatus]:
    """List a feature's proof obligations, each with its present status."""
    in_state = {
        str(obligation.get("id")): obligation.get("status") for obligation in loaded.feature.state.obligations
    }

    def status(name: str, proof: Proof) -> str:
        if proof.proved_for:
            return "proved" if proof.proved_for == loaded.target.content.code_digest() else "stale"
        return "failed" if in_state.get(name) == "failed" else "pending"

    return [
        ProofStatus(name, p.command, p.required, status(name, p)) for name, p in loaded.ledger.proofs.items()
    ]


def unproved(loaded: LoadedFeature) -> list[ProofStatus]:
    """List the required obligations that are not proved."""
    return [
        obligation
        for obligation in obligations(loaded)
        if obligation.required and obligation.status != "proved"
    ]


def add_proof(target: Target, written: str, command: str, required: bool, tier: int) -> list[ProofStatus]:
    """Record a proof obligation and the command that proves it."""
    name = written.strip().upper()
    if not re.fullmatch(r"PROP-\d{3,9}", name) and name not in LoadedFeature.load(target).ledger.proofs:
        raise InputError(f"{written!r} cannot name a proof obligation.", "Use an id such as PROP-001.")
    if not command.strip():
        raise InputError("--command is empty.", "Give the command whose success proves the property.")
    if mask_secrets(command, target.workspace.config.secrets) != command:
        raise InputError("The command seems to hold a secret, and would be saved.", "Use a variable.")
    with editing(target) as (_, loaded):
        old = loaded.ledger.proofs.get(name)
        if old and old.required and not required:
            raise InputError(f"{name} is required, and cannot be made optional.", "Leave out --optional.")
        if old is None or (old.command, old.required) != (command, required):
            loaded.ledger.proofs[name] = Proof(command, required)
            loaded.feature.state.note_obligation(name, tier=tier, required=required, status="pending")
            loaded.feature.log("proof_recorded", id=name, command=command, replaces=old and old.command)
    return obligations(loaded)


def run_proofs(target: Target, written: str | None) -> list[ProofStatus]:
    """Run one obligation's command, or all of them."""
    loaded = LoadedFeature.load(target)
    runnable = [name for name, proof in loaded.ledger.proofs.items() if proof.command]
    ids = [name for name in runnable if written is None or name.upper() == written.strip().upper()]
    if not ids:
        fix = did_you_mean(written or "", runnable) or "Record one with `vcsdd proof add ID --command CMD`."
        raise InputError(f"{target.name} has no {written or 'proof obligation'} with a command.", fix)
    runs = ProofRuns.gather(loaded, ids)
    with editing(target) as (transaction, loaded):
        runs.record(transaction, loaded)
    outputs = {name: "" if ran.passed else ran.output or ran.error for name, ran in runs.results.items()}
    return [
        replace(obligation, output=outputs[obligation.id])
        for obligation in obligations(loaded)
        if obligation.id in outputs
    ]
