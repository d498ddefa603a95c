"""What a study holds and what it lost, before anything is fitted."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from moodspeech.study.labels import MOODS
from moodspeech.study.losses import count_losses
from moodspeech.study.own_features import FeatureSource, open_features
from moodspeech.study.partitions import PARTITIONS
from moodspeech.study.study import load_study
from moodspeech.tables.read import TableSource
from moodspeech.tables.results import Result


@dataclass(frozen=True, repr=False, eq=False)
class Account(Result):
    """What `check` found."""

    headline: str
    weeks: pd.DataFrame
    """Karam's Table 1, ratings by mood: participant, euthymic, hypomanic, depressed."""
    calls: pd.DataFrame
    """Karam's Table 2, calls by mood: partition, participant, euthymic, hypomanic, depressed."""
    loss_counts: pd.DataFrame
    """item ("call" or "rating"), reason, count, explanation."""
    unmatched: pd.DataFrame
    """Ids found on one side only: participant, only_in ("calls" or "ratings"), count."""
    losses: pd.DataFrame
    """As `Study.losses`, with the path of each call."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that people read, by title."""
        tables = {
            "Ratings by mood": self.weeks,
            "Calls by mood": self.calls,
            "Left out": self.loss_counts,
            "Unmatched ids": self.unmatched,
        }
        return {title: table for title, table in tables.items() if len(table)}

    def __repr__(self) -> str:
        parts = (f"{title}\n{table.to_string(index=False)}" for title, table in self.tables().items())
        return "\n\n".join([self.headline, *parts])


def check(store: FeatureSource, assessments: TableSource, **options: Any) -> Account:
    """Count ratings and calls by mood, and say why each of the others is left out. Takes `load_study`'s options."""
    store = open_features(store, date_order=options.get("date_order"), timezone=options.get("timezone"))
    study = load_study(store, assessments, allow_empty=True, **options)
    losses = study.losses.merge(store.calls[["call_id", "path"]].astype("str"), how="left", on="call_id")
    unmatched = losses[losses["reason"] == "unmatched id"].assign(only_in=losses["item"] + "s")
    used = len(study.calls.drop_duplicates(["participant", "assessment_date"]))
    calls = _by_mood(study.calls, ["partition", "participant"])
    return Account(
        headline=(
            f"{len(study.calls)} of {len(store.calls)} calls and {used} of {used + (losses['item'] == 'rating').sum()} "
            f"ratings can be analysed; participants: {study.calls['participant'].nunique()}."
        ),
        weeks=_by_mood(study.assessments, ["participant"]),
        calls=calls.sort_values(
            "partition", key=lambda names: names.map(PARTITIONS.index), kind="stable", ignore_index=True
        ),
        loss_counts=count_losses(losses),
        unmatched=unmatched.dropna(subset="participant")
        .groupby(["participant", "only_in"])
        .size()
        .reset_index(name="count"),
        losses=losses,
        settings=study.settings,
    )


def _by_mood(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    marked = rows[keys].assign(**{mood: rows["mood"] == mood for mood in MOODS})
    return marked.groupby(keys, as_index=False).sum()
