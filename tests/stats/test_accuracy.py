import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest

SETS = "Norris Pontius NoInt1 NoInt2 Filip Longley Wampler1 Wampler2 Wampler3 Wampler4 Wampler5"


@pytest.mark.parametrize("name", SETS.split())
def test_nist(cli, root, name):
    lines = (root / f"tests/reference/nist/{name}.dat").read_text().splitlines()
    certified = np.array(
        [line.split()[1:3] for line in lines if re.match(r"\s+B\d+\s+-?\d", line)], float
    )
    slopes = len(certified) - (not name.startswith("NoInt"))
    terms = [f"`{i + 2}`" if name == "Longley" else f"`2`^{i + 1}" for i in range(slopes)]
    formula = "`1` ~ " + " + ".join(terms) + " - 1" * name.startswith("NoInt")
    fit = cli.fit("\n".join(lines[60:]), "--no-header", "-f", formula)
    np.testing.assert_allclose(cli.table(fit), certified, rtol=1e-13)


def exact(columns, y, robust=False):
    """Estimates and standard errors in 80-digit arithmetic."""
    with mpmath.workdps(80):
        x = mpmath.matrix([[1.0, *map(float, row)] for row in zip(*columns, strict=True)])
        bread = (x.T * x) ** -1
        b = bread * (x.T * mpmath.matrix(list(map(float, y))))
        u = mpmath.matrix(list(map(float, y))) - x * b
        variance = bread * (u.T * u)[0] / (x.rows - x.cols)
        if robust:
            scores = mpmath.matrix([[x[i, j] * u[i] for j in range(x.cols)] for i in range(x.rows)])
            variance = bread * (scores.T * scores) * bread
        return np.array([[b[j], mpmath.sqrt(variance[j, j])] for j in range(x.cols)], float)


def hard_cases(n=600):
    rng = np.random.default_rng(0)
    z, noise, index = *rng.normal(size=(2, n)), np.arange(n, dtype=float)
    return {
        "epoch seconds": ([1.7e9 + index], index / 100 + noise),
        "epoch microseconds": ([1.7e15 + index], index / 100 + noise),
        "huge and tiny units": ([z * 1e15, noise * 1e-8], z + noise + np.sin(index)),
        "near-perfect": ([z], 3 + 2 * z + 1e-9 * noise),
        "large offset in y": ([z], 1e12 + z + noise),
        "drift": ([np.exp(index / 25)], index + noise),
        "constant at first": ([np.where(index < 450, 5.1, z)], z + noise),
        "outlier as anchor": ([np.where(index % 100 == 50, 1e9, z)], z + noise),
        "nearly collinear": ([z, z + 1e-7 * noise], z + np.sin(index)),
        "cubic in years": ([(1990 + index % 30) ** p for p in (1, 2, 3)], z),
        "no relation at all": (
            [np.tile([1.0, -1.0], n // 2)],
            np.repeat(z[: n // 2], 2) + 1e-7 * noise,
        ),
    }


@pytest.mark.parametrize("case", hard_cases())
@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize("extra", [[], ["--by", "g"]])
def test_hard_designs(cli, small_batches, case, robust, extra):
    columns, y = hard_cases()[case]
    named = {f"x{i}": column for i, column in enumerate(columns)}
    errors = ["--se", "hc0"] * robust
    fit = cli.fit(
        {"y": y, **named, "g": [1] * len(y)}, "-f", "y ~ " + "+".join(named), *errors, *extra
    )
    found, expected = cli.table(fit[0] if extra else fit), exact(columns, y, robust)
    np.testing.assert_allclose(found[:, 1], expected[:, 1], rtol=1e-6 if robust else 1e-8)
    assert (
        abs(found - expected)[:, 0] <= 1e-9 * expected[:, 1] + 1e-13 * abs(expected[:, 0])
    ).all()


def test_squares_of_large_integers_do_not_overflow(cli):
    x = [4_000_000_000 * i for i in range(1, 6)]
    fit = cli.fit(
        {"x": x, "y": [i * i for i in range(1, 6)]}, "--y", "y", "--x", "x^2", name="d.parquet"
    )
    assert fit["coefficients"]["x^2"]["estimate"] == pytest.approx(
        float(Fraction(1, x[0] ** 2)), rel=1e-14, abs=0
    )


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1e12, 0), (1, 1e9)])
def test_collinearity_does_not_depend_on_units(cli, any_batches, scale, offset):
    a, b, y = np.random.default_rng(1).normal(size=(3, 500)).round(3)
    data = {"y": y, "a": a * scale + offset, "b": b, "c": (a - 2 * b) * scale}
    fit = cli.fit(data, "-f", "y ~ a + b + c")
    assert [c["estimate"] is None for c in fit["coefficients"].values()] == [
        False,
        False,
        False,
        True,
    ]
    assert re.search("c was dropped.*'a', 'b'", fit["notes"][0]["message"])


def test_digits_beyond_float64_are_refused(cli):
    cli.write({"y": [2, 4, 5, 4], "x": [1_700_000_000_000_000_000 + 300 * i for i in range(4)]})
    assert "precision" in cli.refusal("fit", "d.csv", "--y", "y", "--x", "x")


def exact_fit(design, y, weights, errors):
    """Estimates and standard errors from rational columns, in 120-digit arithmetic."""
    with mpmath.workdps(120):
        root = mpmath.diag([mpmath.sqrt(w) for w in weights])
        x = root * mpmath.matrix(
            [[mpmath.mpf(v.numerator) / v.denominator for v in row] for row in design]
        )
        y = root * mpmath.matrix(list(y))
        bread = (x.T * x) ** -1
        u = y - x * (b := bread * x.T * y)
        variance = bread * (u.T * u)[0] / (x.rows - x.cols)
        if errors == "hc3":
            left = [1 - (x[i, :] * bread * x[i, :].T)[0] for i in range(x.rows)]
            scores = mpmath.diag([e / h for e, h in zip(u, left, strict=True)]) * x
            variance = bread * scores.T * scores * bread
        return np.array([[b[j], mpmath.sqrt(variance[j, j])] for j in range(x.cols)], float)


PRODUCTS = {
    "a + a^2": lambda a, b: [a, a**2],
    "I(a*a/4) + a + b": lambda a, b: [a * a / 4, a, b],
    "a + b + a:b": lambda a, b: [a, b, a * b],
    "a + b + I(a*b) + I(b^2)": lambda a, b: [a, b, a * b, b * b],
}


@pytest.mark.parametrize("terms", PRODUCTS)
@pytest.mark.parametrize("errors", ["classical", "hc3"])
@pytest.mark.parametrize("extra", ["", "--weights w", "--by one", "--absorb f"])
def test_powers_and_products_of_epoch_seconds(cli, any_batches, terms, errors, extra):
    rng, n = np.random.default_rng(2), 24
    a, b = 1.7e9 + rng.uniform(0, 30, (2, n)).round(2)
    data = {"y": rng.normal(size=n), "a": a, "b": b, "w": rng.uniform(1, 9, n), "one": [1] * n}
    data["f"] = np.arange(n) % 3
    fit = cli.fit(data, "-f", f"y ~ {terms}", "--se", errors, *extra.split())
    design = [
        [
            *PRODUCTS[terms](Fraction(p), Fraction(q)),
            1,
            *([int(f == 1), int(f == 2)] * ("absorb" in extra)),
        ]
        for p, q, f in zip(a, b, data["f"].tolist(), strict=True)
    ]
    expected = exact_fit(design, data["y"], data["w"] if "weights" in extra else [1] * n, errors)
    slopes = terms.count("+") + 1
    found = cli.table(fit[0] if "by" in extra else fit)
    # Effects are right to 16 digits of a², which shows in single rows though not in their sums.
    tolerance = [1e-11, 1e-7 if (errors, extra) == ("hc3", "--absorb f") else 1e-11]
    assert (abs(found[-slopes:] / expected[:slopes] - 1) < tolerance).all()


@pytest.mark.parametrize(
    "terms", ["a + a^2 + square", "a + square + a^2", "a + b + t:a + t:b + t:total", "two + two^2"]
)
def test_exact_products_do_not_make_rounding_look_like_variation(cli, any_batches, terms):
    rng = np.random.default_rng(3)
    y, t, a, b = rng.normal(size=(4, 200)) + np.array([[0], [0], [1e5], [1e9]])
    data = {"y": y, "t": t, "a": a, "b": b, "square": a * a, "total": a + b}
    fit = cli.fit(data | {"two": 1.7e9 + 2.1 * (t > 0)}, "-f", f"y ~ {terms}")
    missing = [c["estimate"] is None for c in fit["coefficients"].values()]
    assert missing == [False] * (len(missing) - 1) + [True]
