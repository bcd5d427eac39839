"""Lags, leads and differences of expressions, as lags of their columns."""

from olscli.errors import UsageError
from olscli.formula.syntax import SHIFTS, Node, is_range, number, shift
from olscli.phrases import quoted

# A column as it stood `value` periods before: the only kind of lag that is left.
SHIFTED = "shifted"
PLACES = ("row", "line")

_MOST_DIFFERENCES = 8  # each one inside another doubles the work


def on_columns(node: Node) -> Node:
    """lag(diff(log(x))) becomes log(lag(x)) − log(lag(x, 2)), as in Stata."""
    if not any(part.op in SHIFTS for part in node.walk()):
        return node
    for part in filter(is_range, node.walk()):
        raise UsageError(
            f"{quoted(part.text)} is several terms, so it can stand only among the regressors."
        )
    if _differences(node) > _MOST_DIFFERENCES:
        raise UsageError(f"{quoted(node.text)} nests diff() more than {_MOST_DIFFERENCES} deep.")
    return _moved(node, 0)


def _differences(node: Node) -> int:
    return (node.op == "diff") + max(map(_differences, node.args), default=0)


def _moved(node: Node, back: int) -> Node:
    if not node.varies:
        return node
    text = shift("lag", node, back).text
    if node.op in SHIFTS:
        x, periods = node.args[0], int(node.args[1].value)
        other = _moved(x, back - periods if node.op == "lead" else back + periods)
        return Node("-", (_moved(x, back), other), text=text) if node.op == "diff" else other
    if not node.args or node.op == "date":
        return Node(SHIFTED, (node,), str(back), text) if back else node
    moved = node._replace(args=tuple(_moved(arg, back) for arg in node.args), text=text)
    if node.op == "missing" and back:  # Where there is no such row, the answer is itself missing.
        exists = Node(">=", (_moved(Node("line"), back), number(0)))
        return Node("if", (exists, moved, moved), text=text)
    return moved


def as_given(node: Node, names: dict[object, Node]) -> Node:
    """With a column in place of all that other rows decide; `names` gathers the originals."""
    if node.op in (*SHIFTS, *PLACES):
        name = names.setdefault(node.key, node).name
        return Node("column", value=name, text=name)
    return node._replace(args=tuple(as_given(arg, names) for arg in node.args))
