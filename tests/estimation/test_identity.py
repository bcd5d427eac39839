"""One identity for each term, nothing typed ignored, and no number that the data cannot give."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.formula.api import ols


@pytest.fixture
def study():
    rng, (unit, time) = np.random.default_rng(0), np.divmod(np.arange(120), 5)
    frame = {"id": unit, "t": time, "treat": unit % 2, "g": unit % 3, "h": unit // 12}
    return pd.DataFrame(frame | {name: rng.normal(size=120) for name in "xyz"})


@pytest.fixture
def file(cli, study):
    return cli.write(study.to_csv(index=False))


@pytest.mark.parametrize(
    ("twice", "once"),
    [
        (["y ~ x:z + Z:X"], ["y ~ x:z"]),
        (["y ~ x^2 + I(X^2.0) + I(x + z) + I(z + x)"], ["y ~ x^2 + I(x + z)"]),
        (["y ~ x", "--absorb", "id", "--absorb", "ID"], ["y ~ x | id"]),
        (["y ~ x | g^t + T:G"], ["y ~ x | g^t"]),
        (["y ~ x", "--by", "g", "--by", "G"], ["y ~ x", "--by", "g"]),
        (["y ~ . - id - t - treat - g - h"], ["y ~ x + z"]),
        (["-y", "y", "-x", "x,z", "--se", "robust"], ["y ~ x + z", "--se", "hc1"]),
    ],
)
def test_spellings_of_one_model(cli, file, twice, once):
    assert cli.json("fit", file, *twice) == cli.json("fit", file, *once)


@pytest.mark.parametrize("reference", [0, 2, 4])
@pytest.mark.parametrize("right", ["treat:C(t) | id + t", "C(t):treat + C(id) + C(t)"])
def test_an_event_study_leaves_out_the_reference_period(cli, study, file, right, reference):
    periods = [t for t in range(5) if t != reference]
    terms = [f"I(treat * (t == {t}))" for t in periods]
    expected = ols(f"y ~ C(id) + C(t) + {' + '.join(terms)}", study).fit()
    fit = cli.json("fit", file, f"y ~ {right}", "--ref", f"t={reference}")
    found = [c for name, c in fit["coefficients"].items() if "treat" in name]
    assert_allclose([c["estimate"] for c in found], expected.params[terms])
    assert_allclose([c["std_error"] for c in found], expected.bse[terms])
    assert (fit["references"]["t"], fit["notes"]) == (str(reference), [])


@pytest.mark.parametrize("right", ["x:z + x:C(g) + C(g)", "C(g):C(h)", "x*C(g)", "C(g):C(t) | t"])
def test_the_reference_never_changes_the_fit(cli, file, right):
    fits = [cli.json("fit", file, f"y ~ {right}", "--ref", f"g={level}") for level in range(3)]
    assert [fit["ssr_residual"] for fit in fits] == pytest.approx([fits[0]["ssr_residual"]] * 3)
    for level, fit in enumerate(fits):
        assert all(c["estimate"] is not None for c in fit["coefficients"].values())
        assert fit["references"]["g"] == str(level)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["y ~ 0 + C(g)", "--ref", "g=1"], "--ref has nothing to act on"),
        (["y ~ x:C(g)", "--ref", "g=1"], "--ref has nothing to act on"),
        (["y ~ x*X"], "write x^2"),
        (["y ~ (x + z)^2"], "write x*z. For a power of the sum, write I((x + z)^2)"),
        (["y ~ (x + z + t)^2"], "write x*z + x*t + z*t."),
        (["y ~ x", "--cluster", "g", "--cluster", "G"], "two different"),
        (["y ~ x", "--level", "0.9", "--level", "0.8"], "--level can be given only once"),
        (["y ~ x", "--level", "90"], "--level 0.9"),
        (["y ~ x", "--unit", "id"], "Nothing in this model uses --unit"),
        (["y ~ x", "--vcov", "HC1"], "--se hc1"),
        (["-y", "y", "-x", "x", "z"], "-x x -x z"),
        (["y ~ L2.x"], "lag(x, 2)"),
        (["y ~ LD2.x"], "lag(diff(diff(x)))"),
        (["y ~ ib2.g"], "C(g) with --ref g=2"),
        (["y ~ l(x, 0:2)"], "lag(x, 0:2)"),
        (["y ~ poly(x, 3)"], "x + x^2 + x^3"),
        (["y ~ x + t-g"], "t + treat + g"),
        (["y ~ x##z"], "a*b for a##b"),
    ],
)
def test_the_exact_thing_to_write_instead(cli, file, arguments, words):
    assert words in cli.refusal("fit", file, *arguments, status=2)


@pytest.mark.parametrize("lone", ["I(id == 3)", "I(id != 3)", "I(id == 3 and t > 2)"])
def test_one_treated_cluster_gives_no_error(cli, any_batches, study, file, lone):
    fit = cli.json("fit", file, f"y ~ x + {lone}", "--cluster", "id", "--test", lone)
    data = study.assign(d=study.eval(lone[1:]) * 1)
    expected = ols("y ~ x + d", data).fit(cov_type="cluster", cov_kwds={"groups": data["id"]})
    assert_allclose(cli.table(fit), np.c_[expected.params, expected.bse * [1, 1, np.nan]])
    assert (fit["tests"][0]["p"], fit["f"]) == (None, None)
    assert "one cluster alone" in fit["notes"][-1]["message"]


def test_a_variance_that_is_only_rounding_has_no_number(cli):
    fit = cli.fit("y,x\n.3,a\n.3,a\n.3,a\n1,b\n2.1,b\n4,b\n", "--robust")
    assert fit["coefficients"]["(Intercept)"]["p"] is None
    assert fit["coefficients"]["x[b]"]["std_error"] == pytest.approx(
        np.sqrt(np.var([1, 2.1, 4]) / 3 * 6 / 4)
    )
    assert "zero but for rounding" in fit["notes"][0]["message"]


def test_a_two_way_variance_is_withheld_just_where_it_is_negative(cli):
    withheld = []
    for seed in range(20):
        rng, (a, b) = np.random.default_rng(seed), np.divmod(np.arange(12), 3)
        x, y = rng.normal(size=(2, 12))
        scores = (x - x.mean()) * (y - np.polyval(np.polyfit(x, y, 1), x))
        meat = sum((np.bincount(c, scores) ** 2).sum() for c in (a, b)) - scores @ scores
        fit = cli.fit({"y": y, "x": x, "a": a, "b": b}, "--cluster", "a", "--cluster", "b")
        withheld.append(fit["coefficients"]["x"]["std_error"] is None)
        assert withheld[-1] == (meat < 0)
    assert 0 < sum(withheld) < 20


@pytest.mark.parametrize("options", ["", "--robust --by h", "--absorb id --absorb t --cluster g"])
def test_each_outcome_has_its_own_rows(cli, any_batches, study, options):
    study["gaps"] = study["z"].where(study["x"] < 0.4)
    arguments = ["fit", cli.write(study.to_csv(index=False)), "-x", "x", *options.split()]
    together = cli.json(*arguments, "-y", "y", "-y", "z", "-y", "gaps")
    apart = [cli.json(*arguments, "-y", y) for y in ("y", "z", "gaps")]
    apart = [fit for fits in apart for fit in (fits if isinstance(fits, list) else [fits])]
    for ours, alone in zip(together, apart, strict=True):
        assert_allclose(cli.table(ours), cli.table(alone), rtol=1e-8)
        for key in ("y", "n", "rows_dropped", "missing_values", "clusters", "df_residual"):
            assert ours.get(key) == alone.get(key)
