"""The feature store as two tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Store:
    """A row per input in `calls`, a row per segment in `segments`, and how they were computed."""

    calls: pd.DataFrame
    segments: pd.DataFrame
    settings: dict[str, Any]


def read_store(path: str | Path) -> Store:
    """Read a store written by `moodspeech extract`."""
    raise NotImplementedError(path)
