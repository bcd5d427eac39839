"""The text of --test to linear restrictions on the coefficients."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.fit import Fit
from olscli.formula.syntax import Node, parse
from olscli.formula.terms import term_name
from olscli.phrases import listed, quoted
from olscli.results.fit import Hypothesis
from olscli.stats import inference
from olscli.stats.arrays import Floats


def wald_tests(fit: Fit, texts: Sequence[str]) -> list[list[Hypothesis]]:
    """For each group, a test of each text."""
    return list(map(list, zip(*(_test(fit, text) for text in texts), strict=True)))


def _test(fit: Fit, text: str) -> list[Hypothesis]:
    weights, targets = restrictions(text, fit)
    for column in np.flatnonzero(weights.any(axis=0) & ~fit.solution.kept.any(axis=0)):
        raise DataError(
            f"Cannot test {quoted(text)}: {fit.design.names[column]} was dropped as collinear."
        )
    f, p = inference.linear_test(fit.solution, fit.covariance, weights, targets)
    return [
        Hypothesis(text, f, p, len(targets), df)
        for f, p, df in zip(f.tolist(), p.tolist(), fit.covariance.df.tolist(), strict=True)
    ]


def restrictions(text: str, fit: Fit) -> tuple[Floats, Floats]:
    """Independent rows R and targets r, for R·coefficients = r."""
    width = fit.design.shape[1]
    known: dict[str, list[int]] = {}
    for index in np.flatnonzero(fit.used[:, :-1].any(axis=0)).tolist():
        column = fit.design.columns[index]
        known[column.name] = [index]
        if column.levels:  # A category's name stands for all its dummies.
            known.setdefault(term_name(column.term), []).append(index)
    if 0 in known.get(fit.design.names[0], []):
        known.setdefault("Intercept", [0])
    names = sorted(known, key=len, reverse=True)
    choices = "|".join("(" + r"\s*".join(map(re.escape, n.replace(" ", ""))) + ")" for n in names)
    # Names hold brackets, carets and commas, so they are lifted out before parsing.
    found = re.compile(rf"(?<![\w.])(?:{choices})(?![\w.(\[])", re.I)

    def placeholder(match: re.Match[str]) -> str:
        return f"`{names.index(match[0]) if match[0] in known else (match.lastindex or 0) - 1}`"

    def linear(node: Node) -> Floats:
        """A row of weights for each coefficient that a name stands for, the constant last."""
        if node.op == "number":
            return np.eye(1, width, width - 1) * float(node.value)
        if node.op == "column" and node.text.startswith("`"):
            return np.eye(width)[known[names[int(node.value)]]]
        if node.op == "column":
            raise UsageError(
                f"--test: the model has no term {quoted(node.value)}. It has {listed(known, 12)}."
            )
        parts = [linear(arg) for arg in node.args]
        constant = [not part[:, :-1].any() for part in parts]
        if len({len(part) for part in parts} - {1}) <= 1:
            if node.op in ("+", "-", "neg"):
                return sum(parts[1:], parts[0]) if node.op == "+" else sum(parts[:-1]) - parts[-1]
            if node.op == "*" and any(constant):
                return parts[constant[0]] * parts[not constant[0]][0, -1]
            if node.op == "/" and constant[1] and parts[1][0, -1]:
                return parts[0] / parts[1][0, -1]
        raise UsageError(
            f"--test takes linear restrictions, such as 'a = 2*b', not {quoted(text)}."
        )

    rows = []
    for restriction in found.sub(placeholder, text.replace("`", "")).split(","):
        try:
            sides = [parse(side) for side in re.split("==?", restriction)]
        except UsageError:
            raise UsageError(
                f"Cannot read --test {quoted(text)}. Write one like 'a = b'."
            ) from None
        sides += [Node("number", value="0")] * (len(sides) == 1)
        rows += [row for pair in pairwise(sides) for row in linear(Node("-", pair))]
    return _independent(text, np.array(rows))


def _independent(text: str, rows: Floats) -> tuple[Floats, Floats]:
    if not np.isfinite(rows).all():
        raise UsageError(f"--test {quoted(text)} holds a number that is too large.")
    kept: list[int] = []
    for index, row in enumerate(rows):
        mix = np.linalg.lstsq(rows[kept, :-1].T, row[:-1])[0] if kept else np.zeros(0)
        left = row - mix @ rows[kept]
        if np.abs(left[:-1]).max() > 1e-12 * np.abs(row[:-1]).max():
            kept.append(index)
        elif abs(left[-1]) > 1e-12 * np.abs(rows[:, -1]).max():
            raise UsageError(f"The restrictions in --test {quoted(text)} cannot all hold.")
    if not kept:
        raise UsageError(f"--test {quoted(text)} restricts no coefficient.")
    weights = rows[kept]
    targets = -weights[:, -1]
    weights[:, -1] = 0
    return weights, targets
