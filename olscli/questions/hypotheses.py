"""The text of --test to linear restrictions on the coefficients, and their Wald tests."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.fit import Fit
from olscli.formula.names import cut
from olscli.formula.syntax import Node, number
from olscli.phrases import quoted
from olscli.questions.evaluation import evaluate
from olscli.questions.expressions import Coefficients
from olscli.results.fit import Hypothesis
from olscli.stats import inference
from olscli.stats.arrays import Floats

_AND = r",|&&?|\band\b"
_RELATION = r"[<>!=]=|<>|[<>=]"
_SIDED = ("<", ">", "<=", ">=")


def wald_tests(fit: Fit, texts: Sequence[str]) -> list[list[Hypothesis]]:
    """For each group, a test of each text."""
    coefficients = Coefficients(fit, "--test")
    return list(map(list, zip(*(_test(coefficients, text) for text in texts), strict=True)))


def _test(coefficients: Coefficients, text: str) -> list[Hypothesis]:
    fit, (differences, direction) = coefficients.fit, _differences(coefficients, text)
    rows = np.vstack([_linear(coefficients, node, text) for node in differences])
    if direction and len(rows) > 1:
        raise UsageError(f"A one-sided test is of one restriction, and {quoted(text)} is several.")
    weights, targets = _independent(text, rows)
    f, p, df = inference.linear_test(fit.solution, fit.covariance, weights, targets)
    t = [None] * len(f)
    if direction:
        signed = np.copysign(np.sqrt(f), fit.solution.coefficients @ weights[0] - targets[0])
        p, t = np.where(direction * signed > 0, p / 2, 1 - p / 2), signed.tolist()
    return [
        Hypothesis(text, f, p, len(targets), df, t)
        for f, p, df, t in zip(f.tolist(), p.tolist(), df.tolist(), t, strict=True)
    ]


def _differences(coefficients: Coefficients, text: str) -> tuple[list[Node], int]:
    """What the hypothesis sets to zero, and the sign of a one-sided alternative."""
    if text.strip() in coefficients.places:
        return [coefficients.read(text)], 0
    differences, direction = [], 0
    for restriction in cut(coefficients.naming.protected(text), _AND)[0]:
        sides, relations = cut(restriction, _RELATION)
        if not all(sides):
            raise UsageError(f"Cannot read --test {quoted(text)}. Write one like 'a = b'.")
        if relations in (["<="], [">="]):
            opposite = (" > " if relations == ["<="] else " < ").join(sides)
            raise UsageError(
                "A one-sided --test states the alternative, with > or <. Against the null "
                f"{quoted(text)}, write {quoted(opposite)}."
            )
        direction = direction or next((1 - 2 * ("<" in r) for r in relations if r in _SIDED), 0)
        nodes = [coefficients.parsed(side, text) for side in sides] + [number(0)] * (not relations)
        differences += [Node("-", pair) for pair in pairwise(nodes)]
    return differences, direction


def _linear(coefficients: Coefficients, node: Node, text: str) -> Floats:
    """A row of weights for each coefficient that a name stands for, with the constant last."""
    width = coefficients.fit.design.shape[1]
    if node.op == "column" and node.text.startswith("`"):
        return 1.0 * np.equal.outer(coefficients.columns(node.value), np.arange(width))
    if not node.args or not node.varies:
        return np.append(np.zeros(width - 1), evaluate(node, lambda _: None).item())[None]
    parts = [_linear(coefficients, arg, text) for arg in node.args]
    constant = [not part[:, :-1].any() for part in parts]
    if len({len(part) for part in parts} - {1}) <= 1:
        if node.op in ("+", "-", "neg"):
            return sum(parts[1:], parts[0]) if node.op == "+" else sum(parts[:-1]) - parts[-1]
        if node.op == "*" and any(constant):
            return parts[constant[0]] * parts[not constant[0]][0, -1]
        if node.op == "/" and constant[1] and parts[1][0, -1]:
            return parts[0] / parts[1][0, -1]
    raise UsageError(
        f"--test takes linear restrictions, such as 'a = 2*b', not {quoted(text)}. --estimate "
        "takes any expression, and tests it against 0."
    )


def _independent(text: str, rows: Floats) -> tuple[Floats, Floats]:
    """Independent rows R and targets r, for R·coefficients = r."""
    if not np.isfinite(rows).all():
        raise UsageError(f"--test {quoted(text)} holds a number that is undefined or too large.")
    if not rows[:, :-1].any():
        raise UsageError(f"--test {quoted(text)} restricts no coefficient.")
    kept, left = [], rows.copy()
    for index, row in enumerate(left):  # Gaussian elimination
        pivot = np.abs(row[:-1]).argmax()
        if abs(row[pivot]) > 1e-12 * np.abs(rows[index, :-1]).max():
            kept.append(index)
            later = index + 1 + np.flatnonzero(left[index + 1 :, pivot])
            left[later] -= np.outer(left[later, pivot] / row[pivot], row)
        elif abs(row[-1]) > 1e-12 * np.abs(rows[:, -1]).max():
            raise UsageError(f"The restrictions in --test {quoted(text)} cannot all hold.")
    weights = rows[kept]
    targets = -weights[:, -1]
    weights[:, -1] = 0
    return weights, targets
