"""Expected failures. Each says what is wrong and, where it can, how to fix it."""

from collections.abc import Iterable

EXIT_REFUSED = 1
EXIT_BAD_INPUT = 2
EXIT_PAUSED = 3


class VcsddError(Exception):
    """The base of every failure that vcsdd expects."""

    code = "error"
    exit_code = EXIT_BAD_INPUT

    def __init__(self, message: str, fix: str = "") -> None:
        super().__init__(f"{message} {fix}".strip())
        self.message = message
        self.fix = fix


class InputError(VcsddError):
    """A file, argument or setting cannot be used. Nothing was changed."""

    code = "bad_input"


class StorageError(VcsddError):
    """The workspace could not be locked or written."""

    code = "storage"


class EditedMeanwhileError(StorageError):
    """Someone saved a file after vcsdd had read it. Their edit stands, and nothing was changed."""

    code = "edited_meanwhile"


class PausedError(VcsddError):
    """The feature waits for a person."""

    code = "paused"
    exit_code = EXIT_PAUSED


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that suggests the nearest known word, or nothing."""
    import difflib

    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f"Did you mean {nearest[0]}?" if nearest else ""
