"""What came out, as frozen values. The JSON documents are derived from them.

An undefined number is NaN here and null in JSON. A field that is None is left out of the JSON.
"""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import msgspec
from msgspec import Struct, field

if TYPE_CHECKING:
    from olscli.render import Layout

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


def encoded(value: object) -> bytes:
    return msgspec.json.encode(
        value, enc_hook=lambda other: other.tolist() if hasattr(other, "tolist") else list(other)
    )


class Shown:
    """What a program can do with any result. `shape` is the table options, as keywords."""

    __slots__ = ()

    def to_json(self) -> bytes:
        return encoded(self)

    def to_dict(self) -> Any:
        """What --json prints."""
        return msgspec.json.decode(self.to_json())

    def table(self, **shape: Any) -> "Layout":
        """The table, to print or to show in a notebook."""
        from olscli import render

        return render.Layout(render.document(self, render.shape_for(self, "table", shape)))

    def export(self, format: str, **shape: Any) -> str | bytes:
        """What --format writes: text, or bytes for docx, xlsx and figures."""
        from olscli import render

        kind = render.format_named(format)
        content = b"".join(render.export(self, kind, render.shape_for(self, kind, shape)))
        return content if kind in render.BINARY_FORMATS else content.decode()

    def save(self, path: str | os.PathLike[str], format: str | None = None, **shape: Any) -> None:
        """Write a file, as -o does. Its extension picks the format."""
        from olscli import render
        from olscli.destination import saving

        path = os.fspath(path)
        kind = render.format_named(format) if format else render.format_of(path)
        content = render.export(self, kind, render.shape_for(self, kind, shape, path))
        with saving(path) as file:
            file.writelines(content)

    def __str__(self) -> str:
        return str(self.table())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()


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
