"""Markdown with pipe tables, as GitHub and pandoc read it."""

import re
from collections.abc import Iterator, Sequence

from olscli.render.document import Chart, Document, Heading, Paragraph, Table
from olscli.render.terminal import printable

_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#]|^[-+](?= )|(?<=:)/(?=/)")
_MAYBE_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#/ ]")


def export(document: Document) -> str:
    return "\n\n".join(_blocks(document)) + "\n"


def _blocks(document: Document) -> Iterator[str]:
    for part in document:
        match part:
            case Heading(text, 1):
                yield f"# {_escaped(text)}"
            case Paragraph(text, "code"):
                yield f"    {printable(text)}"
            case Heading(text):
                yield f"**{_escaped(text)}**"
            case Paragraph(text):
                yield _escaped(text)
            case Chart(draw):
                yield f"```\n{draw(80, False, False)}\n```"
            case Table():
                if part.caption:
                    yield f"**{_escaped(part.caption)}**"
                sides = [":--" if part.is_text(at) else "--:" for at in range(len(part.header))]
                yield "\n".join([_row(part.header), _row(sides), *map(_row, part.rows)])
                yield from map(_escaped, part.notes)


def _row(cells: Sequence[str]) -> str:
    whole = "".join(cells)
    plain = whole.isprintable() and not _MAYBE_SYNTAX.search(whole)  # as most rows are
    return f"| {' | '.join(cells if plain else map(_escaped, cells))} |"


def _escaped(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", printable(text).replace("\u00a0", " "))
