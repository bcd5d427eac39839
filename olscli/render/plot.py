"""A picture in the terminal, and its points."""

from olscli.render.charts import chart, padded
from olscli.render.document import Document, Heading, Paragraph, Records
from olscli.results.plot import Plot


def plot_document(plot: Plot, digits: int) -> Document:
    points, line = plot.points, plot.line
    limits = padded("x", points.x + line.x) | padded("y", points.y + line.y)
    return [
        Heading(plot.title),
        chart([line, points], [True, False], 17, "·o", **limits),
        Paragraph(
            f"Up: {plot.y_label}. Across: {plot.x_label}. Line: {plot.caption}.",
            "dim",
            joined=True,
        ),
    ]


def plot_records(plot: Plot) -> Records:
    points = plot.points
    counts = points.count or [1] * len(points.x)
    return ["x", "y", "count"], [list(row) for row in zip(points.x, points.y, counts, strict=True)]
