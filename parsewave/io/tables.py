"""Tables as people save them, to named columns of text; and tables written for spreadsheets."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from parsewave.errors import InputError
from parsewave.io.files import read_text, require_file

_MAX_ROWS_ABOVE_HEADER = 30
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—", "."}
_NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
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
    counted_in: str = "line"

    def find(self, spellings: Iterable[str]) -> str | None:
        """The header of the first of these keys that the table has, with or without underscores."""
        headers = {column_key(name).replace("_", ""): name for name in self.columns}
        return next(filter(None, (headers.get(key.replace("_", "")) for key in spellings)), None)

    def fault(self, row: int, what: str) -> InputError:
        return InputError(f"{self.source}, {self.counted_in} {self.lines[row]}: {what}")

    def only(self, rows: Sequence[int]) -> "Table":
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows])

    def is_numeric(self, name: str) -> bool:
        """Whether most of what the column holds is numbers, so that anything else is a slip."""
        filled = [cell for cell in self.columns[name] if cell.lower() not in _MISSING]
        return 2 * sum(map(_is_number, filled)) > len(filled)

    def numbers(self, name: str) -> list[float]:
        """A column with decimal points or decimal commas; NaN where a cell is empty."""
        cells = ["nan" if cell.lower() in _MISSING else cell for cell in self.columns[name]]
        has_points, numbers = any("." in cell for cell in cells), []
        for row, cell in enumerate(cells):
            is_plain = cell == "nan" or _is_number(cell)
            numbers.append(
                float(cell.replace("−", "-").replace(",", ".")) if is_plain else math.inf
            )
            if math.isinf(numbers[-1]):
                raise self.fault(row, f"'{cell}' in column {name} is not a plain number.")
            if has_points and "," in cell:
                raise self.fault(row, f"'{cell}' has a comma, but column {name} has points too.")
        return numbers


def read_table(path: Path, header_keys: Collection[str]) -> Table:
    """Delimited text or Excel, with one of `header_keys` in its header."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path} cannot be read. Save it as .xlsx or .csv.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _excel_table(path, header_keys)
    text = read_text(path)
    top = [line[:10_000] for line in islice(io.StringIO(text), _MAX_ROWS_ABOVE_HEADER)]

    def n_names(mark: str) -> int:
        rows = [next(csv.reader([line], delimiter=mark), []) for line in top]
        return max(_header_scores([row for row in rows if any(row)], header_keys), default=0)

    delimiter = max("\t,;|", key=n_names)
    # Tab-separated files seldom quote, so there a quotation mark is taken as part of its word.
    is_quoted = delimiter != "\t" or all(
        cell.endswith('"') and cell != '"' for cell in re.findall(r'(?<![^\t\n])"[^\t\n]*', text)
    )
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, quoting=quoting, skipinitialspace=True
    )
    try:
        rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}.") from None
    return table_from_rows(str(path), rows, header_keys)


def table_from_rows(source: str, rows: Iterable[Row], header_keys: Collection[str]) -> Table:
    filled = _filled(rows)
    if (start := _header_position(filled, header_keys)) is None:
        raise InputError(f"{source} has no header row with a '{next(iter(header_keys))}' column.")
    header, body = filled[start][1], filled[start + 1 :]
    if sum(map(bool, header)) > 1:  # joined files repeat their header
        body = [(line, cells) for line, cells in body if cells != header]
    for key, count in Counter(column_key(name) or name for name in header if name).items():
        if count > 1:
            raise InputError(f"{source} has two columns named {key}.")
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


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _filled(rows: Iterable[Row]) -> list[Row]:
    return [(line, cells) for line, raw in rows if any(cells := [cell.strip() for cell in raw])]


def _header_position(rows: list[Row], keys: Collection[str]) -> int | None:
    scores = _header_scores([cells for _, cells in rows[:_MAX_ROWS_ABOVE_HEADER]], keys)
    return scores.index(max(scores)) if any(scores) else None


def _header_scores(rows: list[list[str]], keys: Collection[str]) -> list[int]:
    """How many names each row has, if it can be the header.

    A title can hold a key too, but has fewer cells. So can a row of data, but it has numbers.
    """
    scores = []
    for position, cells in enumerate(rows):
        filled = [cell.strip() for cell in cells if cell.strip()]
        n_names = sum(not _is_number(cell) for cell in filled)
        has_key = any(column_key(cell) in keys for cell in filled)
        scores.append(n_names * (has_key and (position == 0 or n_names == len(filled))))
    return scores


def _excel_table(path: Path, header_keys: Collection[str]) -> Table:
    import openpyxl

    sheets = {}
    with require_file(path).open("rb") as file:
        try:
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                rows = ([_excel_text(value) for value in row] for row in sheet.values)
                sheets[sheet.title] = _filled(enumerate(rows, 1))
        except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
            raise InputError(f"{path} is not an Excel workbook that can be read: {error}") from None
    names = [n for n, rows in sheets.items() if _header_position(rows, header_keys) is not None]
    if len(names) > 1:
        raise InputError(
            f"{path} has a table on sheets {', '.join(names)}. Keep one, or join them."
        )
    return table_from_rows(str(path), sheets[names[0]] if names else [], header_keys)


def _excel_text(value: object) -> str:
    """Excel takes the typed word "true" for a truth value, and shows it in capitals."""
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)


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
