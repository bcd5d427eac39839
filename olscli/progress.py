"""How far the current pass has come. The engine reports it, to a meter if the caller has one."""

from contextvars import ContextVar


class Meter:
    stage = "Starting"
    done = 0
    total: int | None = None


current: ContextVar[Meter | None] = ContextVar("meter", default=None)


def begin(stage: str, total: int | None = None) -> None:
    if meter := current.get():
        meter.stage, meter.done, meter.total = stage, 0, total


def advance(amount: int) -> None:
    if meter := current.get():
        meter.done += amount
