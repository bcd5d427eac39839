"""`report`: one page about one model, from one reading of the data."""

import os
import shlex
from collections.abc import Mapping
from typing import Annotated, Any, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import Formulas, ModelOptions, spec_of
from olscli.options import Option, checked, flag
from olscli.results.report import Report
from olscli.spec import Data


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    title: Annotated[str, Option("Report", "TEXT", "The page's title.")]
    term: Annotated[str, Option("Report", "TERM", "What to draw against; the first unless given.")]
# fmt: on


@one_blas_thread
def report(data: Source, formula: Formulas = None, **options: Unpack[Options]) -> Report:
    """The table, its meaning, the checks and the pictures. `save("report.html")` writes it."""
    o = checked(options, Options)
    spec, source = spec_of(formula, o), data_of(data, o)
    from olscli.estimation.estimate import fit_one
    from olscli.questions.report import report

    fit, sample = fit_one(source, spec._replace(ordered=True, variables=True))
    return report(fit, sample, _command(source, spec.formula, o), o.get("title"), o.get("term"))


def _command(source: Data, formula: str | None, options: Mapping[str, Any]) -> str:
    """What to type for the same page. A data frame has no name, and stands as DATA."""
    words = [os.fspath(p) if isinstance(p, str | os.PathLike) else "DATA" for p in source.paths]
    words += ["-f", formula] if formula else []
    for name, given in options.items():
        for value in given if isinstance(given, tuple) else [given]:
            words += [flag(name)] * value if isinstance(value, bool) else [flag(name), str(value)]
    return shlex.join(["olscli", "report", *words])
