"""The pictures of `simulate`."""

from olscli.render.document import Chart
from olscli.render.picture import Axis, Layer, Picture, Rule, axis_over, chart
from olscli.results import Curve
from olscli.results.simulate import Simulation


def histogram(bars: Curve, truth: float) -> Chart:
    return chart(_picture("Estimates of the slope", "samples", [Layer("bars", bars)], truth))


def simulate_pictures(simulation: Simulation) -> list[Picture]:
    """Every sample size and estimator in one figure."""
    named = {}
    for run in simulation.runs:
        named[f"{'OLS, ' * bool(run.two_stage)}n = {run.n:,}"] = run.histogram
        if run.two_stage:
            named[f"2SLS, n = {run.n:,}"] = run.two_stage.histogram
    layers = []
    for series, (label, bars) in enumerate(named.items()):
        density = [count / simulation.reps / (bars.x[1] - bars.x[0]) for count in bars.y]
        layers.append(Layer("bars", Curve(x=bars.x, y=density), series, label))
    title = (
        f"The {'' if simulation.two_stage else 'OLS '}slope in {simulation.reps:,} simulated "
        f"samples (seed {simulation.seed})"
    )
    return [_picture(title, "density", layers, simulation.slope.true)]


def _picture(title: str, height: str, layers: list[Layer], truth: float) -> Picture:
    across = axis_over("estimated slope", [truth, *(x for bars in layers for x in bars.curve.x)])
    top = max(y for bars in layers for y in bars.curve.y) * 1.03 or 1
    up = Axis(height, 0, top, whole=height == "samples")
    return Picture(title, "", across, up, layers, [Rule("x", truth, "true slope")], lines=10)
