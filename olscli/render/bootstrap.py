"""The line that says how a bootstrap was drawn."""

from olscli.results.bootstrap import Resampling


def bootstrap_line(how: Resampling, seed: int | None) -> str:
    weights = "Webb's weights" if how.weights == "webb" else "signs"
    draws = (
        f"all {how.draws:,} patterns of {weights}"
        if how.exact
        else f"{how.draws:,} draws of {weights}, seed {seed}"
    )
    return f"Wild cluster bootstrap with the null imposed: {draws}."
