"""`plot --kind coefficients`: the estimates and intervals of several models, outcomes or groups."""

import math
from collections.abc import Sequence

from olscli.errors import DataError, UsageError
from olscli.estimation.fit import Fit
from olscli.phrases import counted, listed, pairs, percent, quoted
from olscli.questions.naming import Naming
from olscli.questions.summary import summaries
from olscli.results import INTERCEPT, Note, distinct_notes
from olscli.results.fit import Failure
from olscli.results.plot import CoefficientPlot, Series
from olscli.sampling.sample import Sample

MOST_ESTIMATES = 300


def coefficient_plot(
    fits: Sequence[tuple[Fit, Sample]], asked: Sequence[str], title: str | None
) -> CoefficientPlot:
    _check_size(sum(int((fit.n > 0).sum()) - len(fit.failures) for fit, _ in fits), "fit")
    outcomes = list(dict.fromkeys(fit.model.y.name for fit, _ in fits))
    series, notes = list[Series](), list[Note]()
    spelt: dict[object, str] = {}  # a:b in one model is b:a in another
    for number, (fit, sample) in enumerate(fits, 1):
        model = [f"({number})"] * (len(outcomes) < len(fits)) + [fit.model.y.name] * bool(
            outcomes[1:]
        )
        for found in summaries(fit, sample):
            label = " ".join(filter(None, [*model, pairs(found.group or {})])) or outcomes[0]
            if isinstance(found, Failure):
                notes.append(left_out(label, found))
                continue
            estimates = {
                spelt.setdefault(frozenset(name.split(":")), name): estimate
                for name, estimate in found.coefficients.items()
                if not math.isnan(estimate.estimate)
            }
            series.append(Series(label, found.n, estimates))
            notes += found.notes
    terms = _chosen(list(dict.fromkeys(name for s in series for name in s.coefficients)), asked)
    series = [
        Series(
            s.label, s.n, {name: s.coefficients[name] for name in terms if name in s.coefficients}
        )
        for s in series
    ]
    _check_size(sum(len(s.coefficients) for s in series), "estimate")
    level, sizes = fits[0][0].model.spec.level, sorted({s.n for s in series})
    rows = " to ".join(f"{n:,}" for n in dict.fromkeys([sizes[0], sizes[-1]]))
    unknown = any(math.isnan(e.ci_low) for s in series for e in s.coefficients.values())
    return CoefficientPlot(
        kind="coefficients",
        title=f"Coefficients for {', '.join(outcomes)}" if title is None else title,
        caption=f"Estimates and {percent(level, 6)} intervals"
        f"{', where there is a standard error' * unknown}; n = {rows}",
        level=level,
        terms=terms,
        series=series,
        notes=distinct_notes(notes),
    )


def left_out(label: str, failure: Failure) -> Note:
    return Note("group_failed", f"{label} is not drawn. {failure.error}")


def _chosen(names: list[str], asked: Sequence[str]) -> list[str]:
    """Unless asked for, the intercept is left out: it is seldom on the scale of the slopes."""
    naming, chosen = Naming(names), []
    for text in asked:
        if not (found := [name] if (name := naming.find(text)) else naming.dummies(text)):
            raise DataError(
                f"No model has an estimate of {quoted(text)}. There are {listed(names)}."
            )
        chosen += found
    return list(dict.fromkeys(chosen)) or [name for name in names if name != INTERCEPT] or names


def _check_size(count: int, noun: str) -> None:
    if count > MOST_ESTIMATES:
        raise UsageError(
            f"There are {counted(count, noun)}, and a picture holds {MOST_ESTIMATES}. Choose "
            "terms with --term, or groups with --where."
        )
