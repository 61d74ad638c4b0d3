"""`discoveries.ndjson`: the log that a plan's agents share, which is also where its rounds are counted."""

import json
import logging
from collections import Counter
from itertools import count
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.pipeline.text import digest
from vcsdd.plan.verdict import PlanDecision, PlanReview
from vcsdd.workspace.files import parse_json, shown
from vcsdd.workspace.transaction import Transaction, now

logger = logging.getLogger(__name__)

MAX_ROUNDS = 3
_WORKER = "REVIEW-001"


class PlanReviewLog:
    """One plan's entries. Other agents' lines, and other plans', are kept and ignored."""

    def __init__(self, transaction: Transaction, path: Path, plan: str) -> None:
        self._transaction, self._path, self._plan = transaction, path, plan
        # The rounds rejected in a row, how many of those escalate the plan, and why the last was rejected.
        self.rejections, self.limit, self.last_vetoes = 0, MAX_ROUNDS, list[str]()
        self._ids: dict[str, str] = {}
        self._lines: list[str] = []
        for number, line in enumerate((transaction.read(path) or b"").splitlines(), 1):
            if _WORKER.encode() in line:
                self._replay(line, number)

    @property
    def is_escalated(self) -> bool:
        """Whether the rounds have run out, so that a person must decide."""
        return self.rejections >= self.limit

    def grant_round(self, reason: str) -> None:
        self._add("round_granted", reason=reason)

    def record(self, review: PlanReview) -> None:
        """Log the round. Each point gets its id here: the one it had in an earlier round, or a new one."""
        self._add_state("Doing", "Reviewing the plan")
        taken = set(self._ids.values())
        fresh = (name for number in count(1) if (name := f"MX-{number}") not in taken)
        repeats = Counter[str]()
        for point in review.points:
            repeats[point.key] += 1
            fingerprint = digest(f"{point.key} {repeats[point.key]}")
            point.id = self._ids.get(fingerprint) or next(fresh)
            self._add(
                "quality_issue",
                issue_id=point.id,
                severity=point.severity,
                file=point.place.path,
                line=point.place.start_line,
                description=point.problem,
                change=point.change,
                dimension=point.dimension,
                fingerprint=fingerprint,
            )
        self._add(
            "verdict",
            verdict=review.decision,
            round=self.rejections + 1,
            score=review.score,
            partial=review.is_partial,
            vetoes=[point.problem for point in review.vetoes],
        )
        self._add_state("Blocked" if self.is_escalated else "Done", f"The plan is {review.decision}")
        self._transaction.append(self._path, "".join(self._lines).encode())
        self._lines.clear()

    def _add_state(self, state: str, step: str) -> None:
        self._add("state_update", state=state, task_id=_WORKER, department="menxia", step=step)

    def _add(self, kind: str, **data: Any) -> None:
        entry = {"ts": now(), "worker": _WORKER, "type": kind, "data": {**data, "plan": self._plan}}
        self._lines.append(json.dumps(entry) + "\n")
        self._count(kind, data)

    def _count(self, kind: Any, data: dict[str, Any]) -> None:
        if kind == "quality_issue" and "fingerprint" in data:
            self._ids[str(data["fingerprint"])] = str(data.get("issue_id"))
        elif kind == "round_granted":
            self.limit += 1
        elif kind == "verdict" and data.get("verdict") == PlanDecision.REJECTED:
            self.rejections += 1
            self.last_vetoes = list(map(str, data["vetoes"])) if isinstance(data.get("vetoes"), list) else []
        # A review cut short may have missed the fault that the last one found.
        elif kind == "verdict" and not data.get("partial"):
            self.rejections, self.limit, self.last_vetoes = 0, MAX_ROUNDS, []

    def _replay(self, line: bytes, number: int) -> None:
        try:
            entry = parse_json(line, self._path)
            if entry["data"].get("plan") == self._plan:
                self._count(entry["type"], entry["data"])
        except (InputError, ValueError, KeyError, TypeError, AttributeError):
            logger.warning("%s:%d cannot be read, so it does not count.", shown(self._path), number)
