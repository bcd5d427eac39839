"""What a plan takes from each row."""

import math

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from olscli.errors import DataError
from olscli.formula.syntax import column, parse
from olscli.reading.dataset import Dataset
from olscli.sampling.labels import JOINER
from olscli.sampling.plan import Plan
from olscli.sampling.sample import read_sample
from olscli.spec import Data


def opened(cli, text):
    dataset = Dataset.of(Data((cli.write(text),)), [])
    return dataset, Plan(dataset.kinds(dataset.names.columns))


def test_a_key_of_two_columns_has_a_level_for_each_pair(cli):
    dataset, plan = opened(cli, "s,t\nb,10\na,9\nb,9\na,9.0\n,9\n")
    plan.key(parse("s:t"))
    sample = read_sample(dataset, plan, None, True)
    (levels,) = sample.levels
    assert levels.names() == ["a:9", "b:9", "b:10"]
    assert_array_equal(np.concatenate([block.codes[0] for block in sample.blocks]), [2, 0, 1, 0])
    assert_array_equal(levels.find(pl.Series([f"b{JOINER}10.0", f"a{JOINER}10"])), [2, -1])
    assert levels.level_of("b:9") == 1


def test_a_row_needs_only_one_optional_number(cli):
    dataset, plan = opened(cli, "a,b,x\n1,NA,1\n,2,2\n,,3\n4,5,\n6,7,8\n")
    a, b = (plan.number(column(name), optional=True) for name in "ab")
    plan.number(column("x"))
    sample = read_sample(dataset, plan, None, True)
    tally = sample.tally
    assert_array_equal(np.concatenate([k.values[a] for k in sample.blocks]), [1, np.nan, 6])
    assert (tally.rows, tally.gaps) == ({"used": 3, "missing": 2}, {a: 1, b: 1})
    assert tally.gap_tokens[b] == {("b", "NA"): 1}
    assert (tally.low[b], tally.high[b]) == (2, 7)


def test_an_undefined_optional_number_is_not_a_gap(cli):
    dataset, plan = opened(cli, "a,b\n,1\n-1,2\n")
    for text in ("log(a)", "b"):
        plan.number(parse(text), optional=True)
    with pytest.raises(DataError, match=r"in 1 row, first at d\.csv, line 3"):
        read_sample(dataset, plan, None, True)


def test_frequencies_count_as_the_expanded_rows(cli, monkeypatch):
    monkeypatch.setattr("olscli.sampling.blocks.EXPANDED_ROWS", 2)
    dataset, plan = opened(cli, "x,n,w,g\n1,3,2,a\n,4,1,a\n,0,1,b\n4,2,5,b\n5,,1,b\n")
    plan.frequency, plan.weights = plan.number(column("n")), plan.number(column("w"))
    x = plan.number(column("x"))
    plan.group_by([column("g")])
    sample = read_sample(dataset, plan, None, True)
    assert sample.tally.rows == {"used": 5, "missing": 5}
    assert sample.groups.dropped["missing"].tolist() == [4, 1]
    assert sample.tally.log_weights == pytest.approx(3 * math.log(2) + 2 * math.log(5))
    pieces = [piece for block in sample.blocks for piece in block.expanded()]
    assert_array_equal(np.concatenate([p.values[x] for p in pieces]), [1, 1, 1, 4, 4])
    assert_array_equal(np.concatenate([p.weights for p in pieces]), [2, 2, 2, 5, 5])


@pytest.mark.parametrize("count", ["2.5", "-1"])
def test_a_frequency_is_a_count(cli, count):
    dataset, plan = opened(cli, f"x,n\n1,2\n2,{count}\n")
    plan.frequency = plan.number(column("n"))
    with pytest.raises(DataError, match=r"line 3.*--weights"):
        read_sample(dataset, plan, None, True)
