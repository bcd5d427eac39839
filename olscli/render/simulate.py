"""The sampling distribution."""

from typing import Any

from msgspec.structs import asdict

from olscli.phrases import figure, percent
from olscli.render.document import Document, Heading, Paragraph, Table, stanza
from olscli.render.histograms import histogram, simulate_pictures
from olscli.render.numbers import percentage, significant
from olscli.results.simulate import Simulation, TwoStage

__all__ = ["simulate_pictures"]

_ROWS = {
    "true": "True value",
    "mean_estimate": "Mean estimate",
    "bias": "Bias",
    "bias_mc_error": "  its Monte Carlo error",
    "sd_estimate": "SD of the estimates",
    "mean_std_error": "Mean standard error",
    "theoretical_sd": "SD if the assumptions hold",
}
_TWO_STAGE_ROWS = {
    "median_estimate": "Median estimate",
    "median_bias": "Median bias",
    "spread": "SD, judged by the quartiles",
    "median_std_error": "Median standard error",
    "theoretical_sd": "Large-n SD if the assumptions hold",
    "median_first_stage_f": "Median first-stage F",
}


def simulate_document(result: Simulation, digits: int) -> Document:
    p: dict[str, Any] = result.population
    columns: dict[str, Any] = {"Slope": result.slope, "Intercept": result.intercept}
    columns = {name: asdict(column) for name, column in columns.items() if column}
    columns["Split means"] = {"true": p["beta1"], **result.split_means}
    rows = [
        [label, *(significant(c[key], digits) if key in c else "" for c in columns.values())]
        for key, label in _ROWS.items()
    ]
    coverage = f"Coverage of {percent(result.level, 6)} intervals"
    rows.append(
        [coverage, *(f"{c['coverage']:.1%}" if "coverage" in c else "" for c in columns.values())]
    )
    model = (
        f"y = {figure(p['beta0'])} {'−' if p['beta1'] < 0 else '+'} {figure(abs(p['beta1']))} x + u"
    )
    x = f"has mean {figure(p['x_mean'])} and SD {figure(p['x_sd'])}"
    if "x_range" in p:
        x = "is uniform from {} to {}".format(*map(figure, p["x_range"]))
    setting = (
        f"x {x}; u has SD {figure(p['sigma'])}. Standard errors: {result.se_type}. "
        f"Seed: {result.seed}."
    )
    document: Document = [
        Heading(f"{result.reps:,} simulated samples of n = {result.n:,} from {model}"),
        Paragraph(setting, "dim", joined=True),
        histogram(result.histogram, p["beta1"]),
        Paragraph("Estimates of the slope. The line marks the true value.", "dim", joined=True),
        Table(["", *columns], rows),
    ]
    if len(result.runs) > 1:
        sizes = [
            [
                f"{run.n:,}",
                *(
                    significant(v, digits)
                    for v in (
                        s.bias,
                        s.sd_estimate,
                        s.sd_estimate * run.n**0.5,
                        s.mean_std_error,
                    )
                ),
                f"{s.coverage:.1%}",
            ]
            for run in result.runs
            for s in [run.slope]
        ]
        document.append(Table(["n", "Slope's bias", "SD", "SD × √n", "Mean SE", "Coverage"], sizes))
    if result.two_stage:
        document += _two_stage(result, result.two_stage, coverage, digits)
    return [*document, *stanza(result.remarks)]


def _two_stage(result: Simulation, first: TwoStage, coverage: str, digits: int) -> Document:
    runs = [asdict(run.two_stage) for run in result.runs if run.two_stage]
    shares = {
        "coverage": coverage,
        "anderson_rubin_coverage": "  and of Anderson-Rubin sets",
        "anderson_rubin_unbounded": "Those sets without bounds",
    }
    rows = [
        [label, *(significant(run[key], digits) for run in runs)]
        for key, label in _TWO_STAGE_ROWS.items()
    ]
    rows += [[label, *(percentage(run[key]) for run in runs)] for key, label in shares.items()]
    p: dict[str, Any] = result.population
    return [
        Heading(f"Two-stage least squares, with corr(z, x) = {figure(p['instrument'])}"),
        histogram(first.histogram, first.true),
        Paragraph(
            "Its estimates of the slope. They have no mean, only a median.", "dim", joined=True
        ),
        Table(["", *(f"n = {run.n:,}" for run in result.runs)], rows),
    ]
