"""The options that say how to read a rating sheet and label it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from moodspeech.study.labels import SCHEMES

_PAIR: dict[str, Any] = {"type": click.FloatRange(min=0), "nargs": 2, "metavar": "HAMD YMRS"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "scheme": {"type": click.Choice(list(SCHEMES)), "help": "Whose thresholds turn scores into moods."},
    "episode_from": _PAIR | {"help": "Lowest scores of an episode, in place of the scheme's."},
    "euthymic_up_to": _PAIR | {"help": "Highest euthymic scores, in place of the scheme's."},
    "participant_column": {"metavar": "NAME", "help": "The sheet's column of participant ids."},
    "date_column": {"metavar": "NAME", "help": "The sheet's column of dates."},
    "hamd_column": {"metavar": "NAME", "help": "The sheet's column of HAMD-17 totals."},
    "ymrs_column": {"metavar": "NAME", "help": "The sheet's column of YMRS totals."},
    "missing": {"multiple": True, "metavar": "CODE", "help": "A code for no score, such as -999. May be repeated."},
    "date_order": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "How to read a date such as 03/04/2024."},
    "timezone": {"metavar": "ZONE", "help": "The participants' zone, for times in UTC or with an offset."},
    "worksheet": {"metavar": "NAME", "help": "The worksheet with the ratings, if several have such columns."},
}


def sheet_options(*, required: bool = True) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the arguments `assessments`, a path, and `sheet`: the options that were set, for `load_study`."""

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @wraps(function)
        def command(**arguments: Any) -> None:
            sheet = {name: value for name in _OPTIONS if (value := arguments.pop(name))}
            function(sheet=sheet, **arguments)

        for name, settings in reversed(_OPTIONS.items()):
            click.option(f"--{name.replace('_', '-')}", **settings)(command)
        sheet_help = "CSV or Excel file with participant, date, hamd and ymrs."
        return click.option("--assessments", metavar="SHEET", required=required, help=sheet_help)(command)

    return decorate
