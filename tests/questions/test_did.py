import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.formula.api import ols

ROOT = Path(__file__).parents[2]
FROZEN = json.loads((ROOT / "tests/reference/panels.json").read_text())
SHOPS = pl.read_csv(ROOT / "sample_data/shops.csv").filter(
    (pl.col("shop") * 7 + pl.col("year") * 3) % 11 != 0
)
DID = ["--y", "sales", "--unit", "shop", "--time", "year"]


def numbers(estimate, *more):
    return [estimate[key] for key in ("estimate", "std_error", *more)]


@pytest.mark.parametrize("case", FROZEN["did"], ids=lambda case: case["options"])
def test_matches_sunab(cli, any_batches, case):
    found = cli.json("did", cli.write(SHOPS), *DID, "--cohort", "since", *case["options"].split())
    assert (found["n"], list(found["events"])) == (case["n"], case["periods"])
    assert_allclose(numbers(found["att"], "p"), case["att"], rtol=1e-6)
    assert_allclose([numbers(e) for e in found["events"].values()], case["events"], rtol=1e-6)
    assert_allclose(numbers(found["two_way"]), case["two_way"], rtol=1e-6)
    assert found["pre_trend"]["f"] == pytest.approx(case["pre_trend"], rel=1e-6)


@pytest.mark.parametrize("case", FROZEN["dk"], ids=lambda case: case["formula"])
def test_driscoll_kraay_matches_fixest(cli, any_batches, case):
    options = ["--se", "dk", "--time", "year", "--vcov", *case["options"].split()]
    fit = cli.json("fit", cli.write(SHOPS), case["formula"], *options)
    assert_allclose([list(row.values()) for row in fit["vcov"].values()], case["vcov"], rtol=1e-6)
    assert_allclose([c["p"] for c in fit["coefficients"].values()], case["p"], rtol=1e-5)


def test_driscoll_kraay_by_group(cli, any_batches):
    model = ["fit", cli.write(SHOPS), "sales ~ ads | shop", "--se", "dk", "--time", "year"]
    for fit in cli.json(*model, "--by", "delivers"):
        alone = cli.json(*model, "--where", f"delivers == {fit['group']['delivers']}")
        assert_allclose(cli.table(fit), cli.table(alone))


def test_newey_west_with_many_dummies(cli, small_batches):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"g": rng.integers(80, size=900), "x": rng.normal(size=900)})
    frame = frame.with_columns(y=rng.normal(size=900).cumsum())
    expected = ols("y ~ x + C(g)", frame.to_pandas()).fit(
        cov_type="HAC", cov_kwds={"maxlags": 2, "use_correction": True}
    )
    found = cli.table(cli.fit(frame, "-f", "y ~ C(g) + x", "--se", "hac", "--lags", "2"))
    assert_allclose(found[:, 1], expected.bse)


def test_newey_west_on_a_panel_points_elsewhere(cli):
    model = ["fit", cli.write(SHOPS), "sales ~ ads", "--se", "hac", "--time", "year"]
    for message in (cli.refusal(*model), cli.refusal(*model, "--unit", "shop", status=2)):
        assert "--se dk" in message and "--cluster" in message


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([None, 0, 9999]), st.booleans())
def test_order_files_and_spelling_change_nothing(cli, small_batches, seed, never, dated):
    expected = cli.json("did", cli.write(SHOPS), *DID, "--cohort", "since")
    frame = SHOPS.sample(fraction=1, shuffle=True, seed=seed)
    if dated:
        frame = frame.with_columns(year=pl.date("year", 6, 30), since=pl.date("since", 6, 30))
    else:
        frame = frame.with_columns(pl.col("since").fill_null(pl.lit(never, pl.Int64)))
    files = [cli.write(frame[: 50 + seed], "a.csv"), cli.write(frame[50 + seed :], "b.parquet")]
    found = cli.json("did", *files, *DID, "--cohort", "since")
    assert (found["units"], list(found["events"])) == (expected["units"], list(expected["events"]))
    assert_allclose(numbers(found["att"]), numbers(expected["att"]), rtol=1e-8)


def test_a_cohort_is_found_before_rows_are_dropped(cli, root):
    frame = pl.read_csv(root / "sample_data/shops.csv")
    first = (pl.col("year") == pl.col("since")) & (pl.col("shop") % 2 == 0)
    cli.write(frame.with_columns(sales=pl.when(first).then(None).otherwise("sales")))
    stated, observed = (
        cli.json("did", "d.csv", *DID, *how)
        for how in (["--cohort", "since"], ["--treatment", "delivers"])
    )
    assert (observed["att"], observed["cohorts"]) == (stated["att"], stated["cohorts"])


def test_exact_effects_and_who_is_counted(cli):
    starts = {"a": 3, "b": 3, "c": 4, "d": None, "e": None, "f": 1}
    rows = [
        (
            unit,
            t,
            start,
            ord(unit) + t * t + (start * (t - start + 1) if start and t >= start else 0),
        )
        for unit, start in starts.items()
        for t in range(1, 5)
    ]
    cli.write(pl.DataFrame(rows, ["u", "t", "g", "y"], orient="row"))
    found = cli.json("did", "d.csv", "-y", "y", "--unit=u", "--time=t", "--cohort=g", "--window=0:")
    assert {t: e["estimate"] for t, e in found["events"].items()} == pytest.approx(
        {"0": (3 + 3 + 4) / 3, "1": 6}
    )
    assert found["att"]["estimate"] == pytest.approx((3 + 3 + 4 + 6 + 6) / 5)
    assert found["units"] == {"treated": 3, "never_treated": 2, "always_treated": 1}
    assert found["rows_dropped"]["always_treated"] == 4


def test_a_cohort_without_its_reference_period_is_left_out(cli):
    model = ["did", cli.write(SHOPS), *DID, "--cohort", "since", "--where", "year != 2018"]
    found = cli.json(*model)
    assert list(found["cohorts"]) == ["2017", "2021"]
    assert found["att"] == pytest.approx(
        cli.json(*model, "--where", "missing(since) or since != 2019")["att"]
    )
    assert "'2019'" in found["notes"][0]["message"]


@pytest.mark.parametrize(
    ("values", "option", "words"),
    [
        ("0 1 0 0 0 0", "--treatment", "line 4: d is 0 here"),
        ("0 0 2 0 0 0", "--treatment", "line 4: d is neither 0 nor 1"),
        ("2 2 3 NA NA NA", "--cohort", "line 4: d differs"),
        ("NA 2 2 NA NA NA", "--cohort", "line 2: d differs"),
        ("0 0 0 0 0 0", "--treatment", "no unit goes from untreated to treated"),
        ("0 1 1 0 1 1", "--treatment", "No treated row has an untreated one"),
    ],
)
def test_refusals(cli, values, option, words):
    rows = [f"{i // 3},{i % 3 + 1},{d},{i * i % 5}" for i, d in enumerate(values.split())]
    cli.write("\n".join(["u,t,d,y", *rows, ""]))
    assert words in cli.refusal("did", "d.csv", "-y", "y", "--unit=u", "--time=t", option, "d")


@pytest.mark.parametrize("last", [2019, 2020])
@pytest.mark.parametrize("how", ["--cohort=since", "--treatment=delivers"])
def test_where_is_the_same_as_a_shorter_file(cli, root, how, last):
    """A cohort that is treated only after the rows used is a control, as in fixest."""
    frame = pl.read_csv(root / "sample_data/shops.csv")
    found = cli.json("did", cli.write(frame), *DID, how, "--where", f"year <= {last}")
    cut = cli.json("did", cli.write(frame.filter(pl.col("year") <= last)), *DID, how)
    assert (found["n"], found["units"]) == (cut["n"], cut["units"])
    assert found["att"] == pytest.approx(cut["att"])


def two_by_two(cli, *options):
    """The treated rise by 5 and 7, and the controls by 1 and 3."""
    rows = ["a,0,1,no,1", "a,1,1,yes,6", "b,0,1,no,2", "b,1,1,yes,9"]
    rows += ["c,0,0,no,4", "c,1,0,no,5", "d,0,0,no,0", "d,1,0,no,3"]
    cli.write("\n".join(["u,post,group,on,y", *rows, ""]))
    return ["did", "d.csv", "-y", "y", "--unit=u", "--time=post", *options]


@pytest.mark.parametrize("treatment", ["group * post", "on"])
def test_two_groups_and_two_periods(cli, treatment):
    found = cli.json(*two_by_two(cli, "--treatment", treatment))
    assert [found[key]["estimate"] for key in ("att", "two_way")] == pytest.approx([4, 4])


def test_advice(cli):
    assert "'group * post'" in cli.refusal(*two_by_two(cli, "--treatment=group"))
    assert "from 0 to 0" in cli.refusal(*two_by_two(cli, "--treatment=on", "--window=3:4"))
    cli.write(SHOPS.with_columns(pl.col("year") ** 2))
    assert "--step observed" in cli.refusal("did", "d.csv", *DID, "--treatment=delivers")
    cli.write(SHOPS.with_columns(year=pl.date("year", 12, 31)))
    assert "both as dates" in cli.refusal("did", "d.csv", *DID, "--cohort=since")


def test_a_row_without_its_treatment_is_missing(cli):
    unknown = pl.when(pl.col("shop") > 5).then("delivers")
    found = cli.json("did", cli.write(SHOPS.with_columns(d=unknown)), *DID, "--treatment=d")
    known = cli.json("did", "d.csv", *DID, "--treatment=delivers", "--where", "shop > 5")
    assert found["att"] == pytest.approx(known["att"])
    assert found["rows_dropped"]["missing"] == (SHOPS["shop"] <= 5).sum()


def test_other_ways_to_say_the_same_times(cli):
    frame = SHOPS.filter(pl.col("year") <= 2021).with_columns(
        start=pl.date("year", 1, 1),
        day=pl.date("since", 7, 4),
        tens=pl.col("year") // 10 * 10,
        ones=pl.col("year") % 10,
    )
    model = ["did", cli.write(frame), "-y", "sales", "--unit=shop"]
    expected = cli.json(*model, "--time=year", "--cohort=since")["att"]
    assert cli.json(*model, "--time=start", "--cohort=day")["att"] == pytest.approx(expected)
    assert cli.json(*model, "--time=tens+ones", "--cohort=since")["att"] == pytest.approx(expected)
    assert "one period" in cli.refusal(*model, "--time=year", "--cohort=since", "--se=dk", status=2)


def test_newey_west_for_each_unit(cli):
    model = ["fit", cli.write(SHOPS.filter(pl.col("shop") <= 3)), "sales ~ lag(ads)", "--se=hac"]
    each = cli.json(*model, "--time=year", "--unit=shop", "--by=shop")
    cli.write(SHOPS.filter(pl.col("shop") == 2))
    (second,) = (fit for fit in each if fit["group"]["shop"] == 2)
    assert_allclose(cli.table(second), cli.table(cli.json(*model, "--time=year")))


@pytest.mark.parametrize("spelling", ["{}Q1", "{}-06-30", "{}m3"])
def test_zero_among_dated_cohorts_is_never(cli, any_batches, spelling):
    expected = cli.json("did", cli.write(SHOPS), *DID, "--cohort=since")
    dated = (pl.format(spelling, name).fill_null("0").alias(name) for name in ("year", "since"))
    found = cli.json(
        "did", cli.write(SHOPS.with_columns(dated).sort("since")), *DID, "--cohort=since"
    )
    assert (found["units"], found["att"]) == (expected["units"], pytest.approx(expected["att"]))
