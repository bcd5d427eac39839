"""The options that shape a table, and which formats can honour them."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from olscli.errors import UsageError
from olscli.options import Option, Texts, flag, refuse_if, texts
from olscli.render.document import Document, Heading, Paragraph, Table, stanza
from olscli.render.measures import measures_named
from olscli.render.numbers import Number, to_places

TABLE_FORMATS = ("table", "markdown", "latex", "html", "docx", "xlsx")
STARS = (0.1, 0.05, 0.01)
STARS_NOTE = "Stars: * p < 0.1, ** p < 0.05, *** p < 0.01."

_OF_RECORDS = {"keep", "drop", "label"}  # These mean the same for tidy data.


# fmt: off
class PageOptions(TypedDict, total=False):
    """For any result."""

    digits: Annotated[int, Option("Output", "N",
        "Significant digits in tables; 4 unless given.", low=1, high=17)]
    places: Annotated[int, Option("Table", "N", "Fixed decimals instead.", low=0, high=17)]
    caption: Annotated[str, Option("Table", "TEXT", "The table's caption.")]
    note: Annotated[Texts, Option("Table", "TEXT", "A note under it. Repeatable.")]
    latex_label: Annotated[str, Option("Table", "NAME",
        r"Its name for \ref; tab:FILE unless given.")]


class ShapeOptions(PageOptions, total=False):
    """For tables of coefficients."""

    keep: Annotated[Texts, Option("Table", "TERMS", "Only these, in this order; * is a wildcard.")]
    drop: Annotated[Texts, Option("Table", "TERMS", "Hide these terms or categories.")]
    label: Annotated[Texts, Option("Table", "TERM=TEXT", "Rename a term. Repeatable.")]
    title: Annotated[Texts, Option("Table", "TEXT", "Head a model's column. Once for each.")]
    below: Annotated[Literal["se", "t", "p", "ci", "none"], Option("Table", "KIND",
        "Under each estimate: se, t, p, ci or none.")]
    stats: Annotated[Texts, Option("Table", "NAMES", "The measures: n,r_squared,mean_y and so on.")]
    stars: Annotated[bool, Option("Table", None, "Mark p below 0.1, 0.05 and 0.01.")]
# fmt: on


class Shape(NamedTuple):
    digits: int = 4
    places: int | None = None
    caption: str = ""
    notes: tuple[str, ...] = ()
    anchor: str = ""
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # each TERM=TEXT
    titles: tuple[str, ...] = ()
    below: str | None = None
    stats: tuple[str, ...] | None = None
    stars: bool = False
    paper: bool = False  # for a manuscript, rather than for the analyst
    tidy: bool = False  # records at full precision, rather than a table

    def starred(self, estimate: Number, p: float) -> Number:
        return estimate.between("", "*" * sum(p < cut for cut in STARS)) if self.stars else estimate

    def rounded(self, cell: str) -> str:
        return cell if self.places is None else to_places(cell, self.places)


def shape_of(o: Mapping[str, Any], format_: str, path: str | None = None) -> Shape:
    """From checked options. One that the format has no place for is refused."""
    given = [name for name in ShapeOptions.__annotations__ if o.get(name, False) is not False]
    layout = [name for name in given if name not in _OF_RECORDS]
    refused = layout if format_ == "csv" else given
    if refused and format_ not in (*TABLE_FORMATS, "tsv"):
        whole = (
            "keeps full precision, and every value" if format_ in ("json", "csv") else "has none"
        )
        instead = " For the table as shown, write tsv or xlsx." * (format_ == "csv")
        raise UsageError(f"{flag(refused[0])} is for tables; {format_} {whole}.{instead}")
    refuse_if("digits" in o and "places" in o, "Give --digits or --places, not both.")
    refuse_if("latex_label" in o and format_ != "latex", f"--latex-label is not for {format_}.")
    refuse_if(
        not re.fullmatch(r"[\w:./+-]+", o.get("latex_label", "tab"), re.ASCII),
        "--latex-label takes letters, digits and : . / + - _, as in tab:wages.",
    )
    caption = o.get("caption", "")
    name = "-".join(re.findall(r"\w+", PurePath(path).stem if path else caption.lower(), re.ASCII))
    return Shape(
        digits=o.get("digits", 4),
        places=o.get("places"),
        caption=caption,
        notes=texts(o, "note"),
        anchor=o.get("latex_label", f"tab:{name}" if caption else ""),
        keep=texts(o, "keep"),
        drop=texts(o, "drop"),
        labels=texts(o, "label"),
        titles=texts(o, "title"),
        below=o.get("below"),
        stats=measures_named(texts(o, "stats")) if "stats" in o else None,
        stars=o.get("stars", False),
        paper=bool(caption) or format_ in ("latex", "docx"),
        tidy=format_ == "csv" or (format_ == "tsv" and not layout),
    )


def finished(document: Document, shape: Shape) -> Document:
    """Any document, with its decimals fixed, and the caption and notes on its first table."""
    tables = {at: part for at, part in enumerate(document) if isinstance(part, Table)}
    if not tables:
        refuse_if(shape.places is not None, "--places is for tables, and there is none here.")
        heading: list[Heading | Paragraph] = [Heading(shape.caption)] if shape.caption else []
        return [*heading, *document, *stanza(shape.notes, "dim")]
    if shape.places is not None:
        for at, table in tables.items():
            tables[at] = table._replace(rows=[list(map(shape.rounded, row)) for row in table.rows])
    at, first = next(iter(tables.items()))
    tables[at] = first._replace(
        caption=shape.caption or first.caption,
        notes=[*first.notes, *shape.notes],
        anchor=shape.anchor,
    )
    return [tables.get(at, part) for at, part in enumerate(document)]
