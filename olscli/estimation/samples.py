"""From files and specs to models, and the samples that they are estimated on."""

from collections.abc import Iterator, Sequence
from copy import copy, deepcopy
from functools import partial
from itertools import groupby
from typing import Any, Literal

import numpy as np

from olscli.errors import DataError, UsageError
from olscli.estimation.covariances import errors_of
from olscli.estimation.design import Design
from olscli.estimation.model import Model
from olscli.estimation.resolve import resolve
from olscli.formula.syntax import COMPARISONS, Node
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

# What a command needs once the fit is made: its summary, its rows, or the input itself again.
Need = Literal["summary", "rows", "input"]

# With more terms, one block has too few rows to be well conditioned, and merging costs too much.
_WIDEST_STREAMED = 200


def read(
    data: Data, specs: Sequence[Spec], need: Need = "rows", client: Any = None
) -> Iterator[tuple[list[Model], Sample]]:
    """Read the data once. Gives each run of models that share their rows, and those rows."""
    errors_of(specs[0])
    wanted = [names for spec in specs for names in mentioned(spec)]
    models, sample = Dataset.read(
        data, wanted, partial(_read, specs, need, client), need == "input"
    )
    for model in models:
        _check_categories(sample, model)
    sample = sample._replace(notes=sample.notes + _dates(sample, models))
    gaps = sample.tally.gaps
    for slot, run in groupby(models, lambda model: model.y.slot if gaps[model.y.slot] else None):
        some = list(run)
        yield some, _with_keys(sample if slot is None else _having(sample, slot), some, slot)


def expanded(sample: Sample) -> Sample:
    """With each row as many times as --frequency says, for questions about single rows."""
    return sample._replace(blocks=sample.blocks.flat_map(Block.expanded))


def recounted(sample: Sample, blocks: Stream[Block]) -> Sample:
    """The sample with only these of its rows."""
    keys = {at: key._replace(present=key.counts(blocks) > 0) for at, key in sample.keys.items()}
    return sample._replace(blocks=blocks, keys=keys, moments=[])


def group_sizes(blocks: Stream[Block], groups: int) -> Ints:
    def add(totals: list[Any], block: Block) -> None:
        add_by(
            totals[0], block.group, 1.0 if block.counts is None else block.counts, len(block.ids)
        )

    return blocks.totals([(groups,)], add)[0].astype(np.int64)


def _read(
    specs: Sequence[Spec], need: Need, client: Any, dataset: Dataset
) -> tuple[list[Model], Sample]:
    plan, models = resolve(dataset, specs)
    # A model of plain numbers is summarised as it is read. Others must first see all the labels.
    plain = not (plan.by or plan.optional or any(m.categories or m.absorb for m in models))
    plain &= all(len(m.terms) + len(m.instruments) <= _WIDEST_STREAMED for m in models)
    summarise = partial(_summaries, [Design(model, {}) for model in models]) if plain else None
    if client:
        from olscli.sampling.remote import Cluster

        _check_partitionable(models)
        return models, Cluster(client, dataset, plan).read_sample(summarise)
    keep = need != "summary" or not plain or errors_of(specs[0]).needs_rows
    sample = read_sample(dataset, plan, summarise, keep)
    return models, sample if keep else sample._replace(blocks=Stream(_Gone()))


class _Gone:
    """Rows that were not kept. Passing over them as if there were none would give sums of 0."""

    def each(self, run: object) -> Any:
        raise RuntimeError("The rows were not kept.")

    def __iter__(self) -> Any:
        return self.each(None)


def _summaries(designs: list[Design], block: Block) -> list[Moments]:
    return [summarise_block(design.rows(block)) for design in designs]


def _having(sample: Sample, slot: int) -> Sample:
    """Without the rows that lack one of the outcomes."""
    tally, groups, name = (
        deepcopy(sample.tally),
        copy(sample.groups),
        sample.plan.numbers[slot].name,
    )
    tally.rows.update(used=-tally.gaps[slot], missing=tally.gaps[slot])
    tally.tokens.update(tally.gap_tokens[slot])
    if not tally.rows["used"]:
        raise DataError(f"No rows are left for {name}: it is missing in all of them.")
    blocks = sample.blocks.flat_map(lambda block: block.kept(~np.isnan(block.values[slot])))
    if groups:
        lost = group_sizes(sample.blocks, groups.size) - group_sizes(blocks, groups.size)
        groups.dropped = groups.dropped | {"missing": groups.dropped["missing"] + lost}
    return sample._replace(blocks=blocks, tally=tally, groups=groups)


def _with_keys(sample: Sample, models: list[Model], lacking: int | None) -> Sample:
    """With the clusters and effects as keys, and without the rows that are alone in an effect."""
    blocks, keys, groups = sample.blocks, dict[int, Key](), len(sample.singletons)
    absorbed = sorted({slot for model in models for slot in model.absorb.values()})
    for slot in sorted({*absorbed, *models[0].clusters.values(), *models[0].keys.values()}):
        size = sample.levels[slot].size
        if sample.groups:
            crossing = Crossing(blocks.map(partial(_pairs, slot, size)), groups * size)
            blocks = blocks.map(partial(_with_crossed, slot, size, crossing))
            at = len(sample.plan.keys) + len(keys)
            keys[slot] = Key(at, crossing.cells // size, crossing.cells >= 0)
        else:
            keys[slot] = Key(slot, np.zeros(size, np.int32), np.ones(size, bool))
    sample = sample._replace(blocks=blocks, keys=keys)
    if lacking is not None:
        sample = recounted(sample, blocks)
    return with_no_singletons(sample, absorbed) if absorbed else sample


def with_no_singletons(sample: Sample, absorbed: list[int]) -> Sample:
    blocks, groups = sample.blocks, len(sample.singletons)
    kept = without_singletons(blocks, [sample.keys[slot] for slot in absorbed])
    if kept is blocks:
        return sample
    left = group_sizes(kept, groups)
    if not left.any():
        names = listed(sample.plan.keys[slot].name for slot in absorbed)
        raise DataError(
            f"Every row is alone in its level of {names}, so the fixed effects leave nothing to "
            "fit. Absorb a coarser column."
        )
    singletons = sample.singletons + group_sizes(blocks, groups) - left
    return recounted(sample, kept)._replace(singletons=singletons)


def _pairs(slot: int, size: int, block: Block) -> Ints:
    assert block.group is not None
    return block.group * np.int64(size) + block.codes[slot]


def _with_crossed(slot: int, size: int, crossing: Crossing, block: Block) -> Block:
    return block._replace(codes=[*block.codes, crossing.codes(_pairs(slot, size, block))])


def _check_partitionable(models: list[Model]) -> None:
    if (errors := errors_of(models[0].spec)).options & {"time"}:
        raise UsageError(f"--se {errors.name} needs all rows in order. Leave out --scheduler.")
    if len(models[0].absorb) > 1:
        raise UsageError(
            "Several fixed effects are solved over all rows at once, which cannot be partitioned. "
            "Absorb one and enter the others as C(COL), or leave out --scheduler."
        )


def _check_categories(sample: Sample, model: Model) -> None:
    rows = sample.tally.rows["used"]
    for factor in (f for f in model.categories if not f.declared):
        levels = sample.levels[factor.slot]
        stored = factor.node.op == "column" and sample.dataset.is_categorical(factor.node.value)
        if levels.mostly_numbers() and not stored:
            raise DataError(
                f"{quoted(factor.name)} starts with text but mostly holds numbers. Mark the text "
                f"as missing with --na, or write C({factor.name}) for a category."
            )
        if levels.size > max(0.9 * rows, 3):
            raise too_many_levels(factor.name, f"{levels.size:,} values in {rows:,} rows")


def _dates(sample: Sample, models: list[Model]) -> list[Note]:
    numeric = (f for model in models for f in (model.y, *model.factors) if not f.categorical)
    nodes = (node for factor in numeric for node in _as_numbers(factor.node))
    return [
        Note("date", f"{name} is counted in days since 1970-01-01.")
        for name in dict.fromkeys(n.name for n in nodes if sample.plan.kind(n) == Kind.DATE)
    ]


def _as_numbers(node: Node) -> Iterator[Node]:
    """The columns whose own values enter an expression."""
    if node.op in ("column", "date"):
        yield node
    elif node.op not in ("year", "quarter", "month", "weekday", "missing", "in", *COMPARISONS):
        for arg in node.args:
            yield from _as_numbers(arg)
