"""Text to expression trees: one grammar for terms, formulas and conditions."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, NoReturn

from olscli import limits
from olscli.errors import UsageError
from olscli.formula import advice
from olscli.phrases import quoted

SHIFTS = ("lag", "lead", "diff")
# The fewest and the most arguments of each.
FUNCTIONS = dict.fromkeys(("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "asinh"), (1, 1))
FUNCTIONS |= {"floor": (1, 1), "round": (1, 2), "min": (2, 100), "max": (2, 100), "if": (3, 3)}
FUNCTIONS |= dict.fromkeys(("missing", "lower", "year", "quarter", "month", "weekday"), (1, 1))
FUNCTIONS |= {"I": (1, 1), "C": (1, 1), "row": (0, 0), "line": (0, 0)}
FUNCTIONS |= dict.fromkeys(SHIFTS, (1, 2))
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

_RESERVED = ("true", "false", "and", "or", "not", "in")
_POWER = {"or": 1, "and": 2, **dict.fromkeys((*COMPARISONS, "in", "not"), 4)}
_POWER |= {"+": 5, "-": 5, "*": 6, "/": 6, "%": 6, ":": 7, "^": 9}
_SYNONYMS = {"**": "^", "=": "==", "<>": "!=", "&": "and", "&&": "and", "|": "or", "||": "or"}
_SYNONYMS |= {"!": "not", "%in%": "in", "−": "-", "[": "(", "]": ")", "%%": "%"}
_ALIASES = {"ln": "log", "factor": "C", "as.factor": "C", "ifelse": "if", "cond": "if"}
_ALIASES |= {"pmin": "min", "pmax": "max", "tolower": "lower"}
_TOKEN = re.compile(
    r"""\s*(?:
      (?P<date>[0-9]{4}-[01][0-9]-[0-3][0-9](?![\w.]))
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    | (?P<column>`[^`]*`)
    | (?P<word>[\w.\u0300-\u036f]+)
    | (?P<text>"[^"]*"|'[^']*')
    | (?P<symbol>\*\*|[=!<>]=|<>|&&|\|\||%in%|%%|\S))""",
    re.VERBOSE,
)


class Node(NamedTuple):
    op: str  # "column", "number", "text", "neg", or an operator or function
    args: tuple["Node", ...] = ()
    value: str = ""  # a leaf's name or literal
    text: str = ""  # as typed
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        """Every node of the tree, children first."""
        for arg in self.args:
            yield from arg.walk()
        yield self

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(node.value for node in self.walk() if node.op == "column"))

    @property
    def varies(self) -> bool:
        """Whether it can differ from row to row."""
        return any(node.op in ("column", "row", "line") for node in self.walk())

    @property
    def name(self) -> str:
        return self.text.replace("`", "")

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal for expressions that differ only in spelling: spaces, I(), 2.0, b + a."""
        if self.op == "I":
            return self.args[0].key
        args = [arg.key for arg in self.args]
        value = self.value
        if self.op == "number" and not value.isdigit():
            value = repr(float(value)).removesuffix(".0")
        return (self.op, value, *(sorted(args) if self.op in ("+", "*", ":") else args))

    def renamed(self, rename: Callable[[str], str]) -> "Node":
        """With other names for the columns. The text stays as typed."""
        if self.op == "column" and not is_truth(self):
            return self._replace(value=rename(self.value))
        return self._replace(args=tuple(arg.renamed(rename) for arg in self.args))


def is_truth(node: Node) -> bool:
    """true and false are constants unless they are in backticks."""
    return node.op == "column" and node.text.lower() in ("true", "false")


def number(value: int) -> Node:
    return Node("number", value=str(value), text=str(value))


def whole_number(node: Node) -> int | None:
    if node.op == "neg" and (value := whole_number(node.args[0])) is not None:
        return -value
    return int(node.value) if node.op == "number" and re.fullmatch(r"\d{1,9}", node.value) else None


def is_range(node: Node) -> bool:
    """As lag(x, 0:2), which is several terms."""
    return node.op in SHIFTS and node.args[1].op == ":"


def shift(function: str, x: Node, periods: int) -> Node:
    """lag(x, 0) is x, and lag(x, -1) is lead(x)."""
    if periods < 0:
        function, periods = "lead" if function == "lag" else "lag", -periods
    text = f"{function}({x.text}{f', {periods}' * (periods > 1)})"
    return Node(function, (x, number(periods)), text=text, depth=x.depth + 1) if periods else x


def column(name: str) -> Node:
    plain = name.replace(".", "_").isidentifier() and name.lower() not in _RESERVED
    return Node("column", value=name, text=name if plain else f"`{name}`")


def call(function: str, arg: Node) -> Node:
    return Node(function, (arg,), text=f"{function}({arg.text})", depth=arg.depth + 1)


def parse(text: str) -> Node:
    parser = _Parser(text)
    node = parser.expression(0)
    if parser.next.kind != "end":
        parser.fail()
    return node


class _Token(NamedTuple):
    kind: str
    value: str
    start: int
    end: int


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text.rstrip()):
        kind = str(match.lastgroup)
        value = match[kind]
        if kind in ("column", "text"):
            value = value[1:-1]
        elif kind == "date":  # Nobody means 2024-01-31 as a subtraction.
            kind = "text"
        elif kind == "symbol" or value.lower() in ("and", "or", "not", "in"):
            kind = value = _SYNONYMS.get(value, value.lower())
        yield _Token(kind, value, match.start(str(match.lastgroup)), match.end())
    yield _Token("end", "", len(text), len(text))


class _Parser:
    """Precedence climbing. A run of + is one node, so a long formula stays shallow."""

    def __init__(self, text: str) -> None:
        if len(text) > limits.EXPRESSION_LENGTH:
            raise UsageError(f"An expression may have {limits.EXPRESSION_LENGTH:,} characters.")
        self.text = text
        self.tokens = _tokens(text)
        self.last = self.next = next(self.tokens)
        self.nesting = 0

    def take(self, kind: str | None = None) -> _Token:
        if self.next.kind == "end" or kind not in (None, self.next.kind):
            self.fail()
        self.last, self.next = self.next, next(self.tokens)
        return self.last

    def fail(self) -> NoReturn:
        found = self.text[self.next.start : self.next.end]
        problem = f"{quoted(found)} is out of place" if found else "it ends too soon"
        raise UsageError(
            f"Cannot read {quoted(self.text)}: {problem}. "
            "Put backticks around a name with spaces or signs, as in log(`sale price`)."
            + advice.for_interaction(self.text)
        )

    def check_depth(self, depth: int) -> int:
        if depth > limits.EXPRESSION_DEPTH:
            raise UsageError(f"An expression may nest {limits.EXPRESSION_DEPTH} levels deep.")
        return depth

    def node(self, op: str, start: int, *args: Node, value: str = "") -> Node:
        depth = self.check_depth(1 + max((arg.depth for arg in args), default=0))
        return Node(op, args, value, self.text[start : self.last.end], depth)

    def expression(self, floor: int) -> Node:
        self.nesting = self.check_depth(self.nesting + 1)
        start = self.next.start
        left = self.operand()
        while (power := _POWER.get(self.next.kind, 0)) > floor:
            op = self.take().kind
            if op == "not":
                self.take("in")
                left = self.node("not", start, self.node("in", start, left, *self.choices()))
            elif op == "in":
                left = self.node("in", start, left, *self.choices())
            else:
                args = [left, self.expression(power - 1 if op == "^" else power)]
                while op in ("+", "and", "or") and self.next.kind == op:
                    self.take()
                    args.append(self.expression(power))
                left = self.node(op, start, *args)
                if op in COMPARISONS and self.next.kind in COMPARISONS:
                    raise UsageError(f"Join the comparisons in {quoted(self.text)} with 'and'.")
        self.nesting -= 1
        return left

    def operand(self) -> Node:
        if self.next.kind not in ("number", "text", "column", "word", "(", "+", "-", "not"):
            self.fail()
        kind, value, start, _ = self.take()
        if kind == "(":
            inner = self.expression(0)
            self.take(")")
            return inner
        if kind == "+":
            return self.expression(8)
        if kind == "-":
            return self.node("neg", start, self.expression(8))
        if kind == "not":
            return self.node("not", start, self.expression(3))
        if kind == "word" and self.next.kind == "(":
            return self.call(value, start)
        return self.node("column" if kind == "word" else kind, start, value=value)

    def call(self, name: str, start: int) -> Node:
        function, args = _ALIASES.get(name, name), self.items(0)
        node = self.node(function, start, *args)
        typed = [arg.text for arg in args]
        if function not in FUNCTIONS:
            instead = advice.for_lags(self.text[start:]) or advice.for_function(name, typed)
            raise UsageError(
                f"There is no function {quoted(name)} in {quoted(self.text)}. "
                + (instead or f"The functions are {', '.join(FUNCTIONS)}.")
            )
        fewest, most = FUNCTIONS[function]
        if not fewest <= len(args) <= most:
            count = f"{fewest} or more" if most > 3 else " or ".join(map(str, {fewest, most}))
            problem = f"{name}() takes {count} in its brackets, unlike {quoted(node.text)}."
            raise UsageError(f"{problem} {advice.for_function(function, typed) or ''}".strip())
        return _shifted(node) if function in SHIFTS else node

    def choices(self) -> list[Node]:
        if self.next[:2] == ("word", "c"):  # as R writes a list
            self.take()
        return self.items(4)

    def items(self, floor: int) -> list[Node]:
        self.take("(")
        items = [] if self.next.kind == ")" and not floor else [self.expression(floor)]
        while self.next.kind == ",":
            self.take()
            items.append(self.expression(floor))
        self.take(")")
        return items


def _shifted(node: Node) -> Node:
    """With its periods as a whole number above zero. A range stays, to be expanded into terms."""
    x, periods = (*node.args, number(1))[:2]
    if x.op == "C":  # A category's lag is the category of the lag.
        text = node.text.replace(x.text, x.args[0].text, 1)
        return call("C", _shifted(node._replace(args=(x.args[0], periods), text=text)))
    ends = [whole_number(end) for end in (periods.args if periods.op == ":" else [periods])]
    least = 1 if node.op == "diff" else -limits.LAGS
    if not x.varies or any(end is None or not least <= end <= limits.LAGS for end in ends):
        raise UsageError(
            f"Cannot read {quoted(node.text)}. Give a column and a whole number of periods, as in "
            f"{node.op}(x, 2)."
        )
    if periods.op == ":":
        return node
    found = shift(node.op, x, ends[0] or 0)
    return found._replace(text=node.text) if ends[0] else found
