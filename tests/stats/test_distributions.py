import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from olscli.stats.distributions import chi2_tail, f_tail, t_critical, t_tails

DF = st.integers(1, 60) | st.integers(1, 10**9)


@settings(max_examples=200)
@given(st.floats(1e-6, 37), DF)
def test_t_tails(t, df):
    assert t_tails(-t, df) == pytest.approx(2 * stats.t.sf(t, df), rel=1e-9, abs=0)


@settings(max_examples=200)
@given(st.floats(1e-3, 3), st.integers(1, 500), st.integers(1, 10**6))
def test_f_tail(f, top, bottom):
    assert f_tail(f, top, bottom) == pytest.approx(stats.f.sf(f, top, bottom), rel=1e-8, abs=0)


@given(st.floats(1e-3, 1300), st.integers(1, 300))
def test_chi2_tail(statistic, df):
    assert chi2_tail(statistic, df) == pytest.approx(stats.chi2.sf(statistic, df), rel=1e-10, abs=0)


@pytest.mark.parametrize(("t", "df"), [(1e90, 3), (60, 500), (35, 5000), (1e6, 40)])
def test_far_tails_match_exact_arithmetic(t, df):
    with mpmath.workdps(60):
        exact = mpmath.betainc(df / 2, 0.5, 0, df / (df + mpmath.mpf(t) ** 2), regularized=True)
    assert t_tails(t, df) == pytest.approx(float(exact), rel=1e-11, abs=0)


@pytest.mark.parametrize("level", [0.01, 0.5, 0.9, 0.95, 0.999999])
def test_critical_values(level):
    df = np.array([1, 2, 3, 30, 524, 10**8])
    np.testing.assert_allclose(t_critical(level, df), stats.t.isf((1 - level) / 2, df), rtol=1e-9)


def test_no_degrees_of_freedom_is_undefined():
    assert np.isnan([t_tails(1.0, 0), t_critical(0.95, 0), t_tails(np.nan, 5)]).all()
