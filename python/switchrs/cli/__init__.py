"""The ``switchrs`` command."""

from collections.abc import Sequence
from importlib import import_module

import click

from .._core import __version__

_COMMANDS = ["combine", "changepoints", "select", "track", "divergence", "reproduce"]
_INTERRUPTED = 130


class _Commands(click.Group):
    """Imports only the command that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.commands.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="switchrs")
def switchrs() -> None:
    """Which of several models or forecasts to trust now.

    FILE is a CSV, TSV, Excel or Parquet file. Without it, standard input is read.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command line, and returns its exit status. A failure prints one line."""
    try:
        return int(switchrs.main(arguments, "switchrs", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort, KeyboardInterrupt:
        return _fail("interrupted", _INTERRUPTED)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ValueError, TypeError, ImportError) as error:
        return _fail(str(error))
    except Exception as error:
        return _fail(f"{type(error).__name__}: {error}")


def _fail(message: str, status: int = 1) -> int:
    click.echo(f"switchrs: error: {' '.join(message.split())}", err=True)
    return status
