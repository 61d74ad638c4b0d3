"""Tours through every command that prints JSON, noting the exit codes, and the keys with their types.

A tour takes an empty project. It must use only what the release offered, since the release runs it too.
"""

import asyncio
import json
import os
import shlex
import shutil
from unittest.mock import patch

from tests.features import FeatureFiles, finding
from tests.stakeholders.github_server import REPO, TOKEN, serving
from tests.support import REPOSITORY

_TYPES = {dict: "object", list: "list", str: "text", int: "number", float: "number", bool: "boolean"}
_GROUPS = ("proof", "spec", "stakeholders")
_AMENDMENT = {
    "target_file": "requirements.md",
    "section": "FR-003",
    "action": "add",
    "content": "It SHALL wave.",
}
_TESTS = (
    'from greeter import greet\n\n\ndef test_fr_001():\n    assert greet("you") == "Hello, you"  # FR-009\n'
)
_REPORT = '<testsuite><testcase classname="test_greeter" name="test_fr_001">{}</testcase></testsuite>'


def keys(subject, value):
    """Each key under its path, with the type of its value unless that is null."""
    if isinstance(value, list):
        for item in value:
            yield from keys(f"{subject}[]", item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield subject, key
            if item is not None:
                yield subject, f"{key}:{_TYPES[type(item)]}"
            yield from keys(f"{subject}.{key}", item)


def run(project, *lines):
    """Run each command line, asking for JSON unless it names a format."""
    for line in lines:
        words = shlex.split(line)
        outcome = project.run(*words, *([] if "-f" in words else ["-f", "json"]))
        command = " ".join(words[: 2 if words[0] in _GROUPS else 1])
        yield f"exit {outcome.code}", line
        yield from keys(f"{command} {words[-1] if '-f' in words else 'json'} $", outcome.json)


def _in_review(project):
    """A feature at phase 3 with a test, a check that fails and a review that failed."""
    bead = {"beadId": "BEAD-001", "type": "spec-requirement", "externalId": "FR-001", "status": "active"}
    files = FeatureFiles(project).left_by_plugin("3", traceability={"beads": [bead]})
    project.write("greeter.py", '# FR-001\ndef greet(name):\n    return f"Bye, {name}"\n')
    project.write("test_greeter.py", _TESTS)
    project.write("specs/greet/tasks.md", "- [ ] T1 Greet (FR-001)\n")
    project.write(
        "report.xml", _REPORT.format('<failure message="Bye">greeter.py:3: AssertionError</failure>')
    )
    project.write(".vcsdd/config.yaml", {"tests": {"command": "cp report.xml {junit}"}})
    project.write(".vcsdd/active-feature.txt", "greet\n")
    files.checks({"id": "tests", "command": "cp report.xml {junit}; exit 1", "requirements": ["FR-001"]})
    files.review("sprint-1", finding("spec_gap", specAmendment=_AMENDMENT), finding("naming"))
    return files


def feedback(project):
    files = _in_review(project)
    project.git("init", "-q")
    project.git("add", "-A")
    project.git("commit", "-qm", "Begin")
    yield from run(
        project, "findings", "verify", "feedback --dry-run -f sarif", "feedback --dry-run -f gitlab"
    )
    yield from run(project, "feedback --apply", "status", "trace", "spec list", "spec log", "validate")
    yield from run(
        project, "spec amend modify FR-001 -c 'It MAY greet.' --apply", "trace --changed-since HEAD"
    )
    yield from run(
        project, "spec undo", "resolve FIND-002 --as fixed", "report -o report.html", "status nobody"
    )
    yield from run(project, "trace --fail-under 100", "feedback --dry-run --fail-on low")
    FeatureFiles(project, "other").write_spec()
    yield from run(project, "trace greet")
    files.edit_state(currentPhase="5", unknown=1)
    yield from run(project, "audit", "validate --project-dir .", "demo ../demo")


def pipeline(project):
    files = FeatureFiles(project).write_spec()
    yield from run(project, "init greet", "advance", "advance greet", "review --request")
    gap = finding("spec_gap", evidence={"filePath": files.spec, "lineRange": "3-5"})
    for number in (1, 2, 3):
        earlier = [
            {"id": f"FIND-00{old}", "fixed": False, "reason": "It stands."} for old in range(1, number)
        ]
        answer = {"overallVerdict": "FAIL", "findings": [] if earlier else [gap], "previousFindings": earlier}
        project.write(f"../{number}.json", answer)
        project.run("review", "--request")
        yield from run(project, f"review --record ../{number}.json", "status --all")
        project.run("feedback")
        project.write(files.spec, project.read(files.spec) + f"\nIt SHALL log {number} lines.\n")
        project.run("advance")
        project.run("advance")
    yield from run(project, "audit greet", "advance -p .", "approve --reason 'Go on'", "audit --rerun")


def hardening(project):
    FeatureFiles(project).left_by_plugin("5")
    yield from run(
        project, "proof add PROP-001 greet --command 'exit 1'", "proof run greet", "proof list greet"
    )
    yield from run(project, "advance --project-dir . greet", "reopen greet --to 2b --reason Wrong")
    yield from run(project, "install claude-code --dry-run")


def loop(project):
    FeatureFiles(project).write_spec().checks({"id": "built", "command": "test -f greeter.py"})
    yield from run(project, "loop specs/greet --agent 'echo pass > greeter.py'")
    (project.root / "greeter.py").unlink()
    yield from run(project, "loop specs/greet --agent 'echo Idle'")


def plans(project):
    shutil.copytree(REPOSITORY / "examples/plan", project.root, dirs_exist_ok=True)
    project.run("init", "password-reset")
    yield from run(project, "review-plan plan/draft.md --to password-reset")
    yield from run(project, "review-plan plan/revised.md --spec specs/password-reset")


def stakeholders(project):
    shutil.copytree(REPOSITORY / "examples/stakeholders", project.root, dirs_exist_ok=True)
    issues = "prd:user-auth --from issues.json"
    yield from run(project, f"stakeholders view {issues}", f"stakeholders synthesize {issues}")
    yield from run(project, f"stakeholders synthesize {issues} --accept 1 --apply")
    with (
        serving() as github,
        patch.dict(os.environ, GITHUB_API_URL=github.url, GITHUB_TOKEN=TOKEN, NO_PROXY="*"),
    ):
        yield from run(
            project, f"stakeholders submit prd:user-auth --repo {REPO} --title Warn --feedback Lost"
        )


def voice(project):
    shutil.copytree(REPOSITORY / "examples/voice", project.root, dirs_exist_ok=True)
    project.run("init", "shop")
    yield from run(project, "voice nps.csv reviews.csv tickets.json forms.jsonl --promote checkout --to shop")


def mcp(project):
    from mcp import Client

    from vcsdd.agents.mcp_server import build_server

    _in_review(project)
    amendment = {"action": "add", "section": "FR-004", "content": "It SHALL bow.", "apply": True}
    calls = {"findings": {}, "feedback": {}, "amend": amendment, "advance": {}, "status": {}}

    async def session():
        facts = []
        async with Client(build_server(project.root)) as client:
            for tool in (await client.list_tools()).tools:
                facts.append((f"mcp {tool.name}", f"requires {tool.input_schema.get('required', [])}"))
                for name, schema in tool.input_schema["properties"].items():
                    facts.append((f"mcp {tool.name}", f"{name}={json.dumps(schema.get('default'))}"))
            for name, arguments in calls.items():
                facts += keys(f"mcp {name} $", (await client.call_tool(name, arguments)).structured_content)
        return facts

    return asyncio.run(session())


TOURS = (feedback, pipeline, hardening, loop, plans, stakeholders, voice, mcp)
