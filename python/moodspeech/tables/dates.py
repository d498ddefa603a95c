"""Dates and times as people and spreadsheets spell them. Day and month are never guessed."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from typing import TypeAlias
from zoneinfo import ZoneInfo, available_timezones

from moodspeech.errors import OptionError
from moodspeech.tables.read import BLANKS, Table, column_key, shorten

Zones: TypeAlias = str | Iterable[str] | None

DATE_ORDERS = ("dmy", "mdy", "ymd")
_THREE_NUMBERS = re.compile(r"(?:[^\W\d]+\.?,? )?(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)\.?(.*)")
_CLOCK = re.compile(r"\d\d?:\d\d")
_OFFSET = re.compile(r"(?:UTC|GMT)?([+-])(\d{1,2})(?::?(\d\d))?", re.IGNORECASE)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_ROWS_THAT_SHOW_A_HABIT = 4
_YEARS = range(1950, 2250)  # wide enough for dates that were shifted for privacy


def parse_times(table: Table, column: str, *, order: str | None = None, zones: Zones = None) -> list[datetime | None]:
    """A column as local wall-clock times without a zone; None where empty.

    `order` settles dates such as 03/04/2024 when no other row does. `zones` is one zone, or one per row with "" for
    unknown. A time with a UTC offset is moved into its zone; any other is taken to be local already. A time of
    day by itself takes its date from the table's date column.
    """
    days = next((cells for name, cells in table.columns.items() if name != column and column_key(name) == "date"), None)
    if days:
        joined = [
            f"{day.removesuffix(' 00:00:00')} {clock}".strip() if not clock or _CLOCK.match(clock) else clock
            for day, clock in zip(days, table.columns[column], strict=True)
        ]
        table = Table(table.name, table.rows, {column: joined})
    return _local(table, column, _moments(table, column, order), zones)


def parse_dates(table: Table, column: str, *, order: str | None = None, zones: Zones = None) -> list[date | None]:
    """As `parse_times`, but the local calendar date."""
    moments = _moments(table, column, order)
    # Databases export a plain date as midnight UTC, which must not slip to the day before.
    if all(moment.time() == time() for moment in moments.values()):
        moments = {row: moment.replace(tzinfo=None) for row, moment in moments.items()}
    return [moment.date() if moment else None for moment in _local(table, column, moments, zones)]


@cache
def find_zone(name: str) -> tzinfo:
    """The zone with an IANA name in any letter case, or an offset such as UTC-5."""
    if (offset := _OFFSET.fullmatch(name)) and int(offset[2]) <= 14 and int(offset[3] or 0) < 60:
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        for known in available_timezones():
            if known.casefold() == name.casefold().replace(" ", "_"):
                return ZoneInfo(known)
    raise OptionError(f"{shorten(name)} is not a time zone. Use a name such as America/Detroit, or UTC-5.")


def _moments(table: Table, column: str, order: str | None) -> dict[int, datetime]:
    if order not in (None, *DATE_ORDERS):
        raise OptionError(f"{order!r} is not a date order. Use one of {', '.join(DATE_ORDERS)}.")
    texts = {
        row: unicodedata.normalize("NFKC", text)
        for row, text in zip(table.rows, table.columns[column], strict=True)
        if text.lower() not in BLANKS
    }
    numeric = {row: match for row, text in texts.items() if (match := _THREE_NUMBERS.fullmatch(text))}
    order = order or _infer_order(table, column, numeric)
    moments = {}
    for row, text in texts.items():
        if row in numeric:
            day = _date(numeric[row], order)
            clock = numeric[row][5]
            clock = clock if ":" in clock else re.sub(r"(?<=\d)\.(?=\d)", ":", clock)  # 14.30
            moment = _parse(f"{day}{clock}") if day else None
        else:
            moment = _parse(text)
        if moment is None or moment.year not in _YEARS:
            how = f" in the order {order}" if row in numeric else ""
            remedy = "Write it as 2024-03-31, or delete the row if it holds no data."
            raise table.error(row, column, f"{shorten(text)} is not a date{how}. {remedy}")
        moments[row] = moment
    _refuse_half_converted(table, column, moments, set(numeric))
    return moments


def _refuse_half_converted(table: Table, column: str, moments: dict[int, datetime], typed_rows: set[int]) -> None:
    """A spreadsheet set to the other order turns 03/04/2024 into the wrong date, and leaves 13/04/2024 as text."""
    converted = [row for row in moments if row not in typed_rows]
    if min(len(converted), len(typed_rows)) >= _ROWS_THAT_SHOW_A_HABIT and all(
        (moment.day > 12) == (row in typed_rows) for row, moment in moments.items()
    ):
        row = next((row for row in converted if moments[row].day != moments[row].month), None)
        if row is not None:
            raise table.error(
                row,
                column,
                f"{moments[row]:%Y-%m-%d} may have day and month swapped: a spreadsheet seems to have converted only "
                "the dates up to the 12th. Check them against the source, and write all dates as 2024-03-31.",
            )


def _date(match: re.Match[str], order: str) -> date | None:
    fields = dict(zip(order, (int(match[1]), int(match[3]), int(match[4])), strict=True))
    year = fields["y"] if fields["y"] > 99 else fields["y"] + (2000 if fields["y"] < 70 else 1900)
    try:
        return date(year, fields["m"], fields["d"])
    except ValueError:
        return None


def _infer_order(table: Table, column: str, numeric: dict[int, re.Match[str]]) -> str:
    """The one order under which every date exists."""
    # 24/03/18 may start with its year, but only if that field varies no more than the last.
    year_first = len({match[1] for match in numeric.values()}) <= len({match[4] for match in numeric.values()})
    orders = DATE_ORDERS if year_first else DATE_ORDERS[:2]
    readings = {order: {row: _date(match, order) for row, match in numeric.items()} for order in orders}
    fitting = [order for order in orders if all(readings[order].values())]
    if not fitting:  # the caller then names the first row that breaks the commonest order
        return max(orders, key=lambda order: sum(map(bool, readings[order].values())))
    for row, match in numeric.items():
        if len(days := sorted({str(readings[order][row]) for order in fitting})) > 1:
            raise table.error(
                row,
                column,
                f"day and month cannot be told apart: {shorten(match[0])} may be {' or '.join(days)}, "
                f"and no other row settles it. Pass --date-order {' or '.join(fitting)}, or write dates as 2024-03-31.",
            )
    return fitting[0]


def _parse(text: str) -> datetime | None:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86400))
    if re.fullmatch(r"1\d{9}(\d{3}|\.\d+)?", text):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(text[:10]), UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    # Without a month name or a leading year, dateutil would guess the order.
    if len(text) > 80 or not re.match(r"\d{4}[-/.]|\d{8}|[^:]*[A-Za-z]{3}", text):
        return None
    from dateutil import parser

    text = re.sub(r"(?:UTC|GMT)(?=[+-])", "", text)  # dateutil reads GMT+2 as two hours behind
    try:
        # It also fills in what is absent, so a whole date is one that two defaults agree on.
        first, second = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_fixed_offset) for n in (1, 3))
    except (ValueError, OverflowError):
        return None
    return first if first.date() == second.date() else None


def _fixed_offset(name: str | None, offset_s: int | None) -> tzinfo | None:
    """An abbreviation such as EST comes without an offset, and says that the time is local already."""
    return None if offset_s is None else timezone(timedelta(seconds=offset_s))


def _local(table: Table, column: str, moments: dict[int, datetime], zones: Zones) -> list[datetime | None]:
    if isinstance(zones, str) and zones:
        find_zone(zones)  # a wrong option is no fault of a row
    names = [zones or ""] * len(table.rows) if zones is None or isinstance(zones, str) else zones
    # No offset is local time only in a zone such as London's, which the column then shows by its summer time.
    offsets = {moment.utcoffset() for moment in moments.values()} - {None}
    zero_is_local = offsets == {timedelta(0), timedelta(hours=1)}
    local = []
    for row, text, name in zip(table.rows, table.columns[column], names, strict=True):
        moment = moments.get(row)
        try:
            zone = find_zone(name) if name else None
        except OptionError as error:
            raise table.error(row, "timezone", str(error)) from error
        if moment and moment.tzinfo:
            if zone is None and not (moment.utcoffset() or zero_is_local):
                remedy = "Add a timezone column or pass --timezone, with a name such as America/Detroit or UTC."
                raise table.error(row, column, f"{shorten(text)} is in UTC, so its local date is unknown. {remedy}")
            moment = (moment.astimezone(zone) if zone else moment).replace(tzinfo=None)
        local.append(moment)
    return local
