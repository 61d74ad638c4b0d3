"""A run of mutants, for a terminal or as JSON."""

from collections import Counter
from typing import Any, get_args

from vcsdd.pipeline.mutation import (
    MOST_SURVIVORS_SHOWN,
    MutantOutcome,
    MutationResult,
    TestsVerdict,
    TriedMutant,
)
from vcsdd.pipeline.text import count, one_line, some, visible
from vcsdd.render.style import paint

_COLOURS = {"caught": "green", "hollow": "red", "unmeasured": "yellow"}
_WIDEST_CODE = 80
_WORDS = {"not_run": "not run or not judged"}


def render_mutation(result: MutationResult) -> str:
    """Show each verdict, then each survivor as a one-line diff."""
    rows = dict(result.requirements)
    if result.uncited.tests:
        rows["Tests that cite nothing"] = result.uncited
    rows["The change"] = result.change
    width = max(map(len, rows))
    lines = [line for name, judged in rows.items() for line in _verdict(name.ljust(width), judged, result)]
    if result.best_survivors:
        lines += ["", "The tests accept this wrong code:"]
    for mutant in result.best_survivors:
        lines += [_diff(mutant), paint(f"      {mutant.test} should have caught it", "dim")]
    if result.unrun:
        places = [f"{path}:{line}" for path, own in result.unrun.items() for line in own]
        lines += ["", visible(f"None of these tests runs {some(places, 10)}.")]
    for finding in (doubt.finding for doubt in result.doubts):
        lines += ["", paint(finding.summary, "red"), finding.advice]
    if result.mutants:
        outcomes = Counter(mutant.outcome for mutant in result.mutants)
        tally = (
            f"{outcomes[name]} {_WORDS.get(name, name)}" for name in get_args(MutantOutcome) if outcomes[name]
        )
        lines += ["", f"{count(len(result.mutants), 'mutant')}: {', '.join(tally)}"]
    if result.has_hollow:
        lines.append("Make the hollow tests assert the exact results that the requirements ask for.")
    return "\n".join(lines)


def _verdict(name: str, judged: TestsVerdict, result: MutationResult) -> list[str]:
    word = paint(judged.verdict.ljust(10), "bold", _COLOURS[judged.verdict])
    lines = [f"{word}  {visible(name)}  {visible(judged.explanation)}"]
    if judged.verdict == "hollow" and judged is not result.change:
        lines.append(f"{'':12}{visible(some(list(judged.tests)))}")
        unshown = [mutant for mutant in judged.survivors if mutant not in result.survivors]
        unshown = unshown if result.best_survivors else list(judged.survivors)
        lines += (f"{'':10}{_diff(mutant)}" for mutant in unshown[:MOST_SURVIVORS_SHOWN])
    return lines


def _diff(mutant: TriedMutant) -> str:
    original, replacement = (one_line(code, _WIDEST_CODE) for code in mutant.versions)
    return f"  {visible(mutant.location)}  {paint(original, 'red')}  ->  {paint(replacement, 'green')}"


def mutation_json(result: MutationResult) -> dict[str, Any]:
    """Build what `vcsdd mutate --format json` prints."""
    return {
        "feature": result.feature,
        "verdict": result.change.verdict,
        "reason": result.change.explanation,
        "requirements": [
            {"id": name, "verdict": judged.verdict, "reason": judged.explanation}
            for name, judged in result.requirements.items()
        ],
        "doubts": [
            {
                "id": doubt.finding.id,
                "kind": doubt.kind,
                "location": doubt.finding.evidence[0].location,
                "message": doubt.finding.description,
            }
            for doubt in result.doubts
        ],
        "mutants": [
            {
                "location": mutant.location,
                "original": mutant.original,
                "replacement": mutant.replacement,
                "outcome": mutant.outcome,
            }
            for mutant in result.mutants
        ],
    }
