"""The input's rows written out again, with new columns beside them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from typing import IO

import polars as pl

from olscli.phrases import CONTROL_CHARACTERS
from olscli.reading.dataset import Dataset
from olscli.reading.reader import Batch
from olscli.reading.values import numbers
from olscli.reading.values.kinds import Field
from olscli.reading.values.missing import Missing
from olscli.sampling.spool import Handle, Spool
from olscli.sampling.stored import Packed
from olscli.stats.arrays import Floats

Extend = Callable[[Batch], list[Floats]]

_CONTROL = f"[{CONTROL_CHARACTERS}]"


def free_names(dataset: Dataset, wanted: list[str]) -> list[str]:
    """Names for new columns that hide none of the input's."""
    return [_free(name, dataset.names.__contains__) for name in wanted]


def _free(name: str, taken: Callable[[str], bool]) -> str:
    candidates = (name if n == 1 else f"{name}_{n}" for n in range(1, 1 << 30))
    return next(candidate for candidate in candidates if not taken(candidate))


def _frame(batch: Batch, extend: Extend) -> pl.DataFrame:
    added = [pl.Series(values, nan_to_null=True) for values in extend(batch)]
    return pl.DataFrame({str(at): cells for at, cells in enumerate([*batch.original, *added])})


def _spelt_out(frame: pl.DataFrame, nested: bool) -> pl.DataFrame:
    """Values that a text format lacks, as text."""

    def spelt(cells: pl.Series) -> pl.Series:
        if cells.dtype == pl.Binary:
            return cells.bin.encode("hex")
        if cells.dtype == pl.Duration:
            return cells.dt.to_string()
        if nested and cells.dtype.is_nested():
            pairs = cells.alias("v").to_frame().to_struct().struct.json_encode()
            return pairs.str.slice(len('{"v":')).str.head(-1).alias(cells.name)
        return cells

    return pl.DataFrame([spelt(cells) for cells in frame])


def _printable(cells: pl.Series) -> pl.Series:
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    cells = cells.cast(pl.String)
    codes = cells.str.extract_all(_CONTROL).explode().drop_nulls().unique().to_list()
    escapes = [code.encode("unicode_escape").decode() for code in codes]
    return cells.str.replace_many(codes, escapes) if codes else cells


def write_csv(
    dataset: Dataset, fields: list[Field], extend: Extend, names: list[str], out: IO[bytes]
) -> None:
    """In the input's own separator and decimal mark, since its cells go through unaltered."""
    table = dataset.first.table
    separator = table.separator or ","
    separator = "," if separator.startswith(" ") or len(table.columns) == 1 else separator
    comma = dataset.decimal == ","
    on_screen = out.isatty()

    # A plain row's own text can be written out whole, which takes half the time.
    verbatim = separator == table.separator and len(table.columns) > 1 and not on_screen
    verbatim &= not (comma and separator == ",")

    def rows(batch: Batch) -> bytes:
        return text(_frame(batch, extend), quote=not verbatim or len(batch.original) > 1)

    def text(frame: pl.DataFrame, quote: bool = True) -> bytes:
        buffer = BytesIO()
        frame = _spelt_out(frame, nested=True)
        if on_screen:
            frame = pl.DataFrame([_printable(cells) for cells in frame])
        frame.write_csv(
            buffer,
            include_header=False,
            separator=separator,
            decimal_comma=comma,
            quote_style="necessary" if quote else "never",
        )
        return buffer.getvalue()

    header = [[name or None] for name in (*dataset.names.columns, *names)]
    chunks = dataset.map(fields, rows, whole="lines" if verbatim else True)
    out.write(text(pl.DataFrame(header, orient="col")) + next(chunks, b""))
    for chunk in chunks:
        out.write(chunk)


def write_parquet(
    dataset: Dataset, fields: list[Field], extend: Extend, names: list[str], out: IO[bytes]
) -> None:
    from polars.io.plugins import register_io_source

    schema, frames = _typed(dataset, fields, extend, names)
    try:
        register_io_source(lambda *_: frames, schema=schema).sink_parquet(out, compression="snappy")
    except pl.exceptions.ComputeError as error:  # polars reports a full disk as its own error.
        raise OSError(str(error).partition("\n")[0]) from None


def write_json(
    dataset: Dataset, fields: list[Field], extend: Extend, names: list[str], out: IO[bytes]
) -> None:
    """An array with an object for each row."""
    opening = b"["
    for frame in _typed(dataset, fields, extend, names)[1]:
        if len(frame):
            text = _spelt_out(frame, nested=False).write_ndjson().rstrip().replace("\n", ",\n")
            if out.isatty():  # JSON has escaped only those below the space.
                text = re.sub(f"(?!\n){_CONTROL}", lambda found: f"\\u{ord(found[0]):04x}", text)
            out.write(opening + text.encode())
            opening = b",\n"
    out.write(b"[]\n" if opening == b"[" else b"]\n")


def _typed(
    dataset: Dataset, fields: list[Field], extend: Extend, names: list[str]
) -> tuple[pl.Schema, Iterator[pl.DataFrame]]:
    """A column of text becomes a numeric one only if every cell, in every batch, survives that."""
    mark, headings = dataset.decimal or ".", list[str]()
    for name in (*dataset.names.columns, *names):
        headings.append(_free(name or "unnamed", headings.__contains__))
    candidates = set(headings) if dataset.first.table.untyped else set()

    # Columns that start with fractions are quicker parsed as numbers than as text and then cast.
    head = dataset.first.head([name for name in dataset.names.unique if name in candidates])
    decimals = [column.name for column in head if _has_fractions(column.cells)]

    def work(spool: Spool, batch: Batch) -> tuple[Handle, pl.DataFrame]:
        frame = _frame(batch, extend).rename(lambda at: headings[int(at)])
        typed = (
            _as_numbers(c, mark, dataset.missing) if c.name in candidates else c for c in frame
        )
        frame = pl.DataFrame([c.alias(name) for c, name in zip(typed, headings, strict=True)])
        return spool.store([Packed.of(cells) for cells in frame]), frame.clear()

    while True:
        parsed = [name for name in decimals if name in candidates]
        batches = dataset.map(fields, partial(work, Spool()), whole=True, decimals=parsed)
        handles, kinds = zip(*batches, strict=True)
        schema = pl.concat(kinds, how="vertical_relaxed").schema
        mixed = {
            n
            for n in candidates
            if schema[n] == pl.String and any(k.schema[n] != pl.String for k in kinds)
        }
        if not mixed:
            frames = (pl.DataFrame([cells.series() for cells in handle()]) for handle in handles)
            return schema, (frame.cast(schema) for frame in frames)
        candidates -= mixed  # Read again, to keep those columns' own spelling.


def _as_numbers(cells: pl.Series, mark: str, missing: Missing) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    if _integers(cells.head(20)) is not None and (whole := _integers(cells)) is not None:
        return cells if _are_codes(cells) else whole
    values = numbers.plain(cells, mark)
    if values.null_count() > cells.null_count():
        present = missing.removed(cells.name, cells)
        typed = _as_numbers(present, mark, missing) if present.ne_missing(cells).any() else cells
        return cells if typed.dtype == pl.String else typed
    if any((some != some.floor()).any() for some in (values.head(20), values)):
        return values
    return cells if _are_codes(cells) or (values.abs() > 2**53).any() else values


def _has_fractions(cells: pl.Series) -> bool:
    values = cells.head(20).cast(pl.Float64, strict=False)
    return (values != values.floor()).any()


def _integers(cells: pl.Series) -> pl.Series | None:
    whole = cells.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == cells.null_count() else None


def _are_codes(cells: pl.Series) -> bool:
    """As 007 and +44 are. Few other numbers sort before "1", so the search is short."""
    return cells.filter(cells < "1").str.contains(r"^(0[0-9]|\+)").any()
