"""`compare`: several models on their common sample."""

import math
from collections.abc import Sequence

import numpy as np

from olscli.estimation.fit import Fit
from olscli.questions.predictor import smearing
from olscli.questions.summary import summary_of
from olscli.results import distinct_notes
from olscli.results.compare import Comparison, Form
from olscli.sampling.sample import Sample
from olscli.stats.arrays import ratio

FORMS = {
    "level-level": (False, False),
    "log-level": (True, False),
    "level-log": (False, True),
    "log-log": (True, True),
}


def compare(fits: Sequence[tuple[Fit, Sample]], forms: bool) -> Comparison:
    models = [summary_of(*each) for each in fits]
    scaled = [
        _on_own_scale(name, *each, fits[0][0])
        for name, each in zip(FORMS, fits, strict=False)
        if forms
    ]
    notes = distinct_notes(note for model in models for note in model.notes)
    return Comparison(models=models, forms=scaled or None, notes=notes)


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
