"""The options of the wild cluster bootstrap, for `fit` and `compare`."""

from typing import Annotated, TypedDict

from olscli.commands.model import Seed, seed_of
from olscli.options import Option, refuse_if
from olscli.spec import Spec


# fmt: off
class BootstrapOptions(TypedDict, total=False):
    bootstrap: Annotated[int, Option("Inference", "N",
        "Add the wild cluster bootstrap, with N draws: try 9999.", low=1, high=10**6)]
    seed: Seed
# fmt: on


def draws_of(o: BootstrapOptions, spec: Spec) -> tuple[int, int] | None:
    """The number of draws and their seed, if a bootstrap was asked for."""
    if "bootstrap" not in o:
        refuse_if("seed" in o, "--seed is for --bootstrap.")
        return None
    refuse_if(not spec.clusters, "--bootstrap resamples clusters: add --cluster COL.")
    refuse_if(spec.clusters[1:], "--bootstrap takes one --cluster.")
    refuse_if(
        (o["bootstrap"] + 1) * (1 - spec.level) < 1 - 1e-9,
        f"--bootstrap {o['bootstrap']} is too few draws to reject anything at this level. "
        "Try 9999 or more.",
    )
    return o["bootstrap"], seed_of(o.get("seed"))
