"""Records as CSV or TSV, at full precision."""

import re
from collections.abc import Sequence
from operator import itemgetter

from olscli.render.document import Records
from olscli.render.terminal import printable

_PLAIN_NUMBER = re.compile(r"[-+][\d.,]+(e[-+]?\d+)?%?\**")


def export(records: Records, separator: str) -> str:
    header, rows = records
    columns = [_column(list(map(itemgetter(at), rows)), separator) for at in range(len(header))]
    lines = (_column(header, separator), *zip(*columns, strict=True))
    return "\n".join(map(separator.join, lines)) + "\n"


def _column(values: Sequence[object], separator: str) -> list[str]:
    import orjson  # It spells floats many times faster than repr.

    if not any(issubclass(kind, str) for kind in set(map(type, values))):
        spelt = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()
        return spelt[1:-1].replace("null", "").split(",") if values else []
    texts = {
        value: _text(value, separator) if isinstance(value, str) else _column([value], "")[0]
        for value in set(values)
    }
    return list(map(texts.__getitem__, values))


def _text(text: str, separator: str) -> str:
    text = printable(text)
    # A spreadsheet would run these as formulas; the apostrophe marks them as text.
    if text.lstrip().startswith(("=", "+", "-", "@")) and not _PLAIN_NUMBER.fullmatch(text):
        text = f"'{text}"
    # Some spreadsheets split a CSV file at semicolons.
    needs_quotes = re.search('[",;]', text) if separator == "," else text.startswith('"')
    return '"{}"'.format(text.replace('"', '""')) if needs_quotes else text
