import numpy as np
import pytest
from numpy.testing import assert_allclose


@pytest.mark.parametrize(
    "options", ["", "--se hc3", "--se hc2 --weights w", "--se hac", "--standardize"]
)
def test_absorbed_equals_dummies(cli, any_batches, panel, options):
    shared = ["--where", "firm <= 20", *options.split()]
    absorbed = cli.json("fit", panel, "-f", "y ~ a + region | firm", *shared)
    spelt = cli.json("fit", panel, "-f", "y ~ a + region + C(firm)", *shared)
    for name, found in absorbed["coefficients"].items():
        assert found == pytest.approx(spelt["coefficients"][name])
    for key in ("r_squared", "adj_r_squared", "sigma", "aic", "df_residual"):
        assert absorbed[key] == pytest.approx(spelt[key])


def test_a_long_chain_of_firms_converges(cli, small_batches):
    """Each firm is tied to the next by one worker, the weakest connection there is."""
    rng, firms = np.random.default_rng(0), 150
    worker = np.arange(firms * 3).repeat(3)
    firm = np.minimum(
        worker // 3 + ((worker % 3 == 0) & (np.arange(len(worker)) % 3 == 0)), firms - 1
    )
    x = rng.normal(size=len(worker)) + firm / 3
    y = x + np.sqrt(firm) * 5 + np.sin(worker) + rng.normal(size=len(worker))
    fit = cli.fit({"y": y, "x": x, "worker": worker, "firm": firm}, "-f", "y ~ x | worker + firm")
    design = np.column_stack([x, np.eye(firms * 3)[worker], np.eye(firms)[firm][:, 1:]])
    solution, (ssr,), *_ = np.linalg.lstsq(design, y)
    assert_allclose([cli.table(fit)[0, 0], fit["ssr_residual"]], [solution[0], ssr], rtol=1e-9)


def test_failure_to_converge_is_an_error(cli, panel, monkeypatch):
    monkeypatch.setattr("olscli.stats.network.TOLERANCE", 0.0)
    assert "did not converge" in cli.refusal("fit", panel, "-f", "y ~ a | firm + year")


def test_singletons_are_dropped_repeatedly(cli):
    core = "1,1,a,p\n2,3,a,q\n4,4,b,p\n3,9,b,q\n5,2,a,p\n"
    fit = cli.fit(f"y,x,f,g\n{core}7,1,c,q\n8,2,c,r\n9,5,d,r\n", "-f", "y ~ x | f + g")
    assert (fit["n"], fit["rows_dropped"]["singleton"], fit["absorbed"]) == (5, 3, {"f": 2, "g": 2})


@pytest.mark.parametrize("term", ["state", "I(year - firm/3)", "I(a + year*1e6)"])
def test_a_swallowed_term_is_named(cli, panel, term):
    fit = cli.json("fit", panel, "-f", f"y ~ a + {term} | firm + year")
    assert fit["coefficients"][term]["estimate"] is None
    assert fit["notes"][0]["message"].startswith(f"{term} was dropped")
    plain = cli.json("fit", panel, "-f", "y ~ a | firm + year")
    assert_allclose(cli.table(fit)[0], cli.table(plain)[0])


def test_offsets_do_not_matter(cli, panel):
    plain, moved = (
        cli.json("fit", panel, "-f", f"y ~ {x} | firm + year") for x in ("tick", "I(tick + 1.7e9)")
    )
    assert_allclose(cli.table(moved), cli.table(plain), rtol=1e-9)


def test_a_nested_effect_changes_nothing(cli, any_batches, panel):
    for options in ("--se hc3", "--cluster firm", "--cluster state", "--by region"):
        alone, nested = (
            cli.json("fit", panel, "-f", f"y ~ a + tick | {effects}", *options.split())
            for effects in ("firm", "state + firm")
        )
        pairs = zip(alone, nested, strict=True) if "by" in options else [(alone, nested)]
        for one, two in pairs:
            assert one["df_residual"] == two["df_residual"]
            assert_allclose(cli.table(one), cli.table(two))


def test_each_group_has_its_own_islands(cli, any_batches):
    rng, n = np.random.default_rng(4), 240
    group, worker = np.arange(n) % 3, np.arange(n) // 12
    firm = np.where(group == 0, worker // 5 * 2, 0) + (np.arange(n) // 3 % 2) * (group < 2)
    x, y = rng.normal(size=(2, n))
    data = {"y": y, "x": x, "worker": worker, "firm": firm, "g": group}
    for at, fit in enumerate(cli.fit(data, "-f", "y ~ x | worker + firm", "--by", "g")):
        design = np.column_stack([x, np.eye(20)[worker], np.eye(8)[firm]])[group == at]
        assert fit["df_residual"] == len(design) - np.linalg.matrix_rank(design)
        assert cli.table(fit)[0, 0] == pytest.approx(np.linalg.lstsq(design, y[group == at])[0][0])


def test_a_huge_value_that_the_effects_fit_leaves_the_rest_their_variation(cli, any_batches):
    """One row bridges two islands, so the effects fit it exactly."""
    rng, n = np.random.default_rng(5), 200
    island = np.arange(n) % 2
    data = {key: island * 10 + rng.integers(5, size=n) for key in ("f", "g")}
    data |= dict(zip("xy", rng.normal(size=(2, n)), strict=True))
    bridge = {"f": 0, "g": 10, "x": 1e12, "y": 3}
    bridged = {name: np.insert(values, n // 2, bridge[name]) for name, values in data.items()}
    plain, found = (cli.fit(rows, "-f", "y ~ x | f + g") for rows in (data, bridged))
    assert_allclose(cli.table(found), cli.table(plain), rtol=1e-9)


@pytest.mark.parametrize(
    "options", ["--se hc1", "--se hc3 --weights w", "--cluster a", "--cluster a --cluster b"]
)
def test_sparse_dummies_equal_the_model_spelt_out(cli, small_batches, options):
    rng, n = np.random.default_rng(6), 900
    data = {
        key: rng.integers(size, size=n)
        for key, size in {"f": 30, "g": 12, "a": 150, "b": 60}.items()
    }
    data |= {"w": rng.uniform(1, 5, n), "x": rng.normal(size=n), "y": rng.normal(size=n)}
    absorbed = cli.fit(data, "-f", "y ~ x*C(g) | f", *options.split())
    spelt = cli.fit(data, "-f", "y ~ x*C(g) + C(f)", *options.split())
    # Repairing a two-way covariance depends on which coefficients it covers.
    fields = ["estimate", "std_error"][: 2 - ("--cluster b" in options)]
    for name, found in absorbed["coefficients"].items():
        for field in fields:
            assert found[field] == pytest.approx(spelt["coefficients"][name][field], rel=1e-9)
