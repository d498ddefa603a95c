"""The rating sheet: a row per participant and date, with HAMD and YMRS totals."""

from collections.abc import Iterable, Sequence

import pandas as pd

from moodspeech.errors import TableError
from moodspeech.study.ids import match_ids
from moodspeech.tables.dates import parse_dates
from moodspeech.tables.numbers import parse_numbers
from moodspeech.tables.read import PARTICIPANT_HEADINGS, Table, TableSource, read_table, shorten

HIGHEST_SCORE = {"hamd": 52, "ymrs": 60}
HEADINGS = {
    "participant": (*PARTICIPANT_HEADINGS, "record_id"),
    "date": ("date", "assessment_date", "visit_date", "rating_date"),
    "hamd": ("hamd", "hamd_total", "hamd_score", "hamd17", "hamd17_total", "hdrs", "hdrs17", "hrsd"),
    "ymrs": ("ymrs", "ymrs_total", "ymrs_score"),
}


def read_assessments(
    source: TableSource,
    *,
    participant_column: str | None = None,
    date_column: str | None = None,
    hamd_column: str | None = None,
    ymrs_column: str | None = None,
    missing: str | float | Sequence[str | float] = (),
    date_order: str | None = None,
    timezone: str | None = None,
    worksheet: str | None = None,
    known_ids: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a CSV file, workbook or DataFrame to the columns participant, date, hamd and ymrs.

    Rows of one participant and date are joined, as in REDCap's long form; scores that disagree are an error.
    A blank score, or one of the `missing` codes, is NaN. `timezone` is for times that carry a UTC offset, where the
    sheet has no timezone column. An id that differs from one of `known_ids` only in letter case or leading zeros
    takes that spelling.
    """
    chosen = zip(HEADINGS, (participant_column, date_column, hamd_column, ymrs_column), strict=True)
    names = {column: (heading,) if heading else HEADINGS[column] for column, heading in chosen}
    remedy = "Name yours with --participant-column, --date-column, --hamd-column and --ymrs-column."
    table = read_table(source, list(HEADINGS), optional=["timezone"], names=names, worksheet=worksheet, remedy=remedy)
    codes = [missing] if isinstance(missing, str | int | float) else list(missing)
    zones = [zone or timezone or "" for zone in table.columns["timezone"]] if "timezone" in table.columns else timezone
    no_dates = set(map(str, codes))
    table.columns["date"] = ["" if text in no_dates else text for text in table.columns["date"]]

    ids = table.cells["participant"]
    rows = pd.DataFrame({"participant": match_ids(ids, set(known_ids))})
    rows["date"] = pd.DatetimeIndex(parse_dates(table, "date", order=date_order, zones=zones)).as_unit("us")
    for scale in HIGHEST_SCORE:
        rows[scale] = _scores(table, scale, codes)

    scored = rows[list(HIGHEST_SCORE)].notna().any(axis=1)
    for column, blank in (("participant", ids == ""), ("date", rows["date"].isna())):
        if (orphans := rows.index[scored & blank]).size:
            raise table.error(orphans[0], column, "empty, but the row has a score. Fill it in, or delete the row.")
    rows = rows[(ids != "") & rows["date"].notna()]
    if rows.empty:
        raise TableError(f"{table.name} has no ratings under its column names. Export it again with its data.")
    for scale in HIGHEST_SCORE:
        _refuse_conflicts(table, rows.dropna(subset=scale), scale)
    return rows.groupby(["participant", "date"], as_index=False).first()


def _scores(table: Table, scale: str, codes: list[str | float]) -> "pd.Series[float]":
    remedy = "Correct it, or pass it to --missing if it stands for no score."
    scores = parse_numbers(table, scale, missing=codes, remedy=remedy)
    if (outside := scores[(scores < 0) | (scores > HIGHEST_SCORE[scale])]).size:
        value = f"{outside.iloc[0]:.10g}"
        problem = f"{value} is outside 0-{HIGHEST_SCORE[scale]}. Correct it, or pass --missing {value}."
        raise table.error(outside.index[0], scale, problem)
    return scores


def _refuse_conflicts(table: Table, rows: pd.DataFrame, scale: str) -> None:
    distinct = rows.drop_duplicates(["participant", "date", scale])
    clashes = distinct[distinct.duplicated(["participant", "date"], keep=False)]
    if len(clashes):
        participant, date = clashes.iloc[0][["participant", "date"]]
        pair = clashes.loc[(clashes["participant"] == participant) & (clashes["date"] == date), scale]
        raise TableError(
            f"{table.name}, row {pair.index[0]} and row {pair.index[1]}: participant {shorten(participant)} has two "
            f"{scale} scores on {date:%Y-%m-%d}, {pair.iloc[0]:g} and {pair.iloc[1]:g}. Correct or delete one."
        )
