"""CSV and Excel files as people save them, read to text cells."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, Union

import charset_normalizer

from moodspeech.errors import TableError
from moodspeech.tables.write import FORMULA_START

if TYPE_CHECKING:
    import pandas as pd

TableSource: TypeAlias = Union[str, os.PathLike[str], "pd.DataFrame"]
Row: TypeAlias = tuple[int, list[str]]
Names: TypeAlias = Mapping[str, Sequence[str]]

BLANKS = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", ".", "-", "\u2013", "\u2014")
PARTICIPANT_HEADINGS = ("participant", "participant_id", "patient", "patient_id", "subject", "subject_id")
HEADER_SEARCH_ROWS = 100
SEPARATORS = ",;\t|"
# An open guess mistakes a short Western sheet for Baltic or Chinese, which changes the ids in it.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PADDING = " \t\r\n\xa0\u200b\u202f\u3000\ufeff"
_GUARDED = re.compile(f"'{FORMULA_START}")


@dataclass(frozen=True)
class Table:
    """Stripped text cells, "" where empty, and each row's number in the source."""

    name: str
    rows: list[int]
    columns: dict[str, list[str]]

    @cached_property
    def cells(self) -> "pd.DataFrame":
        """The same as a DataFrame, indexed by row number."""
        import pandas as pd  # late: it takes longer to import than a short manifest takes to extract

        return pd.DataFrame(self.columns, index=pd.Index(self.rows, dtype="int64"), dtype="str")

    def error(self, row: object, column: str, problem: str) -> TableError:
        """An error that points at one cell."""
        return TableError(f"{self.name}, row {row}, column {column}: {problem}")


def read_table(
    source: TableSource,
    required: Sequence[str],
    *,
    optional: Sequence[str] = (),
    names: Names | None = None,
    worksheet: str | None = None,
    remedy: str = "Rename the columns.",
) -> Table:
    """Read a CSV file, a workbook or a DataFrame.

    The header is the row that holds the `required` columns, whatever their case, spacing and punctuation. Those and
    the `optional` ones get our spelling; other columns keep theirs. `names` lists, best first, the headings that
    count as a column in place of its own name. `remedy` ends the message about a missing column.
    """
    wanted = {column: (names or {}).get(column, (column,)) for column in (*required, *optional)}
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "columns"):
            raise TableError(f"A {type(source).__name__} is not a table. Pass a path or a DataFrame.")
        name, parts = "the table", {"": _frame_rows(source)}
    else:
        name, data = os.fspath(source), read_bytes(Path(source), "a CSV or Excel file")
        if data.startswith(WORKBOOK_SIGNATURES):
            parts = _workbook_rows(name, data, worksheet)
        else:
            parts = {"": _csv_rows(name, data, wanted)}

    headers = {title: _best_header(rows, wanted) for title, rows in parts.items() if rows}
    if not headers:
        raise TableError(f"{name} is empty. Save or export it again.")
    complete = [title for title, (_, found) in headers.items() if set(required) <= set(found)]
    if len(complete) > 1:
        raise TableError(f"{name}: the worksheets {', '.join(complete)} all hold such a table. Save one by itself.")
    title = complete[0] if complete else max(headers, key=lambda title: len(headers[title][1]))
    position, found = headers[title]
    if not complete:
        absent = " or ".join(repr(wanted[column][0]) for column in required if column not in found)
        seen = shorten(", ".join(filter(None, parts[title][position][1])), 200)
        raise TableError(f"{name} has no column {absent}; its columns seem to be {seen}. {remedy}")
    return _table(name, parts[title][position:], found)


def decode_text(name: str, data: bytes) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file."""
    # The least sample leaves the choice to validity. Judged by looks, some short UTF-8 sheets came out garbled.
    decoded = charset_normalizer.from_bytes(data, steps=1, chunk_size=1, threshold=1e9, cp_isolation=ENCODINGS).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise TableError(f"{name} is not text in an encoding we read. Save it as UTF-8.")
    return text


def column_key(heading: str) -> str:
    """What is left of a heading without case, spacing and punctuation: "HAM-D " and "hamd" are one column."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading).casefold()) or heading


def name_key(name: str) -> str:
    """What is left of a person's or a device's name without case and spacing: "P01" and "p01" are one person."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def shorten(text: str, length: int = 60) -> str:
    """A user's text, quoted and cut to fit a message."""
    return repr(text if len(text) <= length else text[:length] + "...")


def read_bytes(path: Path, what: str) -> bytes:
    """A file's content. `what` says what it should be, for the message."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}. Give the path of {what}.") from error


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))  # spreadsheets hold the id 12 as 12.0
    text = unicodedata.normalize("NFC", str(value).strip(_PADDING))
    return text[1:] if text[:1] == "'" and _GUARDED.match(text) else text


def _frame_rows(frame: "pd.DataFrame") -> list[Row]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    values = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return [(number, [_text(value) for value in row]) for number, row in enumerate([list(frame.columns), *values])]


def _workbook_rows(name: str, data: bytes, worksheet: str | None) -> dict[str, list[Row]]:
    import python_calamine

    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        if worksheet is not None and worksheet not in book.sheet_names:
            raise TableError(f"{name} has no worksheet {worksheet!r}. Choose from {', '.join(book.sheet_names)}.")
        titles = book.sheet_names if worksheet is None else [worksheet]
        merges = b"opendocument" not in data[:100]  # calamine cannot see those of an ODS file
        sheets = {title: book.get_sheet_by_name(title, load_merged_cells=merges) for title in titles}
    except python_calamine.CalamineError as error:
        raise TableError(f"{name} is not a readable workbook ({error}). Save it again, without a password.") from error
    parts = {}
    for title, sheet in sheets.items():
        grid = [[_text(value) for value in row] for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
        # An id that is merged down its rows belongs to each of them.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
            for row in grid[top + 1 : bottom + 1]:
                row[left : left + 1] = grid[top][left : left + 1]
        parts[title] = list(enumerate(grid, 1))
    return parts


def _csv_rows(name: str, data: bytes, wanted: Names) -> list[Row]:
    text = decode_text(name, data)

    def split(separator: str, strict: bool) -> Iterator[Row]:
        number = 0
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
        try:
            for number, row in enumerate(reader, 1):
                # `_text` on every cell would take most of the time for a table of features.
                is_plain = (joined := "".join(row)).isascii() and "'" not in joined
                yield number, list(map(str.strip if is_plain else _text, row))
        except csv.Error as error:
            if strict:
                problem = f"a quotation mark is unclosed or misplaced, or a cell is too long ({error})"
                raise TableError(f"{name}, row {number + 1}: {problem}. Correct the row.") from error

    def columns_found(separator: str) -> int:
        return len(_best_header(list(islice(split(separator, strict=False), HEADER_SEARCH_ROWS)), wanted)[1])

    return list(split(max(SEPARATORS, key=columns_found), strict=True)) if text.strip() else []


def _best_header(rows: list[Row], wanted: Names) -> tuple[int, dict[str, list[int]]]:
    """The position of the first row with the most wanted columns, and where in it each of them stands."""
    best: tuple[int, dict[str, list[int]]] = (next((i for i, (_, row) in enumerate(rows) if any(row)), 0), {})
    wanted_keys = {column: [column_key(heading) for heading in headings] for column, headings in wanted.items()}
    for position, (_, row) in enumerate(rows[:HEADER_SEARCH_ROWS]):
        keys = [column_key(cell) for cell in row]
        found = {}
        for column, accepted in wanted_keys.items():
            key = next((key for key in accepted if key in keys), None)
            if key is not None:
                found[column] = [place for place, other in enumerate(keys) if other == key]
        if len(found) > len(best[1]):
            best = position, found
    return best


def _table(name: str, rows: list[Row], found: dict[str, list[int]]) -> Table:
    (header_number, header), *body = rows
    columns: dict[str, int] = {}
    for column, places in found.items():
        if len(places) > 1:
            raise TableError(f"{name}, row {header_number}: two columns are called {header[places[0]]!r}. Rename one.")
        if places[0] in columns.values():
            raise TableError(f"{name}: the column {header[places[0]]!r} is named twice. Name another for {column}.")
        columns[column] = places[0]
    taken = set(columns.values())
    for place, heading in enumerate(header):
        if heading and place not in taken:
            columns[f"{heading}_{place + 1}" if heading in columns else heading] = place

    # Files that were pasted together repeat the header.
    body = [(number, row) for number, row in body if any(row) and row != header and row != ["```"]]
    if body and next(filter(None, body[-1][1])).casefold().rstrip(":") in ("total", "totals"):
        body.pop()
    width = len(header)
    for number, row in body:
        if any(row[width:]):
            raise TableError(
                f"{name}, row {number}: {len(row)} cells stand under {width} column names. "
                "Put quotation marks around any value that holds the separator, such as a decimal comma."
            )
        row.extend([""] * (width - len(row)))
    ordered = sorted(columns.items(), key=lambda item: item[1])
    grid = list(zip(*(row for _, row in body), strict=False)) or [()] * width
    cells = {column: list(grid[place]) for column, place in ordered}
    return Table(name, [number for number, _ in body], cells)
