"""A result's folder of tables, written without ever replacing a user's file."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pandas as pd

from moodspeech.errors import OptionError
from moodspeech.tables.write import atomic_path, write_csv

SETTINGS_FILE, REPORT_FILE = "settings.json", "report.html"


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """DataFrames, and the `settings` that gave them."""

    settings: dict[str, Any]

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write each table as `<name>.csv`, and `settings.json`. Only an earlier result of this kind is replaced."""
        self._require_own(folder, self._file_names())
        # First, so that an interrupted run leaves a folder that the next one knows as ours.
        with atomic_path(Path(folder, SETTINGS_FILE)) as partial:
            partial.write_text(json.dumps({"result": type(self).__name__} | self.settings, indent=2) + "\n", "utf-8")
        for name in self._tables():
            write_csv(getattr(self, name), Path(folder, f"{name}.csv"))

    @classmethod
    def require_folder(cls, folder: Path, inputs: Iterable[str | os.PathLike[str] | None]) -> None:
        """Refuse, before the work is done, a folder where the tables or the report would replace a user's file."""
        names = [*cls._file_names(), REPORT_FILE]
        written = {Path(folder, name).resolve() for name in names}
        for path in filter(None, inputs):
            if Path(path).resolve() in written:
                raise OptionError(f"{path} is an input, and the results would replace it. Name another folder.")
        cls._require_own(folder, names)

    @classmethod
    def _tables(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.type is pd.DataFrame]

    @classmethod
    def _file_names(cls) -> list[str]:
        return [*(f"{name}.csv" for name in cls._tables()), SETTINGS_FILE]

    @classmethod
    def _require_own(cls, folder: str | os.PathLike[str], names: list[str]) -> None:
        try:
            own = json.loads(Path(folder, SETTINGS_FILE).read_bytes())["result"] == cls.__name__
        except (OSError, ValueError, LookupError, TypeError):
            own = False
        if not own and (taken := [name for name in names if Path(folder, name).exists()]):
            raise OptionError(
                f"{Path(folder, taken[0])} would be replaced, and is not from an earlier run of this analysis. "
                "Name another folder."
            )
