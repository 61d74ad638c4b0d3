"""Read source code: its functions, tests, assertions and calls, and digests of them that ignore layout.

To add a language, add its grammar to the dependencies and describe it in one module of `languages/`.
"""

from functools import lru_cache

from vcsdd.codebase.syntax.languages import language_of
from vcsdd.codebase.syntax.parsed import ParsedSource
from vcsdd.codebase.syntax.source import Call, Definition, Part, Source

__all__ = ["MAX_PARSED_CHARACTERS", "Call", "Definition", "Part", "Source", "language_of", "parse"]

# A longer file is generated or minified, and its tree would take hundreds of megabytes.
MAX_PARSED_CHARACTERS = 2**20


# The change, the project and the digests each ask for the same few files.
@lru_cache(maxsize=16)
def parse(path: str, text: str, *, is_test_file: bool = True) -> Source:
    """Read a file's text in the language that its name implies. No work is done until a part is asked for.

    Outside a test file, only an attribute such as `#[test]` makes a function a test. A file that has no
    grammar, or is longer than `MAX_PARSED_CHARACTERS`, is read by its indentation.
    """
    from vcsdd.codebase.syntax.plain import PlainSource

    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    language = language_of(path)
    # A component among the tests is a fixture, whose markup decides their outcome as much as its code does.
    if language is None or (language.embedded and is_test_file) or len(text) > MAX_PARSED_CHARACTERS:
        return PlainSource(text, is_test_file)
    return ParsedSource(text, is_test_file, language)
