import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olscli.errors import UsageError
from olscli.formula.syntax import parse
from olscli.formula.terms import Columns, formula_of, term_name
from olscli.spec import Spec


def terms(formula):
    found = formula_of(Spec(formula=formula), Columns(["a", "b"], lambda name: False, str))
    return ["1"] * found.intercept + [term_name(term) for term in found.terms], [
        key.name for key in found.absorb
    ]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("y ~ a*b", "1 a b a:b"),
        ("y ~ a*b*c - a:b:c", "1 a b c a:b a:c b:c"),
        ("y ~ (a + b):c", "1 a:c b:c"),
        ("y ~ a:b + b:a + a + a", "1 a a:b"),
        ("y ~ a - 1", "a"),
        ("y ~ 0 + a", "a"),
        ("y ~ -1 + a", "a"),
        ("y ~ 1", "1"),
        ("y ~ a^2 + a/10 + a*10 + log(b)", "1 a^2 a/10 a*10 log(b)"),
        ("y ~ `a|b` + I(a|b)", "1 a|b I(a|b)"),
    ],
)
def test_formulas_expand_as_in_r(formula, expected):
    assert terms(formula) == (expected.split(), [])


def test_effects_follow_the_bar():
    assert terms("y ~ a | firm + `the year`")[1] == ["firm", "the year"]


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("-a^2", "-(a^2)"),
        ("a^b^c", "a^(b^c)"),
        ("a - b - c", "(a - b) - c"),
        ("a < 1 or b < 2 and not c == 3", "(a < 1) or ((b < 2) and (not (c == 3)))"),
        ("a not in [1, 2]", "not (a in (1, 2))"),
    ],
)
def test_precedence(text, same):
    assert parse(text).key == parse(same).key


@pytest.mark.parametrize(
    "right",
    [
        "a - b",
        "a + 5",
        "2",
        "a | 2",
        "(a + b)^2",
        "a +",
        "eval(a)",
        "(" * 5000 + "a",
        "a" + "/2" * 5000,
        "a | b | c",
    ],
)
def test_unclear_formulas_are_refused(right):
    with pytest.raises(UsageError):
        terms(f"y ~ {right}")


def test_a_blow_up_of_terms_is_refused():
    with pytest.raises(UsageError, match="2,000 terms"):
        terms("y ~ " + "*".join(f"x{i}" for i in range(40)))


PIECES = [
    *"ab10.()[]+-*/^:,|~`'\"<=! é",
    "log",
    "I",
    "C",
    " and ",
    " not ",
    " in ",
    "1e999",
    "true",
]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(PIECES), max_size=8).map("".join),
    st.sampled_from(["--x", "--where", "--test", "-f"]),
)
def test_any_text_gets_an_answer_or_a_message(cli, text, option):
    cli.write("y,a,b\n1,2,u\n3,1,v\n4,5,u\n2,2,v\n9,7,u\n")
    model = (
        ["-f", f"y ~ {text}"] if option == "-f" else ["--y", "y", "--x", "a", f"{option}={text}"]
    )
    outcome = cli("fit", "d.csv", *model)
    assert bool(outcome.out) == (outcome.status == 0)
