"""Maven's closing lines. Its tests are read from Surefire's JUnit reports."""

from vcsdd.codebase.runners.summaries import Summary, summary_lines

COMMAND = r"mvn[wd]?"
_FAILURE = (
    r"\[ERROR\] (?:Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$"
    r"|Failed to execute goal |\[Help \d+\] http|  mvn <\w+> -rf )|\[INFO\] BUILD FAILURE$"
)


def summaries(lines: list[str]) -> list[Summary]:
    """A build that is told to ignore its failed tests ends in success, as it would with no pipe."""
    return summary_lines(lines, rf"{_FAILURE}|\[INFO\] BUILD SUCCESS$", _FAILURE)
