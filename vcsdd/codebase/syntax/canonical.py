"""Write a tree in the one form that every layout of its code shares, for a digest to be taken of.

The form is the tokens, with brackets around those that belong together. It names no node type, and a node
with a single child adds nothing, so a grammar may rename or wrap its nodes without changing stored digests.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator

from vcsdd.codebase.syntax.language import Language, Piece, Unordered
from vcsdd.codebase.syntax.nodes import string_token, text
from vcsdd.pipeline.text import digest

# A comma that must stay although it is the last, as in Python's `a[1,]`.
SIGNIFICANT_COMMA = ",!"

_CLOSERS = frozenset(")]}>|")
# After one of these, a comma stands for a hole, as in JavaScript's `[a,,]` and C#'s `int[,]`.
_BEFORE_HOLE = frozenset(",[<")
# A longer form is replaced by its digest, so that a deep tree is not copied once for each level.
_LONGEST_FORM = 2000


def canonical_form(
    pieces: Iterable[Piece], language: Language, omitted: Container[int] = (), *, keeps_comments: bool = False
) -> str:
    """The form of the pieces, less the nodes whose ids are omitted. It is empty if they are only layout."""
    from tree_sitter import Node

    canonical, layout, comments = language.canonical, language.layout, language.comments
    stack: list[tuple[Iterator[Piece], list[str], bool]] = [(iter(pieces), [], False)]
    while True:
        remaining, forms, is_unordered = stack[-1]
        for piece in remaining:
            if isinstance(piece, Node):
                node_type = piece.type
                if node_type in layout or (omitted and piece.id in omitted):
                    continue
                if node_type in comments:
                    piece = " ".join(
                        text(piece).split() if keeps_comments else language.directive.findall(text(piece))
                    )
                elif node_type == "ERROR":
                    piece = string_token(text(piece))
                elif node_type in canonical and piece.is_named:
                    piece = canonical[node_type](piece)
                else:
                    piece = piece.children or text(piece)
            if not isinstance(piece, str):
                inner = [piece] if isinstance(piece, Node) else piece
                stack.append((iter(inner), [], isinstance(piece, Unordered)))
                break
            if piece:
                forms.append(piece)
        else:
            stack.pop()
            form = _joined(sorted(forms) if is_unordered else forms)
            if not stack:
                return form
            if form:
                stack[-1][1].append(form)


def _joined(forms: list[str]) -> str:
    if len(forms) > 1:
        last = -2 if forms[-1] in _CLOSERS else -1
        if forms[last] == "," and len(forms) > -last and forms[last - 1] not in _BEFORE_HOLE:
            del forms[last]
    if len(forms) < 2:
        return "".join(forms)
    form = "\1" + "\0".join(forms) + "\2"
    return form if len(form) <= _LONGEST_FORM else "\3" + digest(form)
