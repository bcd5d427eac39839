"""JSON objects that are not one to a line: in an array, or one after another as jq prints them."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

from olscli import limits
from olscli.errors import DataError
from olscli.phrases import listed
from olscli.reading.formats.columnar import Columnar
from olscli.reading.formats.objects import Stored, column_of
from olscli.reading.sources import Source
from olscli.reading.table import check_width

CHUNK_BYTES = 1 << 20
_MOST_RECORDS = 20_000
_BETWEEN = re.compile(r"[\s,\[\]]*")


class JsonArray(Columnar):
    def __init__(self, source: Source, reopen: Callable[[], IO[bytes]]) -> None:
        super().__init__("JSON", source)
        self._reopen = reopen
        found: dict[str, Any] = {}
        self._rows = 0
        for record in self._records():
            found |= record
            self._rows += 1
            check_width(source, len(found))
        self.columns = list(found)
        nested = [key for key, value in found.items() if isinstance(value, dict | list)]
        if self._rows == 1 and nested:
            raise DataError(
                f"{source.name} is one object, with its data under {listed(nested, 3)}. Give an "
                "array with an object for each row, as from jq .KEY or pandas' orient='records'."
            )

    def rows(self) -> int:
        return self._rows

    def batches(self, positions: list[int], size: int) -> Iterator[list[Stored]]:
        keys = [self.columns[at] for at in positions]
        rows = (tuple(map(record.get, keys)) for record in self._records())
        while batch := list(islice(rows, min(size, _MOST_RECORDS))):
            yield list(map(column_of, zip(*batch, strict=True)))

    def _records(self) -> Iterator[dict[str, Any]]:
        stream, decode = self._reopen(), json.JSONDecoder().raw_decode
        decoder = codecs.getincrementaldecoder("utf-8-sig")()
        text, row, depth = "", 1, 0
        while piece := stream.read(CHUNK_BYTES):
            text, at = text + decoder.decode(piece), 0
            while between := _BETWEEN.match(text, at):
                depth += between[0].count("[") - between[0].count("]")
                at = between.end()
                try:
                    record, at = decode(text, at)
                except json.JSONDecodeError:  # Its end may be in the next piece.
                    break
                if not isinstance(record, dict):
                    raise self._not_an_object(row)
                yield record
                row += 1
            text = text[at:]
            if len(text) > limits.LINE_BYTES:
                break
        if text:
            raise self._not_an_object(row)
        if depth:
            raise EOFError("its array never closes")

    def _not_an_object(self, row: int) -> DataError:
        return DataError(
            f"{self.source.name}, row {row}: this is not a whole JSON object of at most "
            f"{limits.LINE_BYTES >> 20} MB. Give an array with an object for each row."
        )
