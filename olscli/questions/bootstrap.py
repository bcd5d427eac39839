"""`--bootstrap`: each coefficient's wild cluster bootstrap test, and the interval it implies."""

from typing import NamedTuple

import numpy as np

from olscli.errors import UsageError
from olscli.estimation.cluster_sums import ClusterSums
from olscli.estimation.fit import Fit
from olscli.results.bootstrap import Resampling
from olscli.sampling.sample import Sample
from olscli.stats import inference
from olscli.stats.arrays import Floats, slices
from olscli.stats.bootstrap import Draws, wild_test

_CELLS = 15_000_000


class Bootstrapped(NamedTuple):
    """As (groups, columns); NaN where a coefficient has no standard error."""

    p: Floats
    ci_low: Floats
    ci_high: Floats
    how: list[Resampling]


def wild_bootstrap(fit: Fit, sample: Sample, wanted: int, seed: int) -> Bootstrapped:
    """Every coefficient of every group meets the same draws, as it would if it were alone."""
    if fit.model.endogenous:
        raise UsageError(
            "--bootstrap cannot go with instruments, as each draw would need a new first stage. "
            "Use --se cr2, or the Anderson-Rubin interval."
        )
    (key,) = (sample.keys[slot] for slot in fit.model.clusters.values())
    clusters, solution = ClusterSums(fit.equation, sample.blocks, key), fit.solution
    counts = key.per_group(clusters.groups)
    members = np.split(np.flatnonzero(key.present), np.cumsum(counts))
    draws = [Draws(count, wanted, seed) for count in counts.tolist()]
    known = inference.variances(solution, fit.covariance) > 0
    known[list(fit.failures)] = False
    directions = np.zeros((clusters.groups, clusters.size, clusters.own))
    directions[:, : clusters.own] = solution.root[:, :-1, :-1]

    found = np.full((3, *known.shape), np.nan)
    columns = np.flatnonzero(known.any(axis=0))
    for batch in slices(len(columns), _CELLS // (len(key.group) * clusters.size)):
        chosen = columns[batch]
        scores = np.empty((len(key.group), clusters.size))
        slopes, aims = np.empty((*scores.shape, len(chosen))), directions[:, :, chosen]
        for some, (sums,) in clusters:
            scores[some] = sums[:, -1, :-1]
            slopes[some] = sums[:, :-1, :-1] @ (aims if len(aims) == 1 else aims[key.group[some]])
        for group, at in np.argwhere(known[:, chosen]).tolist():
            own, column = members[group], chosen[at]
            found[:, group, column] = wild_test(
                scores[own],
                slopes[own, :, at],
                aims[group, :, at],
                solution.coefficients[group, column],
                draws[group],
                fit.model.spec.level,
            )
    how = [Resampling(d.size, "webb" if d.webb else "rademacher", d.exact) for d in draws]
    return Bootstrapped(found[0], found[1], found[2], how)
