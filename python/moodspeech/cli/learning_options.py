"""The options that `evaluate` and `train` share."""

from collections.abc import Callable
from typing import Any

import click

CLASSIFIERS = click.Choice(["logistic", "rbf_svm", "network"])
_OPTIONS: dict[str, dict[str, Any]] = {
    "--protocol": {"type": click.Choice(["karam2014", "aldeneh2019"]), "default": "karam2014", "help": "Whose method."},
    "--features": {"metavar": "SETS", "help": "Such as invariant or acoustic,rhythm.  [default: the protocol's]"},
    "--kernel": {"type": click.Choice(["linear", "rbf", "both"]), "help": "For karam2014.  [default: both]"},
    "--select": {"is_flag": True, "help": "For karam2014: greedy feature selection, on assessment and day-of calls."},
    "--approximate": {"type": click.Choice(["nystroem"]), "help": "Approximate the RBF kernel, for large studies."},
    "--max-hours": {"type": float, "default": 12, "help": "Refuse exact RBF fits estimated to take longer."},
    "--memory-gib": {"type": float, "default": 2, "help": "Run fewer fits at once if they would need more."},
    "--jobs": {"type": int, "help": "Threads.  [default: every core]"},
}


def learning_options(command: Callable[..., None]) -> Callable[..., None]:
    for name, settings in reversed(_OPTIONS.items()):
        command = click.option(name, **settings)(command)
    return command


def notify(message: str) -> None:
    click.echo(message, err=True)
