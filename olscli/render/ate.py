"""Treatment effects."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import astuple

from olscli.phrases import counted, figure, p_value, percent
from olscli.render.account import details, value_label
from olscli.render.document import Document, Heading, Paragraph, Records, Table, stanza
from olscli.render.fit import estimates_table
from olscli.render.groups import by_group
from olscli.render.numbers import count, fixed, probability, significant
from olscli.results import Estimate, Side
from olscli.results.ate import Arm, Treatment
from olscli.results.fit import Failure

_CAUSAL = "This is a causal effect only if treatment was assigned at random."


def _title(result: Treatment) -> Heading:
    adjusted = ", adjusted for covariates (Lin)" * (result.balance is not None)
    return Heading(f"Average effect of {result.treatment} on {result.y}{adjusted}")


def _label(result: Treatment, side: Side) -> str:
    return value_label(result.value_labels, result.treatment, side.label)


def _versus(result: Treatment, arm: Arm) -> str:
    return f"{_label(result, arm.treated)} vs {_label(result, result.control)}"


def _remarks(result: Treatment, arm: Arm, digits: int) -> Iterator[str]:
    if share := arm.percent:
        mean = "geometric mean" if result.y.startswith("log(") else "mean"
        if result.blocks or arm.balance is not None:
            mean = f"adjusted {mean}"
        size, low, high = (f"{figure(value, digits - 1 or 1)}%" for value in astuple(share)[:3])
        yield (
            f"The effect of {_versus(result, arm)} is {size} of the control's {mean}, "
            f"{figure(share.of, digits)} ({percent(result.level, 6)} interval {low} to {high})."
        )
    if arm.permutation_p is not None:
        units = "clusters" if result.clusters else "rows"
        units += "".join(f" within {name}" for name in result.blocks or {})
        how = (
            f"all {arm.permutations:,} assignments of {units}"
            if arm.permutations_exact
            else f"{arm.permutations:,} permutations of {units}, seed\u00a0{result.seed}"
        )
        yield f"Randomization p for {_versus(result, arm)}: {p_value(arm.permutation_p)} ({how})."


def ate_document(result: Treatment, digits: int) -> Document:
    arms = result.arms
    means = [
        [_label(result, side), count(side.n), significant(side.mean, digits)]
        for side in (result.control, *(arm.treated for arm in arms))
    ]
    means[0][0] += " (control)" * (means[0][0].lower() != "control")
    document: Document = [
        _title(result),
        Table([result.treatment, "n", f"Mean {result.y}"], means),
        estimates_table({_versus(result, a): a.ate for a in arms}, result.level, digits, "Effect"),
    ]
    document += stanza([line for arm in arms for line in _remarks(result, arm, digits)])
    for arm in (arm for arm in arms if arm.balance is not None):
        rows = [
            [
                name,
                significant(b["treated"], digits),
                significant(b["control"], digits),
                fixed(b["standardized_difference"], 3),
            ]
            for name, b in (arm.balance or {}).items()
        ]
        document.append(
            Table(
                [f"Balance, {_versus(result, arm)}", "Treated", "Control", "Std. difference"], rows
            )
        )
    blocks = [
        f"Blocks: {name} ({counted(n, 'block')})." for name, n in (result.blocks or {}).items()
    ]
    document += stanza(details(result) + blocks, "dim")
    return [*document, Paragraph(_CAUSAL, joined=True)]


def ate_list_document(results: Sequence[Any], digits: int) -> Document:
    fitted = {
        index: result for index, result in enumerate(results) if not isinstance(result, Failure)
    }
    first = next(iter(fitted.values()))
    pairs = dict.fromkeys(_versus(result, arm) for result in fitted.values() for arm in result.arms)
    measures = ["Std. error", "p", f"{percent(first.level, 6)} low", "high", "% of control"]
    measures += ["Randomization p"] * (first.permutation_p is not None)

    def cells(result: Treatment) -> list[str]:
        row: list[str] = [significant(result.control.mean, digits)]
        arms = {_versus(result, a): a for a in result.arms}
        for arm in map(arms.get, pairs):
            if not arm:
                row += [""] * (len(measures) + 1)
                continue
            e = arm.ate
            row += [
                significant(e.estimate, digits),
                significant(e.std_error, digits),
                probability(e.p),
            ]
            row += [significant(e.ci_low, digits), significant(e.ci_high, digits)]
            row.append(significant(arm.percent.estimate, digits) if arm.percent else "n/a")
            row += [probability(arm.permutation_p)] if arm.permutation_p is not None else []
        return row

    header = ["Control mean", *(name for pair in pairs for name in (pair, *measures))]
    table = by_group(results, header, {index: cells(result) for index, result in fitted.items()})
    lines = [f"Blocks: {name}." for name in first.blocks or {}]
    lines += [f"Seed: {first.seed}."] * (first.seed is not None)
    notes = [Paragraph(line, "dim", joined=True) for line in lines]
    return [_title(first), *table, *notes, Paragraph(_CAUSAL)]


def ate_records(found: Any) -> Records:
    results = found if isinstance(found, list) else [found]
    first = next(result for result in results if not isinstance(result, Failure))
    keys = list(first.group or {})
    sides = [f"{side}{part}" for side in ("treated", "control") for part in ("", "_n", "_mean")]
    header = [
        *keys,
        *sides,
        *Estimate.__struct_fields__[:6],
        "permutation_p",
        *("df", "percent", "percent_ci_low", "percent_ci_high"),
        *["error"] * bool(keys),
    ]
    rows: list[list[object]] = []
    for result in results:
        labels = list((result.group or {}).values())
        if isinstance(result, Failure):
            rows.append([*labels, *[None] * (len(header) - len(keys) - 1), result.error])
        for arm in getattr(result, "arms", []):
            values = [*astuple(arm.treated), *astuple(result.control), *astuple(arm.ate)[:6]]
            share = astuple(arm.percent)[:3] if arm.percent else [None] * 3
            rows.append(
                [*labels, *values, arm.permutation_p, arm.ate.df, *share, *[None] * bool(keys)]
            )
    return header, rows
