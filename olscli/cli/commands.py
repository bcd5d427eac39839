"""The application and its commands."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from olscli import COMMANDS, __version__

_HELP = """Linear regression for the command line: exact, streaming and fast.

\b
  olscli describe wages.csv
  olscli fit wages.csv --y wage --x educ --log-y
  olscli fit wages.csv -f 'log(wage) ~ educ + exper | firm' --cluster firm
  olscli check wages.csv --y wage --x educ

Every command that fits a model takes the same options: olscli fit --help lists them.
"""


def _version(wanted: bool) -> None:
    if wanted:
        print(f"olscli {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def build(arguments: Sequence[str] = ()) -> typer.Typer:
    """Building only the command that the arguments ask for saves start-up time."""
    commands = arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS
    app = typer.Typer(
        name="olscli",
        help=_HELP,
        callback=_root,
        no_args_is_help=True,
        add_completion=len(commands) > 1,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    for name in commands:
        getattr(import_module(f"olscli.cli.{name}"), name).add_to(app, arguments)
    return app
