"""Django's `manage.py test`. It runs unittest, so only the command and its options are its own."""

import posixpath
import re
import shlex

from vcsdd.codebase.runners import python_packages
from vcsdd.codebase.runners.runner import Detected, Folder, Invocation

COMMAND = r"(?:manage\.py|django-admin|-m django) test"


def detect(folder: Folder) -> Detected | None:
    """The command for a site that holds all of the folder's tests, unless pytest is set up to run them."""
    settings = python_packages.settings_text(folder)
    if re.search("pytest[-_]django|DJANGO_SETTINGS_MODULE", settings) or folder.matching(
        r"(?:^|/)conftest\.py$"
    ):
        return None
    tests = python_packages.own_test_files(folder)
    for script in python_packages.own_files(folder, r"^(?:[^/]+/)?manage\.py$"):
        site = posixpath.dirname(script)
        if "django" in folder.text(script) and all(test.startswith(site and f"{site}/") for test in tests):
            command = f"{python_packages.interpreter(folder)} manage.py test -v 2 --noinput"
            return Detected(f"cd {shlex.quote(site)} && {command}" if site else command)
    return None


def starts(invocation: Invocation) -> bool:
    """Whether Django starts the tests, and not unittest itself."""
    return invocation.launcher[-1] == "test"
