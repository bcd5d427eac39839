"""The wild cluster bootstrap, against one that refits every draw."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from olscli.estimation.estimate import fit_one
from olscli.questions.bootstrap import wild_bootstrap
from olscli.spec import Data, Spec
from olscli.stats.bootstrap import Draws

TRIAL = Path(__file__).parents[1] / "reference/trial.csv"
WEBB = [sign * (size / 2) ** 0.5 for sign in (1, -1) for size in (1, 2, 3)]


def bootstrap(data, formula, draws, seed=1, cluster="state", **more):
    spec = Spec(formula=formula, clusters=(cluster,), **more)
    fit, sample = fit_one(Data((data,)), spec)
    return fit, wild_bootstrap(fit, sample, draws, seed)


def as_extreme(d, effects, weighted, cluster, patterns, null):
    """How many draws give coached a t as large as the sample's."""
    root = d["w"].to_numpy() ** (0.5 * weighted)
    dummies = [d[name].to_dummies().to_numpy() for name in effects]
    x = np.column_stack([d["coached"], d["x"], root**0, *dummies]) * root[:, None]
    y = d["y"].to_numpy() * root - null * x[:, 0]
    g = np.unique(d[cluster], return_inverse=True)[1]
    restricted, solver = x[:, 1:] @ np.linalg.lstsq(x[:, 1:], y)[0], np.linalg.pinv(x)
    ys = restricted + np.vstack([np.ones(g.max() + 1), patterns])[:, g] * (y - restricted)
    b = ys @ solver.T
    t = np.abs(b[:, 0]) / np.linalg.norm(
        (ys - b @ x.T) * solver[0] @ np.eye(g.max() + 1)[g], axis=1
    )
    return (t[1:] >= t[0] * (1 - 1e-9)).sum()


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("effects", [[], ["unit"], ["year"], ["unit", "year"]])
@pytest.mark.parametrize("cluster", ["state", "district", "school"])
def test_p_and_interval_match_refitting(cluster, effects, weighted):
    d = pl.read_csv(TRIAL)
    formula = "y ~ coached + x" + " | " * bool(effects) + " + ".join(effects)
    _, found = bootstrap(d, formula, 2048, cluster=cluster, weights="w" if weighted else None)
    exact = cluster != "school"
    patterns = {
        "state": list(product([1, -1], repeat=11)),
        "district": list(product(WEBB, repeat=4)),
        "school": np.vstack(list(Draws(24, 2048, 1).batches())),
    }[cluster]

    def p(null):
        extreme = as_extreme(d, effects, weighted, cluster, patterns, null)
        return (extreme + (not exact)) / (len(patterns) + (not exact))

    assert (found.how[0].draws, found.how[0].exact) == (len(patterns), exact)
    assert found.p[0, 1] == p(0)
    low, high = found.ci_low[0, 1], found.ci_high[0, 1]
    assert max(p(low - 1e-6), p(high + 1e-6)) <= 0.05 < min(p(low + 1e-6), p(high - 1e-6))


@pytest.mark.parametrize(("clusters", "values"), [(9, WEBB), (10, [-1, 1]), (300, [-1, 1])])
def test_the_weights_are_equally_likely_and_independent(clusters, values):
    weights = np.vstack(list(Draws(clusters, 999, 3).batches()))
    found, counts = np.unique(weights, return_counts=True)
    assert_allclose(found, sorted(values))
    assert_allclose(counts / weights.size, 1 / len(values), atol=0.02)
    assert_allclose(weights.T @ weights / 999, np.eye(clusters), atol=0.17)


def test_by_equals_where_in_any_order(small_batches, monkeypatch):
    d, formula = pl.read_csv(TRIAL), "y ~ x + coached | year"
    monkeypatch.setattr("olscli.questions.bootstrap._CELLS", 1)
    _, grouped = bootstrap(d, formula, 199, by=("program",))
    _, alone = bootstrap(d.reverse(), formula, 199, where="program == 1")
    assert_allclose(np.array(grouped[:3])[:, 1], np.array(alone[:3])[:, 0], 1e-7)


def test_the_seed_is_reported_and_repeats_the_run(cli):
    model = [TRIAL, "-f", "y ~ x", "--cluster", "school", "--bootstrap", 199]
    first = cli.json("fit", *model)
    assert first["bootstrap"] == {"draws": 199, "weights": "rademacher", "exact": False}
    assert cli.json("fit", *model, "--seed", first["seed"]) == first
    assert f"seed {first['seed']}" in cli.text("fit", *model, "--seed", first["seed"])
    beside = cli.json("compare", *model, "-f", "y ~ z", "--seed", first["seed"])["models"][0]
    assert beside["coefficients"]["x"]["bootstrap"] == pytest.approx(
        first["coefficients"]["x"]["bootstrap"]
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--bootstrap 99", "add --cluster"),
        ("--seed 1", "is for --bootstrap"),
        ("--bootstrap 9 --cluster state", "too few"),
        ("--bootstrap 99 --cluster state --cluster year", "one --cluster"),
        ("--bootstrap 99 --cluster state --endog coached --instrument z", "instruments"),
    ],
)
def test_refusals(cli, options, words):
    assert words in cli.refusal("fit", TRIAL, "--y", "y", "--x", "x", *options.split(), status=2)


def test_two_clusters_reject_nothing():
    _, found = bootstrap(TRIAL, "y ~ x", 999, cluster="program")
    assert found.p[0, 1] >= 1 / 6
    assert (found.ci_low[0, 1], found.ci_high[0, 1]) == (-np.inf, np.inf)


def test_a_coefficient_with_no_standard_error_has_no_bootstrap():
    _, found = bootstrap(TRIAL, "y ~ x + I(state == 3)", 99)
    assert np.isnan(found.p[0, :3]).tolist() == [False, False, True]


def test_the_bootstrap_keeps_its_size_where_the_t_test_does_not():
    """Ten clusters of very different sizes, and an x that has no effect."""
    rng, samples = np.random.default_rng(8), 500
    g = np.arange(10).repeat([40, 20, 8, 4, 3, 3, 3, 3, 3, 3])
    x, y = rng.normal(size=(2, samples, 10))[:, :, g] + rng.normal(size=(2, samples, len(g))) / 2
    d = {"x": x.ravel(), "y": y.ravel(), "g": np.tile(g, samples)}
    d["sample"] = np.arange(samples).repeat(len(g))
    fit, found = bootstrap(d, "y ~ 0 + x", 199, cluster="g", by=("sample",))
    assert (fit.coefficients().p[:, 1] <= 0.05).mean() > 0.15
    assert 0.025 < (found.p[:, 1] <= 0.05).mean() < 0.08
