"""The options of every command that fits a model."""

import os
import re
from collections.abc import Sequence
from typing import Annotated, Literal, TypedDict

from olscli import limits
from olscli.options import Option, Texts, refuse_if, texts
from olscli.spec import Spec

_SE_SYNONYMS = {"robust": "hc1", "hetero": "hc1", "white": "hc0", "iid": "classical"}
_SE_SYNONYMS |= {"nw": "hac", "newey-west": "hac", "clustered": "cluster", "cr1": "cluster"}
_SHIFT = r"\b(lag|lead|diff)\("

# fmt: off
By = Annotated[Texts, Option("Model", "COL", "Fit each group of this column. Repeatable.")]
Seed = Annotated[int, Option("Inference", "N", "Repeat an earlier run.", low=0, high=2**63 - 1)]
Variant = Annotated[Literal["full", "no-intercept", "intercept-only"], Option("Model", "KIND",
    "full (the default), no-intercept or intercept-only.")]
Robust = Annotated[bool, Option("Inference", None, "The same as --se hc1.")]
Se = Annotated[
    Literal["classical", "hc0", "hc1", "hc2", "hc3", "cluster", "cr2", "cr3", "hac", "dk"],
    Option("Inference", "KIND", "Standard errors: classical, hc0 to hc3, hac (Newey-West), dk "
    "(Driscoll-Kraay), or with --cluster, cr2 or cr3.", synonyms=_SE_SYNONYMS)]
Level = Annotated[float, Option("Inference", "P", "The confidence level; 0.95 unless given.")]


class ModelOptions(TypedDict, total=False):
    y: Annotated[Texts, Option("Model", "TERM",
        "The outcome: a column, or a term such as log(wage).", "-y")]
    x: Annotated[Texts, Option("Model", "TERM",
        "A regressor: educ, log(a), a^2, C(year), a:b or lag(a). Repeatable.", "-x")]
    log_y: Annotated[bool, Option("Model", None, "Take the natural log of y.")]
    log_x: Annotated[bool, Option("Model", None, "Take the natural log of every numeric x.")]
    where: Annotated[Texts, Option("Model", "CONDITION",
        """Use only these rows: 'year >= 1990 and region != "west"'.""")]
    absorb: Annotated[Texts, Option("Model", "COL",
        "Fixed effects for this column, or for each pair in a^b. Repeatable.")]
    weights: Annotated[str, Option("Model", "COL", "Analytic weights.")]
    frequency: Annotated[str, Option("Model", "COL", "Each row stands for this many.")]
    ref: Annotated[Texts, Option("Model", "COL=LEVEL", "A category's reference level. Repeatable.")]
    model: Variant
    robust: Robust
    cluster: Annotated[Texts, Option("Inference", "COL",
        "Cluster the errors by this column. Once or twice.")]
    se: Se
    level: Level
    time: Annotated[str, Option("Time and instruments", "COL",
        "The time, for lag(), lead(), diff(), hac and dk. 'row()' is file order.")]
    unit: Annotated[str, Option("Time and instruments", "COL", "A panel's unit.")]
    step: Annotated[str, Option("Time and instruments", "STEP",
        "One period, if not the data's own; observed counts the times that occur.")]
    lags: Annotated[int, Option("Time and instruments", "N",
        "The lags of hac and dk.", low=0, high=limits.LAGS)]
    endog: Annotated[Texts, Option("Time and instruments", "TERM",
        "An endogenous regressor. Repeatable.")]
    instrument: Annotated[Texts, Option("Time and instruments", "TERM",
        "An instrument, for two-stage least squares. Repeatable.")]
# fmt: on

Formulas = str | Sequence[str] | None


def specs_of(formula: Formulas, o: ModelOptions) -> list[Spec]:
    """A spec for each formula, or for each --y."""
    formulas = [formula] if isinstance(formula, str) else list(formula or [])
    ys, xs, conditions, model = texts(o, "y"), texts(o, "x"), texts(o, "where"), o.get("model")
    refuse_if(not all(isinstance(f, str) and f for f in formulas), "A formula is a text: 'y ~ x'.")
    refuse_if(formulas and (ys or xs), "Give the model by a formula, or by --y and --x, not both.")
    refuse_if(
        not (formulas or ys) and (xs or model == "intercept-only" or "endog" in o),
        "Name the outcome with --y, or give a formula with -f.",
    )
    refuse_if(
        model == "intercept-only" and (xs or formulas or "absorb" in o or "endog" in o),
        "--model intercept-only takes --y alone. Leave out the other terms, or the --model.",
    )
    refuse_if(model == "full" and ys and not (xs or "endog" in o), "--model full needs an --x.")
    where = conditions if len(conditions) == 1 else [f"({text})" for text in conditions]
    spec = Spec(
        x=xs,
        endogenous=texts(o, "endog"),
        instruments=texts(o, "instrument"),
        log_y=o.get("log_y", False),
        log_x=o.get("log_x", False),
        intercept={"full": True, "no-intercept": False}.get(model or ""),
        where=" and ".join(where) or None,
        weights=o.get("weights"),
        frequency=o.get("frequency"),
        absorb=texts(o, "absorb"),
        references=texts(o, "ref"),
        by=texts(o, "by"),
        unit=o.get("unit"),
        time=o.get("time"),
        step=o.get("step"),
        lags_beside=len(formulas) > 1 and any(re.search(_SHIFT, f) for f in formulas),
        se=se_of(o.get("se"), o.get("robust", False)),
        clusters=texts(o, "cluster"),
        lags=o.get("lags"),
        level=level_of(o.get("level")),
    )
    return (
        [spec._replace(formula=f) for f in formulas] or [spec._replace(y=y) for y in ys] or [spec]
    )


def spec_of(formula: Formulas, o: ModelOptions) -> Spec:
    first, *others = specs_of(formula, o)
    refuse_if(others, "This command takes one model and one --y. For several, use compare.")
    return first


def se_of(se: str | None, robust: bool) -> str | None:
    refuse_if(robust and se not in (None, "hc1"), f"--robust means --se hc1, not --se {se}.")
    return "hc1" if robust else se


def level_of(level: float | None) -> float:
    if level is None:
        return 0.95
    meant = f"For {level:g}%, write --level {level / 100:g}" if 1 < level < 100 else "Try 0.95"
    refuse_if(not 0 < level < 1, f"--level is between 0 and 1. {meant}")
    return level


def seed_of(given: int | None) -> int:
    """A fresh seed is short, so that it is easy to type again."""
    return int.from_bytes(os.urandom(4)) % 1_000_000 if given is None else given
