"""Find the names of people, places and the product: they are never themes, and authors stay out of quotes."""

import re
from collections import Counter

from vcsdd.voice.cells import folded
from vcsdd.voice.columns import Column, columns_of
from vcsdd.voice.lexicon import JAPANESE, lexicon
from vcsdd.voice.tables import Table

_AUTHOR = re.compile(
    r"(?:(?:your|full|first|last|display|screen|user|author|reviewer|customer|requester)\.? ?)*name"
    r"|author|reviewer|user|customer|requester|respondent|handle|nickname|surname|what is your name"
    r"|氏名|お?名前|投稿者名?|ニックネーム"
)
_NAMING = re.compile(
    r"(?:^| )(?:app|product|brand|company|store|city|country|location|venue|\w+ (?:name|code))$"
    r"|(?:都道府県|市町村|施設|エリア|店舗|[品社]名)$"
)
_WORD = re.compile(r"[^\W\d_]+")
_HANDLE = re.compile(r"@(\w+)")
_INSIDE_A_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+")
_MOST_NAMES_IN_A_COLUMN = 500


def author_columns(columns: list[Column]) -> list[Column]:
    """The columns that say who wrote each row."""
    return [column for column in columns if _AUTHOR.fullmatch(column.words)]


def without_author(comment: str, author: str) -> str:
    """The comment with `[name]` for its author's name. A part that is also an everyday word stays."""
    parts = [part for part in _WORD.findall(author[:100]) if len(part) > 2 or JAPANESE.match(part)]
    lowered = comment.lower()
    found = [part for part in parts if part.lower() in lowered]
    if not found:
        return comment
    rare = [part for part in found if not lexicon().knows(part.lower())]
    if patterns := [re.escape(name) for name in ([author] if rare or len(parts) > 1 else []) + rare]:
        name = f"(?:{'|'.join(patterns)})"
        return re.sub(rf"(?i)(?<![a-z]){name}(?: {name})*(?![a-z])", "[name]", comment)
    return comment


def names_in(table: Table, scored: list[Column], comments: list[Column]) -> set[str]:
    """The words, in lower case, of the names in a table's questions, labels and comments."""
    # What people were asked to score is the product, with or without a capital.
    names = [column.written for column in scored]
    names += (word for heading in table.headings for word in heading.split()[1:] if word[0].isupper())
    for column in columns_of(table):
        is_naming = _NAMING.search(column.words) and not _AUTHOR.fullmatch(column.words)
        if (is_naming or column.is_constant) and all(column.number != other.number for other in comments):
            names += (cell[:100] for cell, _ in column.values.most_common(_MOST_NAMES_IN_A_COLUMN))
    names += _names_in_text("\n".join(cell for column in comments for cell in column.values), table.stem)
    return {word for name in names for word in _WORD.findall(folded(name))}


def _names_in_text(text: str, file_name: str) -> list[str]:
    """Handles, words that have a capital inside a sentence as often as not, and the acme of acme-reviews."""
    written, in_file_name = Counter(_INSIDE_A_SENTENCE.findall(text)), _WORD.findall(file_name)
    names = [word for word, times in written.items() if word.istitle() and times >= written[word.lower()]]
    return [*names, *in_file_name[:-1][:1], *_HANDLE.findall(text)]
