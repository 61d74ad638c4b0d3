"""Guess which of the project's files a file imports, from the names in its import statements."""

import re
from pathlib import PurePosixPath

from vcsdd.codebase.syntax import Source, language_of

# Files that stand for their folder.
_PACKAGE_FILES = ("__init__", "index", "lib", "main", "mod")


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in _PACKAGE_FILES else file.stem


def imported_names(path: str, source: Source) -> set[str]:
    """The words of a file's imports, among which is the `module_name` of each file that it uses."""
    imports = [source.text_of(part) for part in source.imports]
    imports += (source.text_of(call) for call in source.calls if call.callee in ("import", "require"))
    if language := language_of(path):
        # A test of code that is yet to be written often imports it within its own body.
        bodies = (definition.body for definition in source.definitions if definition.body)
        statements = (statement for body in bodies for statement in body.named_children)
        imports += (
            source.data[statement.start_byte : statement.end_byte].decode(errors="replace")
            for statement in statements
            if language.is_import(statement)
        )
        if language.built_together == "folder":
            # The files of one package see each other with no import.
            imports.append(PurePosixPath(path).stem.removesuffix("_test"))
    return set(re.findall(r"[\w-]+", " ".join(imports)))
