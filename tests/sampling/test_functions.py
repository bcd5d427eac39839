"""The functions of expressions, against Python's own."""

import math

import pytest

from olscli.errors import DataError, UsageError

X = [-0.5, 0.125, 2.5, 3.5, 1250.0]
TEXT = """x,z,s,d
-0.5,1,Ab,2024-03-31
0.125,,aB,2023-12-25
2.5,3,,1969-12-31 23:00
3.5,0,c,
1250,2,c,2024-07-02
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("log1p(x)", [math.log1p(x) for x in X]),
        ("asinh(x)", [math.asinh(x) for x in X]),
        ("floor(x)", [math.floor(x) for x in X]),
        ("round(x)", [round(x) for x in X]),
        ("round(x, 2)", [round(x, 2) for x in X]),
        ("round(x, -2)", [round(x, -2) for x in X]),
        ("x % 2", [x % 2 for x in X]),
        ("min(x, z, 2.75)", [-0.5, None, 2.5, 0, 2]),
        ("max(x, z)", [1, None, 3, 3.5, 1250]),
        ("if(z > 0, log(z), -1)", [0, None, math.log(3), -1, math.log(2)]),
        ("if(missing(z), 9, z)", [1, 9, 3, 0, 2]),
        ("missing(s) + missing(d)", [0, 0, 1, 1, 0]),
        ('lower(s) == "ab"', [1, 1, None, 0, 0]),
        ("year(d)", [2024, 2023, 1969, None, 2024]),
        ("quarter(d)", [1, 4, 4, None, 3]),
        ("month(d)", [3, 12, 12, None, 7]),
        ("weekday(d)", [7, 1, 3, None, 2]),
        ('year(max(d, "2000-01-01"))', [2024, 2023, 2000, None, 2024]),
    ],
)
def test_values(values, text, expected):
    kept = {line: value for line, value in enumerate(expected, 2) if value is not None}
    assert values(TEXT, text) == pytest.approx(kept, rel=1e-14)


def test_a_number_such_as_20240131_has_a_month(values):
    assert values("d\n20240131\n20231205\n", "month(d) + d % 100") == {2: 32, 3: 17}


def test_computed_labels(sample):
    found = sample(TEXT, keys=["lower(s)", 'if(x > 1, "high", "low")', "year(d)", "x % 2"])
    assert [levels.names() for levels in found.levels] == [
        ["ab", "c"], ["high", "low"], ["2023", "2024"], ["0", "0.125", "1.5"],
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("log1p(2 * x)", r"line 2.*--where '2 \* x > -1'"),
        ("x % z", "z is zero in 1 row, first at d.csv, line 5"),
        ("max(sqrt(x), 0)", "x is negative"),
        ("year(x)", "line 2.*not a date"),
        ("round(x, z)", "whole digits"),
        ("lower(x) == 'a'", "not text"),
        ("lower(s) + 1", "holds text"),
    ],
)
def test_hazards(values, text, message):
    with pytest.raises((DataError, UsageError), match=message):
        values(TEXT, text)
