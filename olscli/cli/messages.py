"""Notes and errors on standard error."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import IO

from olscli.render.terminal import Screen
from olscli.results import Note

_MOST_NOTES = 12


def screen_of(stream: IO[str]) -> Screen:
    terminal = stream.isatty()
    width = shutil.get_terminal_size().columns if terminal or "COLUMNS" in os.environ else None
    colour = terminal and not os.environ.get("NO_COLOR")
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if terminal and os.environ.get("LC_ALL") in ("C", "POSIX"):  # Python would still write UTF-8.
        encoding = "ascii"
    return Screen(width, encoding, colour)


def say(label: str, message: str) -> None:
    """A line on standard error. It is not wrapped, so that options in it can be copied."""
    screen = screen_of(sys.stderr)
    colour = "31" if label == "Error" else "33"
    label = f"\x1b[1;{colour}m{label}:\x1b[0m" if screen.colour and os.name != "nt" else f"{label}:"
    with suppress(OSError):
        print(label, screen.safe(message), file=sys.stderr)


def report(notes: Iterable[Note]) -> None:
    messages = list(dict.fromkeys(note.message for note in notes))
    for message in messages[:_MOST_NOTES]:
        say("Note", message)
    if len(messages) > _MOST_NOTES:
        say("Note", f"There are {len(messages) - _MOST_NOTES:,} more notes; --json lists them all.")
