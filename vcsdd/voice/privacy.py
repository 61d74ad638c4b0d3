"""Take e-mail addresses and phone numbers out of what people wrote, as it is read."""

import re
import unicodedata

_EMAIL = re.compile(
    r"(?<![\w.+%-])[\w.+%'-]{1,64}(?:@|\s?[(\[]at[)\]]\s?)[\w-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}"
    r"|[A-Za-z0-9_.+%-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){0,8}"
)
# Japanese text has no spaces, so there an address ends where its ASCII does.
_ASCII_EMAIL = re.compile(r"[A-Za-z0-9_.+%'-]{1,64}@[A-Za-z0-9-]{1,63}(?:\.[A-Za-z0-9-]{1,63}){1,8}")
_DIGIT_RUN = re.compile(r"\+?\(?\d(?:[\s().\-/‐‑–—−ー]{0,3}\d){6,}")
_NOT_A_PHONE = re.compile(
    r"(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?(?: \d\d?)?"  # a date, perhaps with its hour
    r"|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d(?: \d\d?)?"
    r"|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d"
    r"|\d\d?\.\d\.\d+(?:\.\d+)?"  # a version
    r"|[1-9]\d{0,6}\.\d\d|[1-9]0{6,}"  # an amount
)
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) not in "！？，：；～"}


def without_contacts(text: str) -> str:
    """The text with `[email]` and `[phone]` in place of each."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_FULL_WIDTH)
        if "@" in text and re.search("[ぁ-ヶ一-龥]", text):
            text = _ASCII_EMAIL.sub("[email]", text)
    if "@" in text or "at]" in text or "at)" in text:
        text = _EMAIL.sub("[email]", text)
    return _DIGIT_RUN.sub(_masked_phone, text)


def _masked_phone(found: re.Match[str]) -> str:
    return found[0] if _NOT_A_PHONE.fullmatch(found[0]) else "[phone]"
