"""Group complaints that mean the same, and name each group with a phrase that its writers used."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from vcsdd.voice.embedding import Vectors, unit_length
from vcsdd.voice.language import Clause, Reader
from vcsdd.voice.meaning import MeaningReader
from vcsdd.voice.phrases import PhraseFinder, Sides, fewest_in_a_theme

_MOST_GROUPS = 30
_CANDIDATES = 1500
_SAMPLE = 4000
_COMPLAINING = -0.25
# These are likenesses, which run from about 0 for unrelated sentences to 1 for the same one.
_BELONGS = 0.5
_TOGETHER = 0.55
_SAME_ISSUE = 0.75
_SAME_SUBJECT_BONUS = 0.25


def group_by_meaning(sides: Sides, finder: PhraseFinder, meaning: MeaningReader) -> None:
    """File each complaint under the phrase that is nearest to it in meaning, if any is near."""
    sample = _sample(sides.raised)
    uses = _candidates(sample, finder)
    if not uses:
        return
    praise = _sample([clause for clause in sides.rest if Reader.sentiment(clause.tone) > 0])
    vague = meaning.embedder.vectors(meaning.examples["vague"])
    named, vectors = meaning.embedder.vectors(list(uses)), meaning.vectors(sample)
    fit, tones = _fit(vectors, named, vague), named @ meaning.towards_praise
    # The best name is one that many people used, and that says what is wrong.
    appeal = np.minimum(list(uses.values()), 10) ** 0.5 * (1 - tones.clip(-0.7, 0))
    # A phrase that only one person used must complain, or ask for what no topic names.
    wishes = (clause for clause in sample if clause.wants and not clause.topics)
    asked = {phrase for clause in wishes for phrase in finder.in_clause(clause, loosely=True)}
    appeal *= (tones <= _COMPLAINING) | [count > 1 or phrase in asked for phrase, count in uses.items()]
    if praise:
        # A phrase that fits the praise as well as the complaints only says what the product is.
        praised = (_fit(meaning.vectors(praise), named, vague) > 0).mean(axis=0)
        appeal *= (1 - praised / ((fit > 0).mean(axis=0) + 1e-9)).clip(0) ** 2
    if not (centres := _choose(fit.clip(0), vectors, appeal, fewest_in_a_theme(len(sample)))):
        return
    phrases = [Reader().read(list(uses)[at])[0] for at in centres]
    clauses = sides.raised + sides.earlier
    fits = _fit(meaning.vectors(clauses), named[list(centres)], vague)
    members: list[list[Clause]] = [[] for _ in phrases]
    for clause, row in zip(clauses, fits, strict=True):
        if row.max() > 0:
            clause.fit = float(row.max())
            members[row.argmax()].append(clause)
    kept = [at for at, group in enumerate(members) if _holds_together(group, meaning)]
    issues = _join_alike([phrases[at] for at in kept], [list(centres.values())[at] for at in kept])
    for at, issue in zip(kept, issues, strict=True):
        for clause in members[at]:
            clause.issues = frozenset({issue})
    for phrase in phrases:
        _take_over_topic(phrase, sides)


def _holds_together(group: list[Clause], meaning: MeaningReader) -> bool:
    """Clauses can share a phrase's subject and nothing else, so those that fit it best must also be alike."""
    core = sorted(group, key=lambda clause: -clause.fit)[: min(10, max(3, len(group) // 2))]
    vectors = meaning.vectors(core)
    return len(core) > 1 and (vectors @ vectors.T)[np.triu_indices(len(core), 1)].mean() >= _TOGETHER


def _sample(clauses: Sequence[Clause]) -> list[Clause]:
    return sorted(clauses, key=lambda clause: clause.text)[:: len(clauses) // _SAMPLE + 1]


def _candidates(clauses: Sequence[Clause], finder: PhraseFinder) -> dict[str, int]:
    """The phrases that could name an issue, with the number of clauses that use each."""
    found = [(phrase, clause) for clause in clauses for phrase in finder.in_clause(clause, loosely=True)]
    uses = Counter(phrase for phrase, _ in found)
    whole = {phrase for phrase, clause in found if finder.is_whole(phrase, clause)}
    commonest = sorted(whole, key=lambda phrase: (-uses[phrase], len(phrase), phrase))
    return {phrase: uses[phrase] for phrase in commonest[:_CANDIDATES]}


def _fit(clauses: Vectors, phrases: Vectors, vague: Vectors) -> Vectors:
    """By how much each clause is nearer to each phrase than it must be to belong under it."""
    fit: Vectors = clauses @ phrases.T - (clauses @ vague.T).max(axis=1, keepdims=True).clip(_BELONGS)
    return fit


def _choose(fit: Vectors, vectors: Vectors, appeal: Vectors, fewest: int) -> dict[int, Vectors]:
    """Take in turn the phrase that best fits the clauses still left. Each comes with its clauses' centre."""
    centres: dict[int, Vectors] = {}
    while len(centres) < _MOST_GROUPS and len(fit):
        # The clause that a phrase came from is sure to fit it, so the best fit does not count.
        worth = (fit.sum(axis=0) - fit.max(axis=0)) * appeal * ((fit > 0).sum(axis=0) >= fewest)
        if worth[best := int(worth.argmax())] <= 0:
            break
        taken = fit[:, best] > 0
        centres[best] = unit_length(vectors[taken].mean(axis=0))
        fit, vectors = fit[~taken], vectors[~taken]
    return centres


def _join_alike(phrases: list[Clause], centres: list[Vectors]) -> list[str]:
    """For each phrase, the name of its issue: its own, or an earlier phrase whose clauses mean the same."""
    subjects = [phrase.topics or phrase.terms for phrase in phrases]
    leaders: list[int] = []
    names = []
    for at, centre in enumerate(centres):
        likeness = {
            leader: float(centre @ centres[leader]) + _SAME_SUBJECT_BONUS * (subjects[at] == subjects[leader])
            for leader in leaders
        }
        nearest = max(likeness, key=lambda leader: likeness[leader], default=at)
        if likeness.get(nearest, 0) < _SAME_ISSUE:
            leaders.append(nearest := at)
        names.append(phrases[nearest].text)
    return names


def _take_over_topic(phrase: Clause, sides: Sides) -> None:
    """If "slow app" holds a third of the complaints of speed, the others join it and make no second issue."""
    if len(phrase.topics) != 1:
        return
    held = [phrase.text in clause.issues for clause in sides.raised if phrase.topics <= clause.topics]
    if sum(held) * 3 >= len(held) > 0:
        for clause in sides.raised + sides.earlier:
            if phrase.topics <= clause.issues:
                clause.issues = clause.issues - phrase.topics | {phrase.text}
