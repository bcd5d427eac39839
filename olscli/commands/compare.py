"""`compare`: several models side by side."""

from typing import Annotated, Unpack

from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import Formulas, ModelOptions, specs_of
from olscli.options import Option, checked, refuse_if
from olscli.results.compare import Comparison


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    forms: Annotated[bool, Option("Model", None,
        "Compare the four level and log forms of one model.")]
# fmt: on


def compare(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Comparison:
    """Set several models side by side, on their common sample."""
    o = checked(options, Options)
    specs, source, forms = specs_of(formula, o), data_of(data, o), o.get("forms", False)
    from olscli.estimation.estimate import fit_each
    from olscli.questions.compare import FORMS, compare

    if forms:
        first = specs[0]
        refuse_if(specs[1:], "--forms takes one model.")
        refuse_if(
            first.log_y or first.log_x,
            "--forms takes the logs itself. Leave out --log-y and --log-x.",
        )
        refuse_if(first.y and not first.x, "--forms needs an --x.")
        specs = [first._replace(log_y=log_y, log_x=log_x) for log_y, log_x in FORMS.values()]
    return compare(fit_each(source, specs, "rows" if forms else "summary"), forms)
