"""Average marginal effects, and the scale that they are on."""

from collections.abc import Sequence

from msgspec.structs import asdict

from olscli.render.account import details
from olscli.render.document import Document, Heading, Paragraph, Records, stanza
from olscli.render.fit import estimates_table
from olscli.results.fit import Failure
from olscli.results.margins import Margin, Margins

_MEASURES = ["estimate", "std_error", "t", "p", "ci_low", "ci_high"]
_SCALES = {
    "log": "0.05 is about 5% more",
    "log2": "1 is a doubling",
    "log10": "1 is ten times as much",
    "log1p": "0.05 is about 5% more only where it is far above 1",
    "asinh": "0.05 is about 5% more only where it is far above 1",
}


def margins_document(result: Margins, digits: int) -> Document:
    return margins_list_document([result], digits)


def margins_list_document(results: Sequence[Margins | Failure], digits: int) -> Document:
    fitted = [result for result in results if isinstance(result, Margins)]
    document: Document = [Heading(f"Average marginal effects on {fitted[0].y}")]
    for result in results:
        if result.group:
            document.append(Heading(_pairs(result.group), 3))
        if isinstance(result, Failure):
            document.append(Paragraph(result.error))
        else:
            document += _effects(result, digits)
    return [*document, *stanza(_legend(fitted), "dim")]


def _pairs(values: dict[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def _effects(result: Margins, digits: int) -> Document:
    rows = {f"{m.term}{f' at {_pairs(m.at)}' if m.at else ''}": m for m in result.margins}
    table = estimates_table(rows, result.level, digits, "Variable")
    return [table, *stanza(details(result), "dim")]


def _legend(results: list[Margins]) -> list[str]:
    first, margins = results[0], [margin for result in results for margin in result.margins]
    starts = dict.fromkeys(f"{_variable(m)} = {m.reference}" for m in margins if m.reference)
    kinds = ["slopes, for one unit of the variable"] * any(not m.reference for m in margins)
    kinds += [f"changes from {', '.join(starts)}"] * bool(starts)
    lines = [
        f"{'Weighted means' if first.weights else 'Means'} over the rows of {', and '.join(kinds)}."
    ]
    if first.logarithm:
        plain = first.y.partition("(")[2][:-1]
        lines.append(f"The effects are on {first.y}, not on {plain}: {_SCALES[first.logarithm]}.")
    return lines


def _variable(margin: Margin) -> str:
    return margin.term.partition("[")[0]


def margins_records(result: Margins | Sequence[Margins | Failure]) -> Records:
    results = result if isinstance(result, Sequence) else [result]
    margins = [m for each in results if isinstance(each, Margins) for m in each.margins]
    keys, at = list(results[0].group or {}), list(dict.fromkeys(n for m in margins for n in m.at))
    measures = [*_MEASURES, *["df"] * any(m.df is not None for m in margins)]
    rows: list[list[object]] = []
    for each in results:
        labels = (each.group or {}).values()
        if isinstance(each, Failure):
            rows.append([*labels, *[None] * (2 + len(at) + len(measures)), each.n, each.error])
            continue
        for m in each.margins:
            cells = m.term, m.reference, *map(m.at.get, at), *map(asdict(m).get, measures), each.n
            rows.append([*labels, *cells, *[None] * bool(keys)])
    header = [*keys, "term", "reference", *(f"at_{name}" for name in at), *measures, "n"]
    return header + ["error"] * bool(keys), rows
