from olscli.cli import destination
from olscli.cli.messages import say
from olscli.cli.options import command
from olscli.cli.output import FIGURE_FORMATS, TEXT_FORMATS, OutputOptions, output_of
from olscli.cli.progress import progress
from olscli.commands import simulate as api
from olscli.render.exporters import delimited

_SEPARATORS = {"csv": ",", "tsv": "\t"}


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
    output = output_of(writing, [], [*_SEPARATORS] if sample else (*TEXT_FORMATS, *FIGURE_FORMATS))
    separator = _SEPARATORS.get(output.format)
    from olscli.questions import simulate as question
    from olscli.questions.population import sample_text

    if separator and "seed" not in options:
        say("Note", f"The data is simulated. To repeat it, add --seed {trials.seed}")
    if separator and sample:
        with destination.writing(output.path) as stream:
            pieces = sample_text(population, trials.sizes[0], trials.seed, separator)
            return stream.writelines(pieces)
    with progress():
        result, draws = question.simulate(population, trials)
    if not separator:
        return output.emit(result)
    with destination.writing(output.path) as stream:
        stream.write(delimited.export(question.records(trials.sizes, draws), separator).encode())
    return None
