"""Tell whether a requirement still asks the same. Only its layout does not count."""

import re
import unicodedata
from collections.abc import Container
from difflib import SequenceMatcher

from vcsdd.pipeline.text import one_line
from vcsdd.specs.document import Document

_LINE_OPENING = re.compile(r"(?m)^(?:[ \t]*+(?:[-*+>]|#{1,6}|\d{1,9}[.)]|\[[ xX]\])(?=\s))*")
_TOKEN = re.compile(r"(?:(?<![\w.-])[-.](?=\d))?\d+(?:[.,:/]\d+)*|[^\W\d_]+|!=|~~(?!~)|\S")
_CODE_SPAN = re.compile(r"(?<!`)`([^`]{1,500})`(?!`)")
# Emphasis, escapes, rules, fences and what ends a clause or joins two words.
_LAYOUT = re.compile(
    r"(?<![\w*)\\])\*{1,3}(?=[^\s*])|(?<=[^\s*])\*{1,3}(?![\w*(])|\*\*|\\(?=[^\w\s])|-{2,}|~{3,}"
    r"|!(?![\w=(])|(?<=[^\W\d_])-(?=\w)|(?<=\d)-(?=[^\W\d_])"
)
_UNIT = re.compile(r"(?i)[kmgtpμn]?(?:i?b(?:ps|it)?|[wvjsmg]h?|hz|pa)")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
# Chinese and Japanese have no spaces between words, so one there comes from punctuation or a line break.
_UNSPACED = re.compile(r"(?<=[\u3040-\u9fff]) (?=[\u3040-\u9fff])")
_SYMBOLS = "%*/\\()[]{}&#@!-"
_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=。)")
_GLOSSARY = re.compile(
    r"(?i)glossar|definition|terminolog|\bterms\b|entities|constraint|assumption|scope|用語|术语"
)
_BINDS = re.compile(
    r"(?i)\b(?:must|shall|should|may|required|never|always|only|cannot|debe\w*|deve\w*|doi\w+|m[uü]ss\w*|долж\w+)\b"
    r"|なければ|ものとする|すること|必须|应当|不得"
    r"|\d|\b(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|hundred|thousand|twice)\b"
    r"|\b(?:means|refers to|defined as|stands for|counts as)\b"
    r"|^\W*(?:an? )?[*_\"“`]+[^*_\"”`]+[*_\"”`]+\s*(?:[:：–—-]|is\b|are\b)"
    r"|^\*\*[^*]+:\*\*"
)


def words_of(text: str) -> str:
    """The words, numbers and symbols of a Markdown text, with single spaces.

    Letter case is kept only where it means something: in a code span, and in the unit after a number.
    """
    plain = _LINE_OPENING.sub("", unicodedata.normalize("NFKC", text))
    words: list[str] = []
    # Prose and code spans alternate.
    for position, piece in enumerate(_CODE_SPAN.split(plain)):
        if position % 2:
            words += _TOKEN.findall(piece.replace("'", '"'))
            continue
        prose = _LAYOUT.sub(" ", re.sub(r"(?<=[^\W\d_])['’](?=\w)", "", piece))
        for token in filter(_says_something, _TOKEN.findall(prose)):
            is_unit = bool(words) and words[-1][-1].isdigit() and _UNIT.fullmatch(token)
            words.append(token if is_unit else token.casefold())
    return " ".join(word.replace(",", "") if _THOUSANDS.fullmatch(word) else word for word in words)


def what_changed(then: str, now: str) -> list[str]:
    """Each difference between two results of `words_of`, as a phrase such as `"20" became "10"`."""
    if _UNSPACED.sub("", then) == _UNSPACED.sub("", now):
        return []
    old, new, phrases = then.split(), now.split(), []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        gone, come = old[old_start:old_end], new[new_start:new_end]
        if kind != "equal":
            was, is_now = " ".join(gone), " ".join(come)
            one_sided = f'"{was}" was removed' if was else f'"{is_now}" was added'
            phrases.append(f'"{was}" became "{is_now}"' if was and is_now else one_sided)
    return phrases


def _says_something(token: str) -> bool:
    if len(token) > 1 or token.isalnum() or token in _SYMBOLS:
        return True
    return unicodedata.category(token)[0] in "SM" and token not in "`|"


def binding_prose(document: Document, in_requirements: Container[int]) -> list[str]:
    """The words outside the requirements, whose lines are given, that oblige, count or define something."""
    kept: list[str] = []
    is_in_glossary = False
    for block in document.blocks:
        if block.first + 1 in in_requirements or block.kind == "comment":
            continue
        text = document.between(block.first, block.last)
        if block.kind == "heading":
            is_in_glossary = bool(_GLOSSARY.search(text))
        is_prose = block.kind in ("paragraph", "list", "item", "quote") and not is_in_glossary
        sentences = _SENTENCE_END.split(one_line(_LINE_OPENING.sub("", text)))
        kept += (words_of(sentence) for sentence in sentences if not is_prose or _BINDS.search(sentence))
    return kept
