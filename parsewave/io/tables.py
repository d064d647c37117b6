"""Tables as people save them, to named columns of text; and tables written for spreadsheets."""

import csv
import io
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from parsewave.errors import InputError
from parsewave.io.files import read_text, require_file

_MAX_ROWS_ABOVE_HEADER = 30
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-"}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = tuple[int, list[str]]
"""A line number, and the cells on that line."""


def column_key(name: str) -> str:
    """ "Onset (s)" and "onset_s" are one name."""
    return re.sub(r"\W+", "_", name.lower()).strip("_")


@dataclass(frozen=True)
class Table:
    source: str
    columns: dict[str, list[str]]
    lines: list[int]

    def find(self, spellings: Iterable[str]) -> str | None:
        """The header of the first of these keys that the table has."""
        headers = {column_key(name): name for name in self.columns}
        return next((headers[key] for key in spellings if key in headers), None)

    def fault(self, row: int, what: str) -> InputError:
        return InputError(f"{self.source}, line {self.lines[row]}: {what}")

    def numbers(self, name: str) -> list[float]:
        """A column with decimal points or decimal commas; NaN where a cell is empty."""
        cells = [cell.replace("−", "-") for cell in self.columns[name]]
        has_points = any("." in cell for cell in cells)
        for row, cell in enumerate(cells):
            if cell.lower() not in _MISSING and not _NUMBER.fullmatch(cell):
                raise self.fault(row, f"'{cell}' in column {name} is not a plain number.")
            if has_points and "," in cell:
                raise self.fault(row, f"'{cell}' has a comma, but column {name} has points too.")
        return [math.nan if c.lower() in _MISSING else float(c.replace(",", ".")) for c in cells]


def read_table(path: Path, header_keys: Collection[str]) -> Table:
    """Delimited text or Excel. The header is the first row with one of `header_keys` in it."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return table_from_rows(str(path), _excel_rows(path), header_keys)
    text = read_text(path)
    top = text.split("\n", _MAX_ROWS_ABOVE_HEADER)[:_MAX_ROWS_ABOVE_HEADER]
    delimiter = "\t"
    for line in top:
        cells = {mark: next(csv.reader([line[:10_000]], delimiter=mark), []) for mark in "\t,;|"}
        if marks := [mark for mark in cells if _is_header(cells[mark], header_keys)]:
            delimiter = max(marks, key=lambda mark: len(cells[mark]))
            break
    # Tab-separated files seldom quote, so there a quotation mark is taken as part of its word.
    is_quoted = delimiter != "\t" or all(
        cell.endswith('"') and cell != '"' for cell in re.findall(r'(?<![^\t\n])"[^\t\n]*', text)
    )
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, quoting=quoting)
    try:
        rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    return table_from_rows(str(path), rows, header_keys)


def table_from_rows(source: str, rows: Iterable[Row], header_keys: Collection[str]) -> Table:
    filled = [(line, cells) for line, raw in rows if any(cells := [cell.strip() for cell in raw])]
    top = filled[:_MAX_ROWS_ABOVE_HEADER]
    start = next((i for i, (_, cells) in enumerate(top) if _is_header(cells, header_keys)), None)
    if start is None:
        raise InputError(f"{source} has no header row with a '{next(iter(header_keys))}' column.")
    header = filled[start][1]
    body = [(line, cells) for line, cells in filled[start + 1 :]]
    if len(header) > 1:  # joined files repeat their header
        body = [(line, cells) for line, cells in body if cells != header]
    keys = [column_key(name) for name in header if name]
    if repeated := next((key for key in keys if keys.count(key) > 1), None):
        raise InputError(f"{source} has two columns named {repeated}.")
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(f"{source}, line {line}: this row has more cells than the header.")
        cells += [""] * (len(header) - len(cells))
    columns = {
        _unescaped(name): [_unescaped(cells[index]) for _, cells in body]
        for index, name in enumerate(header)
        if name
    }
    return Table(source, columns, [line for line, _ in body])


def _is_header(cells: list[str], keys: Collection[str]) -> bool:
    return any(column_key(cell) in keys for cell in cells)


def _excel_rows(path: Path) -> list[Row]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(require_file(path), read_only=True, data_only=True)
    except (BadZipFile, KeyError):
        raise InputError(f"{path} is not an Excel workbook.") from None
    cells = [
        ["" if value is None else str(value) for value in row] for row in book.worksheets[0].values
    ]
    book.close()
    return list(enumerate(cells, 1))


def write_table(path: Path, columns: Mapping[str, Sequence[object]], delimiter: str = ",") -> None:
    """CSV in which no text is a formula, and numbers read back exactly."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
        writer.writerow(map(_cell, columns))
        writer.writerows(map(_cell, row) for row in zip(*columns.values(), strict=True))


def write_rows(path: Path, names: Sequence[str], rows: Sequence[Mapping[str, object]]) -> None:
    write_table(path, {name: [row[name] for row in rows] for name in names})


def _cell(value: object) -> object:
    if isinstance(value, str):
        return "'" + value if value.startswith(_FORMULA_STARTS) else value
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    return value


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell
