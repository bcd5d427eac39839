"""Reference levels: the ones that a category leaves out."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.design import Design
from olscli.estimation.equation import Products
from olscli.estimation.fit import Fit
from olscli.estimation.model import Model, Term
from olscli.phrases import listed, quoted
from olscli.sampling.sample import Sample
from olscli.stats.arrays import Ints, Mask
from olscli.stats.solve import Solution


def reference_levels(model: Model, sample: Sample, present: dict[int, Mask]) -> dict[int, Ints]:
    """For each category, the level asked for in each group that has it, or else the first."""
    found = {key: has.argmax(axis=1) for key, has in present.items()}
    for key in found.keys() & model.references.keys():
        levels, label = sample.levels[key], model.references[key]
        level = levels.level_of(label)
        if level is None or not present[key][:, level].any():
            known = compress(levels.names(), present[key].sum(axis=0).tolist())
            raise DataError(
                f"{sample.plan.keys[key].name} has no level {quoted(label)} in the rows used. "
                f"Its levels are {listed(known)}."
            )
        found[key] = np.where(present[key][:, level], level, found[key])
    return found


def referred(
    design: Design, products: Products, used: Mask, references: dict[int, Ints]
) -> tuple[Mask, dict[Term, set[int]], Solution]:
    """Solve, and where other terms or the effects make a level redundant, let it be --ref's.

    Leaving out a level's columns is taken only if it keeps the rank, and so the fitted values.
    """
    model, contrasted, solution = design.model, design.contrasted(), products.solve(used)
    for term in contrasted:
        keys = [f.slot for f in term if f.categorical and f.slot not in contrasted[term]]
        asked = [key for key in keys if key in model.references]
        # A whole level may be redundant, or only the cell where the references meet.
        each = [[key] for key in sorted(keys, key=lambda key: key not in asked)]
        for some in each + [keys] * (len(keys) > 1) if asked else []:
            if not (used & ~solution.kept)[:, :-1].any():
                return used, contrasted, solution
            fewer = used & ~design.at_reference(term, {key: references[key] for key in some})
            same = products.solve(fewer).kept.sum(axis=1) == solution.kept.sum(axis=1)
            if (same & (fewer != used).any(axis=1)).any():
                used = np.where(same[:, None], fewer, used)
                solution = products.solve(used)
                contrasted[term] |= set(some)
    return used, contrasted, solution


def check_references(fits: Sequence[Fit]) -> None:
    left_out = {key for fit in fits for keys in fit.contrasted.values() for key in keys}
    for factor in (f for fit in fits for f in fit.model.categories):
        if factor.slot in fits[0].model.references.keys() - left_out:
            raise UsageError(
                f"--ref has nothing to act on: every level of {factor.name} has its own "
                "coefficient in this model, so none is the reference."
            )
