"""The terms by which a requirement's words are compared with those of a task or a test."""

import re

from vcsdd.specs import ids

# Chinese and Japanese have no spaces, and Korean joins particles to its words. There, each pair of
# characters stands in for a word.
_TERM = re.compile(r"(?=([\u30a0-\u9fff\uac00-\ud7a3]{2}))|([^\W\d_\u3040-\u9fff\uac00-\ud7a3]{3,})")
_FILLER = re.compile(
    r"(?i)\b(?:the|and|for|with|that|this|are|not|when|then|each|every|its|from|must|shall|should|may"
    r"|systems?|users?|can|able|provides?|supports?|allows?|requirement|scenario)\b|系统|必须|システム"
)
_STEM_LENGTH = 5


def terms_in(text: str) -> list[tuple[str, str]]:
    """Each term, with the word that it came from. Ids and filler give none, and `camelCase` gives two."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", ids.REFERENCE.sub(" ", text))
    found = _TERM.findall(_FILLER.sub(" ", spaced).lower())
    return [(pair or _stem(word), pair or word) for pair, word in found]


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)(?:ing|e[ds]?|s)$", "", word)[:_STEM_LENGTH]
