"""Estimates and their intervals, one above the other."""

from msgspec.structs import astuple

from olscli.render.document import Document, Heading, Paragraph, Records
from olscli.render.picture import (
    Layer,
    Picture,
    Rule,
    axis_over,
    chart,
    estimates,
    named_axis,
    reach,
)
from olscli.results import Estimate
from olscli.results.plot import CoefficientPlot

_MOST_IN_LEGEND = 6


def coefficients_document(plot: CoefficientPlot, digits: int) -> Document:
    in_rows, (as_figure,) = chart(_picture(plot, False)), coefficients_pictures(plot)
    return [
        Heading(plot.title),
        in_rows._replace(image=chart(as_figure).image),
        Paragraph(as_figure.caption, "dim", joined=True),
    ]


def coefficients_pictures(plot: CoefficientPlot) -> list[Picture]:
    return [_picture(plot, 1 < len(plot.series) <= _MOST_IN_LEGEND)]


def _picture(plot: CoefficientPlot, legend: bool) -> Picture:
    """With a legend, each term's estimates share its row. Without, each has a row and a name."""
    count, names = len(plot.series), list[str]()
    alone = count > 1 and len(plot.terms) == 1 and not legend  # Then the axis names the term.
    places: list[list[float]] = [[] for _ in plot.series]
    for row, term in enumerate(plot.terms):
        lead = "" if alone else term
        for number, series in enumerate(plot.series):
            if term in series.coefficients:
                shift = (number - (count - 1) / 2) / (count + 2)
                places[number].append(row + shift if legend else len(names))
                names.append(f"{lead}  {series.label}".strip() if count > 1 else term)
                lead = ""
        names += [""] * (count > 1 and term != plot.terms[-1])
    layers = [
        Layer(
            "estimates",
            estimates(at, list(series.coefficients.values())),
            number if 1 < count <= _MOST_IN_LEGEND else None,
            series.label * legend,
        )
        for number, (series, at) in enumerate(zip(plot.series, places, strict=True))
    ]
    return Picture(
        plot.title,
        f"{plot.caption}.",
        named_axis("", plot.terms if legend else names),
        axis_over(
            f"estimate of {plot.terms[0]}" if alone else "estimate",
            [0, *reach(layer.curve for layer in layers)],
        ),
        layers,
        [Rule("y", 0)],
        sideways=True,
    )


def coefficients_records(plot: CoefficientPlot) -> Records:
    return ["series", "term", *Estimate.__struct_fields__[:6]], [
        [series.label, term, *astuple(estimate)[:6]]
        for series in plot.series
        for term, estimate in series.coefficients.items()
    ]
