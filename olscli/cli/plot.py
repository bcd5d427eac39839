from typing import Annotated, Literal

from olscli.cli import destination
from olscli.cli import options as o
from olscli.cli.messages import report
from olscli.cli.output import FIGURE_FORMATS
from olscli.cli.progress import progress
from olscli.cli.request import (
    data_of,
    output_of,
    refuse_if,
    spec_of,
)
from olscli.render import figures
from olscli.render.charts import plot_document, plot_records


@o.grouped
def plot(
    files: o.Files = None,
    *,
    kind: Annotated[
        Literal["scatter", "means", "residuals", "qq"],
        o.option("Plot", "--kind", "KIND", "scatter, means (binned E(y|x)), residuals or qq."),
    ] = "scatter",
    term: Annotated[
        str | None, o.option("Plot", "--term", "TERM", "The term to draw; the first unless given.")
    ] = None,
    bins: Annotated[
        int | None,
        o.option("Plot", "--bins", "N", "Bins for --kind means; 20 unless given.", min=2, max=1000),
    ] = None,
    model: o.ModelOptions,
    reading: o.InputOptions,
    writing: o.OutputOptions,
) -> None:
    """Draw the fit in the terminal, or as a PNG, SVG or PDF figure.

    \b
      olscli plot wages.csv --y wage --x educ --log-y
      olscli plot wages.csv --y wage --x educ --kind residuals
      olscli plot wages.csv --y wage --x educ --x exper -o fit.png
    """
    spec, data = spec_of(model), data_of(files, reading)
    output = output_of(writing, data.paths, ("table", "json", "csv", *FIGURE_FORMATS))
    refuse_if(bins and kind != "means", "--bins is for --kind means.")
    refuse_if(term and kind in ("residuals", "qq"), "--term is for --kind scatter or means.")
    refuse_if(writing.digits, "--digits is for tables, and a plot has none.")
    if output.format in FIGURE_FORMATS:
        figures.require()
    with progress():
        from olscli.questions import plot as analysis

        result = analysis.plot(data, spec, kind, term, bins or 20)
    if output.format not in FIGURE_FORMATS:
        return output.emit(result, result["notes"], lambda r, _: plot_document(r), plot_records)
    with destination.writing(output.path) as stream:
        figures.write_plot(result, stream, output.format)
    return report(result["notes"])
