import numpy as np
import pytest

from olscli.stats.crossing import Crossing
from olscli.stats.stream import Stream


@pytest.mark.parametrize("span", [50_000, 2**40])
@pytest.mark.parametrize("least", [1, 2, 99])
def test_codes_are_ranks_among_the_values_that_recur(span, least):
    rng = np.random.default_rng(0)
    values = rng.choice(rng.integers(span, size=20_000), 30_000)
    distinct, counts = np.unique(values, return_counts=True)
    ranks = {value: rank for rank, value in enumerate(distinct[counts >= least].tolist())}
    crossing = Crossing(Stream.of(*np.split(values, 3)), span, least)
    asked = np.append(values, rng.integers(span, size=5_000))
    assert crossing.codes(asked).tolist() == [ranks.get(value, -1) for value in asked.tolist()]
