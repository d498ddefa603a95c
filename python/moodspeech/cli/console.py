"""Progress bars and tables. Users' text is never read as markup."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from moodspeech.errors import printable

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a `(done, total)` callback that draws a bar with the time remaining, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress as bars
    from rich.console import Console

    columns = bars.TextColumn(label), bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_table(table: "pd.DataFrame", title: str) -> None:
    """Print a table without its index. Floats get three significant digits, and missing values a dash."""
    import pandas as pd
    from rich import box
    from rich.console import Console
    from rich.table import Table

    def cell(value: object) -> str:
        if isinstance(value, float) and value == value:
            return f"{value:.3g}" if abs(value) < 1000 else f"{value:.0f}"
        return "-" if pd.isna([value])[0] else printable(str(value))

    view = Table(box=box.SIMPLE_HEAD)
    for name, column in table.items():
        view.add_column(
            str(name), justify="right" if pd.api.types.is_numeric_dtype(column) else "left", overflow="fold"
        )
    for row in table.itertuples(index=False):
        view.add_row(*map(cell, row))
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 200)
    console.print(title, style="bold")
    console.print(view)
