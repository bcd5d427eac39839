"""What every kind of standard error provides."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from msgspec import Struct

from olscli.estimation.equation import Equation
from olscli.estimation.model import Model
from olscli.results import Note
from olscli.sampling.sample import Sample
from olscli.spec import Spec
from olscli.stats.arrays import Ints, Mask
from olscli.stats.covariance import Covariance

Caution = tuple[Mask, Note]  # the groups that a note is for


class Variance(NamedTuple):
    """A covariance, and what is to be said about it."""

    covariance: Covariance
    lags: Ints | None = None
    cautions: Sequence[Caution] = ()
    failures: Mapping[int, str] = {}  # the groups that have none, and why


class Errors(Struct, frozen=True):
    name: str  # as --se has it

    options: ClassVar[frozenset[str]] = frozenset()  # of cluster, lags, time, unit and step
    needs_rows: ClassVar[bool] = True  # a second pass

    def check(self, spec: Spec) -> None:
        """Refuse what this kind cannot go with, before any data is read."""

    def of(self, equation: Equation, model: Model, sample: Sample) -> Variance:
        raise NotImplementedError
