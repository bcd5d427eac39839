"""The application, and the one place where an error becomes a message and an exit status."""

import signal
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Annotated

import typer

from olscli import __version__
from olscli.cli.output import say
from olscli.errors import OlsError

COMMANDS = ("fit", "describe", "explain", "check", "plot", "predict", "compare", "ate", "simulate")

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


def build(commands: Sequence[str] = COMMANDS) -> typer.Typer:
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
        app.command(name)(getattr(import_module(f"olscli.cli.{name}"), name))
    return app


def run(arguments: Sequence[str]) -> int:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Cleans up as Ctrl-C does.
    # Building only the command that was asked for saves start-up time.
    app = build(arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS)
    status = 0
    try:
        try:
            app(list(arguments), prog_name="olscli")
        except SystemExit as done:
            status = int(done.code or 0)
        sys.stdout.flush()
    except OlsError as error:
        say("Error", str(error))
        status = error.status
    except MemoryError:
        say("Error", "Out of memory. Use fewer terms, groups or rows.")
        status = 1
    except BrokenPipeError:
        pass
    except OSError as error:
        say("Error", f"Cannot write the output: {error.strerror or error}.")
        status = 1
    with suppress(OSError):
        sys.stderr.flush()
    return status
