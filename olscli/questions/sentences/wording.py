"""How to say a step in x, and the change in y that goes with it."""

import math
from typing import NamedTuple

from olscli.formula.syntax import Node
from olscli.formula.terms import LOG_UNITS
from olscli.formula.variables import STEPS, lags_inside
from olscli.phrases import counted, figure, percent

Interval = tuple[float, float, float]  # an estimate, and its two ends

_ONE_PERCENT = math.log(1.01)


class Step(NamedTuple):
    """A change in x, as words and as a multiple of the coefficient."""

    words: str
    size: float = 1.0
    rough_size: float = 1.0  # the usual approximation


def _bare(node: Node) -> Node:
    return _bare(node.args[0]) if node.op == "I" else node


def _since(difference: Node) -> str:
    periods = int(difference.args[1].value)
    return "since the period before" if periods == 1 else f"over {periods} periods"


def _timed(node: Node) -> str:
    if node.op not in ("lag", "lead"):
        return node.name
    periods = counted(int(node.args[1].value), "period")
    return f"{node.args[0].name} {periods} {'earlier' if node.op == 'lag' else 'later'}"


def step_in(x: Node, dated: bool) -> Step:
    node = _bare(lags_inside(x))
    if unit := LOG_UNITS.get(node.op):
        return Step(f"a 1% higher {_timed(node.args[0])}", _ONE_PERCENT / unit, 0.01 / unit)
    if node.op == "log1p":
        return Step(f"a 1% higher 1 + {_timed(node.args[0])}", _ONE_PERCENT, 0.01)
    if node.op == "diff" and node.args[0].op == "log":
        growth = f"growth in {node.args[0].args[0].name} {_since(node)}"
        return Step(f"one percentage point more (log) {growth}", 0.01, 0.01)
    if node.op == "diff":
        return Step(f"one more unit of change in {_timed(node.args[0])} {_since(node)}")
    if dated:
        return Step(f"one day later in {x.name}")
    return Step(f"one more unit of {_timed(node) if node.op in ('lag', 'lead') else x.name}")


class Outcome:
    """y, and its scale: plain, logged, a growth rate, or a probability."""

    def __init__(self, y: Node, binary: bool, level: float) -> None:
        self.node = node = _bare(lags_inside(y))
        self.name, self.binary, self._level = y.name, binary, percent(level, 6)
        self.log_unit = None if binary else LOG_UNITS.get(node.op)
        self.plain = _timed(node.args[0]) if self.log_unit else y.name  # what changes
        self.points = binary  # whether it changes by percentage points
        if binary:
            event = node.name if node.op in STEPS - {"%", "floor", "round"} else f"{y.name} is 1"
            self.plain = f"the probability that {event}"
        elif node.op == "diff" and node.args[0].op == "log":
            self.plain = f"the (log) growth of {node.args[0].args[0].name} {_since(node)}"
            self.points = True
        elif node.op == "diff":
            self.plain = f"{y.name}, the change in {node.args[0].name} {_since(node)}"

    @property
    def measure(self) -> str:
        """What `amount` and `level` are of."""
        return self.plain if self.binary else self.name

    def interval(self, low: str, high: str) -> str:
        if "n/a" in low:
            return "no standard error, so no interval"
        return f"{self._level} interval {low} to {high}"

    def stated(self, values: Interval, unit: str = "") -> str:
        value, low, high = map(figure, values)
        return f"{value}{unit} ({self.interval(low, high)})"

    def amount(self, values: Interval) -> str:
        """A difference in y, on the model's own scale."""
        if self.binary:
            return self.stated(scaled(values, 100), " percentage points")
        return self.stated(values)

    def level(self, values: Interval) -> str:
        if not self.binary:
            return self.stated(values)
        value, low, high = map(percent, values)
        return f"{value} ({self.interval(low, high)})"

    def percent(self, estimate: float) -> float | None:
        """The exact change in a logged y."""
        return 100 * math.expm1(min(estimate * self.log_unit, 700)) if self.log_unit else None

    def change(self, values: Interval, step: Step) -> str:
        rough, values = values[0] * step.rough_size, scaled(values, step.size)
        if self.log_unit:
            value, low, high = (f"{figure(self.percent(v) or 0.0, 3)}%" for v in values)
            usual = f"about {percent(rough * self.log_unit)} by the usual approximation; "
        else:
            times = 100 if self.points else 1
            value, low, high = map(figure, scaled(values, times))
            value += " percentage points" * self.points
            usual = f"about {figure(rough * times)}; " * (step.size != step.rough_size)
        return f"a change of {value} in {self.plain} ({usual}{self.interval(low, high)})"


def scaled(values: Interval, by: float) -> Interval:
    value, low, high = (v * by for v in values)
    return value, low, high


def capitalised(words: str) -> str:
    return words[0].upper() + words[1:]
