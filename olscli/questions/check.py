"""`check`: tests of the assumptions, and the rows with the most influence."""

import math
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError
from olscli.estimation.model import Model, estimate
from olscli.estimation.study import open_study, recounted
from olscli.estimation.time_order import in_time_order
from olscli.estimation.variance import leverage, variance_of
from olscli.questions import auxiliary
from olscli.questions.findings import findings
from olscli.questions.fit import single_fit
from olscli.reading.table import id_array
from olscli.results import SCHEMA_VERSION, Checkup, Estimate, Influence, Note, Test
from olscli.sampling.blocks import Block, narrowed
from olscli.spec import Data, Inference, Spec
from olscli.stats import diagnostics, inference
from olscli.stats.arrays import Floats, Ints, diagonal, ratio
from olscli.stats.distributions import chi2_tail

_EXACT_CELLS = 2_000_000
_WITHIN = (
    "With fixed effects, VIF is within the effects and Durbin-Watson's p is approximate. "
    "Leverage counts only the effect with the most levels."
)


class Residuals(NamedTuple):
    """A mergeable summary of √w·û over consecutive rows."""

    powers: Floats  # Σu, Σu², Σu³, Σu⁴
    steps: float  # Σ(u − previous u)²
    first: float
    last: float
    ids: Ints  # of the rows that stand out
    measures: Floats  # their Cook's distance, leverage and studentized residual

    def merge(self, other: "Residuals") -> "Residuals":
        return Residuals(
            self.powers + other.powers,
            self.steps + other.steps + (other.first - self.last) ** 2,
            self.first,
            other.last,
            np.append(self.ids, other.ids),
            np.append(self.measures, other.measures, axis=1),
        )


def check(data: Data, spec: Spec, top: int) -> Checkup:
    model = estimate(open_study(data, [spec], keep=True))
    variance = variance_of(model)
    fit = single_fit(model, variance)
    if model.df[0] < 1:
        raise DataError(
            "There are as many coefficients as rows, so there are no residuals to check."
        )
    summary, durbin_watson = _residuals(model, top)
    statistic, skewness, kurtosis = diagnostics.jarque_bera(fit["n"], summary.powers)
    white, white_is_full = auxiliary.white(model)
    tests = {
        "reset": auxiliary.reset(model),
        "durbin_watson": durbin_watson,
        "breusch_pagan": auxiliary.breusch_pagan(model),
        "white": white,
        "jarque_bera": Test(statistic=statistic, p=chi2_tail(statistic, 2), df=[2]),
    }
    rows = _influential(model, summary)
    notes = fit["notes"] + [Note(code="within", message=_WITHIN)] * bool(model.absorbed)
    if not white_is_full:
        message = "With this many terms, White's test uses the fitted values and their squares."
        notes.append(Note(code="white_special", message=message))
    errors = {
        name: variance if kind == variance.kind else variance_of(model, Inference(kind))
        for name, kind in (("classical", "classical"), ("robust", "hc1"))
    }
    variances = {
        name: inference.coefficients(model.solution, e.covariance)[1][0]
        for name, e in errors.items()
    }
    slopes = np.flatnonzero(model.solution.kept[0, 1:]) + 1
    names = model.design.names
    result = Checkup(
        schema_version=SCHEMA_VERSION,
        fit=fit,
        tests=tests,
        vif={
            names[at]: float(value) for at, value in zip(slopes, _vif(model)[slopes], strict=True)
        },
        std_errors={
            names[at]: {name: math.sqrt(values[at]) for name, values in variances.items()}
            for at in (slopes if len(slopes) else [0])
        },
        influential=[row for _, row in rows[:top]],
        without_top=_without(model, rows[0][0]) if rows else None,
        findings=[],
        notes=notes,
    )
    result["findings"] = findings(model, result, [row for _, row in rows], skewness, kurtosis)
    return result


def _residuals(model: Model, top: int) -> tuple[Residuals, Test]:
    equation, n, width = model.equation, int(model.census.n[0]), model.design.shape[1]
    ssr, k, df = float(model.solution.ssr[0]), int(model.k[0]), int(model.df[0])

    def summarise(block: Block) -> Residuals:
        rows = equation.rows(block)
        u = rows.dot(equation.solution.residual) * (ssr > 0)
        u = u if block.weights is None else u * np.sqrt(block.weights)
        hat, squares, steps = leverage(equation, block, rows), u * u, np.diff(u)
        # The largest Cook's distances, leverage and studentized residual, up to constants.
        spare = np.maximum(1 - hat, 1e-300)
        removed = squares / spare
        count = min(top, len(u))
        picks = np.argpartition(removed * hat / np.maximum(spare, 1e-8), -count)[-count:]
        picks = np.unique([*picks, hat.argmax(), (removed * (spare > 1e-10)).argmax()])
        cook, studentized = diagnostics.influence(u[picks], hat[picks], ssr, k, df)
        powers = np.array([u.sum(), squares.sum(), squares @ u, squares @ squares])
        measures = np.array([cook, np.minimum(hat[picks], 1), studentized])
        return Residuals(
            powers, float(steps @ steps), u[0], u[-1], id_array(block.ids)[picks], measures
        )

    blocks = in_time_order(model)
    summary = narrowed(blocks, width).map(summarise).reduce(Residuals.merge)
    statistic, basis = float(ratio(summary.steps, summary.powers[1])), None
    if n * width < _EXACT_CELLS and not model.absorbed:
        whitener = model.solution.whitener[:, model.solution.kept[0]]
        parts = [equation.rows(block).weighted().transformed(whitener).dense for block in blocks]
        basis = np.concatenate(parts, axis=1)
    p = diagnostics.durbin_watson_p(statistic, n, basis) if ssr else math.nan
    return summary, Test(statistic=statistic, p=p)


def _influential(model: Model, summary: Residuals) -> list[tuple[int, Influence]]:
    """By Cook's distance, largest first. A row of leverage 1 has none, and outranks them all."""
    if not model.solution.ssr[0]:
        return []
    cook, hat, studentized = summary.measures.tolist()
    rows = []
    for at in np.lexsort((summary.ids, -np.nan_to_num(cook, nan=np.inf))).tolist():
        row_id = int(summary.ids[at])
        source = model.study.dataset.source_of(row_id)
        line = row_id - source.first_id
        several = len(model.study.dataset.sources) > 1
        row = Influence(
            line=line,
            file=source.name,
            place=source.place(row_id) if several else f"{source.unit} {line}",
            cooks_distance=cook[at],
            leverage=hat[at],
            studentized_residual=studentized[at],
        )
        rows.append((row_id, row))
    return rows


def _vif(model: Model) -> Floats:
    moments = model.moments
    squares = diagonal(moments.about(model.solution.anchor).gram.high)
    return (
        diagonal(model.solution.bread) * (moments.variation() if model.used[0, 0] else squares)
    )[0]


def _without(model: Model, row_id: int) -> dict[str, Estimate] | None:
    """The coefficients with one row left out; None if there can be none."""
    study = model.study
    blocks = study.blocks.flat_map(
        lambda block: block.kept(id_array(block.ids) != row_id) if row_id in block.ids else [block]
    )
    rest = study._replace(
        blocks=blocks, sample=study.sample._replace(moments=[]), keys=recounted(study.keys, blocks)
    )
    try:
        refit = estimate(rest)
        return single_fit(refit, variance_of(refit))["coefficients"]
    except DataError:
        return None
