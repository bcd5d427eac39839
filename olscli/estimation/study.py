"""From files and specs to a sample that is ready for estimation."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.blueprint import Blueprint, draw_up
from olscli.estimation.design import Design
from olscli.formula.terms import mentioned
from olscli.phrases import listed, quoted
from olscli.reading.dataset import Dataset
from olscli.reading.values.kinds import Kind
from olscli.results import Note
from olscli.sampling.blocks import Block
from olscli.sampling.keys import Key, without_singletons
from olscli.sampling.sample import Sample, read_sample
from olscli.sampling.selection import too_many_levels
from olscli.spec import Data, Spec
from olscli.stats.arrays import Ints, add_by
from olscli.stats.crossing import Crossing
from olscli.stats.moments import Moments, summarise_block
from olscli.stats.stream import Stream

# With more terms, one block has too few rows to be well conditioned, and merging costs too much.
_WIDEST_STREAMED = 200


class Study(NamedTuple):
    dataset: Dataset
    sample: Sample
    blueprints: list[Blueprint]
    blocks: Stream[Block]  # without singletons
    keys: dict[int, Key]  # the clusters and effects, by their place in the plan
    singletons: Ints  # in each group
    notes: list[Note]

    @property
    def groups(self) -> int:
        return len(self.singletons)


def open_study(
    data: Data, specs: Sequence[Spec], keep: bool = False, twice: bool = False, client: Any = None
) -> Study:
    """Read the data once. `keep` asks for the rows; `twice`, for a dataset that can be reread."""
    dataset = Dataset.of(data, [names for spec in specs for names in mentioned(spec)], twice)
    plan, blueprints = draw_up(dataset, specs)
    # A model of plain numbers is summarised as it is read. Others must first see all the labels.
    plain = not (plan.by or any(b.categories or b.absorb for b in blueprints))
    plain &= all(len(b.terms) <= _WIDEST_STREAMED for b in blueprints)
    summarise = partial(_summaries, [Design(b, {}) for b in blueprints]) if plain else None
    if client:
        from olscli.sampling.remote import Cluster

        _check_partitionable(blueprints[0])
        sample = Cluster(client, dataset, plan).read_sample(summarise)
    else:
        keep = keep or not plain or specs[0].inference.se != "classical"
        sample = read_sample(dataset, plan, summarise, keep)
    for blueprint in blueprints:
        _check_categories(sample, blueprint)

    blocks, keys = sample.blocks, dict[int, Key]()
    groups = sample.groups.size if sample.groups else 1
    for slot in sorted({k for b in blueprints for k in (*b.absorb.values(), *b.clusters.values())}):
        size = sample.levels[slot].size
        if plan.by:
            crossing = Crossing(blocks.map(partial(_pairs, slot, size)), groups * size)
            blocks = blocks.map(partial(_with_crossed, slot, size, crossing))
            keys[slot] = Key(
                len(plan.keys) + len(keys), crossing.cells // size, crossing.cells >= 0
            )
        else:
            keys[slot] = Key(slot, np.zeros(size, np.int32), np.ones(size, bool))

    singletons = np.zeros(groups, np.int64)
    if absorbed := sorted({slot for b in blueprints for slot in b.absorb.values()}):
        whole, blocks = blocks, without_singletons(blocks, [keys[slot] for slot in absorbed])
        if blocks is not whole:
            singletons = group_sizes(whole, groups) - group_sizes(blocks, groups)
            keys = recounted(keys, blocks)
        if singletons.sum() == sample.tally.rows["used"]:
            raise DataError(
                "Every row is alone in its level of "
                f"{listed(plan.keys[k].name for k in absorbed)}, so the fixed effects leave "
                "nothing to fit. Absorb a coarser column."
            )
    notes = sample.notes + _notes(sample, blueprints)
    return Study(dataset, sample, blueprints, blocks, keys, singletons, notes)


def recounted(keys: dict[int, Key], blocks: Stream[Block]) -> dict[int, Key]:
    """The keys after some rows have been dropped."""
    return {slot: key._replace(present=key.counts(blocks) > 0) for slot, key in keys.items()}


def group_sizes(blocks: Stream[Block], groups: int) -> Ints:
    (sizes,) = blocks.totals([(groups,)], lambda t, b: add_by(t[0], b.group, 1.0, len(b.ids)))
    return sizes.astype(np.int64)


def _summaries(designs: list[Design], block: Block) -> list[Moments]:
    return [summarise_block(design.rows(block)) for design in designs]


def _pairs(slot: int, size: int, block: Block) -> Ints:
    assert block.group is not None
    return block.group * np.int64(size) + block.codes[slot]


def _with_crossed(slot: int, size: int, crossing: Crossing, block: Block) -> Block:
    return block._replace(codes=[*block.codes, crossing.codes(_pairs(slot, size, block))])


def _check_partitionable(blueprint: Blueprint) -> None:
    if blueprint.spec.inference.se == "hac":
        raise UsageError("Newey-West errors need all rows in order. Leave out --scheduler.")
    if len(blueprint.absorb) > 1:
        raise UsageError(
            "Several fixed effects are solved over all rows at once, which cannot be partitioned. "
            "Absorb one and enter the others as C(COL), or leave out --scheduler."
        )


def _check_categories(sample: Sample, blueprint: Blueprint) -> None:
    rows = sample.tally.rows["used"]
    for factor in (f for f in blueprint.categories if not f.declared):
        levels = sample.levels[factor.slot]
        if levels.mostly_numbers():
            raise DataError(
                f"{quoted(factor.name)} starts with text but mostly holds numbers. Mark the text "
                f"as missing with --na, or write C({factor.name}) for a category."
            )
        if levels.size > max(0.9 * rows, 3):
            raise too_many_levels(factor.name, f"{levels.size:,} values in {rows:,} rows")


def _notes(sample: Sample, blueprints: list[Blueprint]) -> list[Note]:
    plan, notes = sample.plan, list[Note]()
    numeric = (f for b in blueprints for f in (b.y, *b.factors) if not f.categorical)
    for name in dict.fromkeys(name for factor in numeric for name in factor.node.columns):
        if plan.kinds.get(name) == Kind.DATE:
            notes.append(Note(code="date", message=f"{name} is counted in days since 1970-01-01."))
    return notes
