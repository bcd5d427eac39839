"""The graph of one effect's levels, tied by the levels of another, and how to nearly invert it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from olscli.stats.arrays import Floats, Ints
from olscli.stats.crosstab import Crosstab

Operator = Callable[[Floats], Floats]

# The most numbers in a graph; in the envelope that bounds its factor; and steps to compute that.
_EDGES = 8_000_000
_ENVELOPE = 10_000_000
_STEPS = 5e9


def laplacian(table: Crosstab, inverse: Floats) -> Any:
    """diag(N'1) − N'D⁻¹N, or None if it is too large.

    The diagonal is summed from the ties, since the levels that tie nothing would cancel its digits.
    """
    if isinstance(whole := table.parts[0][1], np.ndarray):
        ties = whole.T @ (whole * inverse)
        np.fill_diagonal(ties, 0)
        return np.diag(ties.sum(axis=1)) - ties
    from scipy.sparse import csr_array, diags_array

    ties = csr_array((whole.shape[1],) * 2)
    for levels, part in table.parts:
        pairs = np.square(np.diff(part.indptr), dtype=float).sum()
        if ties.nnz > _EDGES or min(pairs, whole.shape[1] ** 2) > 2 * _EDGES:
            return None
        ties += part.T @ (diags_array(inverse[levels, 0]) @ part)
    ties -= diags_array(ties.diagonal())
    return (diags_array(ties.sum(axis=1)) - ties).tocsr()


def approximate_inverse(graph: Any, islands: Ints) -> Operator:
    """Holds the best-tied level of each island at zero, which leaves a regular matrix."""
    order = np.lexsort((-graph.diagonal(), islands))
    free = np.sort(order[1:][np.diff(islands[order]) == 0])
    graph = graph[free][:, free]
    # The margin keeps the pivots positive however uneven the weights are.
    diagonal = graph.diagonal() * (1 + 1e-14)
    if isinstance(graph, np.ndarray) or not len(free):
        graph = np.array(graph) if len(free) else np.zeros((0, 0))
        np.fill_diagonal(graph, diagonal)
        solve: Operator = np.linalg.inv(graph).__matmul__
    else:
        solve = _sparse_inverse(graph, diagonal)

    def inverse(values: Floats) -> Floats:
        solved = np.zeros_like(values)
        solved[free] = solve(values[free])
        return solved

    return inverse


def _sparse_inverse(graph: Any, diagonal: Floats) -> Operator:
    """Exact for a long, thin graph. Of any other, keep the strongest ties that form no cycle."""
    from scipy.sparse import csgraph, diags_array, linalg, triu

    order = csgraph.reverse_cuthill_mckee(graph, symmetric_mode=True)
    ordered = graph[order][:, order]
    envelope = np.arange(len(order)) - np.minimum.reduceat(ordered.indices, ordered.indptr[:-1])
    ties = triu(graph, 1)
    if envelope.sum() > _ENVELOPE or np.square(envelope, dtype=float).sum() > _STEPS:
        ties = csgraph.minimum_spanning_tree(ties)  # Ties are negative.
    return linalg.splu(
        (ties + ties.T + diags_array(diagonal)).tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    ).solve
