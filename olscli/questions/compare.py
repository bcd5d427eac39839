"""`compare`: several models, on their common sample or each on its own."""

import math
from collections.abc import Sequence

import numpy as np

from olscli.estimation.estimate import fit_each
from olscli.estimation.fit import Fit
from olscli.estimation.samples import Need
from olscli.questions.predictor import smearing
from olscli.questions.summary import Draws, summaries
from olscli.reading.sources import find_sources
from olscli.results.compare import Comparison, Form
from olscli.results.fit import Failure, Summary
from olscli.sampling.sample import Sample
from olscli.spec import Data, Spec
from olscli.stats.arrays import ratio

FORMS = {
    "level-level": (False, False),
    "log-level": (True, False),
    "level-log": (False, True),
    "log-log": (True, True),
}


def fit_apart(data: Data, specs: Sequence[Spec], need: Need) -> list[tuple[Fit, Sample]]:
    """Each model on all the rows that it can use. Outcomes alone can share one reading."""
    if not (specs[0].formula and specs[1:]):
        return fit_each(data, [spec._replace(own_rows=len(specs) > 1) for spec in specs], need)
    sources = find_sources(data.paths)
    for source in sources:
        source.keep_for_rereading()
    return [
        pair
        for spec in specs
        for pair in fit_each(data._replace(paths=tuple(sources)), [spec], need)
    ]


def compare(fits: Sequence[tuple[Fit, Sample]], forms: bool, bootstrap: Draws) -> Comparison:
    """With --by, each group's models stand together."""
    groups: dict[object, list[Summary | Failure]] = {}
    for fit, sample in fits:
        for result in summaries(fit, sample, bootstrap=bootstrap):
            groups.setdefault(str(result.group), []).append(result)
    models = [model for some in groups.values() for model in some]
    scaled: list[Form | None] = [
        _on_own_scale(name, *each, fits[0][0])
        for name, each in zip(FORMS, fits, strict=False)
        if forms
    ]
    return Comparison.of(models, scaled)


def _on_own_scale(name: str, fit: Fit, sample: Sample, level: Fit) -> Form:
    """How well a form predicts y itself. A logged y is brought back by smearing."""
    squares = float(fit.solution.ssr[0])
    if fit.model.spec.log_y:
        equation, y, factor = fit.equation, level.model.y.slot, smearing(fit, sample)
        squares = fit.equation.weighted_sum(
            sample.blocks,
            lambda block: (
                (block.values[y] * (1 - factor * np.exp(-equation.residuals(block)))) ** 2
            ),
        )
    return Form(
        form=name,
        r_squared_y=1 - float(ratio(squares, level.spread.variation[0, -1])),
        rmse_y=math.sqrt(squares / level.spread.weight[0]),
    )
