"""What a requirement's id looks like, and the ways that a line opens with one."""

import re
import unicodedata
from typing import Literal, NamedTuple

# "Requirement", as Kiro and OpenSpec headings have it in the languages that those tools write.
KEYWORD = (
    "(?i:requirement|requisito|requerimiento|exigence|anforderung|vereiste|wymaganie|požadavek|krav"
    "|vaatimus|gereksinim|persyaratan|yêu cầu|требование|вимога|απαίτηση|要件|要求|需求|요구 ?사항"
    "|المتطلب|متطلب|דרישה|आवश्यकता|ข้อกำหนด)"
)
STORY = (
    "(?i:user story|historia de usuario|história d[eo] usuário|récit utilisateur|пользовательская история"
    "|ユーザー? ?ストーリー?|用户故事|用戶故事|使用者故事|(?:사용자|유저) ?스토리)"
)
# The title of a BMAD story, such as "Story 1.2: Order fees".
STORY_TITLE = re.compile(r"(?i)\W*(?:story|故事|historia|história)[ -]?[\w.-]{0,12}\d")
CRITERIA = re.compile(r"(?i)accept|criteri|crit[èé]r|kriteri|критери|受け?入|基準|验收|驗收|기준")
_UPPER = "A-ZÀ-ÖØ-ÞΑ-ΩЀ-Я"
_CODE = (
    rf"(?:[{_UPPER}]{{1,12}}(?:[-_][{_UPPER}\d]{{1,16}}){{0,4}}[-_][{_UPPER}]{{0,6}}|[{_UPPER}]{{2,4}}|R"
    r"|(?i:n?fr|req)-)\d{1,6}(?:\.\d{1,4}){0,3}[a-zA-Z]?"
)
_WHOLE = r"(?![^\W_]|[-_.][^\W_]|['’/,–~]\w)"
# Findings, tasks, decisions and standards are written like requirements.
_STANDARDS = r"(?:RFC|ISO|IEEE|UTF|SHA|MD|AES|RSA|HMAC|TLS|HTTP|GPT|ES|EC(?=\d))[-_\d]"
_OTHER_THINGS = re.compile(rf"(?:FIND|BEAD|CRIT|TASK|T|WP|CHK|ADR|CVE|CWE)[-_\d]|{_STANDARDS}")
_ORNAMENT = r"(?:\[[ xX~-]\] +|[☀-➿🌀-🫿]\ufe0f? *|<a [^<>\n]{1,80}></a> *)?"
_OPENING = re.compile(rf"{_ORNAMENT}(?P<open>[*_`\[]{{0,4}})(?:{KEYWORD} )?(?P<id>{_CODE}){_WHOLE}")
_TAG = r" {0,2}[*_`]{0,2}(?:\[[^\[\]]{1,80}\]|[(（](?:[^()（）]|\([^()]{0,80}\)){1,300}[)）])[*_`]{0,2}"
_AFTER_ID = re.compile(
    rf"(?P<close>[*_`\]]{{0,4}})(?:{_TAG}){{0,3}}"
    rf"(?P<separator>[ \xa0]{{0,3}}(?:[:：]|[—–]|--?(?=\s)|\.(?=[\s*])))?"
)
_ANOTHER_ID = re.compile(
    rf"[*`]{{0,2}} ?(?:[,/&+~–-]|\.\.|and|to|through) ?[*`]{{0,2}}{_CODE}(?:[:*`]|$|\s[—–(])"
)
_OUTLINE_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,3}){0,4}\.? +")
_NUMBER = r"\d{1,4}(?:\.\d{1,3})?[a-z]?"
_NUMBERED = re.compile(rf"{_ORNAMENT}\**(?P<id>{KEYWORD} {{0,3}}{_NUMBER})(?![\da-z])")
_ANY_NUMBERED = re.compile(r"(?P<id>(?:[^\W\d][^\s\d]{0,24} ?){0,2}\d{1,4})(?=[:：.]\D|[:： ]|$)")
_STORY = re.compile(rf"(?P<word>{STORY}\s?)(?P<number>\d{{1,3}})(?![\da-z]|\.\d)")
_NAMED = re.compile(rf"{KEYWORD} ?[:：]\s*(?P<id>\S.*)")
_TITLE_PADDING = " \t\xa0\u3000*:：.—–-"
# An id anywhere in a text. Names such as AES-256 are not ids, and their numbers mean something.
REFERENCE = re.compile(rf"\b(?!{_STANDARDS}){_CODE}\b|{KEYWORD} ?{_NUMBER}")

Scheme = Literal["code", "numbered", "named", "section"]


class Opening(NamedTuple):
    """An id at the start of a line. `end` is where the words after the id, its tags and its colon begin."""

    id: str
    scheme: Scheme
    end: int
    is_punctuated: bool = True


def heading_opening(title: str) -> Opening | None:
    """Find the requirement's id that a heading begins with, if it has one."""
    if named := _NAMED.match(title):
        return Opening(named["id"].strip(), "named", named.start("id"))
    if story := _STORY.match(title):
        return Opening(key(story[0]).upper(), "code", story.end())
    outline = _OUTLINE_NUMBER.match(title)
    start = outline.end() if outline else 0
    if numbered := _NUMBERED.match(title, start):
        return Opening(" ".join(numbered["id"].split()), "numbered", numbered.end())
    found = _coded(title, start, len(title))
    return found and Opening(found["id"], "code", found.end())


def story_word(title: str) -> str:
    """How a heading spells "User Story ", or "US" if it does not spell it out."""
    story = _STORY.match(title)
    return story["word"] if story else "US"


def any_numbered_opening(title: str) -> Opening | None:
    """Read a heading such as `1. Title`, or `Word 1: Title` with a word that is not listed."""
    found = _ANY_NUMBERED.match(title)
    if not found or re.match(r"(?i)phase|step|story|epic|task|sprint|scenario|option|example", title):
        return None
    return Opening(found["id"], "numbered", found.end())


def line_opening(text: str, start: int, end: int) -> Opening | None:
    """The id that `text[start:end]` defines. A sentence that merely begins with an id defines none."""
    found = _coded(text, start, end)
    after = found and _AFTER_ID.match(text, found.end(), end)
    if not found or not after:
        return None
    position = after.end()
    if text.count("**", start, position) % 2:
        # The bold run goes on over the colon, or over a title as well.
        closing = text.find("**", position, end)
        if closing >= 0 and (closing == position or text[closing + 2 : end].strip()):
            position = closing + 2 + text.startswith((":", "："), closing + 2)
    while position < end and text[position] in " \t\xa0\u3000":
        position += 1
    is_punctuated = bool(after["separator"]) or text[position - 2 : position].strip() == ":"
    if is_punctuated or (text[position : position + 1].isupper() or position == end) or "**" in found["open"]:
        return Opening(found["id"], "code", position, is_punctuated)
    return None


def cell_id(cell: str) -> str | None:
    """The id in a table cell that holds nothing else."""
    found = _coded(cell, 0, len(cell))
    after = found and _AFTER_ID.fullmatch(cell, found.end())
    return found["id"] if found and after else None


def _coded(text: str, start: int, end: int) -> re.Match[str] | None:
    found = _OPENING.match(text, start, end)
    if not found or _OTHER_THINGS.match(found["id"]) or _ANOTHER_ID.match(text, found.end(), end):
        return None
    return found


def title_after(title: str, opening: Opening) -> str:
    """Give the words of a heading that follow its id."""
    return title[opening.end :].lstrip(_TITLE_PADDING + "]`").rstrip(" *")


def key(name: str) -> str:
    """What two spellings of one id or title share. FR-1, FR-01 and FR-10 all differ."""
    plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).strip("#*`: ")
    if found := _SPELLED_OUT.fullmatch(plain):
        return f"us{found['story']}" if found["story"] else found["number"] or found["name"].strip("`* ")
    return plain


_SPELLED_OUT = re.compile(rf"{KEYWORD} ?(?:(?P<number>{_NUMBER})|: ?(?P<name>.+))|{STORY} ?(?P<story>\d+)")


def split_number(requirement_id: str) -> tuple[str, str]:
    """Split an id such as REQ-DX-019a into `("REQ-DX-", "019a")`. A name has no number."""
    found = re.search(r"(?<![\d.])\d{1,6}(?:\.\d{1,4}){0,3}[a-zA-Z]?$", requirement_id)
    return (requirement_id[: found.start()], found[0]) if found else (requirement_id, "")
