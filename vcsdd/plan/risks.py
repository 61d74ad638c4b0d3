"""Risk: does each serious risk have a mitigation?"""

import re

from vcsdd.pipeline.text import count, one_line, some
from vcsdd.plan.records import Plan, Risk
from vcsdd.plan.verdict import Assessment, Dimension

_NO_MITIGATION = re.compile(
    r"(?:none|no|nil|n a|na|nothing|unknown|unmitigated|pending|later|ignore[d]?|accept(?:ed)?"
    r"|not (?:yet )?(?:mitigated|planned|defined|known|decided)|no mitigations?"
    r"|to be (?:determined|decided|defined)|无|暂无|待定|なし|未定)?"
    r"(?: (?:yet|planned|known|identified|for now))?|(?:tb[acd]|todo|needs clarification)\b.*"
)


def assess_risks(plan: Plan) -> Assessment:
    """Report the serious risks that have no mitigation."""
    assessment = Assessment(Dimension.RISK)
    if not plan.risks and plan.is_task_list:
        return Assessment(Dimension.RISK, checked=["A task list has no place for risks."], has_subject=False)
    if not plan.risks:
        assessment.needs_judgement.append("The plan lists no risks. List them, each with its mitigation.")
        return assessment
    exposed = [risk for risk in plan.risks if not is_mitigated(risk)]
    mitigated = len(plan.risks) - len(exposed)
    assessment.checked.append(f"{count(len(plan.risks), 'risk')} listed, {mitigated} with a mitigation.")
    if unrated := [f'"{one_line(risk.text, 60)}"' for risk in exposed if risk.level == "Unrated"]:
        assessment.needs_judgement.append(f"No rating and no mitigation was found for {some(unrated, 3)}.")
    for risk in exposed:
        _report(assessment, risk)
    return assessment


def is_mitigated(risk: Risk) -> bool:
    """Whether its mitigation says more than "none" or "TBD"."""
    words = " ".join(re.findall(r"[^\W_]+", (risk.mitigation or "").lower()))
    return not _NO_MITIGATION.fullmatch(words)


def _report(assessment: Assessment, risk: Risk) -> None:
    name = f'"{one_line(risk.text, 100)}"'
    if risk.mitigation is None and risk.level == "High":
        assessment.needs_judgement.append(f"The high risk {name} has nothing labelled as its mitigation.")
    elif risk.level == "High" or 3 in (risk.probability, risk.impact):
        assessment.add(
            f"unmitigated {risk.text}",
            f"The {risk.level.lower()} risk {name} has no mitigation.",
            "Say how it is prevented or detected, and how the change is rolled back if it happens.",
            risk.place,
            is_serious=risk.level == "High",
        )
