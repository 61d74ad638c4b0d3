"""Vue and Svelte components. Their script blocks are read as code, in place, and the markup as words."""

from __future__ import annotations

import re
from dataclasses import replace
from html.parser import HTMLParser

from vcsdd.codebase.syntax.language import Language
from vcsdd.codebase.syntax.languages import javascript

# A script within one of these is a part of the page, and not of the component.
_PAGE_PARTS = ("template", "svelte:head")
_CODE_TYPES = ("module", "text/javascript", "text/typescript", "application/javascript")
_BLANKED = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))
_DIALECTS = {suffix[1:]: language for language in javascript.LANGUAGES for suffix in language.suffixes}


class _Scripts(HTMLParser):
    """Finds where a component's code lies, and the language that it declares."""

    def __init__(self, data: bytes) -> None:
        super().__init__()
        self.spans: list[slice] = []
        self.dialect = _DIALECTS["js"]
        self._line_starts = [0, *(end.end() for end in re.finditer(b"\n", data))]
        self._depth = 0
        self._start: int | None = None
        # One character for each byte keeps the positions. HTML refuses some of what may follow `<![`.
        self.feed(data.decode("latin-1").replace("<![", "   "))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._depth += tag in _PAGE_PARTS
        given = dict(attrs)
        lang = (given.get("lang") or "js").replace("typescript", "ts")
        is_code = lang in _DIALECTS and given.get("type", "module") in _CODE_TYPES
        if tag == "script" and is_code and not self._depth:
            self._start = self._offset + len(self.get_starttag_text() or "")
            self.dialect = self.dialect if lang == "js" else _DIALECTS[lang]

    def handle_endtag(self, tag: str) -> None:
        self._depth = max(0, self._depth - (tag in _PAGE_PARTS))
        if tag == "script" and self._start is not None:
            self.spans.append(slice(self._start, max(self._start, self._offset)))
            self._start = None

    @property
    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column


def _language_of_scripts(data: bytes) -> Language:
    scripts = _Scripts(data)
    code, markup = bytearray(data.translate(_BLANKED)), bytearray(data)
    for span in scripts.spans:
        code[span], markup[span] = data[span], code[span]
    for span in scripts.spans[:-1]:
        # Otherwise the next block could be read as going on with this one's last statement.
        code[span.stop : span.stop + 1] = b";"
    words = re.findall(r"\w+|\S", markup.decode(errors="replace").replace("'", '"'))
    respelled = scripts.dialect.respell(bytes(code))
    return replace(scripts.dialect, respell=lambda _: respelled, markup=" ".join(words))


LANGUAGES = [replace(_DIALECTS["js"], suffixes=(".vue", ".svelte"), embedded=_language_of_scripts)]
