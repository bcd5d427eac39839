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
