"""The one place where an error becomes a message and an exit status."""

import sys
from collections.abc import Sequence
from contextlib import suppress

from olscli.cli.commands import build
from olscli.cli.messages import say
from olscli.errors import OlsError


def run(arguments: Sequence[str]) -> int:
    status = 0
    try:
        try:
            build(arguments)(list(arguments), prog_name="olscli")
        except SystemExit as done:
            status = int(done.code or 0)
        sys.stdout.flush()
    except OlsError as error:
        say("Error", str(error))
        status = error.status
    except MemoryError:
        say("Error", "Out of memory. Allow more, or use fewer terms, groups or rows.")
        status = 1
    except BrokenPipeError:
        pass
    except OSError as error:
        say("Error", f"Cannot write the output: {error.strerror or error}.")
        status = 1
    with suppress(OSError):
        sys.stderr.flush()
    return status
