"""Where results go, and in which format."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, NamedTuple, TypeVar

import typer

from olscli.errors import OlsError, UsageError
from olscli.render.document import Document, Records
from olscli.render.terminal import Screen, as_text, show
from olscli.results import Note

R = TypeVar("R")

TEXT_FORMATS = ("table", "json", "csv", "markdown", "latex")
FIGURE_FORMATS = ("png", "svg", "pdf")
_EXTENSIONS = {"txt": "table", "md": "markdown", "tex": "latex", "pq": "parquet"}
_MOST_NOTES = 12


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
        if self.format == "table" and not self.path and _screen(sys.stdout).colour:
            show(document(result, self.digits), _screen(sys.stdout))
        else:
            content = self._content(
                result, partial(document, result, self.digits), partial(records, result)
            )
            with self.stream() as stream:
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
            return orjson.dumps(result, option=options)
        if self.format == "table":
            screen = Screen(None) if self.path else _screen(sys.stdout)
            return as_text(document(), screen).encode(screen.encoding, "replace")
        from olscli.render import markup

        if self.format == "csv":
            return markup.as_csv(records()).encode()
        render = markup.as_markdown if self.format == "markdown" else markup.as_latex
        return render(document()).encode()

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        """Standard output, or a file that replaces its target only once it is whole."""
        try:
            if self.path is None:
                yield sys.stdout.buffer
                sys.stdout.buffer.flush()
            elif os.path.exists(self.path) and not os.path.isfile(self.path):
                with open(self.path, "wb") as device:
                    yield device
            else:
                with _replacing(os.path.realpath(self.path)) as file:
                    yield file
        except BrokenPipeError:
            raise typer.Exit from None
        except OSError as error:
            target = self.path or "the output"
            raise OlsError(f"Cannot write {target}: {error.strerror or error}.") from None


def choose(
    asked: Sequence[str], path: str | None, allowed: Sequence[str], inputs: Sequence[str]
) -> tuple[str, str | None]:
    """The format and the path, checked before any work is done."""
    path = None if path == "-" else path
    formats = list(dict.fromkeys(asked))
    if path:
        _check_target(path, inputs)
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


def _check_target(path: str, inputs: Sequence[str]) -> None:
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise UsageError(f"Cannot write {path}: give a file's name, in a folder that exists.")
    if not os.path.isfile(path):
        return
    from olscli.data.sources import expanded

    for file in (file for given in inputs for file in expanded(given)):
        with suppress(OSError):
            read = os.fstat(sys.stdin.fileno()) if file == "-" else os.stat(file)
            if os.path.samestat(read, os.stat(path)):
                raise UsageError(
                    f"{path} is an input, and -o would overwrite it. Choose another name."
                )


@contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    draft = os.path.join(os.path.dirname(path), f".olscli-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if os.path.exists(path):
                shutil.copymode(path, draft)
            yield file
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _screen(stream: IO[str]) -> Screen:
    terminal = stream.isatty()
    width = shutil.get_terminal_size().columns if terminal or "COLUMNS" in os.environ else None
    colour = terminal and not os.environ.get("NO_COLOR")
    encoding = getattr(stream, "encoding", None) or "utf-8"
    if terminal and os.environ.get("LC_ALL") in ("C", "POSIX"):  # Python would still write UTF-8.
        encoding = "ascii"
    return Screen(width, encoding, colour)


def say(label: str, message: str) -> None:
    """A line on standard error. It is not wrapped, so that options in it can be copied."""
    screen = _screen(sys.stderr)
    colour = "31" if label == "Error" else "33"
    label = f"\x1b[1;{colour}m{label}:\x1b[0m" if screen.colour and os.name != "nt" else f"{label}:"
    with suppress(OSError):
        print(label, screen.safe(message), file=sys.stderr)


def report(notes: Iterable[Note]) -> None:
    messages = list(dict.fromkeys(note["message"] for note in notes))
    for message in messages[:_MOST_NOTES]:
        say("Note", message)
    if len(messages) > _MOST_NOTES:
        say("Note", f"There are {len(messages) - _MOST_NOTES:,} more notes; --json lists them all.")
