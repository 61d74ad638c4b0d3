"""Tell whether a requirement still asks the same. Layout, case, punctuation and spelling do not count.

There is no dictionary here, so a correction is known by its shape. In doubt, a word has changed.
"""

import re
import unicodedata
from difflib import SequenceMatcher

_LINE_OPENING = re.compile(r"(?m)^(?:[ \t]*+(?:[-*+>]|\d{1,9}[.)]|\[[ xX]\])(?=\s))*")
_TOKEN = re.compile(r"(?:(?<![\w.-])[-.](?=\d))?\d+(?:[.,:/]\d+)*|[^\W\d_]+|!=|\S")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_MARKUP = "`|~"
_NEGATION_OR_NUMBER = re.compile(
    r"no|not|nor|non|none|never|neither|nothing|without|cannot|(?:ca|wo|do|does|is|are|must|should|sha)nt"
    r"|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|(?:twen|thir|for|fif|six)ty"
    r"|(?:seven|eigh|nine)ty|hundred|thousand|[mb]illion|once|twice"
)
# From here on come scripts in which one character can be a word.
_LAST_ALPHABETIC = "\u052f"


def words_of(text: str) -> str:
    """The words, numbers and signs of a Markdown text, in small letters and with single spaces."""
    plain = _LINE_OPENING.sub("", unicodedata.normalize("NFKC", text)).casefold()
    tokens = _TOKEN.findall(re.sub(r"(?<=[^\W\d_])['’](?=\w)", "", plain))
    return " ".join(
        token.replace(",", "") if _THOUSANDS.fullmatch(token) else token
        for token in tokens
        if _says_something(token)
    )


def says_the_same(then: str, now: str) -> bool:
    """Compare two results of `words_of`."""
    return then == now or not what_changed(then, now)


def what_changed(then: str, now: str) -> list[str]:
    """Each difference between two results of `words_of`, as a phrase such as `"20" became "10"`."""
    old, new, phrases = then.split(), now.split(), []
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        gone, come = old[old_start:old_end], new[new_start:new_end]
        if kind != "equal" and not _is_respelled(gone, come):
            was, is_now = " ".join(gone), " ".join(come)
            one_sided = f'"{was}" was removed' if was else f'"{is_now}" was added'
            phrases.append(f'"{was}" became "{is_now}"' if was and is_now else one_sided)
    return phrases


def _says_something(token: str) -> bool:
    if len(token) > 1 or token.isalnum() or token == "%":
        return True
    return unicodedata.category(token)[0] in "SM" and token not in _MARKUP


def _is_respelled(old: list[str], new: list[str]) -> bool:
    if "".join(old) == "".join(new):
        # "log in" is "login", but "1 5" is not "15".
        return not any(character.isdigit() for character in "".join(old))
    return len(old) == len(new) and all(map(_is_corrected, old, new))


def _is_corrected(old: str, new: str) -> bool:
    """One slip of the hand inside a word. Its ends carry meaning, as in "unlock" and "https"."""
    if old == new:
        return True
    both = old + new
    if not both.isalpha() or max(both) > _LAST_ALPHABETIC:
        return False
    if any(map(_NEGATION_OR_NUMBER.fullmatch, (old, new))):
        return False
    shorter, longer = sorted((old, new), key=len)
    at = next((at for at, letter in enumerate(shorter) if letter != longer[at]), len(shorter))
    if len(shorter) == len(longer):
        is_swap = old[at : at + 2] == new[at : at + 2][::-1] and old[at + 2 :] == new[at + 2 :]
        # In a short word another letter makes another word, as in "cart" and "card".
        is_mistyped = old[at + 1 :] == new[at + 1 :] and len(old) > 5 and 1 < at < len(old) - 1
        return (is_swap and len(old) > 2) or is_mistyped
    is_inside = 0 < at < len(shorter) or longer[at] == longer[at - 1 : at]
    return shorter[at:] == longer[at + 1 :] and len(shorter) > 3 and is_inside
