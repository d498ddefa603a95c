"""The account of calls and ratings that were left out."""

import pandas as pd

from moodspeech.study.labels import BETWEEN, MIXED, UNSCORED
from moodspeech.study.partitions import CONFLICT, NO_RATING, UNRATED_INTERVIEW

OTHER_PARTITION, OTHER_CLINICIAN, NOT_MEASURED = "other partition", "other clinician", "not measured"
EXPLANATIONS = {
    "failed": "The recording could not be read.",
    "duplicate audio": "The same audio is in the store already.",
    "too short": "The recording is too short to analyse.",
    "no speech": "No speech was found.",
    "no segment": "There is speech, but no stretch of 3 s.",
    "no participant": "The call has no participant. Extract from a manifest that names one.",
    "no time": "The call has no time. Extract from a manifest that gives one.",
    "unmatched id": "The participant is in only one of the calls and the ratings.",
    UNSCORED: "The rating lacks its HAMD or YMRS score.",
    MIXED: "Both scores are at episode level.",
    BETWEEN: "A score is too high for euthymia and too low for an episode.",
    CONFLICT: "The ratings of the day before and the day after disagree.",
    UNRATED_INTERVIEW: "An assessment call has no rating on its own date.",
    NO_RATING: "There is no rating within a day of the call.",
    "no usable call": "No usable call belongs to the rating.",
    OTHER_PARTITION: "The call is labelled, but in a partition that this analysis does not use.",
    OTHER_CLINICIAN: "The clinician is not known to be female.",
    NOT_MEASURED: "The call has no value for anything that is monitored.",
}


def unusable_reasons(calls: pd.DataFrame, *, needs_segments: bool) -> "pd.Series[str]":
    """Why each call of a store cannot be analysed, whatever the ratings; missing where it can."""
    status = calls["status"].astype("str").str.replace("_", " ")
    faults = {
        "failed": status == "failed",
        "duplicate audio": calls["duplicate_of"].notna(),
        "too short": status == "too short",
        "no speech": status == "no speech",
        "no segment": (status == "no segment") & needs_segments,
        "no participant": calls["participant"].isna() | (calls["participant"] == ""),
        "no time": calls["time"].isna(),
    }
    reasons = pd.Series(None, calls.index, dtype="str")
    for reason, applies in faults.items():
        reasons = reasons.mask(reasons.isna() & applies, reason)
    return reasons


def list_losses(item: str, rows: pd.DataFrame, reasons: "pd.Series[str]") -> pd.DataFrame:
    """A row for each call or rating that has a reason: item, participant, time, call_id, reason."""
    lost = rows.rename(columns={"date": "time"} if item == "rating" else {}).assign(item=item, reason=reasons)
    lost = lost[reasons.notna()].reindex(columns=["item", "participant", "time", "call_id", "reason"])
    types = {"item": "str", "participant": "str", "time": "datetime64[us]", "call_id": "str", "reason": "str"}
    return lost.astype(types).reset_index(drop=True)


def count_losses(losses: pd.DataFrame) -> pd.DataFrame:
    """A row per item and reason, commonest first: item, reason, count, explanation."""
    counts = losses.groupby(["item", "reason"]).size().reset_index(name="count")
    counts["explanation"] = counts["reason"].map(EXPLANATIONS)
    return counts.sort_values(["item", "count"], ascending=[True, False], ignore_index=True)


def summarise_losses(losses: pd.DataFrame) -> str:
    """The counts on one line, for an error message."""
    counts = count_losses(losses)
    parts = zip(counts["count"], counts["item"], counts["reason"], strict=True)
    return "; ".join(f"{count} {item}{'s' * (count != 1)}: {reason}" for count, item, reason in parts) or "no calls"
