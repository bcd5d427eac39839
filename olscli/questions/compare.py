"""`compare`: several models on their common sample."""

import math
from collections.abc import Sequence

import numpy as np

from olscli.estimation.model import Model, estimate
from olscli.estimation.study import open_study
from olscli.estimation.variance import variance_of
from olscli.questions.fit import single_fit
from olscli.questions.predictor import smearing
from olscli.results import SCHEMA_VERSION, Comparison, Fit, Form, distinct_notes
from olscli.spec import Data, Spec
from olscli.stats.arrays import ratio

FORMS = {
    "level-level": (False, False),
    "log-level": (True, False),
    "level-log": (False, True),
    "log-log": (True, True),
}


def compare(data: Data, specs: Sequence[Spec], forms: bool) -> Comparison:
    if forms:
        specs = [specs[0]._replace(log_y=log_y, log_x=log_x) for log_y, log_x in FORMS.values()]
    study = open_study(data, specs, keep=forms)
    models = [estimate(study, index) for index in range(len(specs))]
    fits = [single_fit(model, variance_of(model)) for model in models]
    notes = distinct_notes(note for fit in fits for note in fit["notes"])
    result = Comparison(schema_version=SCHEMA_VERSION, models=fits, notes=notes)
    if forms:
        result["forms"] = [
            _on_own_scale(*each, models[0]) for each in zip(FORMS, models, fits, strict=True)
        ]
    return result


def _on_own_scale(name: str, model: Model, fit: Fit, level: Model) -> Form:
    """How well a form predicts y itself. A logged y is brought back by smearing."""
    squares = fit["ssr_residual"]
    if model.blueprint.spec.log_y:
        equation, y, factor = model.equation, level.blueprint.y.slot, smearing(model)
        squares = model.weighted_sum(
            lambda block: (block.values[y] * (1 - factor * np.exp(-equation.residuals(block)))) ** 2
        )
    return Form(
        form=name,
        r_squared_y=1 - float(ratio(squares, level.spread.variation[0, -1])),
        rmse_y=math.sqrt(squares / level.spread.weight[0]),
    )
