"""A progress bar on a terminal's standard error, for runs longer than a second."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from olscli.progress import Meter, current
from olscli.render.terminal import printable

DELAY_SECONDS = 1.0


@contextmanager
def progress() -> Iterator[None]:
    if not sys.stderr.isatty():
        yield
        return
    finished, meter = threading.Event(), Meter()
    token = current.set(meter)
    thread = threading.Thread(target=_show, args=(meter, finished), daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        current.reset(token)


def _show(meter: Meter, finished: threading.Event) -> None:
    if finished.wait(DELAY_SECONDS):
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
    )
    with bars.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        bar.console.show_cursor()  # A signal may end the run with no chance to restore it.
        while True:
            task = bar.add_task(printable(meter.stage), total=meter.total, completed=meter.done)
            if finished.wait(0.15):
                return
            bar.remove_task(task)
