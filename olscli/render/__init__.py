"""Results to text and pictures. No statistics.

A result's `layout` names the module that lays it out: NAME_document, NAME_list_document for
several, NAME_records for tidy data and perhaps NAME_pictures. Each format is one exporter of those.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from typing import Any

from olscli.options import checked, refuse_if
from olscli.render.document import Document, Records
from olscli.render.shape import PageOptions, Shape, ShapeOptions, finished, shape_of
from olscli.render.terminal import Screen, as_text
from olscli.results.columns import first_fitted

FORMATS = ("table", "json", "csv", "tsv", "markdown", "latex", "html", "docx", "xlsx")
FIGURE_FORMATS = ("png", "svg", "pdf")
# And the modules that write them. Each needs an extra, which its `require` checks for.
BINARY_FORMATS = {"docx": "exporters.word", "xlsx": "exporters.excel"}
BINARY_FORMATS |= dict.fromkeys(FIGURE_FORMATS, "figures")

_SYNONYMS = {"txt": "table", "text": "table", "md": "markdown", "tex": "latex", "htm": "html"}
_SYNONYMS |= {"word": "docx", "excel": "xlsx", "pq": "parquet"}
_OF_COEFFICIENTS = ("fit", "compare")  # the layouts that take a whole Shape
_PLAIN, _WHOLE = Shape(), Screen(None)


class Layout:
    """A document that prints as text, and shows in a notebook as HTML."""

    def __init__(self, parts: Document) -> None:
        self.parts = parts

    def __repr__(self) -> str:
        return as_text(self.parts, _WHOLE).removesuffix("\n")

    def _repr_html_(self) -> str:
        return exporter("html").fragment(self.parts)


def format_named(name: str) -> str:
    return _SYNONYMS.get(name.lower(), name.lower())


def format_of(path: str) -> str:
    return format_named(os.path.splitext(path)[1][1:])


def exporter(format_: str) -> Any:
    return import_module("olscli.render." + BINARY_FORMATS.get(format_, f"exporters.{format_}"))


def shape_for(
    result: Any, format_: str, options: Mapping[str, Any], path: str | None = None
) -> Shape:
    """From a Python caller's keywords."""
    formats = FORMATS + FIGURE_FORMATS * bool(_layout(result, "pictures"))
    refuse_if(format_ not in formats, f"The formats are {', '.join(formats)}; not {format_!r}.")
    known: Any = ShapeOptions if _name(result) in _OF_COEFFICIENTS else PageOptions
    return shape_of(checked(options, known), format_, path)


def document(result: Any, shape: Shape = _PLAIN) -> Document:
    lay_out = _layout(result, "list_document" if isinstance(result, Sequence) else "document")
    return finished(
        lay_out(result, shape if _name(result) in _OF_COEFFICIENTS else shape.digits), shape
    )


def records(result: Any, shape: Shape = _PLAIN) -> Records:
    found: Records = _layout(result, "records")(
        result, *[shape] * (_name(result) in _OF_COEFFICIENTS)
    )
    return found


def export(
    result: Any, format_: str, shape: Shape = _PLAIN, screen: Screen = _WHOLE
) -> Iterable[bytes]:
    """The content of a file, in pieces. Whatever is to be refused is refused before the first."""
    if format_ == "json":
        pieces: Iterable[bytes] = exporter("json").export(result)
        return pieces
    if format_ in FIGURE_FORMATS:
        return [exporter(format_).export(_layout(result, "pictures")(result), format_)]
    if format_ == "table":
        return [as_text(document(result, shape), screen).encode(screen.encoding, "replace")]
    if format_ == "csv" or shape.tidy:
        content = exporter("delimited").export(
            records(result, shape), "," if format_ == "csv" else "\t"
        )
    elif format_ == "tsv":
        content = exporter("delimited").as_shown(document(result, shape))
    else:
        content = exporter(format_).export(document(result, shape))
    return [content if format_ in BINARY_FORMATS else content.encode()]


def _name(result: Any) -> str:
    name: str = (first_fitted(result) if isinstance(result, Sequence) else result).layout
    return name


def _layout(result: Any, part: str) -> Any:
    name = _name(result)
    return getattr(import_module(f"olscli.render.{name}"), f"{name}_{part}", None)
