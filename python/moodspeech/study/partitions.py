"""Which rating a call belongs to, by the participant's local calendar date."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from moodspeech.study.labels import MOODS, UNSCORED

PARTITIONS = ("assessment", "day_of", "adjacent")
NO_RATING, CONFLICT, UNRATED_INTERVIEW = "no rating nearby", "conflict", "assessment not rated"


class Place(NamedTuple):
    """A call's partition and the date of its rating, or the reason that it has none."""

    partition: str | None = None
    assessment_date: date | None = None
    reason: str | None = None


def place_call(day: date, is_assessment: bool, states: Mapping[date, str]) -> Place:
    """Place one call, given the state of each of its participant's ratings."""
    if day in states:
        partition, rated = "assessment" if is_assessment else "day_of", day
    elif is_assessment:  # an interview among the personal calls would flatter them
        return Place(reason=UNRATED_INTERVIEW)
    else:
        near = [other for other in (day - timedelta(1), day + timedelta(1)) if other in states]
        if not near:
            return Place(reason=NO_RATING)
        near = [other for other in near if states[other] != UNSCORED] or near
        if len({states[other] for other in near}) > 1:
            return Place(reason=CONFLICT)
        partition, rated = "adjacent", near[0]
    return Place(partition, rated) if states[rated] in MOODS else Place(reason=states[rated])
