"""Treatment effects."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import astuple

from olscli.phrases import p_value, percent
from olscli.render.document import Document, Heading, Paragraph, Records, Table, stanza
from olscli.render.fit import details, estimates_table
from olscli.render.groups import by_group
from olscli.render.numbers import fixed, significant
from olscli.results import Estimate
from olscli.results.ate import Arm, Treatment
from olscli.results.fit import Failure

_CAUSAL = "This is a causal effect only if treatment was assigned at random."


def _title(result: Treatment) -> Heading:
    adjusted = ", adjusted for covariates (Lin)" * (result.balance is not None)
    return Heading(f"Average effect of {result.treatment} on {result.y}{adjusted}")


def _versus(result: Treatment, arm: Arm) -> str:
    return f"{arm.treated.label} vs {result.control.label}"


def ate_document(result: Treatment, digits: int) -> Document:
    arms = result.arms
    sides = [(result.control, " (control)"), *((arm.treated, "") for arm in arms)]
    means = [
        [side.label + role, f"{side.n:,}", significant(side.mean, digits)] for side, role in sides
    ]
    document: Document = [
        _title(result),
        Table([result.treatment, "n", f"Mean {result.y}"], means),
        estimates_table({_versus(result, a): a.ate for a in arms}, result.level, digits, "Effect"),
    ]
    for index, arm in enumerate(arm for arm in arms if arm.permutation_p is not None):
        units = "clusters" if result.clusters is not None else "rows"
        count = f"{arm.permutations:,}"
        how = (
            f"all {count} assignments of {units}"
            if arm.permutations_exact
            else f"{count} permutations of {units}, seed {result.seed}"
        )
        p = p_value(arm.permutation_p or 0)
        line = f"Randomization p for {_versus(result, arm)}: {p} ({how})."
        document.append(Paragraph(line, joined=bool(index)))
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
    document += stanza(details(result), "dim")
    return [*document, Paragraph(_CAUSAL, joined=True)]


def ate_list_document(results: Sequence[Any], digits: int) -> Document:
    fitted = {
        index: result for index, result in enumerate(results) if not isinstance(result, Failure)
    }
    first = next(iter(fitted.values()))
    pairs = dict.fromkeys(_versus(result, arm) for result in fitted.values() for arm in result.arms)
    measures = ["Std. error", "p", f"{percent(first.level, 6)} low", "high"]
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
                p_value(e.p),
            ]
            row += [significant(e.ci_low, digits), significant(e.ci_high, digits)]
            row += [p_value(arm.permutation_p)] if arm.permutation_p is not None else []
        return row

    header = ["Control mean", *(name for pair in pairs for name in (pair, *measures))]
    table = by_group(results, header, {index: cells(result) for index, result in fitted.items()})
    seed = [Paragraph(f"Seed: {first.seed}.", "dim", joined=True)] if first.seed is not None else []
    return [_title(first), *table, *seed, Paragraph(_CAUSAL)]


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
        *["error"] * bool(keys),
    ]
    rows: list[list[object]] = []
    for result in results:
        labels = list((result.group or {}).values())
        if isinstance(result, Failure):
            rows.append([*labels, *[None] * (len(header) - len(keys) - 1), result.error])
        for arm in getattr(result, "arms", []):
            values = [*astuple(arm.treated), *astuple(result.control), *astuple(arm.ate)[:6]]
            rows.append([*labels, *values, arm.permutation_p, *[None] * bool(keys)])
    return header, rows
