"""`report`: the other questions, all asked of one fit."""

from olscli import __version__
from olscli.errors import DataError, UsageError
from olscli.estimation.fit import Fit
from olscli.questions.check import check
from olscli.questions.coefficients import coefficient_plot
from olscli.questions.explain import explain
from olscli.questions.plot import plots
from olscli.results import distinct_notes
from olscli.results.plot import Plot
from olscli.results.report import Report
from olscli.sampling.sample import Sample

_INFLUENTIAL = 3
_MOST_SLOPES = 30  # in the picture of the coefficients


def report(fit: Fit, sample: Sample, command: str, title: str | None, term: str | None) -> Report:
    """A part that does not hold for this model is left out, and the page says why."""

    def plot(kind: str, term: str | None = None) -> Plot:
        (found,) = plots(fit, sample, kind, term)
        assert isinstance(found, Plot)
        return found

    picture, checkup, omitted = None, None, {}
    try:
        picture = plot("scatter", term) if fit.model.terms or term else None
    except (DataError, UsageError) as error:
        if term:
            raise
        omitted["plot"] = str(error)
    try:
        checkup = check(fit, sample, _INFLUENTIAL)
    except (DataError, UsageError) as error:
        omitted["check"] = str(error)
    explanation, several = explain(fit, sample), 1 < fit.slopes[0] <= _MOST_SLOPES
    parts = [part for part in (explanation, picture, checkup) if part]
    return Report(
        title=title or f"Regression of {_model(fit)}",
        command=command,
        version=__version__,
        data=sample.dataset.name,
        fit=explanation,
        plot=picture,
        coefficients=coefficient_plot([(fit, sample)], (), None) if several else None,
        check=checkup,
        residuals=plot("residuals") if checkup else None,
        qq=plot("qq") if checkup else None,
        omitted=omitted,
        notes=distinct_notes(note for part in parts for note in part.notes),
    )


def _model(fit: Fit) -> str:
    names = fit.model.columns or ["a constant"]
    *first, last = names if len(names) < 5 else [*names[:3], f"{len(names) - 3} more"]
    return f"{fit.model.y.name} on {', '.join(first)}{' and ' * bool(first)}{last}"
