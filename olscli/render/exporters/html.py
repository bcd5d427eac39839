"""HTML that runs nothing and fetches nothing: a whole page, or a fragment for a notebook."""

from collections.abc import Iterator
from html import escape

from olscli.render.document import Chart, Document, Heading, Paragraph, Part, Table
from olscli.render.exporters.alignment import Cell, aligned
from olscli.render.terminal import printable

# Scoped, and without colours of its own, so that it suits a notebook's light or dark theme.
_STYLE = """\
.olscli h1 { font-size: 1.6em; line-height: 1.2 }
.olscli h2 { font-size: 1.15em; margin: 1.6em 0 .5em }
.olscli h3 { font-size: 1em; margin: 1.4em 0 .4em }
.olscli h1, .olscli h2, .olscli h3, .olscli p { overflow-wrap: anywhere }
.olscli p { margin: .9em 0 0; white-space: pre-wrap }
.olscli p.joined { margin-top: .15em }
.olscli .dim, .olscli tfoot { font-size: .87em; opacity: .8 }
.olscli .code { font: .87em ui-monospace, monospace }
.olscli .scroll, .olscli pre { overflow-x: auto; margin: 1em 0 }
.olscli pre { font-size: .8em; line-height: 1.15 }
.olscli table { border-collapse: collapse; font-variant-numeric: tabular-nums; table-layout: auto }
.olscli caption { caption-side: top; font-weight: bold; text-align: left; padding-bottom: .4em }
.olscli tr { background: none !important }
.olscli th, .olscli td { padding: .12em .6em; text-align: center; vertical-align: baseline }
.olscli td { white-space: nowrap }
.olscli td::before { content: attr(data-before); visibility: hidden }
.olscli td::after { content: attr(data-after); visibility: hidden }
.olscli .text, .olscli tfoot td { text-align: left; white-space: normal }
.olscli thead th { vertical-align: bottom }
.olscli tbody th { font-weight: normal }
.olscli thead, .olscli tbody { border: solid; border-width: 2px 0 }
.olscli thead { border-bottom-width: 1px }
.olscli thead + tbody, .olscli tr.rule { border-top: 1px solid }
.olscli tfoot td { padding-top: .5em }
.olscli tfoot div { width: 0; min-width: max(100%, 18em) }
.olscli figure { margin: 1em 0 0 }
.olscli svg { max-width: 100%; height: auto }
"""
_PAGE_STYLE = """\
body { font: 16px/1.45 system-ui, sans-serif; max-width: 54em; margin: 2em auto; padding: 0 1em }
@media (max-width: 36em) {
  body { margin: 1em auto }
  .olscli table { font-size: .85em }
  .olscli th, .olscli td { padding-inline: .35em }
  .olscli tbody th { overflow-wrap: anywhere; min-width: 6em }
  .olscli .prose th, .olscli .prose td { display: inline-block; vertical-align: top }
  .olscli .prose th { font-weight: bold }
  .olscli .prose td { display: block; padding-bottom: .6em }
}
@media print {
  body { font-size: 10pt; max-width: none; margin: 0 }
  .olscli .scroll, .olscli pre { overflow: visible }
  .olscli tfoot { display: table-row-group }
  h1, h2, h3, caption, figure { break-after: avoid }
  tr, figure, .short { break-inside: avoid }
}
"""


def export(document: Document) -> str:
    """A whole page, named after its first heading or caption."""
    titles = (
        part.caption if isinstance(part, Table) else part.text
        for part in document
        if isinstance(part, Heading | Table)
    )
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{_escaped(next(filter(None, titles), 'olscli'))}</title>\n"
        f"<style>\n{_STYLE}{_PAGE_STYLE}</style>\n</head>\n"
        f"<body>\n{_body(document)}</body>\n</html>\n"
    )


def fragment(document: Document) -> str:
    return f"<style>\n{_STYLE}</style>\n{_body(document)}"


def _body(document: Document) -> str:
    # The other classes stop a notebook from reading a pair of dollar signs as mathematics.
    opening = '<div class="olscli tex2jax_ignore mathjax_ignore">'
    return "\n".join([opening, *map(_part, document), "</div>\n"])


def _part(part: Part) -> str:
    match part:
        case Heading(text, level):
            return f"<h{level}>{_escaped(text)}</h{level}>"
        case Paragraph(text, style, indent, joined):
            attributes = {
                "class": f"{style} {'joined' * joined}".strip(),
                "style": f"margin-left: {indent}ch" * bool(indent),
            }
            return f"{_opening('p', attributes)}{_escaped(text)}</p>"
        case Chart(draw, image):
            if svg := image("svg"):
                return f"<figure>{svg.decode()}</figure>"
            return f"<pre>{escape(draw(80, False, False))}</pre>"
        case Table():
            return "\n".join(_table(part))


def _table(table: Table) -> Iterator[str]:
    def cell(at: int, content: Cell, scope: str) -> str:
        tag = "th" if scope else "td"
        attributes = {
            "scope": scope,
            "class": "text" * table.is_text(at),
            "data-before": content.before,
            "data-after": content.after,
        }
        return f"{_opening(tag, attributes)}{_escaped(content.text)}</{tag}>"

    yield f'<div class="scroll{" short" * (len(table.rows) < 40)}">'
    yield _opening("table", {"class": "prose" * table.prose})
    if table.caption:
        yield f"<caption>{_escaped(table.caption)}</caption>"
    if any(table.header):
        heads = (cell(at, Cell(text), "col") for at, text in enumerate(table.header))
        yield f"<thead><tr>{''.join(heads)}</tr></thead>"
    yield "<tbody>"
    for index, row in enumerate(aligned(table)):
        cells = (cell(at, content, "row" * (at < table.labels)) for at, content in enumerate(row))
        yield f"{_opening('tr', {'class': 'rule' * (index in table.rules)})}{''.join(cells)}</tr>"
    yield "</tbody>"
    if table.notes:
        notes = "".join(f"<div>{_escaped(note)}</div>" for note in table.notes)
        yield f'<tfoot><tr><td colspan="{len(table.header)}">{notes}</td></tr></tfoot>'
    yield "</table>\n</div>"


def _opening(tag: str, attributes: dict[str, str]) -> str:
    given = (f' {name}="{escape(value)}"' for name, value in attributes.items() if value)
    return f"<{tag}{''.join(given)}>"


def _escaped(text: str) -> str:
    return escape(printable(text), quote=False)
