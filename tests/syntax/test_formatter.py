import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plcdsl.core.errors import PlcError, Source
from plcdsl.syntax import formatter
from plcdsl.syntax.parser import parse


def formatted(text):
    return formatter.format_source(Source("a.plc", text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("\n\n\tconductors L,N   #wires \r\n\r\n\r\n\r\nseed 3\n\n", "conductors L, N  #wires\n\nseed 3\n"),
        (
            "cable w from A to b.C on L,N:flat(length=12m±10%,awg~normal(12,1),)",
            "cable w from A to b.C on L, N : flat(length = 12 m +- 10 %, awg ~ normal(12, 1))\n",
        ),
        ("load a at B:open( )|motor(\n L=1mH\n)", "load a at B : open | motor(L = 1 mH)\n"),
        ("param a=- 2^2×−b/(1  m/s||f())", "param a = - 2^2 * -b / (1 m/s || f())\n"),
        ("ports on L,N:resistor(50ohm)\nports:p", "ports on L, N : resistor(50 ohm)\nports : p\n"),
        ("insert  f before a.b on L:choke(1uH)", "insert f before a.b on L : choke(1 uH)\n"),
        ("schedule“a b.xlsx”", 'schedule "a b.xlsx"\n'),
        ("for k in 1 .. n+1{outlet s [k -1][*],t[1..2]}", "for k in 1..n + 1 {\n  outlet s[k - 1][*], t[1..2]\n}\n"),
        ("for k in 1. .. .5{}", "for k in 1. .. .5 {\n}\n"),
        ("scenario a:b{}\nports at x,y[1] on L,N:p", "scenario a : b {\n}\nports at x, y[1] on L, N : p\n"),
        ("link l during a,b for d in[1m,2m]:prime", "link l during a, b for d in [1 m, 2 m] : prime\n"),
        ("param a=2.5mm²", "param a = 2.5 mm²\n"),
        ("include “a#b.plc”", 'include "a#b.plc"\n'),
        ("predict p of T→X during s against m,n", "predict p of T -> X during s against m, n\n"),
        (
            "circuit a{ # first\n\n\ncircuit b{outlet O}\n\n# last\n\n}  # done",
            "circuit a {  # first\n  circuit b {\n    outlet O\n  }\n\n  # last\n}  # done\n",
        ),
        (
            "type t = m(a=1, # one\n# about b\nb=[1,2])",
            "type t = m(\n  a = 1,  # one\n  # about b\n  b = [1, 2],\n)\n",
        ),
        (
            f"param p ~ histogram(edges = [{'1000, ' * 25}], weights = [1])",
            f"param p ~ histogram(\n  edges = [\n   {' 1000,' * 19}\n   {' 1000,' * 6}\n  ],\n  weights = [1],\n)\n",
        ),
    ],
    ids=lambda text: text[:20],
)
def test_the_layout(text, expected):
    assert formatted(text) == expected


def test_a_sum_of_two_thousand_terms():
    assert formatted("param a=" + "+".join(["b"] * 2000)) == "param a = " + " + ".join(["b"] * 2000) + "\n"


@pytest.mark.parametrize(
    ("text", "cause"), [("param a = (", "a.plc:1"), ("param a = " + "- " * 900 + "b", "nested")], ids=["open", "deep"]
)
def test_what_cannot_be_formatted(text, cause):
    with pytest.raises(PlcError, match=cause):
        formatted(text)


def test_a_change_of_meaning_is_caught(monkeypatch):
    monkeypatch.setattr(formatter, "spell", lambda statement: ["seed 2"])
    with pytest.raises(PlcError, match="would change its meaning"):
        formatted("seed 1")


# Programs as words with spaces between them, which `laid_out` then spaces anew.
def sentence(*parts):
    return st.tuples(*(st.just(part) if isinstance(part, str) else part for part in parts)).map(" ".join)


def listed(item, separator=",", least=1):
    return st.lists(item, min_size=least, max_size=3).map(f" {separator} ".join)


def maybe(*parts):
    return st.just("") | sentence(*parts)


def values(expression):
    prior = sentence("~ normal (", listed(expression), ")")
    value = sentence(expression, maybe(st.sampled_from(["+-", "±"]), expression), maybe(prior))
    return value, sentence("=", value) | prior


def compounds(inner):
    value, binding = values(inner)
    return st.one_of(
        sentence(inner, st.sampled_from(["+", "−", "*", "/", "^", "||", "≤", "and"]), inner),
        sentence(st.sampled_from("+-"), inner),
        sentence("(", inner, ")", maybe("²")),
        sentence("[", listed(value, least=0), "]"),
        sentence("f (", listed(value | sentence(NAME, binding), least=0), ")"),
    )


NAME = st.sampled_from(["a", "Küche", "load", "to", "n" * 45])
PATH = listed(NAME, ".")
EXPRESSION = st.recursive(PATH | st.sampled_from(["1", "-2.5e3kHz", ".5%", "3dBm/Hz", '"#("']), compounds, max_leaves=5)
BINDING = values(EXPRESSION)[1]
CALL = sentence(NAME, maybe("(", listed(sentence(NAME, BINDING), least=0), ")"))
SIMPLE = st.one_of(
    sentence("outlet", listed(NAME)),
    sentence(st.sampled_from(["param a", "set a . b"]), BINDING),
    sentence(st.sampled_from(["let a =", "z =", "nominal a . b ="]), EXPRESSION),
    sentence(st.sampled_from(["sweep", "circuit a :", "measurement m of T during s :"]), CALL),
    sentence(st.sampled_from(["type t =", "replace loads in a , b :", "load a at b on L , N :"]), listed(CALL, "|")),
    sentence("calibrate c", maybe("of T -> X"), maybe("using m , n"), maybe(":", CALL)),
    st.sampled_from(["seed 1", 'include "a"', "remove a", "nominal a : b", "channel T , U -> X"]),
    sentence("cable w from", PATH, "to", PATH, ":", CALL),
)
PROGRAM = st.recursive(
    listed(SIMPLE, "\n"),
    lambda body: listed(body | sentence(st.just("scenario s") | sentence("model", CALL), "{", maybe(body), "}"), "\n"),
    max_leaves=3,
)


def laid_out(program, random, comments):
    breaks = ["\n", "\r\n\n\n  "] + [" # note\n", "\n\n#  alone\n\n"] * comments
    text, depth = "", 0
    for word in filter(None, program.split(" ")):
        depth += (word in "([") - (word in ")]")
        gaps = [" ", " ", " \t\u00a0"] * 3 + breaks * (depth > 0 or word in "{\n")
        text += (random.choice(breaks) if word == "\n" else word) + random.choice(gaps)
    return text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(PROGRAM, st.randoms(use_true_random=True))
def test_meaning_and_comments_are_kept_and_a_second_pass_changes_nothing(program, random):
    text = laid_out(program, random, comments=True)
    once = formatted(text)
    assert parse(Source("", once)) == parse(Source("", text))
    assert formatted(once) == once
    spaced = formatted(laid_out(program, random, comments=False))
    assert spaced.replace("\n\n", "\n") == formatted(program)
