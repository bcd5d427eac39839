import pytest
from numpy.testing import assert_allclose

from tests.estimation.test_instruments_properties import FRAME, numbers
from tests.sampling.test_remote import cluster  # noqa: F401

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.mark.parametrize(
    "options",
    [
        "",
        "--robust --weights h --by year",
        "--absorb firm --cluster state --instrument judge",
        "--cluster state --se cr2 --endog e --instrument z3",
    ],
)
def test_a_dask_cluster_gives_the_local_answer(cli, cluster, monkeypatch, options):  # noqa: F811
    monkeypatch.setattr("olscli.sampling.remote.PART_ROWS", 50)
    parts = cli.write(FRAME[:155], "a.csv"), cli.write(FRAME[155:], "b.parquet")
    model = f"--y y --x x --endog d --instrument z1 --instrument z2 {options}".split()
    local, remote = (
        cli.json("fit", *parts, *model, *more) for more in ([], ["--scheduler", cluster[0]])
    )
    assert_allclose(numbers(remote), numbers(local), 1e-8, 1e-12)
