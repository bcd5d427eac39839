"""The sentences, and the work as a teacher would set it out."""

import math
from collections.abc import Callable

from olscli.render.account import details, error_kind
from olscli.render.document import Document, Heading, Paragraph, Records, Table
from olscli.render.fit import equation
from olscli.render.numbers import trimmed
from olscli.results import INTERCEPT
from olscli.results.explain import Explanation


def explain_document(result: Explanation, digits: int) -> Document:
    effects = sorted(result.effects.items(), key=lambda item: item[0] == INTERCEPT)
    document: Document = [
        Heading(equation(result, digits)),
        *(Paragraph(line, "dim", joined=True) for line in details(result)),
        *(Paragraph(effect.sentence) for _, effect in effects),
        *map(Paragraph, result.remarks),
    ]
    if result.steps is not None:
        document += _work(result, lambda value: trimmed(value, digits + 2))
    return document


def _work(result: Explanation, show: Callable[[float], str]) -> Document:
    steps, n, df = result.steps or {}, result.n, result.df_residual
    v = {name: show(value) for name, value in steps.items()}
    x = next((name for name in result.coefficients if name != INTERCEPT), None)
    constant, size = "intercept" in steps, "Σw" if result.weights is not None else "n"
    rows = [["Means", f"x̄ = {v['mean_x']}, " * bool(x) + f"ȳ = {v['mean_y']}"]] if x else []
    if x and constant:
        variance = "Sxx/(n − 1)" if result.weights is None else "Sxx/Σw × n/(n − 1)"
        rows += [
            ["Sxx", f"Σ(x − x̄)² = {v['sxx']}, so Var(x) = {variance} = {v['var_x']}"],
            ["Sxy", f"Σ(x − x̄)(y − ȳ) = {v['sxy']}, so Cov(x, y) = {v['cov_xy']}"],
            ["Slope", f"Cov(x, y)/Var(x) = {v['cov_xy']} / {v['var_x']} = {v['slope']}"],
            [
                "Intercept",
                f"ȳ − slope·x̄ = {v['mean_y']} − {v['slope']} × {v['mean_x']} = {v['intercept']}",
            ],
        ]
    elif x:
        rows.append(["Slope", f"Σxy/Σx² = {v['sum_xy']} / {v['sum_xx']} = {v['slope']}"])
    else:
        rows.append(["Intercept", f"ȳ = Σy/{size} = {v['intercept']}"])
    sums = result.sst_total, result.sse_explained, result.ssr_residual
    total, explained, residual = map(show, sums)
    rows += [
        [
            "SST",
            f"{'Σ(y − ȳ)²' if constant else 'Σy²'} = {total} = {explained} (SSE, explained) + "
            f"{residual} (SSR, residual)",
        ],
        ["R²", f"SSE/SST = {show(result.r_squared)}"],
        ["σ²", f"SSR/(n − k) = {residual} / ({n} − {n - df}) = {v['sigma_squared']}"],
    ]
    if x:
        below = ("Sxx", v["sxx"]) if constant else ("Σx²", v["sum_xx"])
        rows.append(
            [
                "SE(slope)",
                f"√(σ²/{below[0]}) = √({v['sigma_squared']} / {below[1]}) = {v['se_slope']}",
            ]
        )
    if constant:
        inside = f"σ²(1/{size} + x̄²/Sxx)" if x else f"σ²/{size}"
        rows.append(["SE(intercept)", f"√({inside}) = {v['se_intercept']}"])

    names = f"x is {x} and y is {result.y}." if x else f"y is {result.y}."
    names += " Every sum and mean is weighted." * (result.weights is not None)
    if result.se_type != "classical":
        names += (
            f" These standard errors are classical; the intervals above are {error_kind(result)}."
        )
    document: Document = [Heading("The work"), Paragraph(names, joined=True)]
    if result.deviations is not None:
        document.append(_board(result, bool(x), constant, show))
    return [
        *document,
        Table(["", ""], rows, prose=True),
        Paragraph(_normal_equations(result, show)),
    ]


def _normal_equations(result: Explanation, show: Callable[[float], str]) -> str:
    steps = result.steps or {}
    size = math.sqrt(steps["syy"] + steps["sum_weights"] * steps["mean_y"] ** 2)

    def zero(value: float, scale: float) -> str:
        return "0" if abs(value) <= 1e-11 * size * math.sqrt(scale) else show(value)

    total = f"Σû = {zero(steps['sum_residuals'], steps['sum_weights'])}"
    lead = (
        "The normal equations, which are also the method-of-moments conditions, hold to rounding:"
    )
    if "slope" not in steps:
        return f"{lead} {total}."
    crossed = f"Σxû = {zero(steps['sum_x_residuals'], steps['sum_xx'])}"
    at_mean = f"at x̄ it gives {show(steps['fitted_at_mean'])}, and ȳ is {show(steps['mean_y'])}"
    if "intercept" in steps:
        return f"{lead} {total} and {crossed}. So the line passes through the means: {at_mean}."
    return (
        f"{lead} {crossed}. With no intercept nothing holds the residuals' sum at zero ({total}), "
        f"so the line need not pass through the means: {at_mean}."
    )


def _board(result: Explanation, has_x: bool, constant: bool, show: Callable[[float], str]) -> Table:
    def cells(r: dict[str, float]) -> dict[str, float]:
        row = {"x": r["x"], "y": r["y"]} if has_x else {"y": r["y"], "y−ȳ": r["dy"]}
        if has_x and constant:
            row |= {
                "x−x̄": r["dx"],
                "y−ȳ": r["dy"],
                "(x−x̄)²": r["dx"] ** 2,
                "(x−x̄)(y−ȳ)": r["dx"] * r["dy"],
            }
        elif has_x:
            row |= {"x²": r["x"] ** 2, "xy": r["x"] * r["y"]}
        return row | {"ŷ": r["fitted"], "û": r["residual"], "û²": r["residual"] ** 2}

    table = [cells(row) for row in result.deviations or []]
    weights = [row.get("weight", 1.0) for row in result.deviations or []]
    columns: list[list[str]] = []
    for name in table[0]:
        values = [row[name] for row in table]
        values.append(sum(w * value for w, value in zip(weights, values, strict=True)))
        noise = 1e-11 * max(map(abs, values))
        columns.append([trimmed(value if abs(value) > noise else 0) for value in values])
    if result.weights is not None:
        columns.append([*map(show, weights), show(sum(weights))])
    labels = [*map(str, range(1, len(table) + 1)), "Σ"]
    header = ["", *table[0], *["w"] * (result.weights is not None)]
    return Table(header, list(zip(labels, *columns, strict=True)), rules=[len(table)])


def explain_records(result: Explanation) -> Records:
    return ["term", "estimate", "percent", "sentence"], [
        [name, result.coefficients[name].estimate, effect.percent, effect.sentence]
        for name, effect in result.effects.items()
    ]
