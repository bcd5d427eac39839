"""Where results go, and in which format."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import asdict

from olscli.cli.destination import check_target, writing
from olscli.cli.messages import report, screen_of
from olscli.errors import UsageError
from olscli.render.document import Document, Records
from olscli.render.terminal import Screen, as_text, show
from olscli.results import Note

R = TypeVar("R")

TEXT_FORMATS = ("table", "json", "csv", "markdown", "latex")
FIGURE_FORMATS = ("png", "svg", "pdf")
_EXTENSIONS = {"txt": "table", "md": "markdown", "tex": "latex", "pq": "parquet"}


class Output(NamedTuple):
    format: str
    path: str | None
    digits: int

    def emit(
        self,
        result: R,
        notes: Iterable[Note],
        document: Callable[[R, int], Document],
        records: Callable[[R], Records],
    ) -> None:
        """Write a result. `document` lays it out to some digits, and `records` as tidy data."""
        if self.format == "table" and not self.path and screen_of(sys.stdout).colour:
            show(document(result, self.digits), screen_of(sys.stdout))
        else:
            content = self._content(
                result, partial(document, result, self.digits), partial(records, result)
            )
            with writing(self.path) as stream:
                stream.write(content)
        report(notes)

    def emit_groups(
        self,
        results: Sequence[Any],
        one: Callable[[Any, int], Document],
        several: Callable[[Sequence[Any], int], Document],
        records: Callable[[Sequence[Any]], Records],
    ) -> None:
        """Write a result for each --by group, or the only result."""
        notes = (note for result in results for note in result["notes"])
        if "group" in results[0]:
            self.emit(results, notes, several, records)
        else:
            self.emit(results[0], notes, one, lambda result: records([result]))

    def _content(
        self, result: object, document: Callable[[], Document], records: Callable[[], Records]
    ) -> bytes:
        if self.format == "json":
            import orjson

            options = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY
            return orjson.dumps(result, option=options, default=asdict)
        if self.format == "table":
            screen = Screen(None) if self.path else screen_of(sys.stdout)
            return as_text(document(), screen).encode(screen.encoding, "replace")
        from olscli.render import markup

        if self.format == "csv":
            return markup.as_csv(records()).encode()
        render = markup.as_markdown if self.format == "markdown" else markup.as_latex
        return render(document()).encode()


def choose(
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
