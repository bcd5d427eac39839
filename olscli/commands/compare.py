"""`compare`: several models side by side."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.bootstrap import BootstrapOptions, draws_of
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import By, Formulas, ModelOptions, specs_of
from olscli.errors import UsageError
from olscli.options import Option, checked, flag, refuse_if
from olscli.results import Shown
from olscli.results.compare import Comparison
from olscli.results.fit import Failure, Summary


# fmt: off
class Options(ModelOptions, BootstrapOptions, InputOptions, total=False):
    by: By
    forms: Annotated[bool, Option("Model", None,
        "Compare the four level and log forms of one model.")]
    own_samples: Annotated[bool, Option("Model", None, "Let each model use all the rows it can.")]
# fmt: on


@one_blas_thread
def compare(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Comparison:
    """Set several models side by side, on their common sample.

    With no model, `data` is fits that were already made: results, or their JSON files.
    """
    o = checked(options, Options)
    forms, own = o.get("forms", False), o.get("own_samples", False)
    if not (formula or forms or o.keys() & {"y", "x"}):
        if o:
            raise UsageError(
                f"{flag(next(iter(o)))} is for models of data, so give each model with -f. A saved "
                "fit keeps the options that it was made with."
            )
        return _joined(data)
    specs, source = specs_of(formula, o), data_of(data, o)
    from olscli.estimation.estimate import fit_each
    from olscli.estimation.samples import Need
    from olscli.questions.compare import FORMS, compare, fit_apart

    if forms:
        first = specs[0]
        refuse_if(specs[1:], "--forms takes one model.")
        refuse_if(
            own or first.by,
            "--forms needs one sample, so leave out --by and --own-samples.",
        )
        refuse_if(
            first.log_y or first.log_x,
            "--forms takes the logs itself. Leave out --log-y and --log-x.",
        )
        refuse_if(first.y and not first.x, "--forms needs an --x.")
        specs = [first._replace(log_y=log_y, log_x=log_x) for log_y, log_x in FORMS.values()]
    draws = draws_of(o, specs[0])
    need: Need = "rows" if forms or draws else "summary"
    return compare((fit_apart if own else fit_each)(source, specs, need), forms, draws)


def _joined(sources: object) -> Comparison:
    parts = _comparisons(sources)
    refuse_if(not parts, "There is nothing to compare.")
    models = [model for part in parts for model in part.models]
    forms = [form for part in parts for form in part.forms or [None] * len(part.models)]
    return Comparison.of(models, forms)


def _comparisons(source: object) -> list[Comparison]:
    from olscli.questions.saved import saved_fits

    if isinstance(source, Comparison):
        return [source]
    if isinstance(source, Summary | Failure):
        return [Comparison(models=[source], notes=[])]
    if isinstance(source, Sequence) and not isinstance(source, str | bytes):
        return [part for each in source for part in _comparisons(each)]
    refuse_if(isinstance(source, Shown), "compare takes the results of fit and of compare.")
    return saved_fits(source)
