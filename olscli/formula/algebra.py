"""R's formula rules: from sums, products and removals to terms."""

from collections.abc import Iterable
from itertools import combinations, islice

from olscli import limits
from olscli.errors import UsageError
from olscli.formula.syntax import COMPARISONS, Node, is_range, shift, whole_number
from olscli.phrases import quoted

Term = tuple[Node, ...]  # the factors of a product; () is the intercept


def term_key(term: Term) -> frozenset[object]:
    return frozenset(factor.key for factor in term)


def operands(node: Node, *ops: str) -> list[Node]:
    return [part for arg in node.args for part in operands(arg, *ops)] if node.op in ops else [node]


def distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[object, Term] = {}
    for term in terms:
        found.setdefault(term_key(term), term)
        if len(found) > limits.TERMS:
            raise UsageError(f"A model may have {limits.TERMS:,} terms.")
    return list(found.values())


def not_a_term(node: Node) -> UsageError:
    advice = f"For arithmetic, write I({node.text})."
    if not node.varies:
        advice = "Put backticks around a name that is a number, as in `2015`. "
        advice += "A column without a name is c1, c2 and so on."
    return UsageError(f"{quoted(node.text)} is not a column or a term. {advice}")


def signed(node: Node) -> tuple[list[Term], list[Term]]:
    """The terms that a sum adds, and those that it removes."""
    if node.op == "number" and node.value in ("0", "1"):
        return ([()], []) if node.value == "1" else ([], [()])
    if node.op == "neg":
        added, removed = signed(node.args[0])
        return removed, added
    if node.op not in ("+", "-"):
        return _expand(node), []
    if any(arg.op == "number" and arg.value not in ("0", "1") for arg in node.args):
        raise not_a_term(node)
    parts = [signed(arg) for arg in node.args]
    if node.op == "-":
        parts[1] = parts[1][::-1]
    return [t for part in parts for t in part[0]], [t for part in parts for t in part[1]]


def _expand(node: Node) -> list[Term]:
    if not node.varies or node.op in ("-", "neg"):
        raise not_a_term(node)
    if node.op == "+":
        if not all(arg.varies for arg in node.args):
            raise not_a_term(node)
        return distinct(term for arg in node.args for term in _expand(arg))
    if node.op == ":" or _joins(node, "*"):
        return _crossed(node)
    if meanings := _two_meanings(node):
        raise UsageError(f"{quoted(node.text)} has two meanings. {meanings}")
    if is_range(node):
        first, last = sorted(whole_number(end) or 0 for end in node.args[1].args)
        return distinct((shift(node.op, node.args[0], by),) for by in range(first, last + 1))
    return [(node,)]


def _two_meanings(node: Node) -> str | None:
    """How to write each, if a formula's own operators stand inside arithmetic or a condition."""
    if node.op == "^" and _joins(base := node.args[0], "+"):
        parts, power = [arg.text for arg in base.args], node.args[1]
        whole = (whole_number(power) or 0) >= len(parts)
        return (
            f"For R's, the terms and their interactions, write "
            f"{'*'.join(parts) if whole else ' + '.join(_products(parts, power))}. "
            f"For a power of the sum, write I(({base.text})^{power.text})."
        )
    alone = f"For one term, write I({node.text})."
    if node.op in ("*", "/") and _joins(left := node.args[0], "*", ":") and not _held(left, node):
        a, b = (arg.text for arg in left.args)
        scaled = f"I({b}{node.op}{node.args[1].text})"
        return f"For an interaction, write {a}{left.op}{scaled}. {alone}"
    for test in operands(node, "and", "or", "not"):
        for side in test.args if test.op in (*COMPARISONS, "in") else ():
            summed = side.op == "+" and side.varies
            if (summed or _joins(side, "*", ":")) and not _held(side, test):
                return f"For a condition among other terms, write a + I(b > 0). {alone}"
    return None


def _joins(node: Node, *ops: str) -> bool:
    """Whether it is one of these operators between terms, and not with a number."""
    return node.op in ops and all(arg.varies for arg in node.args)


def _held(part: Node, whole: Node) -> bool:
    """Whether it was typed in brackets."""
    return f"({part.text})".replace(" ", "") in whole.text.replace(" ", "")


def _products(parts: list[str], power: Node) -> list[str]:
    return list(islice(map("*".join, combinations(parts, whole_number(power) or 1)), 50))


def _crossed(node: Node) -> list[Term]:
    left, right = map(_expand, node.args)
    seen: dict[object, str] = {}
    for factor in (f for f in operands(node, "*", ":") if f.varies and f.op != "+"):
        if name := seen.get(factor.key):
            raise UsageError(
                f"{quoted(node.text)} would have {name} only once. For its square, write {name}^2."
            )
        seen[factor.key] = factor.text
    products = distinct(
        tuple({factor.key: factor for factor in a + b}.values()) for a in left for b in right
    )
    return distinct([*left, *right, *products]) if node.op == "*" else products
