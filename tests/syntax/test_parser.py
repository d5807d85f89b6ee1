import pytest

from plcdsl.core.errors import PlcError, Source
from plcdsl.syntax import tree
from plcdsl.syntax.layout import KEYWORDS, comments_in
from plcdsl.syntax.parser import parse, recover


def statements(text):
    return parse(Source("site.plc", text)).statements


@pytest.mark.parametrize("word", [*KEYWORDS, "from", "to", "at", "on", "of", "during", "using", "and", "or", "loads"])
def test_no_keyword_is_reserved(word):
    cable, param, step, scenario = statements(
        f"cable {word} from {word} to {word}.{word} on {word} : {word}({word} = {word})\n"
        f"param {word} = {word} * 2\n"
        f"calibrate {word} of {word} -> {word} during {word} using {word}\n"
        f"scenario {word} {{ remove {word}, loads in {word} }}"
    )
    assert cable.name.text == param.name.text == step.scenarios[0].text == scenario.body[0].targets[0].path.text == word


def test_a_keyword_ends_at_a_word_boundary():
    with pytest.raises(PlcError):
        statements("cable w fromA to B : wire")


@pytest.mark.parametrize("name", ["Küche", "厨房2", "रसोई", "_1", "مطبخ"])
def test_names_are_in_any_script(name):
    assert statements(f"outlet {name}")[0].names[0].text == name


@pytest.mark.parametrize(
    ("pasted", "typed"),
    [
        ("param\u00a0p = −5\u202fm ± 1e−3 m", "param p = -5 m +- 1e-3 m"),
        ("param p = a² × b − c", "param p = a^2 * b - c"),
        ("include “a.plc”", 'include "a.plc"'),
        ("outlet Ku\u0308che", "outlet Küche"),
        ("param p = 1 ohm/m/sqrt(2)", "param p = 1 ohm/m / sqrt(2)"),
        ("\ufeffoutlet A\r\n\r\noutlet B\r\n", "outlet A\noutlet B"),
        ("param p = f(  # one\n\n  a = [1,\n 2,],\n)", "param p = f(a = [1, 2])"),
    ],
)
def test_text_reads_as_it_looks(pasted, typed):
    assert statements(pasted) == statements(typed)


@pytest.mark.parametrize("typed", ['measurement m : file("a).csv"', 'measurement m : file("a(.csv") x'])
def test_a_bracket_in_a_string_counts_for_nothing_in_any_quotes(typed):
    pasted = typed.replace('"', "“", 1).replace('"', "”")
    (expected,), (found,) = (recover(Source("site.plc", text))[1] for text in (typed, pasted))
    assert (found.message, found.hint, str(found.span)) == (expected.message, expected.hint, str(expected.span))


def test_records_know_their_text():
    source = Source("site.plc", 'include "a#b" # why\nload l at A : m(\n  x = 1 m +- 2 %,  # sure\n  y ~ u(1, 2))')
    first, second = parse(source).statements[1].models[0].arguments
    assert (first.value.written, second.written, str(second.span)) == ("1 m +- 2 %", "y ~ u(1, 2)", "site.plc:4:3")
    assert [comment.text for comment in comments_in(source)] == ["# why", "# sure"]


@pytest.mark.parametrize(
    "fault",
    ["}", "outlet", "param p = (1", "load l at A : m(x = [1)", "circuit 1 { }", "circuit c { outlet C } x", '"', "a b"],
)
def test_a_syntax_error_spoils_one_statement(fault):
    file, diagnostics = recover(Source("site.plc", f"outlet A\n{fault}\noutlet B"))
    assert [diagnostic.span.line for diagnostic in diagnostics] == [2]
    assert [type(statement) for statement in file.statements] == [tree.Names, tree.Broken, tree.Names]
