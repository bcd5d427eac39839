import numpy as np
import pytest

import olscli


@pytest.mark.parametrize("seed", range(10))
def test_without_an_intercept_rounding_hides_no_relation(seed):
    x, z, y, w = np.random.default_rng(seed).lognormal(size=(4, 40))
    data = {"x": x, "z": z, "s": x + 2 * z, "y": y, "w": w, "g": np.arange(40) % 3}
    assert olscli.fit(data, "y ~ s + z + x:C(g) - 1", robust=True).df_residual == 40 - 4
    means = np.bincount(data["g"], w * y) / np.bincount(data["g"], w)
    left, whole = (w @ (y - m) ** 2 for m in (means[data["g"]], np.average(y, weights=w)))
    assert olscli.fit(data, "y ~ C(g) - 1", weights="w").r_squared == pytest.approx(
        1 - left / whole
    )
