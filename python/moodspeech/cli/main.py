"""The `moodspeech` command. Subcommands import their heavy libraries only when they run."""

import io
import sys
from importlib import import_module
from typing import Any

import click

from moodspeech.errors import MoodspeechError

# Each is a module of this package that defines `command`.
COMMANDS = ("demo", "extract", "export", "check", "evaluate", "effects", "train", "predict", "monitor", "inspect")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"moodspeech.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MoodspeechError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when a pager is closed
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            remedy = "Check the path, its permissions and the free disk space."
            raise click.ClickException(f"{where}{error.strerror or error}. {remedy}") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="moodspeech")
def main() -> None:
    """Speech features and mood evaluation for phone calls. A research tool, not a medical device."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # an id such as Zoë, on an ASCII terminal
