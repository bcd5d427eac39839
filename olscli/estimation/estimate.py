"""From models and their sample to fits."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Any

import numpy as np

from olscli.errors import DataError
from olscli.estimation.covariances import errors_of
from olscli.estimation.design import Design
from olscli.estimation.equation import Equation, Products, products_of
from olscli.estimation.fit import Counts, Fit, first_failures, where
from olscli.estimation.lone import lone_columns
from olscli.estimation.model import Model
from olscli.estimation.references import check_references, reference_levels, referred
from olscli.estimation.samples import Need, read
from olscli.formula.terms import term_name
from olscli.phrases import counted, listed
from olscli.sampling.blocks import Block
from olscli.sampling.sample import Sample
from olscli.spec import Data, Spec
from olscli.stats.arrays import Floats, Ints, Mask, add_by
from olscli.stats.inference import decompose
from olscli.stats.rows import Rows


def fit_each(
    data: Data, specs: Sequence[Spec], need: Need = "rows", client: Any = None
) -> list[tuple[Fit, Sample]]:
    """Several models, from one reading of the data."""
    found = [
        (fit, sample)
        for models, sample in read(data, specs, need, client)
        for fit in estimate_each(models, sample)
    ]
    check_references([fit for fit, _ in found])
    return found


def fit_one(data: Data, spec: Spec, need: Need = "rows") -> tuple[Fit, Sample]:
    return fit_each(data, [spec], need)[0]


def estimate(model: Model, sample: Sample) -> Fit:
    """Any model of the sample's variables, from a pass over its rows."""
    return next(_for_each_outcome([model], sample, None))


def estimate_each(models: list[Model], sample: Sample) -> Iterator[Fit]:
    for model, moments in zip(models, sample.moments, strict=False):
        yield from _for_each_outcome([model], sample, Products.of(moments))
    for _, alike in groupby([] if sample.moments else models, _without_outcome):
        yield from _for_each_outcome(list(alike), sample, None)


def _without_outcome(model: Model) -> object:
    return model.terms, model.intercept, model.endogenous, model.instruments, model.absorb


def _for_each_outcome(
    models: list[Model], sample: Sample, products: Products | None
) -> Iterator[Fit]:
    """Models that differ in y alone share one matrix of moments, with a column for each y."""
    first, groups = models[0], len(sample.singletons)
    labels = {f.slot: sample.levels[f.slot].names() for f in first.categories}
    design = Design(first, labels, groups)
    counts = _counts(sample, groups, {key: len(names) for key, names in labels.items()})
    present = {key: rows > 0 for key, rows in counts.levels.items()}
    references = reference_levels(first, sample, present)
    used, width = design.used(present, references), design.shape[1]
    others = [model.y.slot for model in models[1:]]

    def rows(block: Block) -> Rows:
        own = design.rows(block)
        return own._replace(
            shape=(groups, width + len(others)),
            dense=[*own.dense, *(block.values[slot] for slot in others)],
            columns=[*own.columns, *range(width, width + len(others))],
        )

    products = products or products_of(
        sample.blocks,
        rows if others else design.rows,
        np.pad(used, ((0, 0), (0, len(others))), constant_values=True),
        [sample.keys[slot] for slot in first.absorb.values()],
    )
    products = products.with_powers(design.monomials)
    for at, model in enumerate(models, width - 1):
        _check_precision(model, sample)
        own = products.select([*range(width - 1), at]) if others else products
        yield _fit(
            Design(model, labels, groups) if others else design,
            own,
            used,
            counts,
            references,
            sample,
        )


def _fit(
    design: Design,
    products: Products,
    used: Mask,
    counts: Counts,
    references: dict[int, Ints],
    sample: Sample,
) -> Fit:
    model, groups, grouped = design.model, design.shape[0], bool(sample.groups)
    instruments = used & design.instruments
    used, contrasted, solution = referred(design, products, used & ~instruments, references)
    equation = Equation(design.rows, products.effects, solution, counts.n)
    sums = decompose(products.moments, used, solution, bool(model.absorb))
    absorbed, clusters = (
        {name: sample.keys[slot].per_group(groups) for name, slot in keys.items()}
        for keys in (model.absorb, model.clusters)
    )
    slopes = solution.kept.sum(axis=1) - (sums.constant & (not absorbed))
    failures = first_failures(grouped, _unfit(model, equation, used, slopes, clusters))

    errors = errors_of(model.spec)
    variance = errors.of(equation, model, sample)
    if clusters:
        keys = (sample.keys[slot] for slot in model.clusters.values())
        lone = np.any([lone_columns(design, used | instruments, sample.blocks, k) for k in keys], 0)
        variance = variance._replace(covariance=variance.covariance._replace(lone=lone))
    fit = Fit(
        design, products, equation, errors, variance, sums, used, counts, references, contrasted,
        absorbed, clusters, grouped, failures,
    ).failing(variance.failures)  # fmt: skip
    if not model.endogenous:
        return fit
    from olscli.estimation.instruments import instrumented

    return instrumented(fit, instruments, sample)


def _counts(sample: Sample, groups: int, sizes: dict[int, int]) -> Counts:
    if sample.moments:
        return Counts(
            np.array([sample.tally.rows["used"]]), np.array([sample.tally.log_weights]), {}
        )

    def add(totals: list[Floats], block: Block) -> None:
        rows, group = len(block.ids), block.group
        copies = 1.0 if block.counts is None else block.counts
        add_by(totals[0], group, copies, rows)
        if block.weights is not None:
            add_by(totals[1], group, copies * np.log(block.weights / copies), rows)
        for total, (key, size) in zip(totals[2:], sizes.items(), strict=True):
            cells = block.codes[key] + (0 if group is None else group * size)
            np.add.at(total.reshape(-1), cells, copies)

    shapes = [(groups,), (groups,), *((groups, size) for size in sizes.values())]
    n, logs, *levels = sample.blocks.totals(shapes, add)
    return Counts(n.astype(np.int64), logs, dict(zip(sizes, levels, strict=True)))


def _check_precision(model: Model, sample: Sample) -> None:
    for factor in (
        f for f in (*model.factors, *chain(*model.instruments), model.y) if not f.categorical
    ):
        low, high = sample.tally.low[factor.slot], sample.tally.high[factor.slot]
        size = max(-low, high)
        if size > 2**53 and high - low < 1e-9 * size:
            raise DataError(
                f"{factor.name} varies, if at all, only in the last digits of numbers near "
                f"{size:.3g}, beyond the precision of float64. Subtract a starting value from it "
                "in the file, or use coarser units."
            )


def _unfit(
    model: Model, equation: Equation, used: Mask, slopes: Ints, clusters: dict[str, Ints]
) -> list[dict[int, str]]:
    n, k, wanted = equation.n, equation.k, used[:, :-1].sum(axis=1)
    short = (n < k) | ((n < wanted) & (equation.solution.kept.sum(axis=1) == n)) | (n == 0)
    needed = np.maximum(np.maximum(wanted, k), 1)
    within = f" within the levels of {listed(model.absorb)}" if model.absorb else ""
    return [
        {
            group: f"{counted(n[group], 'row')} cannot give "
            f"{counted(needed[group], 'coefficient')}. Use more rows or fewer terms."
            for group in np.flatnonzero(short).tolist()
        },
        where(
            (slopes < 1) & bool(model.terms),
            f"There is no variation in {listed(map(term_name, model.terms))}{within}, so no slope "
            "can be estimated. A regression needs an x that is not constant.",
        ),
        *(
            where(count < 2, f"{name} has only one cluster. Clustered errors need at least two.")
            for name, count in clusters.items()
        ),
    ]
