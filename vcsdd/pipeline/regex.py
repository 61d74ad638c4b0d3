"""Regular expressions that are compiled at their first use. A command imports hundreds, and uses a few."""

import re
from typing import Any, AnyStr, cast


def regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """`re.compile` for a constant. Call the result's methods, since the functions of `re` refuse it."""
    return cast("re.Pattern[AnyStr]", LazyPattern(source, flags))


class LazyPattern:
    """Stands for a compiled pattern, and keeps each of its methods once that has been asked for."""

    def __init__(self, source: str | bytes, flags: int) -> None:
        # Building one pattern from the text of another compiles neither.
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        # `copy` and `pickle` ask for private names before there is a pattern.
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value
