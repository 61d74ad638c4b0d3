"""The `vcsdd` command. Each subcommand's module loads on demand, and errors become exit codes here."""

import gc
import io
import logging
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from vcsdd import __version__
from vcsdd.cli.output import JSON_REQUESTED, StderrHandler, emit_json
from vcsdd.pipeline.errors import EXIT_BAD_INPUT, InputError, VcsddError, did_you_mean

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Summaries stand here so that `vcsdd --help` loads no command.
COMMANDS = {
    "The main job": {
        "gate": "Judge a change against its base, as a merge gate.",
        "feedback": "Verify, read the review, route the findings and amend the spec.",
        "verify": "Run the checks in acceptance.yaml, or else the tests.",
        "findings": "Read reviews, and show where each finding goes and why.",
        "demo": "Lay out an example project and run the main job on it.",
    },
    "The pipeline": {
        "init": "Start a feature or a fix, or adopt shipped work.",
        "status": "Show the phase, the open findings and the next command.",
        "advance": "Check the gate and move one phase on.",
        "review": "Run the adversary for the current gate.",
        "resolve": "Close a finding.",
        "approve": "As a person, lift an escalation, sign off a spec or waive a requirement.",
        "reopen": "Go back to an earlier phase, and record why.",
        "feature": "Switch the active feature, re-point its spec, or abandon it.",
        "proof": "Record and run proof obligations.",
    },
    "Specs and evidence": {
        "spec": "List, amend and restore requirements.",
        "trace": "Show each requirement's tasks, tests, code and status.",
        "link": "Suggest existing tests for requirements, and record links.",
        "mutate": "Show whether the tests catch wrong versions of the change.",
        "report": "Write an HTML page on where features stand.",
        "audit": "Replay the records, and check the gates that were passed.",
        "validate": "Check the workspace against the schemas.",
    },
    "Agents and CI": {
        "install": "Wire vcsdd into a coding agent, GitHub or GitLab.",
        "loop": "Repeat verify, feedback and an agent until nothing is open.",
        "mcp": "Serve vcsdd's tools to an agent over stdio.",
        "completion": "Print the shell completion script.",
    },
    "People's feedback": {
        "review-plan": "Review a plan on four dimensions.",
        "stakeholders": "View, file and synthesize stakeholder issues.",
        "voice": "Analyse surveys, reviews and tickets.",
    },
}
_EXIT_INTERRUPTED = 130
_EXIT_CLOSED_PIPE = 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in COMMANDS.values() for name in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            if ctx.resilient_parsing:
                return None
            ctx.fail(f"No such command {cmd_name!r}. {did_you_mean(cmd_name, self.list_commands(ctx))}")
        command: click.Command = import_module(f"vcsdd.cli.{cmd_name.replace('-', '_')}").command
        return command

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        summaries = ((name, summary) for group in COMMANDS.values() for name, summary in group.items())
        commands = [
            CompletionItem(name, help=summary) for name, summary in summaries if name.startswith(incomplete)
        ]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, group in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(12), summary) for name, summary in group.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """A command returns its exit code, or None for 0."""
        logger = logging.getLogger("vcsdd")
        handler = StderrHandler()
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        try:
            code = super().invoke(ctx) or 0
        except VcsddError as error:
            code = _report(ctx, error)
        except BrokenPipeError:
            # Python flushes stdout again on exit, which would fail the same way.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            code = _EXIT_CLOSED_PIPE
        except OSError as error:
            code = _report(
                ctx, VcsddError(f"{error.filename or 'Input or output'}: {error.strerror or error}.")
            )
        except MemoryError:
            code = _report(ctx, InputError("The input does not fit in memory.", "Split or trim it."))
        except KeyboardInterrupt:
            logger.error("Interrupted.")
            code = _EXIT_INTERRUPTED
        finally:
            logger.removeHandler(handler)
        ctx.exit(code)


def _report(ctx: click.Context, error: VcsddError) -> int:
    logger = logging.getLogger("vcsdd")
    logger.log(logging.ERROR if error.exit_code == EXIT_BAD_INPUT else logging.INFO, "%s", error)
    if ctx.meta.get(JSON_REQUESTED):
        emit_json({"error": {"code": error.code, "message": error.message, "fix": error.fix}})
    return error.exit_code


def run() -> None:
    """The process's entry point."""
    # A run is short and makes few cycles, so looking for them often, and again at exit, is time wasted.
    gc.set_threshold(200_000)
    # Agents and files take the output as UTF-8, whatever the locale says.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        # On Windows, click would expand `%NAME%`, `~` and globs even in a quoted reason.
        main(windows_expand_args=False)
    finally:
        gc.freeze()


@click.group("vcsdd", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="vcsdd %(version)s")
def main() -> None:
    """The referee for spec-driven development with coding agents.

    New here? Run `vcsdd demo`. Exit codes: 0 done, 1 a check or gate said no, 2 bad input, 3 paused for a
    person.
    """
    from vcsdd.workspace.memo import remembering

    context = click.get_current_context()
    # The server goes on running while others edit the project, so each of its tools remembers for itself.
    if context.invoked_subcommand != "mcp":
        context.with_resource(remembering())
