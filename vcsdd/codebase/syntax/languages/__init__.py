"""The languages that have a grammar. Each module describes one, and lists its dialects in `LANGUAGES`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from posixpath import splitext

from vcsdd.codebase.syntax.language import Language


def language_of(path: str) -> Language | None:
    """The language that a file's name implies, if it has a grammar. This does not load the parser."""
    return _by_suffix().get(splitext(path)[1].lower())


@cache
def _by_suffix() -> dict[str, Language]:
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    languages = [language for module in modules for language in module.LANGUAGES]
    return {suffix: language for language in languages for suffix in language.suffixes}
