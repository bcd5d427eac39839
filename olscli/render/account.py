"""In words: which rows a fit used, and the conventions in force."""

from collections.abc import Callable, Iterable, Mapping

from olscli.phrases import counted
from olscli.results.fit import Account, Summary

Label = Callable[[str], str]

_ERRORS = {"classical": "classical", "cluster": "clustered", "hac": "Newey-West"}
_ERRORS |= {"cr2": "CR2, clustered", "cr3": "CR3 (jackknife), clustered", "dk": "Driscoll-Kraay"}
_ERRORS |= {"blocked": "within blocks", "paired": "matched pairs"}
_MOST_NAMES = 8
_REASONS = {
    "filtered": "by --where",
    "missing": "with missing values",
    "zero_weight": "with zero weight",
    "lag": "lost to lags",
    "singleton": "alone in a fixed effect",
    "totals_rows": "of totals",
    "always_treated": "always treated",
    "no_comparison": "with nothing to compare to",
}


def details(fit: Account, label: Label = str) -> list[str]:
    return [
        rows_line(fit.n, fit.rows_dropped, fit.missing_values or {}),
        *conventions(fit, True, label),
    ]


def rows_line(n: int, dropped: Mapping[str, int], missing: Mapping[str, Mapping[str, int]]) -> str:
    tokens = [
        f"{column}: " + ", ".join(f"{n:,} {repr(t) if t else 'empty'}" for t, n in counts.items())
        for column, counts in missing.items()
    ]
    detail = {"missing": f" ({'; '.join(tokens[:6])}{'; and others' * (len(tokens) > 6)})"}
    reasons = [
        f"{count:,} {_REASONS.get(why, why)}{detail.get(why, '') if tokens else ''}"
        for why, count in dropped.items()
        if count
    ]
    return f"n = {n:,}; " + (f"left out {', '.join(reasons)}." if reasons else "no rows left out.")


def conventions(fit: Account, counts: bool = True, label: Label = str) -> list[str]:
    settings = {"Standard errors": error_kind(fit, counts, label), **weighting(fit, label)}
    lines = [" ".join(f"{name}: {text}." for name, text in settings.items() if text)]
    lines += methods(fit, label)
    if fit.step:
        lines.append(f"Time: {label(fit.time or 'row()')}, in steps of {fit.step}.")
    if absorbed := getattr(fit, "absorbed", None):
        effects = (label(c) + f" ({counted(n, 'level')})" * counts for c, n in absorbed.items())
        lines.append(f"Fixed effects: {', '.join(effects)}.")
    if levels := references(fit):
        lines.append(reference_line(levels, label))
    return lines


def methods(fit: Account, label: Label) -> list[str]:
    """What a reader must know of the rarer estimators and tests."""
    lines = []
    if fit.se_type == "cr2":
        joint = "; joint F tests use clusters − 1" * isinstance(fit, Summary)
        lines.append(f"Each t has its own df (Satterthwaite){joint}.")
    if isinstance(fit, Summary) and fit.first_stage:
        terms, others = (names_line(names, label) for names in (fit.first_stage, fit.instruments))
        lines.append(f"Two-stage least squares: {terms} instrumented by {others}.")
    if isinstance(fit, Summary) and (how := fit.bootstrap):
        weights = "Webb's weights" if how.weights == "webb" else "signs"
        draws = (
            f"all {how.draws:,} patterns of {weights}"
            if how.exact
            else f"{how.draws:,} draws of {weights}, seed\u00a0{fit.seed}"
        )
        lines.append(f"Wild cluster bootstrap with the null imposed: {draws}.")
    return lines


def names_line(names: Iterable[str] | None, label: Label) -> str:
    labels = list(map(label, names or ()))
    rest = len(labels) - _MOST_NAMES
    return ", ".join(labels[:_MOST_NAMES]) + f" and {rest:,} more" * (rest > 0)


def error_kind(fit: Account, counts: bool = True, label: Label = str) -> str:
    kind = _ERRORS.get(fit.se_type, f"robust ({fit.se_type.upper()})")
    if clusters := fit.clusters:
        ways = (label(c) + f" ({counted(n, 'cluster')})" * counts for c, n in clusters.items())
        return f"{kind}{', clustered' * ('clustered' not in kind)} by {' and '.join(ways)}"
    if fit.lags is None:
        return kind
    order = (
        ", in file order"
        if fit.time in (None, "row()")
        else f", in order of {label(str(fit.time))}"
    )
    return kind + f" with {counted(fit.lags, 'lag')}" * counts + order


def weighting(fit: Account, label: Label = str) -> dict[str, str]:
    columns = {"Weights": fit.weights, "Frequencies": fit.frequency}
    return {name: label(column) if column else "" for name, column in columns.items()}


def references(fit: Account) -> dict[str, str]:
    levels = getattr(fit, "references", None) or {}
    return {name: value_label(fit.value_labels, name, level) for name, level in levels.items()}


def reference_line(levels: Mapping[str, str], label: Label = str) -> str:
    return f"Reference: {', '.join(f'{label(c)} = {level}' for c, level in levels.items())}."


def value_label(labels: Mapping[str, Mapping[str, str]] | None, column: str, value: object) -> str:
    """A level as a Stata or SPSS file names it."""
    return (labels or {}).get(column, {}).get(str(value).removesuffix(".0"), str(value))
