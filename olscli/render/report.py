"""A page made of the other commands' layouts."""

from itertools import dropwhile

from olscli.errors import UsageError
from olscli.render.account import details
from olscli.render.check import check_document
from olscli.render.coefficients import coefficients_document
from olscli.render.document import Document, Heading, Paragraph, Records, stanza
from olscli.render.explain import explain_document
from olscli.render.fit import fit_document
from olscli.render.matplotlib_setup import installed
from olscli.render.plot import plot_document
from olscli.render.shape import Shape
from olscli.results.plot import Plot
from olscli.results.report import Report

_NO_FIGURES = (
    "The pictures here are drawn in characters. For figures, install the 'plot' extra: in "
    """olscli's source folder, run pip install ".[plot]", and write the page again."""
)


def report_document(report: Report, digits: int) -> Document:
    fit, account = report.fit, details(report.fit)
    equation, *table = fit_document(fit, Shape(digits))
    assert isinstance(equation, Heading)

    def drawn(*plots: Plot | None) -> Document:
        return [part for plot in plots if plot for part in _lowered(plot_document(plot, digits))]

    def omitted(part: str, lead: str) -> Document:
        return [Paragraph(f"{lead} {report.omitted[part]}")] if part in report.omitted else []

    document: Document = [
        Heading(report.title, 1),
        Paragraph(f"Made from {report.data} by olscli {report.version}, with:", "dim"),
        Paragraph(report.command, "code", joined=True),
        *[Paragraph(_NO_FIGURES, "dim")] * (not installed()),
        Heading("Rows and conventions"),
        *stanza(account),
        *(Paragraph(f"Note: {note.message}") for note in report.notes),
        Heading("The estimates"),
        Paragraph(equation.text),
        *(part for part in table if not (isinstance(part, Paragraph) and part.text in account)),
        *drawn(report.plot),
        *omitted("plot", "There is no picture of the fit."),
    ]
    if report.coefficients:
        document += _lowered(coefficients_document(report.coefficients, digits))
    meaning = _body(explain_document(fit, digits))
    work = list(dropwhile(lambda part: not isinstance(part, Heading), meaning))
    return [
        *document,
        Heading("What they mean"),
        *meaning[: len(meaning) - len(work)],
        Heading("The checks"),
        *(_body(check_document(report.check, digits)) if report.check else []),
        *omitted("check", "They were not run."),
        *drawn(report.residuals, report.qq),
        *work,
    ]


def _body(document: Document) -> Document:
    """Without the equation and the small print below it, which the page has given already."""
    return list(dropwhile(lambda part: isinstance(part, Paragraph) and part.joined, document[1:]))


def _lowered(document: Document) -> Document:
    return [Heading(part.text, 3) if isinstance(part, Heading) else part for part in document]


def report_records(report: Report) -> Records:
    raise UsageError("A report is a page, not a table. For the coefficients as CSV, use fit.")
