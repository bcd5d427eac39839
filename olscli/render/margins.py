"""Average marginal effects, and the scale that they are on."""

from collections.abc import Mapping, Sequence

from msgspec.structs import asdict

from olscli.formula.names import factors_of
from olscli.phrases import pairs
from olscli.render.account import details, value_label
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
    first, points = fitted[0], [margin.at for margin in fitted[0].margins]
    shared = points[0] if points and points.count(points[0]) == len(points) else {}
    at = f", at {_pairs(shared, first)}" if shared else ""
    document: Document = [Heading(f"Average marginal effects on {first.y}{at}")]
    for result in results:
        if result.group:
            labelled = first if isinstance(result, Failure) else result
            document.append(Heading(_pairs(result.group, labelled), 3))
        if isinstance(result, Failure):
            document.append(Paragraph(result.error))
        else:
            document += _effects(result, digits, not shared)
    return [*document, *stanza(_legend(first), "dim")]


def _pairs(values: Mapping[str, object], of: Margins) -> str:
    labels = of.value_labels or {}
    return pairs({k: value_label(labels, k, v) if k in labels else v for k, v in values.items()})


def _name(margin: Margin, of: Margins, with_point: bool) -> str:
    name, (base, level) = margin.term, factors_of(margin.term)[0]
    if margin.reference is not None and level is not None:
        name = f"{base}[{value_label(of.value_labels, base, level)}]"
    return f"{name} at {_pairs(margin.at, of)}" if margin.at and with_point else name


def _effects(result: Margins, digits: int, with_points: bool) -> Document:
    rows = {_name(margin, result, with_points): margin for margin in result.margins}
    lines = details(result)
    starts = {m.term.partition("[")[0]: m.reference for m in result.margins if m.reference}
    lines += [f"Changes are from {_pairs(starts, result)}."] if starts else []
    return [estimates_table(rows, result.level, digits, "Variable"), *stanza(lines, "dim")]


def _legend(result: Margins) -> list[str]:
    lines = [
        "Each is a mean over the rows: of the slope for a number, and of the change for a dummy or "
        "a category." + " The weights enter the fit, and not this mean." * bool(result.weights)
    ]
    if result.logarithm:
        plain = result.y.partition("(")[2][:-1]
        lines.append(f"The effects are on {result.y}, not on {plain}: {_SCALES[result.logarithm]}.")
    return lines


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
