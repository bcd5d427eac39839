"""The columns of a file."""

from typing import Any

from olscli.phrases import counted
from olscli.render.document import Document, Heading, Paragraph, Records, Table
from olscli.render.numbers import count, fixed, trimmed
from olscli.results.describe import ColumnSummary, Description

_BRIEF = {"mean": "Mean", "sd": "SD", "min": "Min", "median": "Median", "max": "Max"}
_FULL = {"mean": "Mean", "sd": "SD", "min": "Min", "q1": "25%", "median": "Median", "q3": "75%"}
_FULL |= {"max": "Max"}


def describe_document(description: Description, digits: int) -> Document:
    read: dict[str, Any] = description.read
    files = read["files"][0] if len(read["files"]) == 1 else counted(len(read["files"]), "file")
    size = f"{counted(description.rows, 'row')}, {counted(len(description.columns), 'column')}"
    how = [read["format"], read["compression"], read.get("encoding")]
    how += [f"separated by {read['separator']}"] if "separator" in read else []
    how += [f"header on line {read['header_line']}"] if read.get("header_line") else []
    how += [f"decimal mark '{read['decimal']}'"] if read["decimal"] else []
    about = f"Read as {', '.join(filter(None, how))}."
    if description.rows_left_out is not None:
        about += f" --where leaves out {counted(description.rows_left_out, 'row')}."
    words = [[name, text] for name, c in description.columns.items() if (text := _in_words(c))]
    return [
        Heading(f"{files}: {size}"),
        Paragraph(about, "dim", joined=True),
        _measures(description, digits),
        *([Table(["", ""], words, prose=True)] if words else []),
        *_correlations(description, digits),
    ]


def _measures(description: Description, digits: int) -> Table:
    """For chosen columns, the quartiles take the room of the type."""
    typed = description.correlations is None
    measures, rows = _BRIEF if typed else _FULL, []
    for name, column in description.columns.items():
        values = (getattr(column, measure) for measure in measures)
        numbers = [
            "" if value is None or column.type == "date" else trimmed(value, digits)
            for value in values
        ]
        rows.append(
            [name, *[column.type] * typed, count(column.n), count(column.missing), *numbers]
        )
    header = ["Column", *["Type"] * typed, "n", "Missing", *measures.values()]
    return Table(header, rows, labels=1 + typed)


def _in_words(column: ColumnSummary) -> str:
    if common := column.most_common:
        shown = (f"{v if len(v) <= 40 else v[:37] + '...'} ({n:,})" for v, n in common.items())
        return f"most common: {', '.join(shown)}"
    if column.type == "date" and column.n:
        return f"from {column.min} to {column.max}, median {column.median}"
    return ""


def _correlations(description: Description, digits: int) -> Document:
    table = description.correlations or {}
    if len(table) < 2:
        return []
    names = list(table)
    rows = [
        [
            name,
            *(
                fixed(table[name][other], max(digits - 1, 1)) if j < i else ""
                for j, other in enumerate(names[:-1])
            ),
        ]
        for i, name in enumerate(names)
    ]
    gaps = any(description.columns[name].missing for name in names)
    return [
        Table(["Correlation", *names[:-1]], rows[1:]),
        *[Paragraph("Each correlation uses the rows that have both columns.", "dim")] * gaps,
    ]


def describe_records(description: Description) -> Records:
    keys, more = ["type", "n", "missing", "mean", "sd", "min", "max"], ["q1", "median", "q3"]
    table = description.correlations or {}
    return ["column", *keys, "most_common", *more, *(f"r_{name}" for name in table)], [
        [
            name,
            *(getattr(column, key) for key in keys),
            next(iter(column.most_common or {}), None),
            *(getattr(column, key) for key in more),
            *(row.get(name) for row in table.values()),
        ]
        for name, column in description.columns.items()
    ]
