"""One pass over the residuals in order: their shape, their steps, and the rows that stand out."""

import math
from typing import NamedTuple

import numpy as np

from olscli.errors import DataError
from olscli.estimation.estimate import estimate
from olscli.estimation.fit import Fit
from olscli.estimation.samples import recounted
from olscli.estimation.time_order import in_time_order
from olscli.questions.summary import summary_of
from olscli.reading.table import id_array
from olscli.results import Estimate
from olscli.results.check import Influence, Test
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.stats import diagnostics
from olscli.stats.arrays import Floats, Ints, ratio

_EXACT_CELLS = 2_000_000


class Residuals(NamedTuple):
    """A mergeable summary of √w·û over consecutive rows."""

    powers: Floats  # Σu, Σu², Σu³, Σu⁴
    steps: float  # Σ(u − previous u)², within units
    pairs: int  # the number of those steps
    first: tuple[float, int]  # u, and its unit
    last: tuple[float, int]
    ids: Ints  # of the rows that stand out
    measures: Floats  # their Cook's distance, leverage and studentized residual

    def merge(self, other: "Residuals") -> "Residuals":
        joined = self.last[1] == other.first[1]
        return Residuals(
            self.powers + other.powers,
            self.steps + other.steps + joined * (other.first[0] - self.last[0]) ** 2,
            self.pairs + other.pairs + joined,
            self.first,
            other.last,
            np.append(self.ids, other.ids),
            np.append(self.measures, other.measures, axis=1),
        )


def residuals_of(fit: Fit, sample: Sample, top: int) -> tuple[Residuals, Test]:
    """The summary, and the Durbin-Watson test."""
    equation, n, width, unit = fit.equation, int(fit.n[0]), fit.design.shape[1], fit.model.unit
    ssr, k, df = float(fit.solution.ssr[0]), int(fit.equation.k[0]), int(fit.df[0])

    leverage = equation.sparse_leverage()

    def units(block: Block) -> Ints:
        return np.zeros(len(block.ids), np.int8) if unit is None else block.codes[unit]

    def summarise(block: Block) -> Residuals:
        rows = equation.sparse_rows(block)
        u = equation.residuals(block, rows) * (ssr > 0)
        u = u if block.weights is None else u * np.sqrt(block.weights)
        hat, squares, own = leverage(block, rows), u * u, units(block)
        steps = np.diff(u) if unit is None else np.diff(u)[np.diff(own) == 0]
        # The largest Cook's distances, leverage and studentized residual, up to constants.
        spare = np.maximum(1 - hat, 1e-300)
        removed = squares / spare
        count = min(top, len(u))
        picks = np.argpartition(removed * hat / np.maximum(spare, 1e-8), -count)[-count:]
        picks = np.unique([*picks, hat.argmax(), (removed * (spare > 1e-10)).argmax()])
        cook, studentized = diagnostics.influence(u[picks], hat[picks], ssr, k, df)
        powers = np.array([u.sum(), squares.sum(), squares @ u, squares @ squares])
        measures = np.array([cook, np.minimum(hat[picks], 1), studentized])
        first, last = ((float(u[at]), int(own[at])) for at in (0, -1))
        ids = id_array(block.ids)[picks]
        return Residuals(powers, float(steps @ steps), len(steps), first, last, ids, measures)

    blocks, repeats = in_time_order(fit.model, sample)
    found = equation.sized(blocks, sparse=True).map(summarise).reduce(Residuals.merge)
    if repeats or not (ssr and found.pairs):
        return found, Test(math.nan, math.nan)
    statistic = float(ratio(found.steps, found.powers[1]))
    if n * width < _EXACT_CELLS and not fit.absorbed:
        whitener = fit.solution.whitener[:, fit.solution.kept[0]]
        parts = [equation.rows(block).weighted().transformed(whitener).dense for block in blocks]
        joined = np.diff(np.concatenate(list(map(units, blocks)))) == 0
        p = diagnostics.durbin_watson_p(statistic, np.concatenate(parts, axis=1), joined)
    else:
        within = unit is not None and unit in fit.model.absorb.values()
        p = diagnostics.rough_durbin_watson_p(statistic, n, found.pairs, within)
    return found, Test(statistic, p)


def influential(fit: Fit, sample: Sample, summary: Residuals) -> list[tuple[int, Influence]]:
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


def without(fit: Fit, sample: Sample, row_id: int) -> dict[str, Estimate] | None:
    """The coefficients with one row, or one copy of it, left out; None if there can be none."""

    def less(block: Block) -> list[Block]:
        if row_id not in block.ids:
            return [block]
        chosen = id_array(block.ids) == row_id
        if block.counts is None or block.weights is None:
            return block.kept(~chosen)
        counts = block.counts - chosen
        weights = block.weights * counts / block.counts
        return block._replace(counts=counts, weights=weights).kept(counts > 0)

    rest = recounted(sample, sample.blocks.flat_map(less))
    try:
        return summary_of(estimate(fit.model, rest), rest).coefficients
    except DataError:
        return None
