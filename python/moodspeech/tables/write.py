"""Files that appear whole or not at all, and CSV that is safe to open in a spreadsheet."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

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
    safe = table.rename(columns=_guard)
    for place, dtype in enumerate(safe.dtypes):
        if dtype.kind in "OU":
            safe.isetitem(place, safe.iloc[:, place].astype(object).map(_guard).to_numpy())
    with atomic_path(path) as partial:
        safe.to_csv(partial, index=False, compression=None)


def _guard(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
