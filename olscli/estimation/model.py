"""A model's words, resolved against the data: where each variable will stand in a block."""

from typing import NamedTuple

from olscli.formula.syntax import Node
from olscli.spec import Spec


class Factor(NamedTuple):
    node: Node
    slot: int  # among a block's codes if categorical, else among its values
    categorical: bool
    declared: bool = False  # by C(), so not to be second-guessed

    @property
    def name(self) -> str:
        return self.node.name


Term = tuple[Factor, ...]


class Model(NamedTuple):
    """Labels are given by their key: their place in the plan, and among a block's codes."""

    spec: Spec
    y: Factor
    terms: list[Term]  # the regressors, with the endogenous ones last
    intercept: bool
    endogenous: list[Term]
    instruments: list[Term]
    absorb: dict[str, int]  # name: key
    clusters: dict[str, int]
    keys: dict[str, int]  # those that a command added
    unit: int | None  # a key, if the errors or the command use it
    time: int | None  # a number, likewise
    references: dict[int, str]  # key: level

    @property
    def factors(self) -> list[Factor]:
        """Of the regressors."""
        return _factors(self.terms)

    @property
    def categories(self) -> list[Factor]:
        """Of the regressors and the instruments."""
        return [f for f in _factors([*self.terms, *self.instruments]) if f.categorical]

    @property
    def columns(self) -> list[str]:
        """The data columns that the regressors read."""
        return list(dict.fromkeys(name for f in self.factors for name in f.node.columns))


def _factors(terms: list[Term]) -> list[Factor]:
    return list({(f.slot, f.categorical): f for term in terms for f in term}.values())
