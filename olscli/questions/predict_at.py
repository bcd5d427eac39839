"""`predict --at`: y at chosen values of x."""

from collections.abc import Sequence

from olscli.errors import DataError, UsageError
from olscli.estimation.fit import Fit
from olscli.phrases import listed
from olscli.questions.naming import Naming
from olscli.questions.points import point_of, shown
from olscli.questions.predictor import INTERVALS, Predictor
from olscli.reading.names import Names
from olscli.reading.points import typed_batch
from olscli.results.predict import Prediction, Predictions
from olscli.sampling.sample import Sample
from olscli.sampling.selection import select


def predict_at(fit: Fit, sample: Sample, texts: Sequence[str]) -> Predictions:
    predictor = Predictor(fit, sample)
    weights = predictor.plan.weights
    optional = [] if weights is None else predictor.plan.numbers[weights].columns
    needed = list(
        dict.fromkeys(field.name for field in predictor.plan_for(False, given=True).fields)
    )
    points = [_point(text, needed, optional) for text in texts]
    has_weights = bool(optional) and all(name in point for point in points for name in optional)
    plan = predictor.plan_for(has_weights, given=True)
    batch = typed_batch(points, plan.fields, sample.dataset.reading.date_format)
    selection = select(plan, batch)
    for problem, _ in selection.tally.invalid:
        raise DataError(f"--at: {problem}.")
    if selection.rows is not None:
        raise UsageError("--at needs a value for each column, and a weight above zero.")
    block, doubts = predictor.coded(selection)
    for _, rows, reason in doubts:
        row = int(rows.argmax())
        raise DataError(f"--at {texts[row]}: {reason(row)}")
    predictor.note_extrapolation(selection.tally)
    predictor.note_intervals(has_weights)
    columns = predictor.columns(block, intervals=True)
    columns.setdefault("prediction", columns["fitted"])
    names = ["prediction", *INTERVALS, *["median"] * bool(predictor.log_unit)]
    y = fit.model.y.node
    return Predictions(
        y=(y.args[0] if predictor.log_unit else y).name,
        level=fit.model.spec.level,
        predictions=[
            Prediction(
                at={name: shown(value) for name, value in point.items()},
                **{name: float(columns[name][row]) for name in names},
            )
            for row, point in enumerate(points)
        ],
        smearing=predictor.smearing if predictor.log_unit else None,
        notes=predictor.notes,
    )


def _point(text: str, needed: list[str], optional: list[str]) -> dict[str, str]:
    allowed = [*dict.fromkeys([*needed, *optional])]
    naming, names = Naming(allowed), Names(allowed, "--at: the model")
    point = point_of(text, lambda name: naming.find(name) or allowed[names.position(name)])
    if absent := [name for name in needed if name not in point]:
        raise UsageError(f"--at also needs a value for {listed(absent)}.")
    return point
