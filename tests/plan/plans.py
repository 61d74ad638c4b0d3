"""A plan that is approved with a full score, for each test to spoil in one way."""

from tests.support import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "plan"
PLAN = (EXAMPLE / "plan" / "revised.md").read_text()
SPEC = "specs/password-reset"
UNCOVERED = PLAN.replace("End every session on a reset (FR-03)", "Tidy the module")


def changed(old, new, plan=PLAN):
    assert old in plan
    return plan.replace(old, new)


def section(title, body):
    """The plan with another body under one of its headings."""
    above, heading, below = PLAN.partition(f"## {title}\n")
    return f"{above}{heading}\n{body}\n{''.join(below.partition(chr(10) + '## ')[1:])}"


def review(project, plan, *options):
    project.write("plan/plan-1.md", plan)
    return project.run("review-plan", "plan/plan-1.md", "--spec", SPEC, "-f", "json", *options)


def problems(outcome):
    return [finding["description"] for finding in outcome.json["findings"]]


def doubts(outcome):
    return [doubt for result in outcome.json["dimensions"].values() for doubt in result["unverified"]]
