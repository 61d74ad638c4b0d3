"""A feature's files, as a person, an agent or the VCSDD plugin would write them."""

import json
from dataclasses import dataclass

from tests.support import Project

REQUIREMENTS = """\
# Greeting

### FR-001: Greet by name

The greeter SHALL answer "Hello, NAME" within 2 seconds.

#### Acceptance Criteria

- greet("you") gives "Hello, you".

### FR-002: Empty names

The greeter SHALL reject an empty name.
"""
HARDENING_REPORTS = {
    "verification-report.md": "## Proof Obligations\n\nAll proved.\n\n## Summary\n\nDone.\n",
    "security-report.md": "## Tooling\n\nruff\n\n## Summary\n\nClean.\n",
    "purity-audit.md": "## Declared Boundaries\nA.\n## Observed Boundaries\nA.\n## Summary\nSame.\n",
    "security-results/ruff.txt": "All checks passed!\n",
}


def finding(category, severity="high", **more):
    return {
        "category": category,
        "severity": severity,
        "description": f"FR-001 has a problem of the kind {category}.",
        "evidence": {"filePath": "greeter.py", "lineRange": "1-2"},
        **more,
    }


@dataclass
class FeatureFiles:
    project: Project
    name: str = "greet"

    @property
    def folder(self):
        return f".vcsdd/features/{self.name}"

    @property
    def spec(self):
        return f"specs/{self.name}/requirements.md"

    @property
    def state(self):
        return self.project.read_json(f"{self.folder}/state.json")

    @property
    def phase(self):
        return self.state["currentPhase"]

    @property
    def beads(self):
        return [(bead["externalId"], bead["status"]) for bead in self.state["traceability"]["beads"]]

    @property
    def escalations(self):
        return sorted((self.project.root / self.folder).glob("escalations/*.md"))

    def events(self, kind):
        lines = map(json.loads, self.project.read(".vcsdd/history.jsonl").splitlines())
        return [line for line in lines if line["event"] == kind]

    def write_spec(self):
        self.project.write(self.spec, REQUIREMENTS)
        self.project.write(f"specs/{self.name}/design.md", "# Design\n\nUnit tests verify each criterion.\n")
        return self

    def left_by_plugin(self, phase, mode="lean", **more):
        """A feature in mid-flight that vcsdd has never touched."""
        state = {
            "featureName": self.name,
            "mode": mode,
            "currentPhase": phase,
            "phaseHistory": [],
            "iterations": {},
            "proofObligations": [],
            "traceability": {"beads": []},
            "gates": {},
            "sprintCount": 0 if phase.startswith("1") else 1,
        }
        self.project.write(f"{self.folder}/state.json", state | more)
        return self.write_spec()

    def edit_state(self, **changes):
        self.project.write(f"{self.folder}/state.json", self.state | changes)

    def review(self, place, *findings, verdict=None, **more):
        """A round under reviews/, which fails if it has findings."""
        folder = f"{self.folder}/reviews/{place}/output"
        for number, each in enumerate(findings, 1):
            name = f"FIND-{number:03}"
            self.project.write(f"{folder}/findings/{name}.json", {"findingId": name, **each})
        overall = verdict or ("FAIL" if findings else "PASS")
        self.project.write(f"{folder}/verdict.json", {"overallVerdict": overall, **more})
        return folder

    def checks(self, *checks):
        self.project.write(f"specs/{self.name}/acceptance.yaml", json.dumps({"checks": checks}))

    def harden(self):
        for name, text in HARDENING_REPORTS.items():
            self.project.write(f"{self.folder}/verification/{name}", text)

    def run(self, command, *arguments):
        return self.project.run(command, self.name, *arguments)

    def json(self, command, *arguments, code=0):
        outcome = self.run(command, *arguments, "--format", "json")
        assert outcome.code == code, outcome.stdout + outcome.stderr
        return outcome.json

    def status(self):
        return self.json("status")["features"][0]

    def resolve(self, finding_id, *arguments):
        return self.project.run("resolve", finding_id, self.name, *(arguments or ("--as", "fixed")))

    def advance(self, *phases):
        for phase in phases:
            assert self.json("advance")["phase"] == phase

    def refusals(self, *arguments):
        """The codes of everything that `advance` misses."""
        before = self.phase
        missing = self.json("advance", *arguments, code=1)["missing"]
        assert self.phase == before
        assert all(gap["problem"] and gap["fix"] for gap in missing)
        return [gap["code"] for gap in missing]
