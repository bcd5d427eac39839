"""Text to expression trees: one grammar for terms, formulas and conditions."""

import re
from collections.abc import Iterator
from typing import NamedTuple, NoReturn

from olscli import limits
from olscli.errors import UsageError
from olscli.phrases import quoted

FUNCTIONS = ("log", "log2", "log10", "exp", "sqrt", "abs", "I", "C")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")

_RESERVED = ("true", "false", "and", "or", "not", "in")
_POWER = {"or": 1, "and": 2, **dict.fromkeys((*COMPARISONS, "in", "not"), 4)}
_POWER |= {"+": 5, "-": 5, "*": 6, "/": 6, ":": 7, "^": 9}
_SYNONYMS = {"**": "^", "=": "==", "<>": "!=", "&": "and", "&&": "and", "|": "or", "||": "or"}
_SYNONYMS |= {"!": "not", "%in%": "in", "−": "-", "[": "(", "]": ")"}
_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?![\w.]))
    | (?P<column>`[^`]*`)
    | (?P<word>[\w.\u0300-\u036f]+)
    | (?P<text>"[^"]*"|'[^']*')
    | (?P<symbol>\*\*|[=!<>]=|<>|&&|\|\||%in%|\S))""",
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
    def name(self) -> str:
        return self.text.replace("`", "")

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for expressions that differ only in spacing or I()."""
        if self.op == "I":
            return self.args[0].key
        return (self.op, self.value, *(arg.key for arg in self.args))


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
            function = {"ln": "log", "factor": "C"}.get(value, value)
            if function not in FUNCTIONS:
                raise UsageError(
                    f"There is no function {quoted(value)} in {quoted(self.text)}. "
                    f"The functions are {', '.join(FUNCTIONS)}."
                )
            return self.node(function, start, self.operand())
        return self.node("column" if kind == "word" else kind, start, value=value)

    def choices(self) -> list[Node]:
        self.take("(")
        items = [self.expression(4)]
        while self.next.kind == ",":
            self.take()
            items.append(self.expression(4))
        self.take(")")
        return items
