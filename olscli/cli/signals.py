"""Ending at once when told to, and leaving no file behind."""

import os
import signal
import threading

from olscli.destination import discard_drafts


def end_on_signals() -> None:
    """A thread waits for them, as a handler would not run until a library's call had returned."""
    if os.name != "posix":
        return
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: None)
    threading.Thread(target=_wait, args=(heard,), daemon=True).start()


def _wait(heard: int) -> None:
    number = os.read(heard, 1)[0]
    discard_drafts()  # Every other temporary file is nameless.
    os._exit(128 + number)
