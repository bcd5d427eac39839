"""A document as lines for a terminal. A table that is too wide is folded, never cut."""

import operator
import re
import sys
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from olscli.phrases import CONTROL_CHARACTERS
from olscli.render.document import (
    Chart,
    Document,
    Heading,
    Paragraph,
    Table,
    columns_of,
    panels_of,
    stanza,
)
from olscli.render.numbers import point, shapes

Line = tuple[str, str]  # text, and its style for rich

_GAP = "  "
_MARGIN = 13  # the least room for labels that is worth having
_CONTROL = f"[{CONTROL_CHARACTERS}\ud800-\udfff\ufffe\uffff]"
_ASCII = {"²": "^2", "³": "^3", "σ": "sigma", "Σ": "sum ", "β": "b", "·": "*", "×": "x", "−": "-"}
_ASCII |= {"─": "-", "√": "sqrt", "±": "+/-", "χ": "chi", "û": "u", "ŷ": "yhat", "ȳ": "ybar"}
_ASCII |= {"x̄": "xbar", "₀": "0", "₁": "1", "\u00a0": " ", "≈": "~", "∞": "inf"}
_VERDICT_STYLES = {"warning": "yellow", "untested": "dim"}


class Screen(NamedTuple):
    width: int | None  # None off a terminal, where tables are left whole
    encoding: str = "utf-8"
    colour: bool = False

    @property
    def ascii(self) -> bool:
        return not self.encoding.lower().startswith("utf")

    def safe(self, text: str) -> str:
        """Text that cannot act on the terminal, in characters that it has."""
        text = printable(text)
        if self.ascii and not text.isascii():
            for symbol, spelt in _ASCII.items():
                text = text.replace(symbol, spelt)
            text = text.encode(self.encoding, "backslashreplace").decode(self.encoding)
        return text


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub(_CONTROL, lambda match: match[0].encode("unicode_escape").decode(), text)


def show(document: Document, screen: Screen) -> None:
    """Print in colour, through rich. Users' text goes as Text, so it is never read as markup."""
    from rich.console import Console
    from rich.text import Text

    page = Text()
    for text, style in lines(document, screen):
        page.append(Text.from_ansi(text) if style == "ansi" else Text(text, style))
        page.append("\n")
    Console(file=sys.stdout, highlight=False, no_color=False).print(page, end="", soft_wrap=True)


def as_text(document: Document, screen: Screen) -> str:
    return "".join(f"{text}\n" for text, _ in lines(document, screen))


def lines(document: Document, screen: Screen) -> Iterator[Line]:
    width = min(screen.width or 80, 100)
    for index, part in enumerate(document):
        if index and not (isinstance(part, Paragraph) and part.joined):
            yield "", ""
        if isinstance(part, Heading):
            yield from ((line, "bold") for line in _wrapped(screen.safe(part.text), width))
        elif isinstance(part, Paragraph):
            for line in _wrapped(screen.safe(part.text), width, part.indent):
                yield line, "" if part.style == "code" else part.style
        elif isinstance(part, Chart):
            for line in part.draw(width, screen.ascii, screen.colour).splitlines():
                yield line.rstrip(), "ansi"
        else:
            if part.caption:
                yield from (*lines([Heading(part.caption)], screen), ("", ""))
            yield from _prose(part, screen, width) if part.prose else _table(part, screen)
            if part.notes:
                yield from (("", ""), *lines([*stanza(part.notes, "dim")], screen))


def _wrapped(text: str, width: int, indent: int = 0) -> list[str]:
    """Lines break only at ordinary spaces, so no number is ever split."""
    pad = " " * indent
    wrapper = textwrap.TextWrapper(
        max(width, indent + 1), pad, pad, break_long_words=False, break_on_hyphens=False
    )
    return [line.replace("\u00a0", " ") for line in wrapper.wrap(text)]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(map(bool, map(unicodedata.combining, text)))


def _padded(head: str, cells: Sequence[str], is_text: bool, screen: Screen) -> list[str]:
    """A column at one width. Text is flush left, and numbers have their points in line."""
    head, whole = screen.safe(head), "".join(cells)
    if screen.safe(whole) != whole:
        cells = list(map(screen.safe, cells))
    found = shapes(cells)
    distinct = set(found)
    # Words have no point to line up, and stand flush right.
    tails = {} if is_text else {s: _width(s[point(s) :]) for s in distinct if point(s)}
    longest = max(tails.values(), default=0)
    after = {shape: longest - tails.get(shape, longest) for shape in distinct}
    width = max([_width(head), *(_width(shape) + after[shape] for shape in after)])

    def frame(shape: str, right: int) -> str:
        spare = width - _width(shape)
        return "%s" + " " * spare if is_text else " " * (spare - right) + "%s" + " " * right

    frames = {shape: frame(shape, right) for shape, right in after.items()}
    return [frame(head, 0) % head, *map(operator.mod, map(frames.get, found), cells)]


def _table(table: Table, screen: Screen) -> Iterator[Line]:
    columns = [
        _padded(table.header[at], cells, at < table.labels, screen)
        for at, cells in enumerate(columns_of(table.rows, len(table.header)))
    ]
    labels, numbers = columns[: table.labels], columns[table.labels :]
    gap, margin, panels = _arranged(
        table,
        sum(_width(column[0]) + len(_GAP) for column in labels),
        [_width(column[0]) for column in numbers],
        screen.width or sys.maxsize,
    )
    names = list(map(_GAP.join, zip(*labels, strict=True))) or [""] * len(columns[0])
    above: dict[int, str] = {}  # labels too long for the margin
    if labels and _width(names[0]) + len(gap) > margin:
        for row, name in enumerate(map(str.rstrip, names)):
            if _width(name) + len(gap) > margin:
                above[row], name = name, ""
            names[row] = name + " " * (margin - len(gap) - _width(name))
    for number, panel in enumerate(panels):
        shown = [names] * bool(labels) + [numbers[at] for at in panel]
        texts = list(map(gap.join, zip(*shown, strict=True)))
        rule = screen.safe("─") * _width(texts[0]), "dim"
        if number:
            yield "", ""
        for row in range(not any(table.header), len(texts)):
            style = "" if row else "bold"
            if row - 1 in table.rules:
                yield rule
            if above.get(row):
                yield above[row], style
            if text := texts[row].rstrip().replace("\u00a0", " "):
                yield text, style
            if not row:
                yield rule


def _arranged(
    table: Table, labels: int, widths: list[int], room: int
) -> tuple[str, int, list[range]]:
    """The gap between columns, the margin for labels, and the columns of each panel.

    To stay in one piece, a table first narrows its gaps and then sets long labels on lines of their
    own. Failing that, it continues below, in panels of even size."""
    everything = [range(len(widths))]
    for gap, least in ((_GAP, labels), (" ", labels - 1), (_GAP, _MARGIN), (" ", _MARGIN)):
        if (spare := room - sum(widths) - len(gap) * (len(widths) - 1)) >= least:
            return gap, min(spare, labels), everything
    margin = labels if labels + max(widths, default=0) <= room else len(_GAP)
    return (
        _GAP,
        margin,
        panels_of(table, [width + len(_GAP) for width in widths], room - margin + len(_GAP)),
    )


def _prose(table: Table, screen: Screen, width: int) -> Iterator[Line]:
    """Short labels, with sentences wrapped beside them if there is room and else below."""
    leads = list(
        _table(
            Table([""] * table.labels, [r[:-1] for r in table.rows], table.labels),
            screen._replace(width=None),
        )
    )
    indent = max(_width(lead) for lead, _ in leads) + len(_GAP)
    for (lead, _), row in zip(leads, table.rows, strict=True):
        style = _VERDICT_STYLES.get(row[-2], "")
        if indent > width * 0.45:
            texts = [lead, *_wrapped(screen.safe(row[-1]), width, 2)]
        else:
            first, *rest = _wrapped(screen.safe(row[-1]), width, indent) or [""]
            texts = [lead + first[_width(lead) :], *rest]
        yield from ((text, style) for text in texts)
