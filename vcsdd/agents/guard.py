"""Which writes the phase forbids, and what the agent should do instead."""

import os

from vcsdd.agents import hook_state
from vcsdd.pipeline.default_paths import LINKS_FILE, SPEC_HOMES
from vcsdd.pipeline.globs import matches_any
from vcsdd.workspace.tool_settings import is_tool_settings

_AGENTS_FOLDERS = ("specs", "contracts", "verification")
_TOOLS_FOLDERS = frozenset({".git", ".venv", "node_modules", "__pycache__", ".pytest_cache", ".tox"})
# The first phase in which each may be written, and the config's section for it.
_OPENS = {"test": ("2a", "tests"), "source": ("2b", "source")}
# A review's kind and phases, by how the name of its first folder starts.
_REVIEWS = (
    ("spec", ("1c",), ("spec", "1c", "phase1c")),
    ("contract", ("2a", "2b", "2c"), ("contract", "sprintcontract")),
    ("convergence", ("6",), ("converg", "phase6")),
)
_WORK = {
    "init": "Start the spec",
    "1a": "Finish the spec",
    "1b": "Say how each requirement will be verified",
    "1c": "Get the spec reviewed (`vcsdd review`)",
    "2a": "Write tests that fail",
}


class Objection:
    """`ask` leaves the decision to the person, where the agent's host can ask them."""

    def __init__(self, reason: str, ask: bool = False) -> None:
        self.reason = reason
        self.ask = ask


APPROVAL = Objection(
    "`vcsdd approve` records a person's decision, so an agent may not run it. Stop, tell the user what "
    "`vcsdd status` is waiting for, and let them run it in their own terminal."
)
ANOTHER_ROUND = Objection(
    "`--another-round` records a person's decision, so an agent may not give it. Stop, show the user the "
    "plan's escalation, and let them run it in their own terminal."
)
CONFIRMATION = Objection(
    "`vcsdd link --confirm` records a person's decision, so an agent may not run it. Add or edit a test for "
    "the changed requirement, or stop and ask the user to confirm it in their own terminal."
)
ANSWERING_A_DOUBT = Objection(
    "Only a reviewer or a person answers a doubt, so an agent may not resolve one. Change the code so that "
    "it works for any input, or stop and tell the user why it is honest as it stands."
)
ACCEPTANCE = Objection(
    "A `Vcsdd-Accept` trailer records a person's decision, so an agent may not write one. Fix what "
    "`vcsdd gate` reports, or stop and tell the user why it should be accepted."
)
ADOPTION = Objection(
    "`vcsdd init --existing` takes work as done without a test or a review, which is a person's decision. "
    "Start the feature without it, or stop and ask the user to run it in their own terminal."
)
LEAVING = Objection(
    "`vcsdd feature abandon` and `vcsdd feature switch --none` lift the gates from unfinished work, which "
    "is a person's decision. Go on with what `vcsdd status` asks, or stop and ask the user to run it."
)


def gravest(objections: list[Objection | None]) -> Objection | None:
    """Choose the objection to report. A refusal comes before a question."""
    return min(filter(None, objections), key=lambda objection: objection.ask, default=None)


def judge_write(file: str, new_text: str | None = None) -> Objection | None:
    """Decide whether an agent may write to a file in the present phase.

    `file` is absolute. It belongs to the workspace above it, wherever the agent is working.
    `new_text` is what the agent would write there, where that is known.
    """
    real = os.path.realpath(file)
    root = hook_state.find_root(os.path.dirname(real))
    if root is None:
        return None
    path = real[len(root) :].replace(os.sep, "/").lstrip("/")
    names = path.split("/")
    try:
        if names[-1].lower() == LINKS_FILE and _is_in_a_spec(root, path):
            return _judge_links(real, path, new_text)
        if names[0].lower() == ".vcsdd":
            return _judge_workspace(root, path, names[1:])
        return _judge_code(root, path) if _TOOLS_FOLDERS.isdisjoint(names) else None
    except (hook_state.UnreadableError, OSError) as error:
        return Objection(f"vcsdd cannot tell whether {path} may be written now. Tell the user: {error}")


def judge_switch(folder: str, names: list[str]) -> Objection | None:
    """A complete feature locks nothing, so a switch to it from one that locks the code is a way round."""
    root = hook_state.find_root(folder)
    try:
        if root is None or (active := hook_state.active_feature(root)) is None:
            return None
        phases = [hook_state.phase_of(root, name) for name in names if hook_state.is_feature(root, name)]
        if "complete" not in phases or hook_state.phase_of(root, active) not in _WORK:
            return None
    except (hook_state.UnreadableError, OSError):
        return None
    return Objection(
        f"Switching to a complete feature would unlock the code before {active} has its failing tests, which "
        "is a person's decision. To work on the other feature, give its name to each command."
    )


def _is_in_a_spec(root: str, path: str) -> bool:
    if path.startswith((".vcsdd/", *(f"{home}/" for home in SPEC_HOMES))):
        return True
    feature = hook_state.active_feature(root)
    return feature is not None and hook_state.is_in_spec(root, feature, path)


def _judge_links(file: str, path: str, new_text: str | None) -> Objection | None:
    """The hook cannot parse YAML, so it allows only an edit that stays clear of confirmations altogether."""
    import re

    old_text = ""
    if os.path.isfile(file):
        with open(file, encoding="utf-8", errors="replace") as opened:
            old_text = opened.read(hook_state.MAX_RECORD_BYTES).replace("\0", "")
    confirmation = r"(?im)(?:^|[{,])\W*(?:confirm\w*|digest)\W*:"
    if new_text is not None and not re.search(confirmation, f"{old_text}\n{new_text}"):
        return None
    return Objection(
        f"The confirmations in {path} are a person's decision, and this write could change them. To link a "
        "test, run `vcsdd link --accept ID TEST`. For anything else, ask the user to edit the file."
    )


def _judge_code(root: str, path: str) -> Objection | None:
    tests, source = hook_state.configured_globs(root)
    role = "test" if matches_any(path, tests) else "source" if matches_any(path, source) else None
    if role is None or is_tool_settings(root, path) or (feature := hook_state.active_feature(root)) is None:
        return None
    phase = hook_state.phase_of(root, feature)
    opens, section = _OPENS[role]
    if phase not in hook_state.PHASES[: hook_state.PHASES.index(opens)] or hook_state.is_in_spec(
        root, feature, path
    ):
        return None
    return Objection(
        f"{path} is a {role} file (by `{section}.paths`), and those are written from phase {opens}. "
        f"{feature} is at phase {phase}. {_WORK[phase]}, then run `vcsdd advance`. "
        "`vcsdd status` says what is left."
    )


def _judge_workspace(root: str, path: str, names: list[str]) -> Objection | None:
    match names:
        case ["config.yaml"]:
            return Objection(
                f"{path} sets the limits and the test command that judge the agent's work, so a change to it "
                "is the user's decision.",
                ask=True,
            )
        case ["features", feature, "reviews", folder, *_]:
            return _judge_review(root, path, feature, folder)
        case ["features", _, folder, *_] if folder in _AGENTS_FOLDERS:
            return None
        case [note] | ["features", _, note] if note.endswith(".md"):
            return None
    return Objection(
        f"{path} is one of vcsdd's own records, which only its commands change. Use `vcsdd advance` to move "
        "on and record test runs, `vcsdd feedback` to route findings, and `vcsdd resolve` to close one."
    )


def _judge_review(root: str, path: str, feature: str, folder: str) -> Objection | None:
    if not hook_state.is_feature(root, feature):
        return None
    name = "".join(filter(str.isalnum, folder.lower()))
    known = ((kind, phases) for kind, phases, starts in _REVIEWS if name.startswith(starts))
    kind, phases = next(known, ("implementation", ("3",)))
    phase = hook_state.phase_of(root, feature)
    if phase in phases:
        return None
    return Objection(
        f"{path} belongs to the {kind} review, which is written at phase {' or '.join(phases)}, and "
        f"{feature} is at phase {phase}. Reach the gate with `vcsdd advance`, then run `vcsdd review`. To "
        "close a finding, use `vcsdd resolve`."
    )
