"""Declared options as typer's, and the words of a command line that are not options."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter, Signature
from itertools import pairwise, takewhile
from typing import Annotated, Any, get_args, is_typeddict

import typer

from olscli.errors import UsageError
from olscli.options import Option, checked, declared, flag, refuse_if

# The panels of --help, most used first. A command's own come before these.
_PANELS = ("Model", "Inference", "Answers", "Output", "Time and instruments", "Table", "Input")
# Panels that one command's --help describes, and the others' only name.
_LISTED_BY = {"Table": "compare", "Input": "describe"}

Files = Annotated[list[str], "Files, a folder or a quoted glob. With - or nothing, standard input."]
Formula = Annotated[
    list[str],
    Option("Model", "TEXT", "The model in one: 'y ~ a + b | firm'. -f may be left out.", "-f"),
]


def command(function: Callable[..., None]) -> "Command":
    return Command(function)


class Command:
    """A function whose parameters are its `files`, TypedDicts of options, and single options."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function, self.options = function, dict[str, Option]()
        self.parameters = {k: v for k, v in function.__annotations__.items() if k != "return"}
        for name, annotation in self.parameters.items():
            if is_typeddict(annotation):
                self.options |= {keyword: option for keyword, _, option in declared(annotation)}
            elif name != "files":
                self.options[name] = get_args(annotation)[1]

    def add_to(self, app: typer.Typer, words: Sequence[str]) -> None:
        """Every value goes on as text, however often it is given: `checked` converts or refuses."""
        for word, after in pairwise([*words, ""]):
            name, equals, value = word.partition("=")
            if name == "--vce" or (name == "--vcov" and equals):
                raise UsageError(_for_errors(value or after or "robust"))
        title, helping = self.function.__name__, {"--help", "-h"} & {*words}
        brief = {panel: home for panel, home in _LISTED_BY.items() if helping and home != title}
        annotations = {
            name: _for_typer(name, option, brief) for name, option in self._needed(words)
        }
        if "files" in self.parameters:
            files = typer.Argument(metavar="[DATA]...", show_default=False, help=get_args(Files)[1])
            annotations["files"] = Annotated[list[str] | None, files]

        def flattened(**values: Any) -> None:
            given = {name: value for name, value in values.items() if value}
            if "files" in self.parameters:
                given |= _sorted_out(given, words, self.options)
            self.function(*(_value(name, kind, given) for name, kind in self.parameters.items()))

        flattened.__doc__, flattened.__annotations__ = self.function.__doc__, annotations
        flattened.__signature__ = Signature(  # type: ignore[attr-defined]
            [
                Parameter(n, Parameter.KEYWORD_ONLY, default=None, annotation=a)
                for n, a in annotations.items()
            ]
        )
        named = [
            f"{panel} (see olscli {home} --help): {' '.join(flags)}"
            for panel, home in brief.items()
            if (flags := [flag(name) for name, o in self.options.items() if o.panel == panel])
        ]
        app.command(title, epilog="\n\n".join(named))(flattened)

    def _needed(self, words: Sequence[str]) -> list[tuple[str, Option]]:
        """Each option costs start-up time, so only those typed, unless a word is none of them."""
        typed = {w.partition("=")[0] if w[:2] == "--" else w[:2] for w in words if w[:1] == "-"}
        flags = {f: n for n, o in self.options.items() for f in (flag(n), o.short)}
        known = words and typed - {"-"} <= flags.keys()
        names = {flags[word] for word in typed - {"-"}} if known else self.options
        order = {panel: at for at, panel in enumerate(_PANELS, 1)}
        chosen = (item for item in self.options.items() if item[0] in names)
        return sorted(chosen, key=lambda item: order.get(item[1].panel, 0))


def _for_typer(name: str, option: Option, brief: Mapping[str, str]) -> Any:
    described = typer.Option(
        *filter(None, (flag(name), option.short)),
        metavar=option.metavar,
        help=option.help,
        rich_help_panel=option.panel,
        hidden=option.panel in brief,
    )
    return Annotated[list[str] | None if option.metavar else bool, described]


def _value(name: str, annotation: Any, given: Mapping[str, Any]) -> Any:
    if not is_typeddict(annotation):
        return given.get(name, [] if get_args(annotation)[0] is not bool else False)
    return checked({k: v for k, v in given.items() if k in annotation.__annotations__}, annotation)


def _sorted_out(
    given: Mapping[str, Any], typed: Sequence[str], options: Mapping[str, Option]
) -> dict[str, list[str]]:
    """Among the bare words, the data and any formula."""
    words = given.get("files", [])
    formulas = [w for w in words if re.search(r"[^/]~", w) and not os.path.exists(w)]
    files = [word for word in words if word not in formulas]
    refuse_if(
        formulas and "formula" not in options, "This command takes no formula. See its --help."
    )
    for word in files:
        if not os.path.exists(word) and (advice := _misplaced(word, typed, options)):
            raise UsageError(f"There is no file {word}. {advice}")
    refuse_if(
        not files and (sys.stdin is None or sys.stdin.isatty()),
        "Name a data file, or pipe one in. To see examples, add --help.",
    )
    return {"files": files or ["-"], "formula": [*given.get("formula", []), *formulas]}


def _misplaced(word: str, words: Sequence[str], options: Mapping[str, Option]) -> str | None:
    """What a bare word that names no file was probably meant as, from the option before it."""
    if word in ("+", "~") or os.path.expanduser("~") == word:
        return "Put a formula in quotes, as in 'y ~ a + b'."
    if word == "-" or re.search(r"[/\\*?]|\.[a-zA-Z]\w*$", word):
        return None
    at = len(words) - 1 - list(reversed(words)).index(word)
    start = next((i for i in range(at, -1, -1) if re.match("--?[a-z]", words[i])), None)
    if start is None:
        return "A model is a formula in quotes, as in 'y ~ a + b'." * ("formula" in options) or None
    typed, _, first = words[start].partition("=")
    if typed == "--vcov":
        return f"--vcov prints the covariance matrix. {_for_errors(word)}"
    option = next((o for name, o in options.items() if typed in (flag(name), o.short)), None)
    if not option or option.metavar not in ("COL", "TERM") or typed in ("-y", "--y"):
        return None
    rest = takewhile(lambda w: w[:1] != "-", words[start + 1 :])
    values = [w for w in (first, *rest) if w and not os.path.exists(w) and "~" not in w]
    each = " ".join(f"{typed} {shlex.quote(value)}" for value in values)
    return f"If it is a column, each needs its own {typed}: {each}"


def _for_errors(kind: str) -> str:
    meant = "--cluster COL" if kind.lower().startswith("cl") else f"--se {kind.lower()}"
    return f"To choose the errors, write {meant}"
