"""Where results go, and in which format."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, TypedDict

from olscli import render
from olscli.cli.destination import check_target, writing
from olscli.cli.messages import report, screen_of
from olscli.cli.scripts import Script, ScriptOptions, script_of
from olscli.destination import is_stream
from olscli.errors import UsageError
from olscli.options import Option, refuse_if
from olscli.render.shape import PageOptions, Shape, ShapeOptions, shape_of
from olscli.render.terminal import Screen, show

TEXT_FORMATS = render.FORMATS
FIGURE_FORMATS = render.FIGURE_FORMATS
_ENDINGS = {"table": "txt", "markdown": "md", "latex": "tex"}


# fmt: off
class _Destination(TypedDict, total=False):
    json: Annotated[bool, Option("Output", None, "The same as --format json.")]
    format: Annotated[str, Option("Output", "KIND",
        "table, json, csv, tsv, markdown, latex, html, docx or xlsx.")]
    output: Annotated[str, Option("Output", "FILE",
        "Write to this file. Its extension picks the format.", "-o")]
# fmt: on


class OutputOptions(_Destination, PageOptions, ScriptOptions, total=False):
    """For any command."""


class TableOptions(OutputOptions, ShapeOptions, total=False):
    """For `fit` and `compare`."""


class Output(NamedTuple):
    format: str
    path: str | None
    shape: Shape
    script: Script

    def emit(self, result: Any) -> None:
        with self.script.around(result, self.path) as whole:
            if whole:
                self._write(result)
            report(result.notes)

    def _write(self, result: Any) -> None:
        screen = Screen(None) if self.path else screen_of(sys.stdout)
        if self.format == "table" and screen.colour:
            show(render.document(result, self.shape), screen)
        else:
            content = render.export(result, self.format, self.shape, screen)
            with writing(self.path) as stream:
                stream.writelines(content)


def output_of(
    o: OutputOptions, inputs: Sequence[str], allowed: Sequence[str] = TEXT_FORMATS
) -> Output:
    """Checked before any work is done."""
    asked = [
        *([render.format_named(o["format"])] if "format" in o else []),
        *["json"] * ("json" in o),
    ]
    path = None if o.get("output") == "-" else o.get("output")
    if path:
        check_target(path, inputs)
    format_ = _choose(asked, path, allowed)
    if format_ in render.BINARY_FORMATS:
        refuse_if(not path and sys.stdout.isatty(), f"Name the file to write: -o NAME.{format_}")
        render.exporter(format_).require()
    script = script_of(
        o, format_, {"table", "json"} <= {*allowed} and format_ not in FIGURE_FORMATS
    )
    return Output(format_, path, shape_of(o, format_, path), script)


def _choose(asked: Sequence[str], path: str | None, allowed: Sequence[str]) -> str:
    formats = list(dict.fromkeys(asked))
    if path:
        named = render.format_of(path)
        known = named in (*TEXT_FORMATS, *FIGURE_FORMATS, "parquet")
        if known and named not in formats and not (formats and named == "table"):
            formats.append(named)
        elif not formats and not is_stream(path):
            endings = ", ".join(f".{_ENDINGS.get(name, name)}" for name in allowed)
            raise UsageError(
                f"Cannot tell the format from the name {path}. Add --format, or end it in one of "
                f"{endings}."
            )
    if len(formats) > 1:
        raise UsageError(f"The options ask for both {formats[0]} and {formats[1]}. Choose one.")
    if formats and formats[0] not in allowed:
        raise UsageError(f"This writes {', '.join(allowed)}, and not {formats[0]}.")
    return formats[0] if formats else allowed[0]
