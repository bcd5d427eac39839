"""Fits as tidy data: a row to a term and a fit, at full precision."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

from olscli.render.document import Columns, Records
from olscli.render.names import Names
from olscli.render.shape import Shape
from olscli.results import Bootstrap, Estimate
from olscli.results.columns import column, first_fitted, keyed, keys

Line = dict[str, list[Any]]  # a row of each fit, by the names of its columns

_OF_TESTS: dict[str, tuple[str, ...]] = {name: (name,) for name in ("t", "p", "f")}
_SHARED = ("n", "r_squared", "se_type")
_PATHS = {name: (name,) for name in Estimate.__struct_fields__ if name != "bootstrap"}
_MEASURES = _PATHS | {
    f"bootstrap_{name}": ("bootstrap", name) for name in Bootstrap.__struct_fields__
}


def fit_records(result: Any, shape: Shape, leading: Mapping[str, list[Any]] = {}) -> Records:
    """`leading` are further columns that say which fit a row is of."""
    fits = result if isinstance(result, Sequence) else [result]
    outcomes = column(fits, "y")
    if not leading and len(set(outcomes) - {None}) > 1:
        leading = {"y": outcomes}
    by = [(key, column(fits, "group", key)) for key in keys(fits, "group")]
    terms, endogenous = keys(fits, "coefficients"), keys(fits, "first_stage")
    # Each spelling is given as a model of its own, so that all of a term's spellings are found.
    names = Names([([term], {}) for term in terms], shape, bool(first_fitted(fits).case_matters))
    if shape.labels and "y" in leading:
        leading = {**leading, "y": [y and names.label(y) for y in outcomes]}
    lines = [
        _line(partial(column, fits, "coefficients", term), row.label if shape.labels else term)
        | ({"first_stage_f": column(fits, "first_stage", term, "f")} if term in endogenous else {})
        for row in names.rows()
        for term in row.names.values()
    ]
    names.check_labels()
    lines, errors = lines + _answers(fits), column(fits, "error")
    lines += [{"error": errors}] * bool(by)
    first = [*by, *leading.items()]
    shared = [(name, column(fits, name)) for name in _SHARED]
    used = dict.fromkeys(name for line in lines for name in line)
    before = [name for name in ("term", *_MEASURES) if name in used]
    after = [name for name in used if name not in before]

    # A line is there for the fits that have its term, test or error.
    lines = [line for line in lines if any(line.get("term", errors))]
    present = _interleaved([line.get("term", errors) for line in lines])
    absent = [None] * len(fits)
    parts = [
        *([values] * len(lines) for _, values in first),
        *([line.get(name, absent) for line in lines] for name in before),
        *([values] * len(lines) for _, values in shared),
        *([line.get(name, absent) for line in lines] for name in after),
    ]
    header = [*(name for name, _ in first), *before, *_SHARED, *after]
    return header, Columns([list(compress(_interleaved(part), present)) for part in parts])


def _answers(fits: Sequence[Any]) -> list[Line]:
    """A line for each --estimate, and for each --test with its F and p."""
    derived, tests = keyed(fits, "estimates", "expression"), keyed(fits, "tests", "hypothesis")
    return [
        *(_line(partial(column, derived, text), text) for text in keys(derived)),
        *(_line(partial(column, tests, text), text, _OF_TESTS) for text in keys(tests)),
    ]


def _line(
    values: Callable[..., list[Any]], label: str, paths: Mapping[str, tuple[str, ...]] = _MEASURES
) -> Line:
    found = {name: values(*path) for name, path in paths.items()}
    line = {
        name: some
        for name, some in found.items()
        if some[0] is not None or some.count(None) < len(some)
    }
    return line | {"term": [None if p is None else label for p in found["p"]]}


def _interleaved(lists: Sequence[list[Any]]) -> list[Any]:
    merged: list[Any] = [None] * sum(map(len, lists))
    for at, values in enumerate(lists):
        merged[at :: len(lists)] = values
    return merged
