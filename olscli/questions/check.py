"""`check`: tests of the assumptions, and the rows with the most influence."""

import math
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from olscli.errors import DataError
from olscli.estimation.covariances.classical import Classical
from olscli.estimation.covariances.heteroskedastic import Heteroskedastic
from olscli.estimation.estimate import estimate
from olscli.estimation.fit import Fit
from olscli.estimation.samples import expanded, recounted
from olscli.estimation.time_order import in_time_order
from olscli.questions import auxiliary
from olscli.questions.findings import findings
from olscli.questions.summary import summary_of
from olscli.reading.table import id_array
from olscli.results import Estimate, Note
from olscli.results.check import Checkup, Influence, Test
from olscli.sampling.blocks import Block, narrowed
from olscli.sampling.sample import Sample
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


def check(fit: Fit, sample: Sample, top: int) -> Checkup:
    described, sample = summary_of(fit, sample), expanded(sample)
    if fit.df[0] < 1:
        raise DataError(
            "There are as many coefficients as rows, so there are no residuals to check."
        )
    summary, durbin_watson = _residuals(fit, sample, top)
    statistic, skewness, kurtosis = diagnostics.jarque_bera(described.n, summary.powers)
    white, white_is_full = auxiliary.white(fit, sample)
    tests = {
        "reset": auxiliary.reset(fit, sample),
        "durbin_watson": durbin_watson,
        "breusch_pagan": auxiliary.breusch_pagan(fit, sample),
        "white": white,
        "jarque_bera": Test(statistic=statistic, p=chi2_tail(statistic, 2), df=[2]),
    }
    rows = _influential(fit, sample, summary)
    notes = described.notes + [Note(code="within", message=_WITHIN)] * bool(fit.absorbed)
    if not white_is_full:
        message = "With this many terms, White's test uses the fitted values and their squares."
        notes.append(Note(code="white_special", message=message))
    variances = {
        name: inference.variances(
            fit.solution, errors.of(fit.equation, fit.model, sample).covariance
        )[0]
        for name, errors in (
            ("classical", Classical("classical")),
            ("robust", Heteroskedastic("hc1")),
        )
    }
    slopes = np.flatnonzero(fit.solution.kept[0, 1:]) + 1
    names = fit.design.names
    result = Checkup(
        fit=described,
        tests=tests,
        vif={names[at]: float(value) for at, value in zip(slopes, _vif(fit)[slopes], strict=True)},
        std_errors={
            names[at]: {name: math.sqrt(values[at]) for name, values in variances.items()}
            for at in (slopes if len(slopes) else [0])
        },
        influential=[row for _, row in rows[:top]],
        without_top=_without(fit, sample, rows[0][0]) if rows else None,
        findings=[],
        notes=notes,
    )
    found = findings(fit, sample, result, [row for _, row in rows], skewness, kurtosis)
    return replace(result, findings=found)


def _residuals(fit: Fit, sample: Sample, top: int) -> tuple[Residuals, Test]:
    equation, n, width = fit.equation, int(fit.n[0]), fit.design.shape[1]
    ssr, k, df = float(fit.solution.ssr[0]), int(fit.equation.k[0]), int(fit.df[0])

    def summarise(block: Block) -> Residuals:
        rows = equation.rows(block)
        u = rows.dot(equation.solution.residual) * (ssr > 0)
        u = u if block.weights is None else u * np.sqrt(block.weights)
        hat, squares, steps = equation.leverage(block, rows), u * u, np.diff(u)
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

    blocks, repeats = in_time_order(fit.model, sample)
    fit.failing(repeats)
    summary = narrowed(blocks, width).map(summarise).reduce(Residuals.merge)
    statistic, basis = float(ratio(summary.steps, summary.powers[1])), None
    if n * width < _EXACT_CELLS and not fit.absorbed:
        whitener = fit.solution.whitener[:, fit.solution.kept[0]]
        parts = [equation.rows(block).weighted().transformed(whitener).dense for block in blocks]
        basis = np.concatenate(parts, axis=1)
    p = diagnostics.durbin_watson_p(statistic, n, basis) if ssr else math.nan
    return summary, Test(statistic=statistic, p=p)


def _influential(fit: Fit, sample: Sample, summary: Residuals) -> list[tuple[int, Influence]]:
    """By Cook's distance, largest first. A row of leverage 1 has none, and outranks them all."""
    if not fit.solution.ssr[0]:
        return []
    cook, hat, studentized = summary.measures.tolist()
    rows = []
    for at in np.lexsort((summary.ids, -np.nan_to_num(cook, nan=np.inf))).tolist():
        row_id = int(summary.ids[at])
        source = sample.dataset.source_of(row_id)
        line = row_id - source.first_id
        several = len(sample.dataset.sources) > 1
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


def _vif(fit: Fit) -> Floats:
    moments = fit.products.moments
    squares = diagonal(moments.about(fit.solution.anchor).gram.high)
    return (diagonal(fit.solution.bread) * (moments.variation() if fit.used[0, 0] else squares))[0]


def _without(fit: Fit, sample: Sample, row_id: int) -> dict[str, Estimate] | None:
    """The coefficients with one row left out; None if there can be none."""
    blocks = sample.blocks.flat_map(
        lambda block: block.kept(id_array(block.ids) != row_id) if row_id in block.ids else [block]
    )
    rest = recounted(sample, blocks)
    try:
        return summary_of(estimate(fit.model, rest), rest).coefficients
    except DataError:
        return None
