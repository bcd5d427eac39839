"""JSON. Many groups are written from their columns, one to a line."""

import io
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import asdict

from olscli.results import Shown, encoded
from olscli.results.columns import Groups, Same, Some

MOST_INDENTED = 1_000
_BATCH = 10_000


def export(result: Shown) -> Iterator[bytes]:
    if isinstance(result, Groups) and len(result) > MOST_INDENTED:
        yield from _lines(result)
    else:
        yield msgspec.json.format(result.to_json(), indent=2) + b"\n"


def _lines(groups: Groups[Any]) -> Iterator[bytes]:
    import polars as pl

    fields = {}
    for field in msgspec.structs.fields(groups.kind):
        found = fields[field.name] = groups.fields.get(field.name)
        if field.default is None and isinstance(found, list) and None in found:
            fields[field.name] = Some(found, [value is not None for value in found])
    for start in range(0, len(groups), _BATCH):
        rows = range(start, min(start + _BATCH, len(groups)))
        pieces = list(_pieces(fields, slice(rows.start, rows.stop)))
        lines = pl.select(_joined(pieces)).to_series()
        if failed := [at for at in rows if at in groups.failures]:
            texts = [encoded(groups[at]).decode() for at in failed]
            lines = lines.scatter([at - start for at in failed], texts)
        lines.to_frame().write_csv(
            written := io.BytesIO(),
            include_header=False,
            quote_style="never",
            line_terminator=",\n",
        )
        last = rows.stop == len(groups)
        yield b"[\n" * (not start) + (
            written.getvalue()[:-2] + b"\n]\n" if last else written.getvalue()
        )


def _pieces(found: Any, rows: slice) -> Iterator[Any]:
    """The texts and the polars expressions that spell a column, one after another."""
    import polars as pl

    if isinstance(found, Same):
        yield encoded(found.value).decode()
    elif isinstance(found, msgspec.Struct):
        yield from _pieces(asdict(found), rows)
    elif isinstance(found, dict):
        yield from _members(found, rows)
    elif isinstance(found, tuple):
        for index, part in enumerate(found):
            yield from ("," if index else "[", *_pieces(part, rows))
        yield "]"
    elif isinstance(found, list):
        lines = msgspec.json.Encoder().encode_lines(found[rows]).decode()
        yield pl.lit(pl.Series(lines.split("\n")[:-1]))
    else:
        numbers = pl.lit(pl.Series(found[rows]))
        yield pl.when(numbers.is_finite()).then(numbers.cast(pl.String)).otherwise(pl.lit("null"))


def _members(found: dict[str, Any], rows: slice) -> Iterator[Any]:
    import polars as pl

    members = [
        (
            [
                f"{encoded(key).decode()}:",
                *_pieces(part.values if isinstance(part, Some) else part, rows),
            ],
            part,
        )
        for key, part in found.items()
        if part is not None and not (isinstance(part, Same) and part.value is None)
    ]
    yield "{"
    if any(isinstance(part, Some) for _, part in members):
        present = (
            pl.when(pl.Series(part.present[rows]) if isinstance(part, Some) else True).then(
                _joined(pieces)
            )
            for pieces, part in members
        )
        yield pl.concat_str(present, separator=",", ignore_nulls=True)
    else:
        for index, (pieces, _) in enumerate(members):
            yield from ("," * bool(index), *pieces)
    yield "}"


def _joined(pieces: list[Any]) -> Any:
    import polars as pl

    runs = groupby(pieces, lambda piece: isinstance(piece, str))
    return pl.concat_str(
        part for is_text, run in runs for part in ([pl.lit("".join(run))] if is_text else run)
    )
