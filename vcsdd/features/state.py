"""`state.json`, in the VCSDD plugin's form. Keys that vcsdd does not know are kept as they are."""

import json
import re
import time
from pathlib import Path
from typing import Any, Self

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.ledger import Move
from vcsdd.pipeline.machine import WALK
from vcsdd.pipeline.phases import Mode, Phase
from vcsdd.pipeline.text import digest
from vcsdd.workspace.files import read_json, shown
from vcsdd.workspace.transaction import MAX_RECORD_BYTES, now

_GATES = (Phase.SPEC_REVIEW, Phase.REVIEW, Phase.CONVERGENCE)
_SEALED = ("sprintCount", "iterations", "gates", "phaseHistory", "proofObligations")
_SHAPES = {
    "phaseHistory": list,
    "iterations": dict,
    "proofObligations": list,
    "traceability": dict,
    "gates": dict,
}


class State:
    def __init__(self, data: dict[str, Any], path: Path) -> None:
        self.data = data
        self.path = path
        self.phase = self._read_phase()
        self.mode = self._read_mode()
        parts = [(key, data.get(key), shape) for key, shape in _SHAPES.items()]
        if isinstance(data.get("traceability"), dict):
            parts.append(("traceability.beads", data["traceability"].get("beads"), list))
        for key, value, shape in parts:
            if value is not None and not isinstance(value, shape):
                wanted = "a list" if shape is list else "an object"
                raise InputError(f"{shown(path)}: {key} must be {wanted}.", "Restore the file from git.")

    @classmethod
    def read(cls, path: Path) -> Self:
        data = read_json(path, MAX_RECORD_BYTES)
        if not isinstance(data, dict):
            raise InputError(f"{shown(path)} must hold a JSON object.", "Restore it from git.")
        return cls(data, path)

    @classmethod
    def new(cls, name: str, mode: Mode, path: Path) -> Self:
        data: dict[str, Any] = {
            "featureName": name,
            "mode": mode.value,
            "currentPhase": Phase.INIT.value,
            "phaseHistory": [],
            "iterations": {},
            "proofObligations": [],
            "traceability": {"epicId": f"VCSDD-{name}-{time.time_ns() // 10**6}", "beads": []},
            "gates": {},
            "sprintCount": 0,
            "createdAt": now(),
            "updatedAt": now(),
        }
        return cls(data, path)

    @property
    def sprint(self) -> int:
        return _number(self.data.get("sprintCount"))

    @property
    def beads(self) -> list[dict[str, Any]]:
        return _objects((self.data.get("traceability") or {}).get("beads"))

    @property
    def obligations(self) -> list[dict[str, Any]]:
        return _objects(self.data.get("proofObligations"))

    @property
    def path_taken(self) -> list[tuple[Phase, Phase]]:
        """The moves in `phaseHistory` whose phases can be read."""
        moves = [
            (parse_phase(m.get("from")), parse_phase(m.get("to")))
            for m in _objects(self.part("phaseHistory"))
        ]
        return [(source, target) for source, target in moves if source and target]

    def iterations(self, phase: Phase) -> int:
        return _number(self.part("iterations").get(phase))

    def seals(self) -> dict[str, str]:
        return {key: digest(json.dumps(self.data.get(key), sort_keys=True)) for key in _SEALED}

    def part(self, key: str) -> Any:
        return self.data.get(key) or _SHAPES[key]()

    def place(self, phase: Phase, mode: Mode) -> None:
        self.phase, self.mode = phase, mode
        self.data.update(currentPhase=phase.value, mode=mode.value)

    def enter(self, move: Move) -> None:
        entry: dict[str, Any] = {"from": move.source.value, "to": move.target.value, "timestamp": move.at}
        entry |= {"reason": move.reason} if move.reason else {}
        entry |= {"sprint": move.sprint} if move.sprint else {}
        self.data["phaseHistory"] = [*self.part("phaseHistory"), entry]
        self.data["sprintCount"] = move.sprint
        self.place(move.target, self.mode)
        # At a gate, an iteration is a judged round, not an entry.
        if move.target not in _GATES:
            self.count(move.target, self.iterations(move.target) + 1)

    def count(self, phase: Phase, iterations: int) -> None:
        self.data["iterations"] = {**self.part("iterations"), phase.value: iterations}

    def note_gate(self, gate: str, **facts: Any) -> None:
        old = self.part("gates").get(gate)
        self.data["gates"] = {**self.part("gates"), gate: {**(old if isinstance(old, dict) else {}), **facts}}

    def note_obligation(self, name: str, **facts: Any) -> None:
        known = next(
            (obligation for obligation in self.obligations if str(obligation.get("id")) == name), None
        )
        if known is None:
            self.data["proofObligations"] = [*self.part("proofObligations"), {"id": name, **facts}]
        else:
            known.update(facts)

    def add_beads(self, beads: list[dict[str, Any]]) -> None:
        """Give each bead the next free id, in place, and add them."""
        numbers = (re.fullmatch(r"BEAD-(\d{1,9})", str(bead.get("beadId"))) for bead in self.beads)
        last = max((int(number[1]) for number in numbers if number), default=0)
        for number, bead in enumerate(beads, last + 1):
            bead["beadId"] = f"BEAD-{number:03}"
        traceability = self.part("traceability")
        self.data["traceability"] = {**traceability, "beads": [*(traceability.get("beads") or []), *beads]}

    def _read_phase(self) -> Phase:
        written = self.data.get("currentPhase")
        if phase := parse_phase(written):
            return phase
        problem = f"{shown(self.path)}: currentPhase is {written!r}, which is not a phase."
        raise InputError(problem, f"Use one of {', '.join(Phase)}.")

    def _read_mode(self) -> Mode:
        written = self.data.get("mode") or Mode.LEAN
        try:
            return Mode(str(written).strip().lower())
        except ValueError:
            raise InputError(f"{shown(self.path)}: mode is {written!r}.", "Use lean or strict.") from None


def parse_phase(written: object) -> Phase | None:
    """A phase as agents write it: `3`, "Phase 2B", "completed", or "ready-for-3" for the phase before."""
    text = str(written).strip().lower()
    if text in ("init", "complete", "completed", "done"):
        return Phase.INIT if text == "init" else Phase.COMPLETE
    found = re.fullmatch(r"(ready[-_ ]for[-_ ])?(?:phase[-_ ]?)?([12][abc]|[3-6])(?:[-_ ].*)?", text)
    if not found:
        return None
    phase = Phase(found[2])
    return [earlier for earlier in WALK if earlier.before(phase)][-1] if found[1] else phase


def _number(written: object) -> int:
    text = str(written).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items or [] if isinstance(item, dict)]
