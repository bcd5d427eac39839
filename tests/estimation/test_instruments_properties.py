import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import olscli
from olscli.stats.anderson_rubin import f_critical
from tests.conftest import ROOT

DATA = ROOT / "tests/reference/instruments.csv"
FRAME = pl.read_csv(DATA)
ERRORS = [
    {},
    {"robust": True},
    {"se": "hc3"},
    {"cluster": "state"},
    {"cluster": "state", "se": "cr2"},
    {"se": "dk", "time": "year", "lags": 1},
]
KEYS = ("coefficients", "first_stage", "endogeneity", "overidentification", "anderson_rubin", "ols")


def numbers(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [number for item in value for number in numbers(item)]
    return [] if isinstance(value, str) else [math.nan if value is None else value]


def assert_same(ours, theirs, keys=KEYS, rtol=1e-7):
    ours, theirs = ours.to_dict(), theirs.to_dict()
    for key in keys:
        assert_allclose(numbers(ours.get(key)), numbers(theirs.get(key)), rtol, err_msg=key)


def codes(fit):
    return [note.code for note in fit.notes]


@pytest.mark.parametrize("errors", ERRORS)
@pytest.mark.parametrize("model", ["d ~ z1 + judge", "firm | d ~ z1 + z2", "plan ~ judge"])
def test_each_group_is_fitted_as_if_alone(model, errors):
    # The groups differ in their instruments, and in their number of endogenous terms.
    frame = FRAME.with_columns(half=pl.col("firm") > 18).filter(
        pl.col("half") | ((pl.col("judge") != "b") & (pl.col("plan") != "b"))
    )
    found = olscli.fit(frame, f"y ~ x | {model}", by="half", **errors)
    for fit, half in zip(found, (False, True), strict=True):
        assert_same(fit, olscli.fit(frame.filter(half=half), f"y ~ x | {model}", **errors))


@pytest.mark.parametrize("errors", [*ERRORS, {"se": "hac", "lags": 2}])
def test_frequencies_equal_the_expanded_data(errors):
    frame = FRAME.with_columns(f=pl.int_range(pl.len()) % 3 + 1)
    rows = frame[np.arange(len(frame)).repeat(frame["f"])]
    model = "y ~ x | firm | d ~ z1 + z2"
    assert_same(
        olscli.fit(frame, model, frequency="f", **errors), olscli.fit(rows, model, **errors)
    )


def test_several_outcomes():
    model = {"x": "x", "endog": "d", "instrument": ["z1", "z2"], "absorb": "firm", "robust": True}
    for fit, y in zip(olscli.fit(FRAME, y=["y", "e"], **model), "ye", strict=True):
        assert_same(fit, olscli.fit(FRAME, y=y, **model))


@pytest.mark.parametrize("errors", ERRORS[:4])
@pytest.mark.parametrize("sparse", [False, True])
def test_effects_equal_their_dummies(monkeypatch, errors, sparse):
    monkeypatch.setattr("olscli.estimation.absorb._SPELT_OUT", 0 if sparse else math.inf)
    absorbed = olscli.fit(FRAME, "y ~ x | year | d ~ C(firm) + z1", **errors)
    spelt = olscli.fit(FRAME, "y ~ x + C(year) | d ~ C(firm) + z1", **errors)
    assert_same(absorbed, spelt, KEYS[1:])
    assert absorbed.coefficients["d"].std_error == pytest.approx(spelt.coefficients["d"].std_error)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 10**6),
    count=st.integers(1, 4),
    strength=st.sampled_from([0, 0.15, 1]),
    errors=st.sampled_from(ERRORS[:4] + ERRORS[5:]),
)
def test_anderson_rubin_inverts_the_f_test(seed, count, strength, errors):
    rng, names = np.random.default_rng(seed), [f"z{at}" for at in range(count)]
    z, u = rng.normal(size=(count, 120)), rng.normal(size=120)
    d = strength * z.sum(axis=0) + u + rng.normal(size=120)
    data = {"d": d, "y": d + u * (1 + np.abs(z[0])) + z[0] * rng.choice([0, 0.5])}
    data |= dict(zip(names, z, strict=True), state=np.arange(120) // 6, year=np.arange(120) % 30)
    found = olscli.fit(data, f"y ~ 1 | d ~ {' + '.join(names)}", level=0.9, **errors).anderson_rubin

    def p(b):
        return olscli.fit(data | {"y": data["y"] - b * d}, y="y", x=names, **errors).f_p

    for end in filter(math.isfinite, np.ravel(found)):
        assert p(end) == pytest.approx(0.1, rel=1e-6)
    for b in [-1e5, *rng.normal(1, 2, 4)]:
        assert (p(b) > 0.1) == any(low < b < high for low, high in found)


def test_anderson_rubin_keeps_its_size_where_t_does_not():
    rng, samples, n = np.random.default_rng(7), 1_000, 100
    z1, z2, z3, v, e = rng.normal(size=(5, samples * n))
    d = 0.05 * (z1 + z2 + z3) + v
    data = {"y": 2 * d + 0.9 * v + 0.4 * e, "d": d, "z1": z1, "z2": z2, "z3": z3}
    fits = olscli.fit(data | {"s": np.arange(len(d)) // n}, "y ~ 1 | d ~ z1 + z2 + z3", by="s")
    by_t = np.mean([f.coefficients["d"].ci_low < 2 < f.coefficients["d"].ci_high for f in fits])
    by_set = np.mean([any(low < 2 < high for low, high in f.anderson_rubin) for f in fits])
    assert by_t < 0.6 and by_set == pytest.approx(0.95, abs=0.02)
    assert all(("weak_instruments" in codes(f)) == (f.first_stage["d"].f < 10) for f in fits)


def test_critical_values():
    top, bottom = np.array([1, 1, 3, 200, 2]), np.array([1, 5_000_000, 17, 300, 2])
    for level in (0.01, 0.95, 0.9999):
        assert_allclose(f_critical(level, top, bottom), stats.f.ppf(level, top, bottom), 1e-8)


def solved(a, b):
    """a⁻¹b in exact arithmetic."""
    work = np.hstack([a, b])
    for at in range(len(a)):
        work[at] /= work[at, at]
        for row in set(range(len(a))) - {at}:
            work[row] -= work[at] * work[row, at]
    return work[:, len(a) :]


@pytest.mark.parametrize("case", ["offsets", "weak", "close fit", "scales", "no intercept"])
def test_digits(any_batches, case):
    x, z, q, v, u = np.random.default_rng(3).normal(size=(5, 40))
    if case == "weak":
        basis = np.linalg.qr(np.c_[np.ones(40), x, z, q])[0]
        d = v - basis @ (basis.T @ v) + x + 1e-6 * z
    else:
        d = z + q + v + x
    y = x + d + (u + v) * (1e-7 if case == "close fit" else 1)
    if case in ("offsets", "no intercept"):
        x, z, d, y = (column + (1e9 if case == "offsets" else 1e3) for column in (x, z, d, y))
    if case == "scales":
        x, z, d = x * 1e30, z * 1e-30, d * 1e-12
    start = int(case == "no intercept")
    data = {"y": y, "x": x, "d": d, "z": z, "q": q}
    fit = olscli.fit(data, f"y ~ {1 - start} + x | d ~ z + q", se="hc0")
    exact = np.vectorize(Fraction, otypes=[object])
    X, Z, Y = (exact(m) for m in (np.c_[[1] * 40, x, d], np.c_[[1] * 40, x, z, q], y[:, None]))
    X, Z = X[:, start:], Z[:, start:]
    fitted = Z @ solved(Z.T @ Z, Z.T @ X)
    spread = solved(fitted.T @ fitted, fitted.T)
    b = spread @ Y
    errors = ((spread * (Y - X @ b).T) ** 2).sum(axis=1).astype(float) ** 0.5
    found = fit.coefficients.values()
    assert_allclose([c.estimate for c in found][-2:], b[-2:, 0].astype(float), 1e-10)
    assert_allclose([c.std_error for c in found], errors, 1e-7)


def test_repeated_and_absorbed_instruments_are_dropped_and_recounted():
    fit = olscli.fit(FRAME, "y ~ x | firm | d ~ z1 + state + z2 + I(z1 - z2) + I(2*x)")
    assert_same(fit, olscli.fit(FRAME, "y ~ x | firm | d ~ z1 + z2"))
    assert (fit.instruments, codes(fit)) == (["z1", "z2"], ["instrument_dropped"] * 3)
    assert "state was dropped: the fixed effects of 'firm' absorb it" in fit.notes[0].message


def test_a_perfect_first_stage_is_least_squares():
    fit, ols = olscli.fit(FRAME, "y ~ x | d ~ I(2*d + x)"), olscli.fit(FRAME, "y ~ x + d")
    assert_same(fit, ols, ["coefficients"])
    assert_allclose(fit.anderson_rubin, [(fit.ols["d"].ci_low, fit.ols["d"].ci_high)])
    assert math.isnan(fit.endogeneity.f)
    assert [note.code for note in fit.notes] == ["endogenous_function"]


def test_terms_whose_sum_is_an_instrument_count_once_in_wu_hausman():
    fit = olscli.fit(FRAME, "y ~ x | d + I(z3 - d) ~ z1 + z3")
    assert fit.endogeneity.df == 1
    assert_same(fit, olscli.fit(FRAME, "y ~ x + z3 | d ~ z1"), ["endogeneity"])


def test_a_perfect_fit_has_no_tests():
    fit = olscli.fit(FRAME, "I(x + 2*d) ~ x | d ~ z1 + z2", robust=True)
    assert (fit.ssr_residual, fit.anderson_rubin, codes(fit)) == (0, None, ["perfect_fit"])
    assert math.isnan(fit.overidentification.statistic) and math.isnan(fit.endogeneity.f)


def test_instruments_that_clusters_cannot_test():
    lone = olscli.fit(FRAME, "y ~ x | d ~ I(firm == 2)", cluster="firm")
    assert math.isnan(lone.coefficients["d"].std_error) and "no_std_error" in codes(lone)
    few = olscli.fit(FRAME, "y ~ x | d ~ z1 + z2 + z3", cluster="plan")
    for fit in (lone, few):
        assert math.isnan(fit.first_stage["d"].f) and fit.anderson_rubin is None
        assert "no_first_stage_f" in codes(fit)


def test_many_instruments_for_the_clusters_get_a_note():
    for key, expected in (("year", True), ("firm", False)):
        fit = olscli.fit(FRAME, "y ~ x | d ~ z1 + z2 + z3", cluster=key)
        assert ("many_instruments" in codes(fit)) == expected


@pytest.mark.parametrize(
    ("formula", "more", "said"),
    [
        ("y ~ x | d + e ~ z1", "", "1 instrument for 2 endogenous terms ('d', 'e')"),
        ("y ~ x | plan ~ z1 + I(2*z1)", "", "I(2*z1) was dropped: it is collinear with 'z1'"),
        ("y ~ x | firm | d ~ state", "", "0 instruments for 1 endogenous term"),
        ("y ~ x | firm | state ~ z1", "", "Nothing of 'state' is left"),
        ("y ~ x | d ~ z1 + z2", "--where firm==1&year<5", "would fit 4 rows exactly"),
        ("y ~ 1 | firm ~ year", "", "do not move 'firm'"),
    ],
)
def test_what_is_not_identified_is_refused(cli, any_batches, formula, more, said):
    assert said in cli.refusal("fit", DATA, "-f", formula, *more.split())


def test_a_group_without_instruments_leaves_the_others_standing():
    frame = FRAME.with_columns(half=pl.col("firm") > 18, z=pl.col("z1") * (pl.col("firm") > 18))
    failed, fitted = olscli.fit(frame, "y ~ x | d ~ z", by="half", cluster="firm")
    assert "Too few instruments" in failed.error
    assert_same(fitted, olscli.fit(frame.filter("half"), "y ~ x | d ~ z", cluster="firm"))


@pytest.mark.parametrize(
    ("instruments", "shown"),
    [
        ("z1 + z2", ["OLS -0.4399", "Anderson-Rubin -1.342 -0.6846", "(Sargan) χ²(1) 1.178"]),
        ("noise + year", ["Anderson-Rubin -∞", "has no bounds"]),
        ("z1 + z2 + e", ["set is empty"]),
    ],
)
def test_the_table(cli, instruments, shown):
    text = " ".join(cli.text("fit", DATA, "-f", f"y ~ x | d ~ {instruments}").split())
    for part in [*shown, "SST is not SSE + SSR", "d instrumented by"]:
        assert part in text


@pytest.mark.parametrize(
    ("formula", "noted"),
    [
        ("y ~ x + d^2 | d ~ z1", True),
        ("y ~ x + d:x | d ~ z1", True),
        ("y ~ x | d ~ z1 + I(d > 0)", True),
        ("y ~ x | d + d:x ~ z1 + z1:x", False),
        ("y ~ x + lag(d) | d ~ z1", False),
        ("y ~ x | diff(d) ~ lag(d, 2)", False),
    ],
)
def test_a_function_of_an_endogenous_column_gets_a_note(formula, noted):
    keys = {"unit": "firm", "time": "year"} if "lag" in formula else {}
    assert ("endogenous_function" in codes(olscli.fit(FRAME, formula, **keys))) == noted
