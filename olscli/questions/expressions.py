"""Expressions of a fit's coefficients, and their errors by the delta method."""

import math
from collections.abc import Sequence

import numpy as np
import polars as pl
from msgspec.structs import asdict

from olscli.errors import DataError, UsageError
from olscli.estimation.fit import Fit
from olscli.formula.calculus import derivative
from olscli.formula.syntax import Node, parse
from olscli.formula.variables import STEPS
from olscli.phrases import listed, quoted
from olscli.questions.account import estimate_records
from olscli.questions.evaluation import evaluate
from olscli.questions.naming import Naming, resolved
from olscli.results import Note
from olscli.results.fit import Derived
from olscli.stats import inference
from olscli.stats.inference import Estimates


class Coefficients:
    """Reads the texts of one option. In the trees, a column's value is a coefficient's name."""

    def __init__(self, fit: Fit, option: str) -> None:
        self.fit, self.option = fit, option
        used = (fit.used & ~fit.design.instruments)[:, :-1].any(axis=0)
        self.places = {fit.design.names[at]: at for at in np.flatnonzero(used).tolist()}
        self.naming = Naming(self.places)

    def read(self, text: str) -> Node:
        """A category's name is left as typed: see `columns`."""
        if text.strip() in self.places:
            return Node("column", value=text.strip(), text=f"`{text.strip()}`")
        return self.parsed(self.naming.protected(text), text)

    def parsed(self, protected: str, typed: str) -> Node:
        return resolved(parse(protected), self._find, self._unknown, typed)

    def columns(self, name: str) -> list[int]:
        """The design's column for a name, or all the dummies of a category."""
        names = [name] if name in self.places else self.naming.dummies(name)
        found = [self.places[each] for each in names]
        for at in found:
            if not self.fit.solution.kept[:, at].any():
                raise DataError(
                    f"{self.option}: {self.fit.design.names[at]} was dropped as collinear, so it "
                    "has no coefficient."
                )
        return found

    def _find(self, text: str) -> str | None:
        return self.naming.find(text) or (text if self.naming.dummies(text) else None)

    def _unknown(self, text: str) -> UsageError:
        if "[" in text and Naming(self.fit.design.names[:-1]).find(text):
            return UsageError(
                f"{self.option}: {text} is at a reference level, so it has no coefficient. Write 0 "
                "in its place, or choose another with --ref."
            )
        return UsageError(
            f"{self.option}: the model has no term {quoted(text)}. It has "
            f"{listed(self.places, 12)}."
        )


def derived_estimates(fit: Fit, texts: Sequence[str]) -> list[list[Derived]]:
    """For each group, an estimate of each text."""
    coefficients = Coefficients(fit, "--estimate")
    records = estimate_records(delta_method(fit, [_single(coefficients, t) for t in texts]))
    found = [
        Derived(**asdict(record), expression=text)
        for record, text in zip(records, [*texts] * len(fit.n), strict=True)
    ]
    return [found[start : start + len(texts)] for start in range(0, len(found), len(texts))]


def undefined(estimates: Sequence[Derived]) -> list[Note]:
    texts = [each.expression for each in estimates if math.isnan(each.estimate)]
    why = "it is undefined at these coefficients, or needs one that is missing"
    return [Note("undefined", f"No estimate for {listed(texts)}: {why}.")] if texts else []


def _single(coefficients: Coefficients, text: str) -> Node:
    node = coefficients.read(text)
    if any(part.op in (*STEPS, "if", "text") for part in node.walk()):
        raise UsageError(
            f"--estimate takes a smooth expression, such as 'a + b' or 'a / b', not "
            f"{quoted(text)}. For a hypothesis, use --test."
        )
    if not node.columns:
        raise UsageError(f"--estimate {quoted(text)} holds no coefficient.")
    names = coefficients.fit.design.names
    for name in node.columns:
        if len(columns := coefficients.columns(name)) > 1:
            raise UsageError(
                f"--estimate: {name} has several coefficients. Name one of "
                f"{listed(names[at] for at in columns)}."
            )
    return node.renamed(lambda name: names[coefficients.columns(name)[0]])


def delta_method(fit: Fit, nodes: Sequence[Node]) -> Estimates:
    """g(b), with the variance g'Vg of its tangent, as (groups, expressions)."""
    known = np.where(fit.solution.kept, fit.solution.coefficients, np.nan)
    places = {name: at for at, name in enumerate(fit.design.names[:-1])}

    def given(part: Node) -> pl.Series | None:
        named = part.op == "column" and part.value in places
        return pl.Series(known[:, places[part.value]]) if named else None

    values = np.zeros((len(known), len(nodes)))
    gradients = np.zeros((*values.shape, known.shape[1]))
    for at, node in enumerate(nodes):
        values[:, at] = evaluate(node, given).to_numpy()
        values[np.isnan(known[:, [places[name] for name in node.columns]]).any(axis=1), at] = np.nan
        for name in node.columns:
            slope = derivative(node, Node("column", value=name))
            gradients[:, at, places[name]] = evaluate(slope, given).to_numpy()
    values[~np.isfinite(values)] = np.nan
    smooth = np.isfinite(gradients).all(axis=2) & ~np.isnan(values)
    tangent = fit.combinations(np.where(smooth[:, :, None], gradients, 0.0))
    variances = np.where(smooth, tangent.std_error**2, np.nan)
    return inference.estimates(values, variances, tangent.df, fit.model.spec.level)
