"""The columns of a file."""

from typing import Any

from msgspec.structs import asdict

from olscli.phrases import counted, figure
from olscli.render.document import Document, Heading, Paragraph, Records, Table
from olscli.results.describe import Description

_MEASURES = ("mean", "sd", "min", "max")


def describe_document(description: Description, digits: int) -> Document:
    read: dict[str, Any] = description.read
    columns: dict[str, Any] = {name: asdict(c) for name, c in description.columns.items()}
    files = read["files"][0] if len(read["files"]) == 1 else counted(len(read["files"]), "file")
    how = [read["format"], read["compression"], read.get("encoding")]
    how += [f"separated by {read['separator']}"] if "separator" in read else []
    how += [f"header on line {read['header_line']}"] if read.get("header_line") else []
    how += [f"decimal mark '{read['decimal']}'"] if read["decimal"] else []
    rows, words = [], []
    for name, column in columns.items():
        plain = column["type"] not in ("text", "date")
        numbers = [
            figure(column[m], digits) if plain and column[m] is not None else "" for m in _MEASURES
        ]
        rows.append([name, column["type"], f"{column['n']:,}", f"{column['missing']:,}", *numbers])
        if common := column["most_common"]:
            shown = (f"{v if len(v) <= 40 else v[:37] + '...'} ({n:,})" for v, n in common.items())
            words.append([name, f"most common: {', '.join(shown)}"])
        elif column["type"] == "date" and column["n"]:
            words.append([name, f"from {column['min']} to {column['max']}"])
    size = f"{counted(description.rows, 'row')}, {counted(len(columns), 'column')}"
    return [
        Heading(f"{files}: {size}"),
        Paragraph(f"Read as {', '.join(filter(None, how))}.", "dim", joined=True),
        Table(["Column", "Type", "n", "Missing", "Mean", "SD", "Min", "Max"], rows, labels=2),
        *([Table(["", ""], words, prose=True)] if words else []),
    ]


def describe_records(description: Description) -> Records:
    keys = ["type", "n", "missing", *_MEASURES]
    columns: dict[str, Any] = {name: asdict(c) for name, c in description.columns.items()}
    return ["column", *keys, "most_common"], [
        [name, *map(column.get, keys), next(iter(column["most_common"] or {}), None)]
        for name, column in columns.items()
    ]
