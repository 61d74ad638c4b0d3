"""A model's analysis: the shape that it must have, and how it is laid over the rules' explanation."""

import logging
import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from vcsdd.feedback.explained import Explained
from vcsdd.feedback.prompt import labels
from vcsdd.feedback.records import FLAKY, FailureAnalysis, Suspect
from vcsdd.feedback.steps import step_for_a_wrong_test
from vcsdd.pipeline.findings import SpecAmendment
from vcsdd.pipeline.text import one_line, some
from vcsdd.referee.tried_fixes import TriedFix
from vcsdd.specs.folder import Spec
from vcsdd.workspace.config import Config, category_name
from vcsdd.workspace.secrets import MASK

_logger = logging.getLogger(__name__)
_CATEGORIES = ("implementation_gap", "spec_ambiguity", "config_issue", "dependency_missing", "test_issue")


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _or_empty(value: Any) -> Any:
    return value or []


def _suspect_names(value: Any) -> Any:
    """A model may give each suspect whole, as the JSON output has it."""
    if not isinstance(value, list):
        return []
    return [
        str(named.get("location") or named.get("name")) if isinstance(named, dict) else named
        for named in value
    ]


OptionalText = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class AdvisedAmendment(_Shape):
    target_file: str
    section: str
    action: Annotated[Literal["add", "modify", "remove"], BeforeValidator(_lower)]
    content: OptionalText = ""


class AdvisedEdit(_Shape):
    path: str
    old: str
    new: str


class AdvisedFailure(_Shape):
    check_name: str
    root_cause: str
    suggestion: str
    category: OptionalText = Field(default="", json_schema_extra={"enum": list(_CATEGORIES)})
    affected_tasks: Annotated[list[str], BeforeValidator(_or_empty)] = []
    edits: Annotated[list[AdvisedEdit], BeforeValidator(_or_empty)] = []
    code_snippet: OptionalText = ""
    needs: Annotated[list[str], BeforeValidator(_or_empty)] = []
    suspects: Annotated[list[str], BeforeValidator(_suspect_names)] = []
    spec_amendment: AdvisedAmendment | None = None

    def blames_locked_test(self, explained: Explained) -> bool:
        return explained.are_tests_locked and category_name(self.category) == "test_issue"


class Advice(_Shape):
    failures: list[AdvisedFailure]
    summary: OptionalText = ""
    estimated_effort: Annotated[Literal["small", "medium", "large"], BeforeValidator(_lower)] = "medium"


def matched(advice: Advice, explained: list[Explained], is_quiet: bool = False) -> dict[int, AdvisedFailure]:
    """The item for each failure, by its position. Order means nothing: only an id or a name is a match."""
    positions: dict[str, int] = {}
    names = [(name, position) for position, problem in enumerate(explained) for name in problem.names]
    for name, position in [*((label, at) for at, label in enumerate(labels(explained))), *names]:
        positions.setdefault(_plain(name), position)
    items: dict[int, AdvisedFailure] = {}
    invented = []
    for item in advice.failures:
        found = positions.get(_plain(item.check_name))
        if found is None:
            invented.append(one_line(item.check_name, 60))
        # A weak model fills a field with the failure's name, which must not displace the rules' facts.
        elif all(text and text not in positions for text in map(_plain, (item.root_cause, item.suggestion))):
            items.setdefault(found, item)
    if invented and not is_quiet:
        _logger.warning("Dropped what the model said about failures that do not exist: %s.", some(invented))
    return items


def _plain(name: str) -> str:
    return one_line(name).casefold().strip("`*\"'# ").removeprefix("failure: ")


def base_digests(advice: Advice, spec: Spec) -> dict[str, str]:
    """The text that each modify or remove was written against, by the section that it names."""
    proposed = [item.spec_amendment for item in advice.failures]
    sections = [amendment.section for amendment in proposed if amendment and amendment.action != "add"]
    return {section: found.digest for section in sections if (found := spec.find(section))}


def _reorder_suspects(failure: FailureAnalysis, named: list[str]) -> None:
    """Those that the model names come first, in its order. A name that is no suspect's is ignored."""
    mentions = [re.findall(r"[^\s()`]+", text) for text in named]

    def position(suspect: Suspect) -> int:
        ways = (suspect.location, suspect.name, suspect.name.rpartition(".")[2])
        found = (at for way in ways for at, words in enumerate(mentions) if way in words or way == named[at])
        return next(found, len(named))

    places = {suspect.location for suspect in failure.suspects}
    failure.suspects.sort(key=position)
    in_order = iter(dict.fromkeys(suspect.location for suspect in failure.suspects))
    failure.locations = [next(in_order) if place in places else place for place in failure.locations]


def lay_over(
    explained: Explained,
    item: AdvisedFailure,
    fix: TriedFix | None,
    bases: dict[str, str],
    spec: Spec,
    config: Config,
) -> None:
    """The model's words replace the rules'. Locations, requirements and evidence stay: those are facts."""
    failure = explained.failure
    if failure.category == FLAKY:
        # That a later attempt passed was seen, and a model could only guess at the reason.
        return
    failure.root_cause = item.root_cause.strip()
    _reorder_suspects(failure, item.suspects)
    failure.fix = fix
    if item.blames_locked_test(explained):
        failure.suggestion, failure.blames_locked_test = step_for_a_wrong_test(failure.requirements), True
    elif not fix or fix.outcome != "fails":
        # Advice that was seen to fail leaves the rules' in place.
        failure.suggestion = item.suggestion.strip()
        if config.feedback.include_code_snippets and not fix:
            failure.snippet = (item.code_snippet or "\n".join(edit.new for edit in item.edits)).strip("\n")
    if not explained.is_finding and category_name(item.category) in _CATEGORIES:
        failure.category = category_name(item.category)
    named = {_plain(task).partition(":")[0] for task in item.affected_tasks}
    real = [task.label for task in spec.tasks if named & {_plain(task.label), _plain(task.id)}]
    failure.affected_tasks = list(dict.fromkeys([*failure.affected_tasks, *real]))
    proposed = item.spec_amendment
    if proposed is None or explained.has_own_amendment:
        return
    if MASK in proposed.content:
        _logger.warning("Dropped the model's amendment to %s: it holds a masked secret.", proposed.section)
        return
    base = None if proposed.action == "add" else bases.get(proposed.section)
    failure.spec_amendment = SpecAmendment(**proposed.model_dump(), base=base)
