"""The single numbers of a fit that --stats chooses from, under their JSON keys."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from olscli.errors import UsageError
from olscli.phrases import quoted
from olscli.render.numbers import Number, count, intervals, probability, share, significant
from olscli.results.columns import column, keyed, keys

SUMS = "sums_of_squares"
OF_INSTRUMENTS = ("first_stage_f", "anderson_rubin", "overidentification")


class Measure(NamedTuple):
    label: str
    spell: Callable[[Any, int], str] = significant


def _count(value: int, _: int) -> Number:
    return count(value)


def _probability(value: float, _: int) -> Number:
    return probability(value)


MEASURES = {
    "n": Measure("n", _count),
    "clusters": Measure("{} clusters", _count),
    "mean_y": Measure("Mean of y"),
    "r_squared": Measure("R²", share),
    "adj_r_squared": Measure("Adjusted R²", share),
    "r_squared_within": Measure("Within R²", share),
    "r_squared_centered": Measure("Centered R²", share),
    "sigma": Measure("σ"),
    "f": Measure("F"),
    "f_p": Measure("p of F", _probability),
    "first_stage_f": Measure("First-stage F ({})"),
    "ols": Measure("OLS estimate ({})"),
    "anderson_rubin": Measure("Anderson-Rubin set", intervals),
    "endogeneity": Measure("Endogeneity p", _probability),
    "overidentification": Measure("Overidentification p", _probability),
    "tests": Measure("p: {}", _probability),
    "df_explained": Measure("Model df", _count),
    "df_residual": Measure("Residual df", _count),
    "log_likelihood": Measure("Log likelihood"),
    "aic": Measure("AIC"),
    "bic": Measure("BIC"),
    "sse_explained": Measure("SSE (explained)"),
    "ssr_residual": Measure("SSR (residual)"),
    "sst_total": Measure("SST (total)"),
}
_BY_TERM = {"first_stage_f": ("first_stage", "f"), "ols": ("ols", "estimate")}
_SYNONYMS = {"r2": "r_squared", "ar2": "adj_r_squared", "wr2": "r_squared_within", "nobs": "n"}
_SYNONYMS |= {"first_stage": "first_stage_f", "ivf": "first_stage_f", "ll": "log_likelihood"}


class Values(NamedTuple):
    """One measure of several fits, with None where a fit lacks it."""

    name: str
    subject: str  # a term or a column, for the measures that have one for each
    values: list[Any]


def measures_named(lists: Sequence[str]) -> tuple[str, ...]:
    given = (name.strip().lower() for names in lists for name in names.split(","))
    names = tuple(dict.fromkeys(_SYNONYMS.get(name, name) for name in given))
    if names == ("none",):
        return ()
    for name in names:
        if name not in (*MEASURES, SUMS):
            raise UsageError(
                f"--stats has no {quoted(name)}. Choose from {', '.join(MEASURES)} and {SUMS}, or "
                "give none alone."
            )
    return names


def measured(
    fits: Sequence[Any], asked: Sequence[str] | None, usual: Sequence[str]
) -> list[Values]:
    """The usual measures that any fit has, or else exactly those asked for."""
    found = []
    for name in usual if asked is None else asked:
        some = [each for each in _values(fits, name) if any(v is not None for v in each.values)]
        if asked and not some:
            raise UsageError(f"No model here has {name}. Leave it out of --stats.")
        found += some
    return found


def _values(fits: Sequence[Any], name: str) -> Iterator[Values]:
    if name == SUMS:
        for part in ("sse_explained", "ssr_residual", "sst_total"):
            yield from _values(fits, part)
    elif name == "clusters":
        yield from (Values(name, key, column(fits, name, key)) for key in keys(fits, name))
    elif name in _BY_TERM:
        field, part = _BY_TERM[name]
        yield from (
            Values(name, term, column(fits, field, term, part)) for term in keys(fits, field)
        )
    elif name in ("endogeneity", "overidentification"):
        yield Values(name, "", column(fits, name, "p"))
    elif name == "tests":
        found = keyed(fits, name, "hypothesis")
        yield from (Values(name, text, column(found, text, "p")) for text in keys(found))
    else:
        yield Values(name, "", column(fits, name))
