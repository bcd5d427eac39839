"""CR2 against estimatr, and CR3 against refitting without each cluster."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from olscli.estimation.estimate import fit_one
from olscli.spec import Data, Spec

TRIAL = Path(__file__).parents[1] / "reference/trial.csv"
R = json.loads(TRIAL.with_suffix(".json").read_text())
WEIGHTS = {"cr2": [], "weighted": ["--weights", "w"], "by_size": ["--weights", "size"]}


def table(fit, keys=("estimate", "std_error", "df", "p", "ci_low")):
    return np.array([[c[key] for key in keys] for c in fit["coefficients"].values()], float)


def fitted(cli, formula, kind, *more, data=TRIAL, cluster="state"):
    return cli.json("fit", data, "-f", formula, "--cluster", cluster, "--se", kind, *more)


@pytest.fixture(params=["at once", "in passes"])
def any_passes(request, monkeypatch):
    if request.param == "in passes":
        monkeypatch.setattr("olscli.estimation.cluster_sums._CELLS", 600)
        monkeypatch.setattr("olscli.estimation.covariances.cr2._HELD", 10)
        monkeypatch.setattr("olscli.stats.satterthwaite._CELLS", 10)


@pytest.mark.parametrize(("kind", "formula"), [(kind, f) for kind in WEIGHTS for f in R[kind]])
def test_cr2_matches_estimatr(cli, any_passes, kind, formula):
    assert_allclose(table(fitted(cli, formula, "cr2", *WEIGHTS[kind])), R[kind][formula], 1e-7)


def test_cr2_of_a_sum_and_of_all_slopes():
    spec = Spec(formula="y ~ x + coached", clusters=("state",), se="cr2")
    found = fit_one(Data((TRIAL,)), spec)[0].combinations(np.array([[[0.0, 1, 1, 0]]]))
    numbers = [found.estimate, found.std_error, found.df, found.p, found.ci_low]
    assert_allclose(np.ravel(numbers), R["sum"], 1e-8)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("cluster", ["school", "unit"])
def test_many_combinations_have_the_df_that_each_has_alone(cluster, weights):
    spec = Spec(formula="y ~ x + coached", clusters=(cluster,), se="cr2", weights=weights)
    fit = fit_one(Data((TRIAL,)), spec)[0]
    sums = np.random.default_rng(2).normal(size=(20, 4)) * [1, 1, 1, 0]
    alone = [fit.combinations(each[None, None]).df.item() for each in sums]
    assert_allclose(fit.combinations(sums[None]).df[0], alone, 1e-10)


def test_cr2_with_instruments_matches_estimatr(cli):
    assert_allclose(table(fitted(cli, "y ~ coached | x ~ z", "cr2")), R["instruments"], 1e-7)


def test_cr2_of_single_rows_is_hc2(cli):
    robust = cli.json("fit", TRIAL, "-f", "y ~ x | year", "--se", "hc2")
    found = fitted(cli, "y ~ x | year", "cr2", cluster="unit^year")
    assert_allclose(cli.table(found), cli.table(robust))


@pytest.mark.parametrize("kind", ["cr2", "cr3"])
@pytest.mark.parametrize(
    "more", [[], ["--weights", "w"], ["--bootstrap", 99], ["--absorb", "year"]]
)
def test_a_group_of_one_cluster_leaves_the_others_standing(cli, kind, more):
    options = ["--by", "state", "--where", "state != 2", *more]
    found = fitted(cli, "y ~ x", kind, *options, cluster="school")
    assert ["error" in each for each in found] == [False] * 6 + [True] * 4


def test_joint_tests_use_one_less_than_the_clusters(cli):
    found = fitted(cli, "y ~ x + coached", "cr2")
    assert_allclose([found["f"], *found["f_df"]], R["f"], 1e-8)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("outlier", [1, 3_000])
def test_cr2_of_many_small_clusters_matches_its_definition(cli, weighted, outlier):
    rng = np.random.default_rng(4)
    g, (x, y), w = rng.integers(150, size=400), rng.normal(size=(2, 400)), np.ones(400)
    x[0], w = x[0] * outlier, w + weighted * rng.random(400)
    design = np.c_[x**0, x]
    solver = np.linalg.solve(design.T * w @ design, design.T * w)
    maker, vectors = np.eye(400) - design @ solver, []
    for rows in (g == each for each in set(g)):
        left, _, right = np.linalg.svd(maker[rows], full_matrices=False)
        vectors.append(solver[1, rows] @ left @ right)
    inner = np.inner(vectors, vectors)
    cli.write({"y": y, "x": x, "w": w, "g": g})
    found = fitted(cli, "y ~ x", "cr2", *["--weights", "w"] * weighted, data="d.csv", cluster="g")
    expected = np.linalg.norm(vectors @ y), np.trace(inner) ** 2 / (inner**2).sum()
    assert_allclose(table(found, ["std_error", "df"])[1], expected, 1e-7)


@pytest.mark.parametrize("cluster", ["state", "unit"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("effects", [[], ["unit"], ["year"], ["unit", "year"]])
def test_cr3_matches_refitting(cli, any_passes, effects, weighted, cluster):
    d = pl.read_csv(TRIAL)
    dummies = [d[name].to_dummies().to_numpy() for name in effects]
    root = d["w"].to_numpy() ** (0.5 * weighted)
    x = np.column_stack([d["x"], d["coached"], root**0, *dummies]) * root[:, None]
    y, g = d["y"].to_numpy() * root, d[cluster].to_numpy()
    whole, *others = (np.linalg.lstsq(x[g != c], y[g != c])[0][:2] for c in [0, *set(g)])
    expected = np.sqrt((len(others) - 1) * np.mean((others - whole) ** 2, axis=0))
    formula = "y ~ x + coached" + " | " * bool(effects) + " + ".join(effects)
    found = fitted(cli, formula, "cr3", *["--weights", "w"] * weighted, cluster=cluster)
    assert_allclose(cli.table(found)[-2:, 1], expected, 1e-8)


@pytest.mark.parametrize("kind", ["cr2", "cr3"])
@pytest.mark.parametrize("weights", ["cr2", "weighted"])
@pytest.mark.parametrize("formula", ["y ~ x + C(year)", "y ~ x | unit + year"])
def test_by_equals_where(cli, any_passes, kind, weights, formula):
    keys = ["std_error", "p"]
    for each in fitted(cli, formula, kind, *WEIGHTS[weights], "--by", "program"):
        where = f"program == {each['group']['program']}"
        alone = fitted(cli, formula, kind, *WEIGHTS[weights], "--where", where)
        assert_allclose(table(each, keys), table(alone, keys), 1e-7)


@pytest.mark.parametrize("kind", ["cr2", "cr3"])
@pytest.mark.parametrize("weights", ["cr2", "weighted"])
def test_what_one_cluster_alone_identifies_gets_no_error(cli, kind, weights):
    # The two terms differ in one state only, though neither is special to it.
    d = pl.read_csv(TRIAL).with_columns(v=pl.col.z + (pl.col.state == 2) * pl.col.year)
    found = fitted(cli, "y ~ x + z + v", kind, *WEIGHTS[weights], data=cli.write(d))
    assert np.isnan(cli.table(found)[:, 1]).tolist() == [False, False, True, True]
    assert found["f"] is None
    assert "one cluster alone" in found["notes"][-1]["message"]


def test_powers_keep_their_digits(cli):
    near, far = (
        table(fitted(cli, f"y ~ I(x + {shift}) + I((x + {shift})^2)", "cr2"))[2]
        for shift in (0, 3000)
    )
    assert_allclose(far, near, 1e-6)


def test_refusals(cli, monkeypatch):
    model = ["fit", TRIAL, "-f", "y ~ x | year", "--se", "cr2"]
    assert "--cluster" in cli.refusal(*model, status=2)
    assert "one --cluster" in cli.refusal(*model, "--cluster=unit", "--cluster=year", status=2)
    monkeypatch.setattr("olscli.limits.TERMS", 4)
    assert "cuts across" in cli.refusal(*model, "--cluster", "state")
    weighted = ["-f", "y ~ x | unit", "--weights", "w", "--cluster", "state", "--se", "cr2"]
    assert "weights vary" in cli.refusal("fit", TRIAL, *weighted)
