"""A survey form to hand out, whose posted answers `vcsdd voice` reads."""

from dataclasses import dataclass
from typing import ClassVar
from urllib.parse import urlsplit

from vcsdd.pipeline.errors import InputError
from vcsdd.voice.exits import REASONS
from vcsdd.voice.responses import MAX_COMMENT_CHARACTERS
from vcsdd.voice.scales import Scale


@dataclass(frozen=True)
class SurveyForm:
    """`kind` is nps, csat, ces, exit or widget."""

    kind: str
    post_to: str
    product: str = ""
    touchpoint: str = ""

    exit_reasons: ClassVar = REASONS
    longest_comment: ClassVar = MAX_COMMENT_CHARACTERS

    def __post_init__(self) -> None:
        if not _is_address(self.post_to):
            fix = (
                "Write it as https://example.com/feedback, or as /feedback for the site that serves the form."
            )
            raise InputError("--post-to is not a web address.", fix)
        if "@" in urlsplit(self.post_to).netloc:
            problem = "--post-to holds a user name or password, which everyone given the form could read."
            raise InputError(problem, "Use an address that needs none.")

    @property
    def scale(self) -> Scale | None:
        return next((scale for scale in Scale if scale == self.kind), None)


def _is_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        is_absolute = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    is_path = text.startswith("/") and not parts.netloc
    return (is_absolute or is_path) and text.isprintable() and " " not in text
