"""The options that commands share, declared once."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, get_args

import typer

from olscli import limits

Texts = list[str] | None


def option(panel: str, names: str, metavar: str | None, help_: str, **settings: Any) -> Any:
    return typer.Option(
        *names.split(), metavar=metavar, help=help_, rich_help_panel=panel, **settings
    )


# fmt: off
Files = Annotated[Texts, typer.Argument(metavar="[DATA]...", show_default=False, help=(
    "Files, a folder or a quoted glob. With - or nothing, standard input."))]
By = Annotated[Texts, option("Model", "--by", "COL",
    "Fit each group of this column. Repeatable.")]
Seed = Annotated[int | None, option("Sampling", "--seed", "N",
    "Repeat an earlier run.", min=0, max=2**63 - 1)]
Variant = Annotated[Literal["full", "no-intercept", "intercept-only"] | None, option(
    "Model", "--model", "KIND", "full (the default), no-intercept or intercept-only.")]
Errors = Annotated[Literal["classical", "hc0", "hc1", "hc2", "hc3", "hac"] | None, option(
    "Inference", "--se", "KIND", "Standard errors: classical, hc0, hc1, hc2, hc3, or hac "
    "(Newey-West).", case_sensitive=False)]
Robust = Annotated[bool, option("Inference", "--robust", None, "The same as --se hc1.")]
Level = Annotated[float, option("Inference", "--level", "P", "The confidence level.")]


class ModelOptions(NamedTuple):
    y: Annotated[Texts, option("Model", "--y -y", "TERM",
        "The outcome: a column, or a term such as log(wage).")] = None
    x: Annotated[Texts, option("Model", "--x -x", "TERM",
        "A regressor: educ, log(a), a^2, a/10, I(a + b), C(year) or a:b. Repeatable.")] = None
    formula: Annotated[Texts, option("Model", "--formula -f", "TEXT",
        "The model in one: 'y ~ a + b | firm'.")] = None
    log_y: Annotated[bool, option("Model", "--log-y", None, "Take the natural log of y.")] = False
    log_x: Annotated[bool, option("Model", "--log-x", None,
        "Take the natural log of every numeric x.")] = False
    model: Variant = None
    where: Annotated[Texts, option("Model", "--where", "CONDITION",
        """Use only these rows: 'year >= 1990 and region != "west"'.""")] = None
    weights: Annotated[Texts, option("Model", "--weights", "COL", "Analytic weights.")] = None
    absorb: Annotated[Texts, option("Model", "--absorb", "COL",
        "Fixed effects for this column. Repeatable.")] = None
    ref: Annotated[Texts, option("Model", "--ref", "COL=LEVEL",
        "A category's reference level. Repeatable.")] = None
    se: Errors = None
    robust: Robust = False
    cluster: Annotated[Texts, option("Inference", "--cluster", "COL",
        "Cluster the errors by this column. Once or twice.")] = None
    lags: Annotated[int | None, option("Inference", "--lags", "N",
        "Newey-West lags.", min=0, max=limits.LAGS)] = None
    time: Annotated[str | None, option("Inference", "--time", "COL",
        "Order the rows by this column, for Newey-West and Durbin-Watson.")] = None
    level: Level = 0.95


class InputOptions(NamedTuple):
    sep: Annotated[str | None, option("Input", "--sep", "CHAR",
        "The separator: a character, tab or space.")] = None
    decimal: Annotated[str | None, option("Input", "--decimal", "CHAR",
        "The decimal mark: . or ,")] = None
    thousands: Annotated[str | None, option("Input", "--thousands", "CHAR",
        "The thousands separator.")] = None
    encoding: Annotated[str | None, option("Input", "--encoding", "NAME",
        "The text encoding, if not UTF-8, UTF-16 or Windows-1252.")] = None
    skip_rows: Annotated[int | None, option("Input", "--skip-rows", "N",
        "Lines above the header.", min=0, max=2**31)] = None
    lines: Annotated[str | None, option("Input", "--lines", "FROM:TO",
        "The lines that hold the data. Either end may be left out.")] = None
    spellings: Annotated[Literal["exact", "merged"] | None, option("Input", "--spellings", "KIND",
        "Keep labels such as Male and male apart (exact), or join them (merged).")] = None
    no_header: Annotated[bool, option("Input", "--no-header", None,
        "Name the columns 1, 2, and so on.")] = False
    na: Annotated[Texts, option("Input", "--na", "TOKEN",
        "Another mark for missing values; COL=TOKEN for one column. Repeatable.")] = None
    no_default_na: Annotated[bool, option("Input", "--no-default-na", None,
        "Only empty cells and --na tokens are missing.")] = False
    date_format: Annotated[str | None, option("Input", "--date-format", "FORMAT",
        "How dates are spelt, such as %d/%m/%Y.")] = None
    sheet: Annotated[str | None, option("Input", "--sheet", "NAME",
        "The sheet of a spreadsheet.")] = None
    scheduler: Annotated[str | None, option("Input", "--scheduler", "ADDRESS",
        "Run fit on the Dask cluster at tcp://HOST:8786.")] = None


class OutputOptions(NamedTuple):
    format: Annotated[str | None, option("Output", "--format", "KIND",
        "table, json, csv, markdown or latex.")] = None
    json: Annotated[bool, option("Output", "--json", None, "The same as --format json.")] = False
    output: Annotated[str | None, option("Output", "--output -o", "FILE",
        "Write to this file. Its extension picks the format.")] = None
    digits: Annotated[int | None, option("Output", "--digits", "N",
        "Significant digits in tables; 4 unless given.", min=1, max=17)] = None
# fmt: on


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a group of options as one parameter. typer sees the group's fields."""
    groups: dict[str, Any] = {}
    flat = []
    for name, parameter in inspect.signature(command).parameters.items():
        group = parameter.annotation
        if get_args(group) or not hasattr(group, "_fields"):
            flat.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
            continue
        groups[name] = group
        flat += [
            inspect.Parameter(field, parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for (field, default), annotation in zip(
                group._field_defaults.items(), group.__annotations__.values(), strict=True
            )
        ]

    def flattened(**values: Any) -> None:
        made = {name: group(*map(values.pop, group._fields)) for name, group in groups.items()}
        command(**made, **values)

    flattened.__doc__ = command.__doc__
    flattened.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    flattened.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return flattened
