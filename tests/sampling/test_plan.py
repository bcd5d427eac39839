"""What a plan takes from each row."""

import math

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from olscli.errors import DataError
from olscli.formula.syntax import column, parse
from olscli.sampling.labels import JOINER


def optional(*texts):
    return lambda plan: [plan.number(parse(text), optional=True) for text in texts]


def counted(plan):
    plan.frequency = plan.number(column("n"))


def test_a_key_of_two_columns_has_a_level_for_each_pair(sample):
    found = sample("s,t\nb,10\na,9\nb,9\na,9.0\n,9\n", keys=["s:t"])
    (levels,) = found.levels
    assert levels.names() == ["a:9", "b:9", "b:10"]
    assert_array_equal(np.concatenate([block.codes[0] for block in found.blocks]), [2, 0, 1, 0])
    assert_array_equal(levels.find(pl.Series([f"b{JOINER}10.0", f"a{JOINER}10"])), [2, -1])
    assert levels.level_of("b:9") == 1


def test_a_row_needs_only_one_optional_number(sample):
    found = sample("a,b,x\n1,NA,1\n,2,2\n,,3\n4,5,\n6,7,8\n", "x", more=optional("a", "b"))
    tally = found.tally
    assert_array_equal(np.concatenate([k.values[1] for k in found.blocks]), [1, np.nan, 6])
    assert (tally.rows, tally.gaps) == ({"used": 3, "missing": 2}, {1: 1, 2: 1})
    assert tally.gap_tokens[2] == {("b", "NA"): 1}
    assert (tally.low[2], tally.high[2]) == (2, 7)


def test_an_undefined_optional_number_is_not_a_gap(sample):
    with pytest.raises(DataError, match=r"in 1 row, first at d\.csv, line 3"):
        sample("a,b\n,1\n-1,2\n", more=optional("log(a)", "b"))


def test_frequencies_count_as_the_expanded_rows(sample, monkeypatch):
    def more(plan):
        counted(plan)
        plan.weights = plan.number(column("w"))
        plan.group_by([column("g")])

    monkeypatch.setattr("olscli.sampling.blocks.EXPANDED_ROWS", 2)
    found = sample("x,n,w,g\n1,3,2,a\n,4,1,a\n,0,1,b\n4,2,5,b\n5,,1,b\n", "x", more=more)
    assert found.tally.rows == {"used": 5, "missing": 5}
    assert found.groups.dropped["missing"].tolist() == [4, 1]
    assert found.tally.log_weights == pytest.approx(3 * math.log(2) + 2 * math.log(5))
    pieces = [piece for block in found.blocks for piece in block.expanded()]
    assert_array_equal(np.concatenate([p.values[0] for p in pieces]), [1, 1, 1, 4, 4])
    assert_array_equal(np.concatenate([p.weights for p in pieces]), [2, 2, 2, 5, 5])


@pytest.mark.parametrize("count", ["2.5", "-1"])
def test_a_frequency_is_a_count(sample, count):
    with pytest.raises(DataError, match=r"line 3.*--weights"):
        sample(f"x,n\n1,2\n2,{count}\n", more=counted)


def test_too_many_levels_are_refused_before_the_rest_is_read(sample, small_batches):
    text = "g,x\n" + "".join(f"{i},1\n" for i in range(20_000)) + "1,unreadable\n" + "1,1\n" * 999
    with pytest.raises(DataError, match="too many"):
        sample(text, "x", keys=["g"], more=lambda plan: plan.limits.update({0: (9, "too many")}))


def test_every_row_is_seen_before_any_is_dropped(sample):
    text = "u,t,d,y\nb,1,1,\nb,2,,5\na,1,0,\nc,3,0,7\n"
    found = sample(text, "y", panel=("u", "t", None), more=lambda plan: plan.watch(column("d")))
    (block,) = found.every_row
    assert (found.levels[0].names(), found.tally.tokens) == (["b", "c"], {("y", ""): 2})
    assert_array_equal(block.values, [[1, 2, 1, 3], [1, np.nan, 0, 0]])
    assert_array_equal(block.codes[0], [0, 0, -1, 1])
