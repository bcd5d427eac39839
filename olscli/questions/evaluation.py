"""The value of an expression, given the values of some of its parts."""

from collections.abc import Callable

import polars as pl

from olscli.formula.syntax import Node
from olscli.reading.values.kinds import Kind
from olscli.sampling.expressions import Compiler


def evaluate(
    node: Node,
    given: Callable[[Node], pl.Series | None],
    kind: Callable[[Node], Kind] | None = None,
    compile_: Callable[[Compiler, Node], pl.Expr] = Compiler.number,
) -> pl.Series:
    """`given` is asked about each part, from the top down. A constant gives a single value."""
    columns: dict[str, pl.Series] = {}
    kinds: dict[str, Kind] = {}

    def replaced(part: Node) -> Node:
        if (values := given(part)) is None:
            return part._replace(args=tuple(map(replaced, part.args)))
        columns[name := str(len(columns))] = values
        by_type = Kind.TEXT if values.dtype == pl.String else Kind.NUMBER
        kinds[name] = kind(part) if kind else by_type
        return Node("column", value=name, text=f"`{part.name}`")

    compiler = Compiler(kinds)
    expression = compile_(compiler, replaced(node))
    frame = pl.DataFrame({field.id: columns[field.name] for field in compiler.fields.values()})
    return frame.select(expression).to_series()
