"""The assumptions, one by one."""

import re

from olscli.phrases import figure, p_value
from olscli.render.account import details
from olscli.render.document import Document, Heading, Paragraph, Records, Table
from olscli.render.fit import equation
from olscli.render.numbers import fixed, significant
from olscli.results.check import Checkup

_MOST_TERMS = 6
_KINDS = {"classical": "Classical", "robust": "Robust", "cluster": "Clustered"}


def check_document(checkup: Checkup, digits: int) -> Document:
    fit, after = checkup.fit, checkup.without_top
    findings = [[f.topic, f.verdict, f.message] for f in checkup.findings]
    terms = list(checkup.std_errors)
    kinds = list(checkup.std_errors[terms[0]])
    # A dummy shows its category's value, which does not depend on the reference level.
    vif = {name: checkup.gvif.get(re.sub(r"\[.*?\](?=:|$)", "", name)) for name in terms}
    errors = [
        [
            name,
            significant(fit.coefficients[name].estimate, digits),
            *(significant(value, digits) for value in checkup.std_errors[name].values()),
            fixed(term.per_df) if (term := checkup.gvif.get(name) or vif[name]) else "",
        ]
        for name in terms[:_MOST_TERMS]
    ]
    document: Document = [
        Heading(equation(fit, digits)),
        Paragraph(" ".join(details(fit)), "dim", joined=True),
        Table(["", "", ""], findings, labels=2, prose=True),
        Table(
            ["Term", "Estimate", *(f"{_KINDS.get(k, k.upper())} SE" for k in kinds), "VIF"], errors
        ),
    ]
    if len(terms) > _MOST_TERMS:
        document.append(Paragraph(f"--json has all {len(terms)} terms.", "dim", joined=True))
    if rows := checkup.influential:
        cells = [
            [
                r.place,
                significant(r.cooks_distance, 3),
                significant(r.leverage, 3),
                fixed(r.studentized_residual),
            ]
            for r in rows
        ]
        document.append(
            Table(["Most influential", "Cook's D", "Leverage", "Studentized residual"], cells)
        )
        name, before = terms[0], fit.coefficients[terms[0]]
        change = "the model cannot be fitted"
        if after and name in after:
            change = (
                f"{name} goes from {figure(before.estimate, digits)} to "
                f"{figure(after[name].estimate, digits)}, and its p from {p_value(before.p)} "
                f"to {p_value(after[name].p)}"
            )
        document.append(Paragraph(f"Without {rows[0].place}, {change}.", joined=True))
    return document


def check_records(checkup: Checkup) -> Records:
    return ["test", "statistic", "p"], [
        [name, test.statistic, test.p] for name, test in checkup.tests.items()
    ]
