"""A document as lines for a terminal. A table that is too wide is folded, never cut."""

import re
import sys
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from olscli.render.document import Chart, Document, Figure, Heading, Paragraph, Table, stanza

Line = tuple[str, str]  # text, and its style for rich

_GAP = "  "
_CONTROL = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
_WHOLE_PART = re.compile(r"[(<]?[-+]?[\d,]*\d|n/a|")
_ASCII = {"²": "^2", "³": "^3", "σ": "sigma", "Σ": "sum ", "β": "b", "·": "*", "×": "x", "−": "-"}
_ASCII |= {"─": "-", "√": "sqrt", "±": "+/-", "χ": "chi", "û": "u", "ŷ": "yhat", "ȳ": "ybar"}
_ASCII |= {"x̄": "xbar", "₀": "0", "₁": "1", "\u00a0": " ", "≈": "~"}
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
    for index, part in enumerate(part for part in document if not isinstance(part, Figure)):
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


def _on_the_point(cells: Sequence[str]) -> list[str]:
    """Pad on the right, so that right-aligned numbers have their decimal points in line."""
    tails = [len(cell) - _WHOLE_PART.match(cell).end() for cell in cells]  # type: ignore[union-attr]
    # Words have no point to line up.
    longest = max((t for t, cell in zip(tails, cells, strict=True) if t < len(cell)), default=0)
    return [cell + " " * (longest - tail) for cell, tail in zip(cells, tails, strict=True)]


def _table(table: Table, screen: Screen) -> Iterator[Line]:
    columns, widths = [], []
    for index, (head, *cells) in enumerate(zip(table.header, *table.rows, strict=True)):
        label = index < table.labels
        if label or not all(map(str.isascii, cells)) or not all(map(str.isprintable, cells)):
            cells = list(map(screen.safe, cells))
        cells = [screen.safe(head), *(cells if label else _on_the_point(cells))]
        sizes = list(map(_width, cells))
        widths.append(width := max(sizes))
        pads = (" " * (width - size) for size in sizes)
        columns.append([c + p if label else p + c for c, p in zip(cells, pads, strict=True)])

    # Columns that do not fit continue below, beside the labels again.
    labels = list(range(table.labels))
    fixed = sum(widths[at] + len(_GAP) for at in labels)
    room = screen.width or sys.maxsize
    stacked = fixed + max(widths[table.labels :], default=0) > room  # labels on their own lines
    panels: list[list[int]] = [[]]
    for at in range(table.labels, len(columns)):
        taken = (len(_GAP) if stacked else fixed) + sum(widths[i] + len(_GAP) for i in panels[-1])
        if panels[-1] and taken + widths[at] > room:
            panels.append([])
        panels[-1].append(at)
    for number, panel in enumerate(panels):
        shown = [[""] * len(columns[0])] if stacked else [columns[at] for at in labels]
        texts = [
            _GAP.join(cells) for cells in zip(*shown, *(columns[at] for at in panel), strict=True)
        ]
        rule = screen.safe("─") * _width(texts[0]), "dim"
        if number:
            yield "", ""
        if any(table.header):
            yield from ((texts[0].rstrip(), "bold"), rule)
        for row, text in enumerate(texts[1:]):
            if row in table.rules:
                yield rule
            if stacked and (name := _GAP.join(columns[at][row + 1] for at in labels).rstrip()):
                yield name, ""
            yield text.rstrip(), ""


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
