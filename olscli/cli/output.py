"""Where results go, and in which format."""

import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, TypedDict

from olscli import render
from olscli.cli.destination import check_target, writing
from olscli.cli.messages import report, screen_of
from olscli.errors import UsageError
from olscli.options import Option, refuse_if
from olscli.render.terminal import Screen, show

TEXT_FORMATS = ("table", "json", "csv", "markdown", "latex")
FIGURE_FORMATS = ("png", "svg", "pdf")
_EXTENSIONS = {"txt": "table", "md": "markdown", "tex": "latex", "pq": "parquet"}


# fmt: off
class OutputOptions(TypedDict, total=False):
    json: Annotated[bool, Option("Output", None, "The same as --format json.")]
    format: Annotated[str, Option("Output", "KIND", "table, json, csv, markdown or latex.")]
    output: Annotated[str, Option("Output", "FILE",
        "Write to this file. Its extension picks the format.", "-o")]
    digits: Annotated[int, Option("Output", "N",
        "Significant digits in tables; 4 unless given.", low=1, high=17)]
# fmt: on


class Output(NamedTuple):
    format: str
    path: str | None
    digits: int

    def emit(self, result: Any, **style: Any) -> None:
        screen = Screen(None) if self.path else screen_of(sys.stdout)
        if self.format == "table" and screen.colour:
            show(render.document(result, self.digits, **style), screen)
        else:
            content = render.export(result, self.format, screen, self.digits, **style)
            with writing(self.path) as stream:
                stream.write(content)
        report(result.notes)


def output_of(
    o: OutputOptions, inputs: Sequence[str], allowed: Sequence[str] = TEXT_FORMATS
) -> Output:
    asked = [*([o["format"].lower()] if "format" in o else []), *["json"] * ("json" in o)]
    format_, path = _choose(asked, o.get("output"), allowed, inputs)
    refuse_if(
        "digits" in o and format_ not in ("table", "markdown", "latex"),
        f"--digits is for tables; {format_} keeps full precision.",
    )
    return Output(format_, path, o.get("digits", 4))


def _choose(
    asked: Sequence[str], path: str | None, allowed: Sequence[str], inputs: Sequence[str]
) -> tuple[str, str | None]:
    """The format and the path, checked before any work is done."""
    path = None if path == "-" else path
    formats = list(dict.fromkeys(asked))
    if path:
        check_target(path, inputs)
        extension = os.path.splitext(path)[1][1:].lower()
        named = _EXTENSIONS.get(extension, extension)
        known = named in (*TEXT_FORMATS, *FIGURE_FORMATS, "parquet")
        if known and named not in formats and not (formats and named == "table"):
            formats.append(named)
        elif not formats and os.path.exists(path) == os.path.isfile(path):
            raise UsageError(
                f"Cannot tell the format from the name {path}. End it in .json, .csv, .md, .tex "
                "or .txt, or add --format."
            )
    if len(formats) > 1:
        raise UsageError(f"The options ask for both {formats[0]} and {formats[1]}. Choose one.")
    if formats and formats[0] not in allowed:
        raise UsageError(f"This writes {', '.join(allowed)}, and not {formats[0]}.")
    return formats[0] if formats else allowed[0], path
