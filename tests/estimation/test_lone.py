"""A clustered error is withheld where one cluster alone sets a column apart."""

import numpy as np
import pytest

import olscli

G, T = np.divmod(np.arange(60), 10)
X, Y = np.random.default_rng(0).normal(size=(2, 60))
DATA = {
    "g": G, "x": X, "y": Y, "post": 1 * (T > 4), "most": 1 * (G > 0), "two": 1 * (G < 2),
    "coded": 1 + (G > 0), "signed": np.where(G > 0, -1, 1), "arm": np.where(G > 0, "b", "a"),
}  # fmt: skip


@pytest.mark.parametrize("by", [{}, {"by": "post"}])
@pytest.mark.parametrize(
    ("terms", "withheld"),
    [
        ("x + coded", ["coded"]),
        ("x + signed", ["signed"]),
        ("x*most", ["most", "x:most"]),
        ("x*arm", ["arm[b]", "x:arm[b]"]),
        ("x:most", []),
        ("x*two", []),
    ],
)
def test_any_coding_and_its_interactions(terms, withheld, by):
    found = olscli.fit(DATA, f"y ~ {terms}", cluster="g", **by)
    errors = {name: c.std_error for name, c in (found[0] if by else found).coefficients.items()}
    unknown = [name for name, error in errors.items() if np.isnan(error)]
    assert [name for name in unknown if name not in ("(Intercept)", "x")] == withheld


def test_the_other_errors_are_the_sandwich():
    design = np.column_stack([np.ones(60), X, DATA["coded"]])
    inverse = np.linalg.pinv(design)
    sums = np.bincount(G, inverse[1] * (Y - design @ inverse @ Y))
    found = olscli.fit(DATA, "y ~ x + coded", cluster="g").coefficients["x"].std_error
    assert found == pytest.approx(np.sqrt(sums @ sums * 6 / 5 * 59 / 57))
