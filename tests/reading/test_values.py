"""What single cells mean."""

from datetime import date

import pytest

DAYS = {
    date(2023, 10, 2): ["2023-W40", "2023w40"],
    date(2019, 7, 1): ["Q3 2019", "2019:Q3", "2019H2", "07/2019", "2019 Jul", "2019年7月"],
    date(2024, 1, 29): [
        "2024-Jan-29",
        "Jan-29-2024",
        "Jan. 29, 2024",
        "20240129T000000Z",
        "29JAN2024:00:00:00",
        "Mon, 29 Jan 2024 00:00:00 GMT",
        "2024年1月29日",
    ],
}


@pytest.mark.parametrize(("day", "cell"), [(d, cell) for d in DAYS for cell in DAYS[d]])
def test_spellings_of_dates(cli, day, cell):
    days = (day - date(1970, 1, 1)).days
    fit = cli.fit(f"y;x\n0;1970-01-01\n{days};{cell}\n{days};{cell}\n")
    assert fit["coefficients"]["x"]["estimate"] == pytest.approx(1, rel=1e-9)


@pytest.mark.parametrize(
    ("low", "high"),
    [("Decile 1", "Decile 2"), ("2020 Marketing", "2021 Marketing"), ("2010-11", "2011-12")],
)
def test_labels_that_start_like_dates(cli, low, high):
    fit = cli.fit(f"y,x\n1,{low}\n3,{low}\n6,{high}\n8,{high}\n")
    assert fit["coefficients"][f"x[{high}]"]["estimate"] == pytest.approx(5)


def test_a_label_padded_with_nul(cli):
    fit = cli.fit("y,x\n1,a\n3,a\0\n6,b\n8,b\n")
    assert cli.table(fit)[:, 0] == pytest.approx([2, 5])


def test_fortran_exponents(cli):
    fit = cli.fit("y x\n1 0.1D+01\n2 20.0D-01\n30 0.3D+02\n")
    assert fit["coefficients"]["x"]["estimate"] == pytest.approx(1)


def test_points_that_may_stand_between_thousands(cli):
    text = "y\tx\n1\t998\n2\t999\n3\t1.000\n4\t1.001\n"
    assert "--thousands ." in cli.refusal("fit", cli.write(text), "y ~ x")
    assert cli.fit(text, "--thousands", ".")["coefficients"]["x"]["estimate"] == pytest.approx(1)


def test_a_lone_return_ends_a_line_anywhere(cli, any_batches):
    fit = cli.fit('"y","x"\r\n' + '"1","1"\r\n"2","2"\r\n' * 900 + '"3","3"\r"4","4"\r')
    assert (fit["n"], fit["coefficients"]["x"]["estimate"]) == (1802, pytest.approx(1))
