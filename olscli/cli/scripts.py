"""--get and --assert: a result as bare values, and as an exit status."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple, TypedDict

import msgspec
import typer

from olscli.cli.destination import writing
from olscli.cli.messages import say, screen_of
from olscli.options import Option, Texts, refuse_if, texts
from olscli.phrases import figure

FAILED = 3
_MOST_FAILURES = 12


# fmt: off
class ScriptOptions(TypedDict, total=False):
    get: Annotated[Texts, Option("Output", "NAME",
        "Print just this value: educ, educ.p or r_squared. Repeatable.")]
    assert_: Annotated[Texts, Option("Output", "CONDITION",
        "Exit with status 3 unless this holds: 'educ > 0 and educ.p < 0.05'.")]
# fmt: on


class Script(NamedTuple):
    names: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()

    @contextmanager
    def around(self, result: Any, path: str | None) -> Iterator[bool]:
        """Gives whether the result itself is still to be written. A wrong name stops all output."""
        if not (self.names or self.conditions):
            yield True
            return
        from olscli.questions.lookup import Lookup

        tree = result.to_dict()
        columns = [*map(Lookup(tree, "--get").values, self.names)] if self.names else []
        failures = (
            [*_failures(Lookup(tree, "--assert"), self.conditions)] if self.conditions else []
        )
        try:
            if columns:
                lines = ("\t".join(map(_bare, row)) + "\n" for row in zip(*columns, strict=True))
                with writing(path) as stream:
                    encoding = "utf-8" if path else screen_of(sys.stdout).encoding
                    stream.write("".join(lines).encode(encoding, "backslashreplace"))
            yield not columns
        except typer.Exit:  # A closed pipe does not make a condition true.
            if not failures:
                raise
        for failure in failures[:_MOST_FAILURES]:
            say("Failed", failure)
        if failures[_MOST_FAILURES:]:
            say("Failed", f"{len(failures) - _MOST_FAILURES:,} more.")
        if failures:
            raise typer.Exit(FAILED)


def script_of(o: Mapping[str, Any], format_: str, possible: bool) -> Script:
    """`possible` is whether the output is a result that has a JSON form."""
    script = Script(texts(o, "get"), texts(o, "assert_"))
    refuse_if(
        any(script) and not possible,
        "--get and --assert read a result's values, and this writes rows or a picture.",
    )
    refuse_if(
        script.names and (format_ != "table" or o.keys() - {"get", "assert_", "output"}),
        "--get prints bare values at full precision, so it takes no other format or layout.",
    )
    return script


def _bare(value: object) -> str:
    """A text holds no tab or line end, and an undefined value is null."""
    if not isinstance(value, str):
        return msgspec.json.encode(value).decode()
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in value)


def _failures(lookup: Any, conditions: tuple[str, ...]) -> Iterator[str]:
    outcomes = len({each.get("y") for each in lookup.results} - {None}) > 1
    for text in conditions:
        for at, values in lookup.failures(text).items():
            result = lookup.results[at]
            which = [f"{name} = {value}" for name, value in result.get("group", {}).items()]
            which += [result["y"]] if outcomes and "y" in result else []
            found = ", ".join(f"{name} is {_stated(value)}" for name, value in values.items())
            yield f"{text}{' for ' * bool(which)}{', '.join(which)}: {found}."


def _stated(value: object) -> str:
    if value is None:
        return "undefined"
    return figure(value, 6) if isinstance(value, float) else str(value)
