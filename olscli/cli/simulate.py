from typing import Annotated

from olscli.cli import destination
from olscli.cli.messages import say
from olscli.cli.options import command
from olscli.cli.output import FIGURE_FORMATS, TEXT_FORMATS, OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import simulate as api
from olscli.options import Option, refuse_if
from olscli.render import figures
from olscli.render.markup import as_csv


@command
def simulate(
    options: api.Options,
    sample: Annotated[bool, Option("Sampling", None, "Write one drawn data set as CSV.")],
    writing: OutputOptions,
) -> None:
    """Watch the estimator over repeated samples from y = beta0 + beta1*x + u.

    \b
      olscli simulate
      olscli simulate --heteroskedastic --robust
      olscli simulate --endogeneity 0.4 --n 25 --n 100 --n 400
      olscli simulate --sample | olscli fit --y y --x x
    """
    population, trials = api.request_of(options)
    refuse_if(
        sample
        and (trials.sizes[1:] or options.keys() & {"reps", "model", "se", "robust", "level"}),
        "--sample draws one data set and fits nothing. Give the model's options to olscli fit.",
    )
    output = output_of(writing, [], ("csv",) if sample else (*TEXT_FORMATS, *FIGURE_FORMATS))
    if output.format in FIGURE_FORMATS:
        figures.require()
    from olscli.questions import simulate as question

    if output.format == "csv" and "seed" not in options:
        say("Note", f"The data is simulated. To repeat it, add --seed {trials.seed}")
    if sample:
        with destination.writing(output.path) as stream:
            return stream.writelines(question.sample(population, trials.sizes[0], trials.seed))
    with progress():
        result, draws = question.simulate(population, trials)
    if output.format not in ("csv", *FIGURE_FORMATS):
        return output.emit(result)
    with destination.writing(output.path) as stream:
        if output.format != "csv":
            return figures.write_simulation(result, stream, output.format)
        rows: list[list[object]] = [
            [size, number, *row]
            for size, columns in zip(trials.sizes, draws, strict=True)
            for number, row in enumerate(zip(*(c.tolist() for c in columns), strict=True), 1)
        ]
        stream.write(as_csv((["n", "replicate", *draws[0]._fields], rows)).encode())
    return None
