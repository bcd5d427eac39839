"""Ranks, singletons and solved effects, against the matrix of dummies."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.linalg import lstsq, matrix_rank
from numpy.testing import assert_allclose

from olscli.estimation.absorb import absorb
from olscli.estimation.effects import nested_levels
from olscli.estimation.equation import Equation
from olscli.estimation.meat import cluster_meat, crossed_meat, row_meat
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key, without_singletons
from olscli.stats.moments import summarise
from olscli.stats.rows import Rows
from olscli.stats.solve import solve
from olscli.stats.stream import Stream

SEEDS = st.integers(0, 2**32)


def block_of(columns, codes, **rest):
    return Block(list(columns), [np.int32(c) for c in codes], range(len(codes[0])), **rest)


def keys_of(codes):
    present = [np.bincount(code) > 0 for code in codes]
    return [Key(slot, np.zeros(len(mask), np.int32), mask) for slot, mask in enumerate(present)]


def rows_of(block):
    return Rows.of([np.ones(len(block.ids)), *block.values])._replace(weights=block.weights)


def absorbed(columns, codes, weights=None):
    """The effects, and the regression of the last column on the others."""
    block = block_of(columns, codes, weights=weights)
    used = np.arange(len(columns) + 1)[None] > 0
    blocks = Stream.of(*(block.take(slice(at, at + 997)) for at in block.ids[::997]))
    effects, _, moments, noise = absorb(blocks, rows_of, used, keys_of(codes))
    return effects, solve(moments, used, noise)


def effects_of(codes):
    return absorbed([np.sin(np.arange(len(codes[0])))], codes)[0]


def dummies(codes, like=None):
    return np.hstack([np.eye(b.max() + 1)[a] for a, b in zip(codes, like or codes, strict=True)])


def scattered(seed, count, rows=14):
    rng = np.random.default_rng(seed)
    return [rng.integers(rng.integers(1, rows), size=rows) for _ in range(count)]


@pytest.fixture(params=["dense", "sparse", "by a tree"])
def any_table(request, monkeypatch):
    if request.param != "dense":
        monkeypatch.setattr("olscli.stats.crosstab._DENSE_CELLS", 0)
        monkeypatch.setattr("olscli.stats.crosstab._CHUNK", 64)
        monkeypatch.setattr("olscli.stats.effects._CHUNK", 64)
    if request.param == "by a tree":
        monkeypatch.setattr("olscli.stats.laplacian._ENVELOPE", 0)


@given(SEEDS)
def test_the_rank_of_two_effects_is_exact_whatever_they_determine(seed):
    a, b = scattered(seed, 2)
    for codes in permutations([a, b, a // 3]):
        assert effects_of(codes).rank == matrix_rank(dummies([a, b]))
    assert effects_of([a // 3, a, a]).has_leverage


@given(SEEDS)
def test_the_rank_of_three_ignores_their_order_and_is_never_too_low(seed):
    codes = scattered(seed, 3)
    (rank,) = {int(effects_of(order).rank[0]) for order in permutations(codes)}
    assert matrix_rank(dummies(codes)) <= rank <= sum(len(set(code)) for code in codes) - 2


@given(SEEDS, st.integers(2, 4))
def test_a_sum_of_effects_is_identified_if_the_rows_span_it(seed, count):
    codes, rng = scattered(seed, count), np.random.default_rng(seed)
    new = [np.append(code, rng.choice(code, 30)) for code in codes]
    seen = dummies(codes)
    spanned = [
        matrix_rank(np.vstack([seen, row])) == matrix_rank(seen) for row in dummies(new, codes)
    ]
    assert effects_of(codes).identifies(block_of([], new)).tolist() == spanned


def test_effects_nested_in_the_clusters_leave_only_the_constant():
    unit, year = np.divmod(np.arange(120), 5)
    state = unit // 6
    codes = [unit, state * 5 + year, state]
    effects, blocks = effects_of(codes[:2]), Stream.of(block_of([], codes))
    assert effects.rank == matrix_rank(dummies(codes)) == 24 + 20 - 4
    assert effects.rank - nested_levels(blocks, effects, keys_of(codes)[2:]) == 1


@given(SEEDS)
def test_singletons_are_those_of_the_expanded_rows(seed):
    codes, counts = scattered(seed, 2), np.random.default_rng(seed).choice([1, 1, 1, 2], 14)
    rows = np.arange(14).repeat(counts)
    while (alone := np.any([np.bincount(c[rows])[c[rows]] == 1 for c in codes], axis=0)).any():
        rows = rows[~alone]
    kept = without_singletons(Stream.of(block_of([], codes, counts=counts * 1.0)), keys_of(codes))
    assert [int(row) for block in kept for row in block.ids] == sorted(set(rows))
    assert keys_of(codes)[0].counts(kept).sum() == len(rows)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("weighted", [False, True])
def test_what_effects_leave_is_the_residual_on_dummies(any_table, count, weighted):
    rng = np.random.default_rng(count)
    worker = np.arange(900) // 3
    codes = [worker, worker // 4 + rng.choice([0, 0, 0, 1, 2], 900), rng.integers(5, size=900)]
    columns = rng.normal(size=(3, 900)) + np.sqrt(codes[1])
    root = np.exp(rng.normal(size=900) * weighted)
    effects, _ = absorbed(columns, codes[:count], root**2 if weighted else None)
    block, design = block_of(columns, codes), dummies(codes[:count])
    fitted = design @ lstsq(design * root[:, None], (columns * root).T)[0]
    assert_allclose(effects.remove(rows_of(block), block).dense[1:], columns - fitted.T, atol=1e-7)


@pytest.mark.parametrize("spread", [100, 1e6])
def test_a_weighted_chain_converges(any_table, spread):
    """The movers form no cycle, so they fit exactly, and the slope is the one within spells."""
    rng, firms = np.random.default_rng(0), 700
    worker = np.arange(2 * firms).repeat(4)
    firm = worker // 2 + (np.arange(len(worker)) % 8 > 5)
    weights = spread ** rng.uniform(-1, 1, 2 * len(worker) // 4).repeat(2)
    x, y = rng.normal(size=(2, len(worker))) + firm / 50
    spell = np.unique(worker * 10_000 + firm, return_inverse=True)[1]
    dx, dy = (
        v - (np.bincount(spell, weights * v) / np.bincount(spell, weights))[spell] for v in (x, y)
    )
    slope = absorbed([x, y], [worker, firm], weights)[1].coefficients[0, 1]
    assert slope == pytest.approx((weights * dx) @ dy / ((weights * dx) @ dx), rel=1e-9)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("case", ["huge in y", "huge in x", "one level", "second", "steep"])
def test_effects_cost_no_digits(any_table, count, case):
    """All values are whole, so adding effects to a column is exact and changes nothing."""
    rng = np.random.default_rng(1)
    codes = [rng.integers(size, size=400) for size in (30, 8, 5)[:count]]
    x, y = rng.integers(-9, 9, (2, 400)) * 1.0
    huge = 1e10 * sum(rng.integers(9, size=30)[code] for code in codes)
    middle = [1e13 * (code == code[200]) for code in codes]
    moved = {
        "huge in y": [x, y + huge],
        "huge in x": [x + huge, y],
        "one level": [x + middle[0], y],
        "second": [x + 1e13 * (codes[-1] == 0), y + middle[-1]],
        "steep": [x, y + 1e8 * x],
    }[case]
    (slope, *_), *_ = lstsq(design := np.column_stack([x, dummies(codes)]), y)
    ssr = np.square(y - design @ lstsq(design, y)[0]).sum()
    solution = absorbed(moved, codes)[1]
    assert solution.ssr[0] == pytest.approx(ssr, rel=1e-7 if case == "steep" else 1e-12)
    assert solution.coefficients[0, 1] == pytest.approx(slope + 1e8 * (case == "steep"), rel=1e-11)


@settings(max_examples=12)
@given(SEEDS, st.sampled_from([1e-9, 1, 1e9]), st.sampled_from([0, 1e6]), st.integers(1, 3))
def test_absorbed_and_collinear_terms_are_dropped(any_table, seed, scale, offset, count):
    rng = np.random.default_rng(seed)
    worker = np.arange(300) // 3
    codes = [worker, worker // 3 + rng.integers(2, size=300), rng.integers(4, size=300)][:count]
    x, y, *levels = rng.normal(size=(5, 300))
    level = scale * (offset + sum(v[code] for v, code in zip(levels, codes, strict=False)))
    solution = absorbed([level, x, x / 3 + level / scale, y], codes)[1]
    assert solution.kept[0].tolist() == [False, False, True, False, False]
    assert absorbed([x, x / 3 + level / scale], codes)[1].ssr == 0


@pytest.fixture(
    params=["spelt out", "sparse", "sparse, in ranges", "spelt out, in ranges", "sparse, iterated"]
)
def any_dummies(request, monkeypatch):
    if "sparse" in request.param:
        monkeypatch.setattr("olscli.estimation.absorb._SPELT_OUT", 0)
    if "ranges" in request.param:
        for name, value in {"_CELLS": 400, "_ENTRIES": 600, "_FEW_LEVELS": 0}.items():
            monkeypatch.setattr(f"olscli.estimation.meat.{name}", value)
        monkeypatch.setattr("olscli.stats.sparse._PENDING", 100)
        monkeypatch.setattr("olscli.stats.sparse._DENSE_CELLS", 1_000)
    if "iterated" in request.param:
        monkeypatch.setattr("olscli.estimation.dummies.OTHER_LEVELS", 0)
    if "sparse," in request.param:
        monkeypatch.setattr("olscli.limits.CELLS", 16 * 40 - ("nearly" not in request.node.name))
    return request.param


def with_category(block):
    """The constant, two x, twelve dummies for the last key's levels, and y."""
    ones = np.ones(len(block.ids))
    sparse = [(block.codes[4] + 3, ones)]
    return Rows((1, 16), [ones, *block.values], [0, 1, 2, 15], sparse, None, block.weights)


@pytest.mark.parametrize(
    ("count", "case"),
    [
        (0, "weighted"),
        (0, "nearly"),
        (1, "weighted"),
        (1, "nearly"),
        (2, "collinear"),
        (3, "plain"),
    ],
)
def test_dummies_beside_effects_and_clusters(any_dummies, count, case):
    rng, n = np.random.default_rng(count), 500
    codes = [rng.integers(size, size=n) for size in (40, 6, 3, 70, 12)]
    x, z, y = rng.normal(size=(3, n)) + np.sin(codes[0]) + codes[-1] / 5
    weights = rng.uniform(0.1, 10, n) if case == "weighted" else np.ones(n)
    used = np.ones((1, 16), bool)
    used[0, 0], used[0, 3] = not count, case == "collinear"
    if case in ("collinear", "nearly"):
        z = x / 3 + (codes[-1] == 7) + (case == "nearly") * 1e-5 * z
    block = block_of([x, z, y], codes, weights=weights if case == "weighted" else None)
    blocks, keys = Stream.of(block.take(slice(200)), block.take(slice(200, n))), keys_of(codes)
    if count:
        effects, _, moments, noise = absorb(blocks, with_category, used, keys[:count])
        assert bool(effects.dummies) == ("sparse" in any_dummies and case != "nearly")
    else:
        effects, moments, noise = None, summarise(blocks.map(with_category), (1, 16), used), None
    equation = Equation(with_category, effects, solve(moments, used, noise), np.array([n]))
    solution, kept = equation.solution, equation.solution.kept[0]
    assert kept[1:].sum() == 13 - (case == "collinear")

    root = np.sqrt(weights)[:, None]
    table = np.column_stack([np.ones(n), x, z, dummies(codes[-1:]), y]) * root
    if count:
        table -= (d := dummies(codes[:count]) * root) @ lstsq(d, table)[0]
        assert_allclose(
            np.transpose(equation.rows(block).dense)[:, 1:] * root, table[:, 1:], atol=1e-8
        )
    inverse = np.linalg.pinv(table[:, kept])
    assert_allclose(solution.coefficients[0, kept], inverse @ table[:, -1], rtol=1e-7)
    if count == 1:
        hat = (table[:, kept] * inverse.T).sum(axis=1) + (d * np.linalg.pinv(d).T).sum(axis=1)
        assert_allclose(equation.sparse_leverage()(block, equation.sparse_rows(block)), hat)
    influence = inverse * (table[:, -1] - table[:, kept] @ inverse @ table[:, -1])
    for clusters, meat in [
        (np.arange(n), row_meat(equation, blocks)),
        (codes[0], cluster_meat(equation, blocks, keys[0])),
        (codes[3], cluster_meat(equation, blocks, keys[3])),
        (codes[0] * 70 + codes[3], crossed_meat(equation, blocks, keys[0], keys[3])),
    ]:
        sums = influence @ (clusters[:, None] == np.unique(clusters))
        found = (solution.root.mT @ meat @ solution.root)[0][np.ix_(kept, kept)]
        scale = np.linalg.norm(sums, axis=1)
        assert_allclose(
            found / np.outer(scale, scale), sums @ sums.T / np.outer(scale, scale), atol=1e-7
        )
