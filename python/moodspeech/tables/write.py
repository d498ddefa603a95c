"""Files that appear whole or not at all, and CSV that is safe to open in a spreadsheet."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = r"[=+\-@\t\r]"
_FORMULA = re.compile(FORMULA_START)


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` once the block ends without an error."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(path)  # the user knows nothing of the temporary file
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_csv(table: "pd.DataFrame", path: str | os.PathLike[str]) -> None:
    """Write UTF-8 CSV without the index. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    import pyarrow.csv

    # Arrow writes numbers ten times as fast as pandas. All else is spelled as pandas does.
    columns = [column if column.dtype.kind in "fiu" else _guarded(column) for _, column in table.items()]
    # Arrow quotes all text or none, and always the header.
    quoted = any(column.str.contains('[,"\r\n]').any() for column in columns if column.dtype.kind == "O")
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    header = _guarded(table.columns.to_series()).to_frame().T
    with atomic_path(path) as partial, partial.open("wb") as file:
        header.to_csv(file, header=False, index=False, lineterminator="\n")
        pyarrow.csv.write_csv(pyarrow.table(columns, names=list(map(str, table.columns))), file, options)


def _guarded(column: "pd.Series[Any]") -> "pd.Series[str]":
    if column.dtype.kind in "OU":
        column = column.astype(object).map(_guard)
    return column.astype("string")


def _guard(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
