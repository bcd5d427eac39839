from olscli.cli import destination
from olscli.cli.messages import say
from olscli.cli.options import command
from olscli.cli.output import FIGURE_FORMATS, TEXT_FORMATS, OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import simulate as api
from olscli.render import figures
from olscli.render.markup import as_csv


@command
def simulate(options: api.Options, writing: OutputOptions) -> None:
    """Watch the estimator over repeated samples from y = beta0 + beta1*x + u.

    \b
      olscli simulate
      olscli simulate --heteroskedastic --robust
      olscli simulate --endogeneity 0.4 --n 25 --n 100 --n 400
      olscli simulate --endogeneity 0.6 --instrument 0.5
      olscli simulate --sample | olscli fit --y y --x x
    """
    population, trials = api.request_of(options)
    sample = options.get("sample")
    output = output_of(writing, [], ("csv",) if sample else (*TEXT_FORMATS, *FIGURE_FORMATS))
    if output.format in FIGURE_FORMATS:
        figures.require()
    from olscli.questions import simulate as question
    from olscli.questions.population import sample_csv

    if output.format == "csv" and "seed" not in options:
        say("Note", f"The data is simulated. To repeat it, add --seed {trials.seed}")
    if sample:
        with destination.writing(output.path) as stream:
            return stream.writelines(sample_csv(population, trials.sizes[0], trials.seed))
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
            for number, row in enumerate(
                zip(*(c.tolist() for c in columns.values()), strict=True), 1
            )
        ]
        stream.write(as_csv((["n", "replicate", *draws[0]], rows)).encode())
    return None
