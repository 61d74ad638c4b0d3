"""What a cell holds: nothing, a number, an amount of money, a yes or no, or a date."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Literal

DateOrder = Literal["dmy", "mdy"]

_NO_ANSWER = re.compile(
    r"(?i)|#?n[/.]?a\.?|nan|null|nil|none|--|[-—–.?]|not applicable|no (?:answer|response|comments?)|skipped"
    r"|(?:un|not )?offered|(?:(?:特に)?なし|特に(?:ない|ありません)|[未無]回答)。?"
    r"|(?-i:#[^a-z\s]{2,15}[!?]|#NV|#N/[BD]|Err: ?\d{3}|#{3,})"  # a spreadsheet's error, in any language
)
_YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "1", "on", "はい"), True),
    **dict.fromkeys(("no", "n", "false", "0", "off", "いいえ"), False),
}
_NUMBER = re.compile(r"[-+]?\d{1,20}(?:[.,]\d{1,20})?")
_AMOUNT = re.compile(r"[^\d(-]{0,4}(\d[\d,.' ]{0,24}?) ?([k万]?)(?: ?[^\d.,' k万][^\d]{0,11})?")
_CURRENCY_SIGNS = {"r$": "brl", "$": "usd", "€": "eur", "£": "gbp", "¥": "jpy", "円": "jpy", "₹": "inr"}
_CURRENCY_CODE = re.compile(
    r"(?<![a-z])(?:usd|eur|gbp|jpy|inr|brl|cad|aud|nzd|chf|cny|krw|mxn|sek|nok|dkk|pln)(?![a-z])"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?!\d)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?![\d.])")
_NAMED_MONTH = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:(\d\d?)(?:st|nd|rd|th|\.)?[- ])?({'|'.join(_MONTHS)})[a-z]{{0,6}}\.?,?[- ]"
    r"(?:(\d\d?)(?:st|nd|rd|th)?,? )?(\d{4}|\d\d)(?![\d:])"
)
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?(?:\.\d+)?")
_SPREADSHEET_DAY = re.compile(r"([34]\d{4})(?:[.,]\d+)?")


def folded(cell: str) -> str:
    """The cell in lower case, with plain spaces and half-width digits."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split())


def is_blank(cell: str) -> bool:
    """Whether the cell is empty, or says that there is no answer."""
    return len(cell) < 20 and _NO_ANSWER.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """Whether the cell is a plain number, with a point or a comma for decimals."""
    return _NUMBER.fullmatch(cell) is not None


def is_scientific(cell: str) -> bool:
    """Whether the cell is a number as a spreadsheet shortens it, such as `1.2E+03`."""
    return re.fullmatch(r"\d(?:\.\d{1,20})?[eE][-+]\d\d?", cell) is not None


def label_key(cell: str) -> str:
    """What "Pro", "pro" and "Pro." have in common."""
    return folded(cell).rstrip(".")


def yes_or_no(cell: str) -> bool | None:
    """True or False for a cell that says yes or no, and None for any other."""
    return _YES_OR_NO.get(folded(cell))


def amount(cell: str) -> float | None:
    """`$1,200.50`, `1.200,50 €` or `3万円`. Money has at most two decimals, so `1,200` is twelve hundred."""
    if is_scientific(cell):
        return float(cell)
    found = _AMOUNT.fullmatch(folded(cell))
    if not found:
        return None
    digits = re.sub("[' ]", "", found[1])
    if re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*|\d+", digits):
        whole, fraction = digits, "0"
    else:
        *groups, fraction = re.split("[.,]", digits)
        whole = "".join(groups)
    return float(f"{re.sub('[.,]', '', whole)}.{fraction}") * {"k": 1000, "万": 10_000, "": 1}[found[2]]


def currency(cell: str, heading: str) -> str:
    """The code of an amount's currency, if it or its heading names one. Several currencies share a sign."""
    text = folded(f"{cell} {heading}")
    code = _CURRENCY_CODE.search(text)
    return code[0] if code else next((code for sign, code in _CURRENCY_SIGNS.items() if sign in text), "")


def is_date(cell: str) -> bool:
    """Whether the cell spells a date out; a bare number does not."""
    return not is_number(cell) and bool(day(cell, "dmy") or day(cell, "mdy"))


def date_order(cells: Iterable[str]) -> DateOrder | None:
    """Whether a column's 01/02/2024 has the day first. None when its dates fit both ways, or neither."""
    day_first = month_first = in_doubt = False
    for cell in cells:
        if found := _YEAR_LAST.match(cell):
            first, second = int(found[1]), int(found[3])
            day_first |= first > 12 or found[2] == "."
            month_first |= second > 12
            in_doubt |= first != second
    if day_first != month_first:
        return "dmy" if day_first else "mdy"
    return None if in_doubt else "dmy"


def day(cell: str, order: DateOrder) -> date | None:
    """The calendar day as written. The time and its zone are ignored."""
    try:
        if found := _YEAR_FIRST.match(cell) or _COMPACT.match(cell):
            return date(int(found[1]), int(found[2]), int(found[3]))
        if found := _YEAR_LAST.match(cell):
            first, second = int(found[1]), int(found[3])
            return date(_year(found[4]), *((second, first) if order == "dmy" else (first, second)))
        if found := _NAMED_MONTH.match(cell.lower()):
            return date(_year(found[4]), _MONTHS.index(found[2]) + 1, int(found[1] or found[3] or 1))
    except ValueError:
        return None
    if found := _UNIX_TIME.fullmatch(cell):
        return date(1970, 1, 1) + timedelta(seconds=int(found[1]))
    if found := _SPREADSHEET_DAY.fullmatch(cell):
        return date(1899, 12, 30) + timedelta(days=int(found[1]))
    return None


def _year(written: str) -> int:
    return int(written) + (2000 if len(written) == 2 else 0)
