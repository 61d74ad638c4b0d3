"""The jobs of a CI pipeline, as the matrix that both services take."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from vcsdd.referee.ci_jobs import CiJob


def render_matrix(jobs: Sequence[CiJob]) -> str:
    """One line of JSON. Every value is text, since each becomes a variable of its job."""
    return json.dumps([{key.upper(): _as_text(value) for key, value in asdict(job).items()} for job in jobs])


def _as_text(value: str | bool) -> str:
    return value if isinstance(value, str) else "yes" if value else "no"
