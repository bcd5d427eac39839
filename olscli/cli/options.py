"""Declared options as typer's, and the words of a command line that are not options."""

import inspect
import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args, is_typeddict

import typer

from olscli.errors import UsageError
from olscli.options import Option, checked, declared, flag, refuse_if

# The panels of --help, most used first. A command's own come before these.
_PANELS = ("Model", "Inference", "Answers", "Output", "Time and instruments", "Table", "Input")

Files = Annotated[list[str], "Files, a folder or a quoted glob. With - or nothing, standard input."]
Formula = Annotated[
    list[str],
    Option("Model", "TEXT", "The model in one: 'y ~ a + b | firm'. -f may be left out.", "-f"),
]


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Give typer the options of a function's parameters: its `files`, TypedDicts and single ones.

    Every value goes on as text, however often it is given: `checked` converts and refuses.
    """
    parameters = {n: p.annotation for n, p in inspect.signature(function).parameters.items()}
    options: dict[str, Option] = {}
    for name, annotation in parameters.items():
        if is_typeddict(annotation):
            options |= {keyword: option for keyword, _, option in declared(annotation)}
        elif name != "files":
            options[name] = get_args(annotation)[1]
    order = sorted(
        options,
        key=lambda name: ("", *_PANELS).index(p) if (p := options[name].panel) in _PANELS else 0,
    )
    annotations = {name: _for_typer(name, options[name]) for name in order}
    if "files" in parameters:
        argument = typer.Argument(metavar="[DATA]...", show_default=False, help=get_args(Files)[1])
        annotations["files"] = Annotated[list[str] | None, argument]

    def flattened(**values: Any) -> None:
        given = {name: value for name, value in values.items() if value}
        if "files" in parameters:
            given |= _sorted_out(given, "formula" in parameters)
        function(*(_value(name, annotation, given) for name, annotation in parameters.items()))

    flattened.__doc__, flattened.__annotations__ = function.__doc__, annotations
    flattened.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in annotations.items()
        ]
    )
    return flattened


def _for_typer(name: str, option: Option) -> Any:
    flags = filter(None, (flag(name), option.short))
    described = typer.Option(
        *flags, metavar=option.metavar, help=option.help, rich_help_panel=option.panel
    )
    return Annotated[list[str] | None if option.metavar else bool, described]


def _value(name: str, annotation: Any, given: Mapping[str, Any]) -> Any:
    if not is_typeddict(annotation):
        return given.get(name, [] if get_args(annotation)[0] is not bool else False)
    return checked({k: v for k, v in given.items() if k in annotation.__annotations__}, annotation)


def _sorted_out(given: Mapping[str, Any], takes_formula: bool) -> dict[str, list[str]]:
    """Among the bare words, the data and any formula."""
    words = given.get("files", [])
    formulas = [w for w in words if re.search(r"[^/]~", w) and not os.path.exists(w)]
    files = [word for word in words if word not in formulas]
    refuse_if(formulas and not takes_formula, "This command takes no formula. See its --help.")
    for word in files:
        if not os.path.exists(word) and (advice := _misplaced(word, given)):
            raise UsageError(f"There is no file {word}. {advice}")
    refuse_if(
        not files and (sys.stdin is None or sys.stdin.isatty()),
        "Name a data file, or pipe one in. To see examples, add --help.",
    )
    return {"files": files or ["-"], "formula": [*given.get("formula", []), *formulas]}


def _misplaced(word: str, given: Mapping[str, Any]) -> str | None:
    """What a bare word that names no file was probably meant as."""
    if given.get("vcov") and re.fullmatch(r"(?i)hc[0-3]|cr[23]|robust|hetero|iid|hac|dk", word):
        return (
            f"--vcov prints the covariance matrix. To choose the errors, write --se {word.lower()}"
        )
    if word in ("+", "~") or os.path.expanduser("~") == word:
        return "Put a formula in quotes, as in 'y ~ a + b'."
    if word != "-" and "x" in given and not re.search(r"[/\\*?]|\.[a-zA-Z]\w*$", word):
        words = [w for w in given["files"] if w != "-" and not os.path.exists(w)]
        each = " ".join(f"-x {shlex.quote(x)}" for x in [*given["x"], *words])
        return f"If it is a regressor, each needs its own -x: {each}"
    return None
