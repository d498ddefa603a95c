"""Mood labels from HAMD and YMRS totals."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from moodspeech.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

Pair: TypeAlias = tuple[float, float]

MOODS = ("euthymic", "hypomanic", "depressed")
TASKS = MOODS[1:]
MIXED, BETWEEN, UNSCORED = "mixed state", "between thresholds", "missing score"


@dataclass(frozen=True)
class Scheme:
    """Thresholds as (HAMD, YMRS). A score is high from `episode_from`, and low up to `euthymic_up_to`.

    Without `euthymic_up_to`, every score that is not high is low.
    """

    episode_from: Pair
    euthymic_up_to: Pair | None = None

    def state(self, hamd: float, ymrs: float) -> str:
        """One of MOODS, or why the rating gives none: MIXED, BETWEEN or UNSCORED."""
        if hamd != hamd or ymrs != ymrs:
            return UNSCORED
        depressed, manic = hamd >= self.episode_from[0], ymrs >= self.episode_from[1]
        if depressed and manic:
            return MIXED
        if (low := self.euthymic_up_to) and not ((depressed or hamd <= low[0]) and (manic or ymrs <= low[1])):
            return BETWEEN
        return "depressed" if depressed else "hypomanic" if manic else "euthymic"

    def label(self, ratings: "pd.DataFrame") -> "pd.DataFrame":
        """The ratings with their `state`, and `mood`, which is missing unless the state is one of MOODS."""
        ratings = ratings.assign(state=list(map(self.state, ratings["hamd"], ratings["ymrs"])))
        return ratings.assign(mood=ratings["state"].where(ratings["state"].isin(MOODS)))


SCHEMES = {"karam2014": Scheme((10, 10)), "aldeneh2019": Scheme((10, 10), (6, 6))}


def find_scheme(name: str, episode_from: Pair | None = None, euthymic_up_to: Pair | None = None) -> Scheme:
    """A paper's scheme, with the thresholds that are given in place of its own."""
    if name not in SCHEMES:
        raise OptionError(f"{name!r} is not a label scheme. Use {' or '.join(SCHEMES)}.")
    high = _pair("episode_from", episode_from) or SCHEMES[name].episode_from
    low = _pair("euthymic_up_to", euthymic_up_to) or SCHEMES[name].euthymic_up_to
    if low and (low[0] >= high[0] or low[1] >= high[1]):
        raise OptionError(f"Euthymia up to {low} overlaps episodes from {high}. Pass a lower --euthymic-up-to.")
    return Scheme(high, low)


def _pair(option: str, pair: Pair | None) -> Pair | None:
    if pair is None:
        return None
    if not isinstance(pair, tuple | list) or len(pair) != 2 or not all(score >= 0 for score in pair):
        raise OptionError(f"{option} is {pair!r}. Give a HAMD and a YMRS score, such as (8, 8).")
    return float(pair[0]), float(pair[1])
