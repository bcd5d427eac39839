"""What a term is made of: the things that can be changed one at a time."""

from collections.abc import Iterator

from olscli.formula.syntax import COMPARISONS, SHIFTS, Node, is_truth, shift

# Read, not computed. A lag belongs to another row, so it does not move with its column.
CELLS = ("column", "date", "row", "line", *SHIFTS)
# These jump, so they have no slope in their arguments.
STEPS = {"and", "or", "not", "in", "missing", *COMPARISONS, "floor", "round", "%"}
STEPS |= {"year", "quarter", "month", "weekday"}


def lags_inside(node: Node, back: int = 0) -> Node:
    """lag(log(x)) as log(lag(x))."""
    if node.op in ("lag", "lead"):
        periods = int(node.args[1].value)
        return lags_inside(node.args[0], back + (periods if node.op == "lag" else -periods))
    if is_truth(node) or not node.varies:
        return node
    moved = shift("lag", node, back)
    if node.op in CELLS:
        return moved
    return node._replace(args=tuple(lags_inside(arg, back) for arg in node.args), text=moved.text)


def parts(node: Node) -> Iterator[Node]:
    """The node and all that varies inside it, down to the cells."""
    if node.varies and not is_truth(node):
        yield node
        for arg in () if node.op in CELLS else node.args:
            yield from parts(arg)


def cells_in(node: Node) -> list[Node]:
    return [part for part in parts(node) if part.op in CELLS]


def variables(node: Node) -> Iterator[Node]:
    """The outermost cells and steps: a number is a smooth function of these."""
    inner = node.args[0] if node.op == "I" else node
    if inner.op not in (*CELLS, *STEPS):
        for arg in inner.args:
            yield from variables(arg)
    elif node.varies and not is_truth(inner):
        yield node if inner.op in STEPS else inner
