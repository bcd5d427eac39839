"""The options that commands share, declared once, and the checks that they agree."""

import codecs
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal, NamedTuple, get_args

import typer

from olscli import limits
from olscli.cli.output import TEXT_FORMATS, Output, choose
from olscli.errors import UsageError
from olscli.phrases import quoted
from olscli.spec import Data, Inference, Reading, Spec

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


def refuse_if(condition: object, message: str) -> None:
    if condition:
        raise UsageError(message)


def specs_of(options: ModelOptions, by: Texts = None, ordered: bool = False) -> list[Spec]:
    """A spec for each formula, or the one that --y and --x give. `ordered` commands use --time."""
    o = options
    refuse_if(o.formula and (o.y or o.x), "Give the model by -f, or by --y and --x, not both.")
    refuse_if(not (o.formula or o.y), "Name the outcome with --y, or give a formula with -f.")
    for name, given in (("--y", o.y), ("--weights", o.weights)):
        refuse_if(len(given or []) > 1, f"{name} can be given only once.")
    texts = [*(o.y or []), *(o.x or []), *(o.where or []), *(o.weights or []), *(o.absorb or [])]
    texts += [*(o.cluster or []), *(by or []), *([] if o.time is None else [o.time])]
    refuse_if(not all(map(str.strip, texts)), "An option has an empty value. Give it a column.")
    refuse_if(
        o.model == "intercept-only" and (o.x or o.formula or o.absorb),
        "--model intercept-only takes --y alone. Leave out --x, -f and --absorb, or the --model.",
    )
    refuse_if(o.model == "full" and o.y and not o.x, "--model full needs an --x.")
    where = o.where[0] if len(o.where or []) == 1 and o.where else None
    spec = Spec(
        y=o.y[0] if o.y else None,
        x=tuple(o.x or ()),
        log_y=o.log_y,
        log_x=o.log_x,
        intercept={"full": True, "no-intercept": False}.get(o.model or ""),
        where=where or " and ".join(f"({text})" for text in o.where or []) or None,
        weights=o.weights[0] if o.weights else None,
        absorb=tuple(o.absorb or ()),
        references=tuple(o.ref or ()),
        by=tuple(by or ()),
        inference=inference_of(o, ordered),
    )
    return [spec._replace(formula=formula) for formula in o.formula] if o.formula else [spec]


def spec_of(options: ModelOptions, by: Texts = None, ordered: bool = False) -> Spec:
    first, *others = specs_of(options, by, ordered)
    refuse_if(others, "This command takes one formula. To set several side by side, use compare.")
    return first


def inference_of(o: ModelOptions, ordered: bool = False) -> Inference:
    clusters = tuple(o.cluster or ())
    refuse_if(not 0 < o.level < 1, "--level is between 0 and 1, such as 0.95.")
    refuse_if(o.robust and o.se not in (None, "hc1"), f"--robust means --se hc1, not --se {o.se}.")
    refuse_if(len(clusters) > 2, "--cluster can be given once or twice.")
    refuse_if(len(set(clusters)) < len(clusters), "--cluster names the same column twice.")
    refuse_if(
        clusters and o.se not in (None, "hc1"),
        f"--cluster sets the kind of standard error, so it cannot go with --se {o.se}.",
    )
    kind = "cluster" if clusters else "hc1" if o.robust else o.se or "classical"
    refuse_if(o.lags is not None and kind != "hac", "--lags is for Newey-West: add --se hac.")
    refuse_if(o.time and kind != "hac" and not ordered, "--time is for Newey-West: add --se hac.")
    return Inference(kind, clusters, o.lags, o.time, o.level)


def data_of(files: Texts, o: InputOptions, distributed: bool = False) -> Data:
    refuse_if(
        not files and (sys.stdin is None or sys.stdin.isatty()),
        "Name a data file, or pipe one in. To see examples, add --help.",
    )
    refuse_if(o.scheduler and not distributed, "Only fit runs on a cluster. Leave out --scheduler.")
    sep = {"tab": "\t", "\\t": "\t", "space": " "}.get(o.sep or "", o.sep)
    refuse_if(
        sep is not None and (len(sep.encode()) != 1 or sep in '"\r\n'),
        f"--sep takes one ASCII character, tab or space, not {quoted(sep)}.",
    )
    refuse_if(o.decimal not in (None, ".", ","), "--decimal is . or ,")
    refuse_if(
        o.thousands not in (None, ".", ",", " ", "'"), "--thousands is . or , or ' or a space."
    )
    refuse_if(o.decimal and o.decimal == o.thousands, "--decimal and --thousands must differ.")
    refuse_if(
        o.date_format is not None and "%" not in o.date_format,
        "--date-format uses % codes, as in %d/%m/%Y.",
    )
    try:
        encoding = (
            o.encoding and "".encode(o.encoding) is not None and codecs.lookup(o.encoding).name
        )
    except (LookupError, UnicodeError):
        raise UsageError(
            f"There is no encoding {quoted(o.encoding)}. Try one like cp1250."
        ) from None
    reading = Reading(
        sep, o.decimal, o.thousands, encoding or None, o.skip_rows, not o.no_header,
        tuple(o.na or ()), not o.no_default_na, o.date_format, o.sheet,
    )  # fmt: skip
    return Data(tuple(files or ["-"]), reading, o.scheduler)


def output_of(
    o: OutputOptions, inputs: Sequence[str], allowed: Sequence[str] = TEXT_FORMATS
) -> Output:
    asked = [*([o.format.lower()] if o.format else []), *(["json"] if o.json else [])]
    format_, path = choose(asked, o.output, allowed, inputs)
    refuse_if(
        o.digits and format_ not in ("table", "markdown", "latex"),
        f"--digits is for tables; {format_} keeps full precision.",
    )
    return Output(format_, path, o.digits or 4)


def seed_of(given: int | None) -> int:
    """A fresh seed is short, so that it is easy to type again."""
    return int.from_bytes(os.urandom(4)) % 1_000_000 if given is None else given
