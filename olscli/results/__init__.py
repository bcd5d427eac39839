"""What came out, as frozen values. The JSON documents are derived from them.

An undefined number is NaN here and null in JSON. A field that is None is left out of the JSON.
"""

from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

import msgspec
from msgspec import Struct, field

SCHEMA_VERSION = 1
INTERCEPT = "(Intercept)"

R = TypeVar("R", bound="Result")


class Record(Struct, frozen=True, omit_defaults=True):
    pass


class Note(Record, frozen=True):
    code: str
    message: str


def distinct_notes(notes: Iterable[Note]) -> list[Note]:
    return list(dict.fromkeys(notes))


class Bootstrap(Record, frozen=True, gc=False):
    p: float
    ci_low: float
    ci_high: float


class Estimate(Record, frozen=True, gc=False):
    estimate: float
    std_error: float
    t: float
    p: float
    ci_low: float
    ci_high: float
    df: float | None = None  # if each estimate has its own
    per_sd: float | None = None
    beta: float | None = None
    bootstrap: Bootstrap | None = None


class Side(Record, frozen=True):
    """One of the groups that a dummy or a treatment compares."""

    label: str
    n: int
    mean: float


class Curve(Record, frozen=True):
    x: list[float]
    y: list[float]
    low: list[float] | None = None
    high: list[float] | None = None
    count: list[int] | None = None


class Shown:
    """What a program can do with any result."""

    __slots__ = ()

    def to_json(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=lambda value: value.tolist())

    def to_dict(self) -> Any:
        """What --json prints."""
        return msgspec.json.decode(self.to_json())

    def __str__(self) -> str:
        from olscli import render

        return render.export(self, "table").decode().removesuffix("\n")

    def _repr_html_(self) -> str:
        from olscli import render
        from olscli.render.exporters import html

        return html.fragment(render.document(self))


class Result(Record, Shown, frozen=True, kw_only=True):
    layout: ClassVar[str]  # the module in render/ that lays it out

    schema_version: int = field(default_factory=lambda: SCHEMA_VERSION)
    notes: list[Note]


class Results(list[R], Shown):
    """A result for each --by group, or for each outcome."""

    __str__ = Shown.__str__

    @property
    def notes(self) -> list[Note]:
        return distinct_notes(note for result in self for note in result.notes)
