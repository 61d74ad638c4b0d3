"""The closing lines of `node --test`. Its tests are read from its JUnit reporter."""

import re

from vcsdd.codebase.runners.summaries import Summary

COMMAND = r"(?:node|tsx) (?:\S+ )*?--test"


def summaries(lines: list[str]) -> list[Summary]:
    """The TAP reporter marks its counts with `#`, and the spec reporter with `ℹ`."""
    found: list[Summary] = []
    for line in lines:
        if count := re.match(r"[#ℹ] fail (\d+)$", line):
            found.append(Summary(line, count[1] != "0"))
        # A test that timed out is counted apart, on the next line. The failures' details come last of all.
        elif re.match(r"[#ℹ] cancelled [1-9]\d*$|(?:✖ failing|Failed) tests:$", line) and not (
            found and found[-1].has_failure
        ):
            found[-1:] = [Summary(line, True)]
    return found
