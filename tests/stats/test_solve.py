"""Merging and solving moments, against exact arithmetic."""

from fractions import Fraction
from functools import reduce

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from olscli.stats.crossing import Crossing
from olscli.stats.double import Double
from olscli.stats.moments import Moments, summarise, summarise_block
from olscli.stats.rows import Rows
from olscli.stats.solve import solve
from olscli.stats.stream import Stream

SEEDS = st.integers(0, 2**32)
rational = np.vectorize(Fraction, otypes=[object])


def error_of(found, exact):
    return np.abs((rational(found.high) + rational(found.low) - exact).astype(float))


@given(SEEDS, st.integers(1, 5), st.sampled_from([0, 1e3, 1e12]), st.booleans())
def test_merged_moments_are_exact_however_the_rows_are_cut(seed, parts, offset, weighted):
    rng = np.random.default_rng(seed)
    x = np.vstack([np.ones(20), offset + rng.normal(size=(2, 20))])
    slots = [(rng.integers(3, 5, 20), np.ones(20)), (rng.integers(5, 8, 20), rng.normal(size=20))]
    weights = rng.integers(1, 9, 20) ** 2.0 if weighted else None
    rows = Rows((1, 8), x, [0, 1, 2], slots, None, weights)
    pieces = np.array_split(rng.permutation(20), parts)
    anchor, gram = reduce(Moments.merge, (summarise_block(rows.take(some)) for some in pieces))
    centred = rational(rows.densified().dense).T - rational(anchor)
    exact = centred.T * rational(weights if weighted else 1.0) @ centred
    assert error_of(gram[0], exact).max() < 1e-29 * exact.max()


@given(SEEDS)
def test_products_of_doubles_have_thirty_digits(seed):
    rng = np.random.default_rng(seed)
    left, right = (Double(rng.normal(size=s)) / Double(np.full(s, 3.0)) for s in ((3, 9), (9, 2)))
    a, b = (rational(side.high) + rational(side.low) for side in (left, right))
    assert error_of(left @ right, a @ b).max() < 1e-30


@settings(max_examples=12)
@given(SEEDS, st.integers(3, 30), st.sampled_from([1, 1e-4, 1e-8]))
def test_the_later_of_collinear_columns_goes_and_the_rest_are_exact(seed, width, closeness):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(width, 40)) * closeness + rng.normal(size=40)
    x[0] = 1
    repeats = [at for at in range(2, width - 1) if rng.random() < 0.2]
    for at in repeats:
        x[at] = x[rng.integers(at)] / 3 - x[rng.integers(at)]
    x *= np.append(1, 10.0 ** rng.integers(-9, 9, width - 1))[:, None]
    solution = solve(summarise_block(Rows.of(x)), np.ones((1, width), bool))
    kept = [at for at in range(width - 1) if at not in repeats]
    assert np.flatnonzero(solution.kept).tolist() == kept
    with mpmath.workdps(80):
        design, y = mpmath.matrix(x[kept].T), mpmath.matrix(x[-1])
        bread = (design.T * design) ** -1
        b = bread * (design.T * y)
        errors = np.sqrt([float(bread[j, j]) for j in range(len(kept))])
        ssr = float(mpmath.norm(y - design * b) ** 2)
    gaps = solution.coefficients[0, kept] - np.array(b.tolist(), float)[:, 0]
    assert_allclose(gaps / errors / np.sqrt(ssr), 0, atol=1e-10)
    assert_allclose(np.linalg.norm(solution.root[0][:, kept], axis=0), errors, rtol=1e-10)
    assert solution.ssr[0] == pytest.approx(ssr, rel=1e-10, abs=0)


@given(SEEDS, st.integers(1, 6))
def test_each_group_is_solved_as_if_alone(any_batches, seed, slopes):
    rng = np.random.default_rng(seed)
    group = rng.permutation(120) % 6
    x = np.vstack([np.ones(120), rng.normal(size=(slopes + 1, 120)) + 10 * group])
    x[slopes, group == 2] = 7  # a constant in one group only
    rows, used = Rows.of(x, group, 6), np.ones((6, slopes + 2), bool)
    parts = Stream.of(rows.take(slice(50)), rows.take(slice(50, None)))
    solution = solve(summarise(parts, rows.shape, used), used)
    for at, found in enumerate(solution.coefficients):
        count = slopes + (at != 2)
        expected = np.linalg.lstsq(x[:count, group == at].T, x[-1, group == at])[0]
        assert_allclose(found, np.pad(expected, (0, slopes + 2 - count)), rtol=1e-8, atol=1e-10)


@given(SEEDS, st.sampled_from([40, 2**40]), st.integers(1, 2))
def test_a_crossing_numbers_the_values_that_occur_often_enough(seed, span, least):
    rng = np.random.default_rng(seed)
    values = rng.choice(rng.integers(span, size=30), 40)
    often = [v for v in sorted(set(values)) if (values == v).sum() >= least]
    crossing = Crossing(Stream.of(values[:9], values[9:]), span, least)
    assert crossing.codes(values).tolist() == [often.index(v) if v in often else -1 for v in values]
