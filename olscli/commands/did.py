"""`did`: difference-in-differences, safe under staggered adoption."""

import math
import re
from typing import Annotated, Unpack

from olscli.blas import one_blas_thread
from olscli.commands.data import InputOptions, Source, data_of
from olscli.commands.model import ModelOptions, spec_of
from olscli.errors import UsageError
from olscli.options import Option, checked, flag, refuse_if
from olscli.phrases import quoted
from olscli.results.did import EventStudy
from olscli.spec import Adoption


# fmt: off
class Options(ModelOptions, InputOptions, total=False):
    treatment: Annotated[str, Option("Treatment", "COL",
        "1 from a unit's first treated period on, and 0 before.")]
    cohort: Annotated[str, Option("Treatment", "COL",
        "Or each unit's first treated period; empty if it is never treated.")]
    window: Annotated[str, Option("Treatment", "FROM:TO",
        "The periods around treatment to show, such as -5:5.")]
# fmt: on


@one_blas_thread
def did(data: Source, **options: Unpack[Options]) -> EventStudy:
    """Estimate the effect of a treatment that units adopt at different times."""
    o = checked(options, Options)
    refuse_if({"y", "unit", "time"} - o.keys(), "did needs --y, --unit and --time.")
    refuse_if(("treatment" in o) == ("cohort" in o), "Give either --treatment or --cohort.")
    for name in sorted({"model", "endog", "instrument"} & o.keys()):
        raise UsageError(f"did sets its own model. Leave out {flag(name)}.")
    spec, source, window = spec_of(None, o), data_of(data, o), _window(o.get("window", ":"))
    refuse_if(
        spec.se in ("dk", "hac"),
        f"--se {spec.se} cannot measure the noise in effects that are each fitted to one period. "
        "Leave it out for errors clustered by unit, or use --cluster.",
    )
    by_unit = not spec.clusters and (spec.se or "cluster") in ("cluster", "cr2", "cr3")
    spec = spec._replace(
        clusters=(o["unit"],) if by_unit else spec.clusters,
        adoption=Adoption(o.get("cohort") or o["treatment"], "cohort" in o),
        ordered=True,
    )
    from olscli.estimation.samples import read
    from olscli.questions.did import did

    ((models, sample),) = read(source, [spec])
    return did(models[0], sample, window)


def _window(text: str) -> tuple[float, float]:
    ends = re.fullmatch(r"\s*([-+]?\d+)?\s*:\s*([-+]?\d+)?\s*", text)
    if (
        not ends
        or (window := (float(ends[1] or -math.inf), float(ends[2] or math.inf)))[0] > window[1]
    ):
        raise UsageError(f"--window takes FROM:TO, as in -5:5, not {quoted(text)}.")
    return window
