"""Find the words in a task or a plan that look like the path of a file."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# Chinese and Japanese put no space around a path, so their characters end one.
_WORD = re.compile(r"(?:[^\W\u3040-\u9fff]|[.@/\\-])+")
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z\d]*$")
# A word that touches one of these marks is part of an address, a glob, a placeholder or a call.
_JOINS_BEFORE, _JOINS_AFTER = frozenset(":~$*{}<>[]"), frozenset("(*")


class NamedPath(NamedTuple):
    """`is_plain` says that the word stands alone as a relative path, so a file of just that name is meant."""

    path: str
    is_plain: bool


def named_paths(text: str) -> Iterator[NamedPath]:
    """Each word that ends in a suffix, less the punctuation after it."""
    for word in _WORD.finditer(text):
        path = word[0].rstrip("._-")
        if _SUFFIX.search(path):
            before, after = text[word.start() - 1 : word.start()], text[word.end() : word.end() + 1]
            is_joined = before.isalpha() or before in _JOINS_BEFORE or after in _JOINS_AFTER
            is_relative = not path.startswith("/") and "@" not in path and "\\" not in path
            yield NamedPath(path, is_relative and not is_joined)
