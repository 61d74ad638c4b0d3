"""Turn a CSV, xlsx or JSON file into numbered rows of trimmed text."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from vcsdd.pipeline.errors import InputError
from vcsdd.workspace.encoding import encoding_of
from vcsdd.workspace.files import parse_json, shown

MAX_UNPACKED_BYTES = 2**30
MAX_COLUMNS = 5000
MAX_CELL_CHARACTERS = 1_000_000

Row = tuple[int, list[str]]

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;]*\r?\n', re.I)
_QUOTED_BETWEEN_TABS = re.compile(r'(?<![^\t\n])"(?:[^"]|"")*+"(?![^\t\r\n])')
_JSON_LINES = re.compile(r"\s*\{[^\n]*\}\s*\n\s*\{")
_JSON_START = re.compile(r'\s*(?:\[\s*[{\]]|\{\s*")')


def text_of(data: bytes, path: Path) -> str:
    """Decode a text export, or refuse a file that is not one."""
    text = data.decode(encoding_of(data), "replace")
    if "\0" in text:
        fix = "Export it as CSV in UTF-8, xlsx or JSON."
        raise InputError(f"{shown(path)} is neither text nor an xlsx workbook.", fix)
    return text.removeprefix("\ufeff")


def is_json(text: str, path: Path) -> bool:
    """Whether to read this text as JSON, and not as CSV."""
    return path.suffix.lower() in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text) is not None


def csv_rows(text: str, path: Path) -> Iterator[Row]:
    """Rows are numbered as a spreadsheet shows them."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    declared = _SEPARATOR_LINE.match(text)
    text = text[declared.end() :] if declared else text
    separator = declared[1] if declared else max(",;\t|", key=lambda candidate: _fit(text, candidate))
    # Many tools write tab-separated text with no quoting at all.
    unquoted = separator == "\t" and '"' in _QUOTED_BETWEEN_TABS.sub("", text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
    )
    line = 1
    try:
        for number, cells in enumerate(reader, 1):
            yield number, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        fix = "Close the quote that opens there, or export the file again."
        raise InputError(f"{shown(path)}:{line} is not valid CSV: {error}.", fix) from None


def _fit(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows this separator cuts to one width, and that width."""
    rows = csv.reader(io.StringIO(text[:200_000], newline=""), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice(rows, 60) if row]
    # A separator that none of the top rows holds is only punctuation in the comments.
    if not widths or (widths[0] == 1 and widths.count(1) > max(3, len(widths) // 4)):
        return 0, 0
    return max(((rows, width) for width, rows in Counter(widths).items() if width > 1), default=(0, 0))


def workbook_sheets(data: bytes, path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    """The title and rows of each visible sheet."""
    import openpyxl

    try:
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > MAX_UNPACKED_BYTES:
            problem = f"{shown(path)} unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**20} MiB."
            raise InputError(problem, "Export it as CSV, or split it.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets every kind of error through from a damaged file
        raise _damaged(path, error) from None
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            yield sheet.title, _sheet_rows(sheet, path)


def _sheet_rows(sheet: Any, path: Path) -> Iterator[Row]:
    # Exporters often declare a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [_as_text(value) for value in values]
    except Exception as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> InputError:
    problem = f"{shown(path)} is not a readable xlsx workbook ({type(error).__name__})."
    return InputError(problem, "Save it again as xlsx or CSV, or unpack it if it is a zip archive.")


def json_rows(text: str, path: Path, headings: list[str]) -> Iterator[Row]:
    """One row for each record. `headings` gains each key, nested ones as `a.b`, when it is first met."""
    places: dict[str, int] = {}
    for number, record in _records(text, path):
        if not isinstance(record, dict):
            problem = f"Record {number} of {shown(path)} is not a JSON object."
            raise InputError(problem, 'Write each response like {"nps": 9, "feedback": "..."}.')
        cells = [""] * len(headings)
        for key, value in _flattened(record):
            if key not in places:
                places[key] = len(headings)
                headings.append(key)
                cells.append("")
            cells[places[key]] = value
        yield number, cells


def _records(text: str, path: Path) -> Iterable[tuple[int, Any]]:
    if _JSON_LINES.match(text):
        lines = enumerate(text.split("\n"), 1)
        return ((number, _json_line(number, line, path)) for number, line in lines if line.strip())
    document = parse_json(text.encode(errors="replace"), path)
    if isinstance(document, list):
        return enumerate(document, 1)
    lists = sorted(_record_lists(document), key=lambda records: len(records) * len(records[0]))
    return enumerate(lists[-1] if lists else [document], 1)


def _json_line(number: int, line: str, path: Path) -> Any:
    data = line.encode(errors="replace")
    try:
        return parse_json(data, path)
    except InputError:
        # Fails again, and now the message names the line that this is in the file.
        return parse_json(b"\n" * (number - 1) + data, path)


def _record_lists(value: Any) -> Iterator[list[Any]]:
    """The lists of objects inside an envelope such as `{"tickets": [...]}`."""
    if isinstance(value, dict):
        for child in value.values():
            yield from _record_lists(child)
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield value


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        # Of a thread of comments, the first is the customer's.
        first = value[0] if isinstance(value, list) and value else value
        if isinstance(first, dict):
            yield from _flattened(first, f"{prefix}{key}.")
        else:
            yield (
                prefix + key,
                "; ".join(map(_as_text, value)) if isinstance(value, list) else _as_text(value),
            )


def _as_text(value: Any) -> str:
    return "" if value is None else str(value).strip()
