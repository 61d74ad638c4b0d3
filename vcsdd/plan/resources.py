"""Resources: does each subtask have a fitting owner, and is the load even?"""

from collections import Counter

from vcsdd.pipeline.errors import did_you_mean
from vcsdd.pipeline.text import count, some
from vcsdd.plan.records import Plan, Subtask
from vcsdd.plan.team import TEAM_FILE, Team
from vcsdd.plan.verdict import Assessment, Dimension

# An owner is overloaded with over twice the subtasks of the next busiest, and at least this many more.
OVERLOAD_MARGIN = 3


def assess_resources(plan: Plan, team: Team | None) -> Assessment:
    """Check the subtasks' owners. With no owners and no team, there is nothing to check."""
    assessment = Assessment(Dimension.RESOURCE)
    if not any(subtask.owner for subtask in plan.subtasks):
        if team:
            assessment.unverified.append("The plan names no owners, so their fit and load are unknown.")
        else:
            assessment.has_subject = False
            assessment.checked.append(f"The plan names no owners, and there is no {TEAM_FILE}.")
        return assessment
    for subtask in plan.subtasks:
        if not subtask.owner:
            problem = f"Nobody owns {subtask.name}."
            assessment.add(f"unowned {subtask.name}", problem, "Give it a department.", subtask.place)
        elif team:
            _check_fit(assessment, subtask, team)
    assessment.checked.append(
        f"Owners were compared with {TEAM_FILE}."
        if team
        else f"There is no {TEAM_FILE} to compare owners with."
    )
    _check_load(assessment, plan, team)
    return assessment


def _check_fit(assessment: Assessment, subtask: Subtask, team: Team) -> None:
    department = team.department_of(subtask.owner)
    if department is None:
        problem = f"{subtask.owner}, who owns {subtask.name}, is not in {TEAM_FILE}."
        hint = did_you_mean(subtask.owner.lower(), team.keywords)
        change = f"Give it to one of {some(list(team.keywords), 8)}. {hint}".strip()
        assessment.add(f"unknown owner {subtask.name}", problem, change, subtask.place, is_serious=True)
    elif (suited := team.suited_to(subtask.title)) and department not in suited:
        better, keyword = next(iter(suited.items()))
        problem = f'{subtask.owner} owns {subtask.name}, but {TEAM_FILE} sends "{keyword}" to {better}.'
        change = f"Give it to {' or '.join(suited)}, or add a keyword for {department}."
        assessment.add(f"misrouted {subtask.name}", problem, change, subtask.place)


def _check_load(assessment: Assessment, plan: Plan, team: Team | None) -> None:
    owners = (subtask.owner for subtask in plan.subtasks if subtask.owner)
    load = Counter((team and team.department_of(owner)) or owner.lower() for owner in owners)
    idle = [department for department in team.keywords if department not in load] if team else []
    shares = some([f"{owner} {subtasks}" for owner, subtasks in load.most_common()], 12)
    assessment.checked.append(f"Subtasks by owner: {shares}." + (f" Idle: {some(idle)}." if idle else ""))
    if team and len(team.keywords) == 1:
        return
    (busiest, most), (_, next_most), *_ = [*load.most_common(2), ("", 0)]
    if most > 2 * next_most and most - next_most >= OVERLOAD_MARGIN:
        problem = f"{busiest} is overloaded, with {most} of {count(len(plan.subtasks), 'subtask')}."
        change = f"Move some to {some(idle) or 'another owner'}, or allow for the time that they will take."
        assessment.add(f"overloaded {busiest}", problem, change, plan.place)
