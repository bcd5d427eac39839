"""A difference-in-differences, and its event study."""

import math

from msgspec.structs import astuple

from olscli.phrases import counted, figure, p_value, percent
from olscli.render.account import details
from olscli.render.document import Document, Heading, Paragraph, Records, stanza
from olscli.render.fit import estimates_table
from olscli.render.picture import Axis, Layer, Picture, Rule, axis_over, chart, estimates, reach
from olscli.results import Curve, Estimate
from olscli.results.did import EventStudy

_MOST_COHORTS = 8


def did_document(result: EventStudy, digits: int) -> Document:
    level, (picture,) = result.level, did_pictures(result)
    averages = {"On the treated": result.att, "Plain two-way": result.two_way}
    document: Document = [
        Heading(f"Effect of treatment on {result.y} (Sun and Abraham)"),
        estimates_table(averages, level, digits, "Average effect"),
        *map(Paragraph, _gap(result)),
        estimates_table(result.events, level, digits, "Periods since"),
        chart(picture),
        Paragraph(picture.caption, "dim", joined=True),
        *stanza(
            [
                "Each effect is measured from period -1, the last before treatment.",
                _pre_trend(result),
            ]
        ),
    ]
    if result.controls:
        document.append(estimates_table(result.controls, level, digits, "Control"))
    return [*document, *stanza([*_who(result), *details(result)], "dim")]


def did_pictures(result: EventStudy) -> list[Picture]:
    """The event study. Period −1 is zero by definition, so it has no interval."""
    effects = estimates([*map(int, result.events)], [*result.events.values()])
    first, last = min([-1, *effects.x]), max([0, *effects.x])
    layers = [Layer("estimates", effects), Layer("estimates", Curve(x=[-1], y=[0]))]
    picture = Picture(
        f"Effect of treatment on {result.y}",
        f"Estimates and {percent(result.level, 6)} intervals; the dashed line marks the start of "
        "treatment.",
        Axis("periods since treatment", first - 0.5, last + 0.5, whole=True),
        axis_over(f"effect on {result.y}", [0, *reach([effects])]),
        layers,
        [Rule("y", 0), Rule("x", -0.5)],
        lines=13,
    )
    return [picture]


def _gap(result: EventStudy) -> list[str]:
    """A sentence if the two differ by half a standard error, or by a tenth where there is none."""
    att, plain = result.att, result.two_way.estimate
    scale = abs(att.estimate) / 10 if math.isnan(att.std_error) else att.std_error / 2
    if not abs(plain - att.estimate) > max(scale, 1e-9 * abs(plain)):
        return []
    staggered = len(result.cohorts) > 1 or result.units.always_treated
    cause = (
        "It uses units that are already treated as controls, which misleads when effects change "
        "over time or differ between cohorts."
        if staggered
        else "It measures from the mean of all the earlier periods, and not from the last of them."
    )
    direction = "higher" if plain > att.estimate else "lower"
    return [
        f"The plain two-way estimate is {figure(abs(plain - att.estimate), 3)} {direction}. {cause}"
    ]


def _pre_trend(result: EventStudy) -> str:
    test = result.pre_trend
    if math.isnan(test.p):
        why = "too few clusters" if test.df else "no earlier period with a standard error"
        return f"Parallel trends cannot be tested: there {'are' if test.df else 'is'} {why}."
    verdict = (
        "The groups were already moving apart, so the effect is in doubt."
        if test.p < 0.05
        else "That is no evidence against parallel trends, though it cannot prove them."
    )
    found = f"F = {figure(test.f, 3)}, p = {p_value(test.p)}".replace("= <", "< ")
    return f"Test of the {counted(test.df, 'earlier period')}: {found}. {verdict}"


def _who(result: EventStudy) -> list[str]:
    units, last = result.units, result.control_cohort
    cohorts = [f"{n:,} in {name}" for name, n in result.cohorts.items() if name != last]
    if len(cohorts) > _MOST_COHORTS:
        cohorts = [*cohorts[:3], "...", *cohorts[-3:]]
    controls = (
        f"{counted(result.cohorts[last], 'unit')} treated last, until {last}"
        if last
        else f"{counted(units.never_treated, 'unit')} never treated"
    )
    always = f" Left out: {counted(units.always_treated, 'unit')} always treated."
    return [
        f"Treated: {counted(units.treated, 'unit')} ({', '.join(cohorts)}).",
        f"Controls: {controls}.{always * bool(units.always_treated)}",
    ]


def did_records(result: EventStudy) -> Records:
    rows = [("att", None, result.att), ("two_way", None, result.two_way)]
    events = [("event", int(period), e) for period, e in result.events.items()]
    controls = [(name, None, e) for name, e in (result.controls or {}).items()]
    return ["term", "period", *Estimate.__struct_fields__[:6]], [
        [term, period, *astuple(e)[:6]] for term, period, e in (*rows, *events, *controls)
    ]
