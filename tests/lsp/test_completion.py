from pathlib import Path

import pytest
from pygls.workspace import PositionCodec

from plcdsl.lsp import navigation
from plcdsl.lsp.completion import complete
from plcdsl.lsp.document import Document

SITE = """conductors L, N, PE
param eps ~ uniform(2, 4)
type lead = thin_wire(awg = 12)
model lamp(R = 1 kohm, C = 1 nF) { z = R || 1 / (s * C) }
template spur(root, reach = 2 m) { outlet end }
panel SP
circuit room {
  outlet O1, O2
  cable w from SP to O1 : lead(length = 5 m)
}
transmitter T at SP on L, N : resistor(R = 50 ohm)
receiver X at room.O1 on L, N : resistor(R = 50 ohm)
scenario night { remove room.w }
measurement trial : synthetic
"""


def document(text):
    return Document("file:///site.plc", Path("/site.plc"), text, PositionCodec())


@pytest.mark.parametrize(
    ("typed", "present", "absent"),
    [
        ("ca$", "cable calibrate", "SP"),
        ("cable c $", "from", "at"),
        ("cable c from $", "SP room", "O1 T eps"),
        ("cable c from SP to room.O$", "O1 O2", "SP w"),
        ("circuit hall {\n junction J\n load a at $\n}", "J SP", "O1"),
        ("circuit hall {\n junction J\n load a at $", "J SP", "O1"),
        ("circuit hall { junction J }\nload a at $", "hall", "J"),
        ("load a at SP on L, $", "N PE", "SP"),
        ("cable c from SP to SP : $", "lead coax", "motor lamp resistor"),
        ("load a at SP : motor(L = 1 mH) | $", "constant lamp table short", "lead coax"),
        ("choice c = SP | $", "SP room N lead motor absent", "eps T"),
        ("choice c = SP | room.$", "O1 O2", "N lead"),
        ("choice c = L | N\nload a at SP on $", "c PE", "SP"),
        ("choice c = SP | room.O1\nload a at $", "c SP", "L"),
        ("choice c = SP | room.O1\nnominal c : $", "SP room.O1", "lead"),
        ("choice c = lead | coax\ncable v from SP to SP : $", "c absent like", "motor"),
        ("choice c = lead | coax\ncable v from SP to SP : c($", "length", "eps"),
        ("junction J along room.$", "w", "O1"),
        ("type t = $", "coax motor lamp", "eps"),
        ("circuit c : $", "spur", "lamp"),
        ("circuit c : spur($)", "root reach", "length"),
        ("circuit c : spur(root = $)", "SP eps", "reach"),
        ("cable c from SP to SP : lead(length ~ uniform(1 m, 2 m),\n  $)", "permittivity", "length"),
        ("load a at SP : motor($", "C_leak R1", "eps"),
        ("load a at SP : lamp($", "R C", "z"),
        ("load a at SP : lamp(R ~ $", "uniform lognormal", "sqrt"),
        ("load a at SP : lamp(R = 2 * e$", "eps sqrt pi", "SP"),
        ("load a at SP : lamp(R = 2 k$", "kohm", "eps"),
        ("model m(L = 1 H) {\n z = s * $\n}", "L s", "C"),
        ("sweep $", "log linear", "vi"),
        ("calibrate c : $", "vi tmcmc", "oat"),
        ("calibrate c : vi(family = $", "fullrank", "eps"),
        ('measurement m : file("a,b(#", $', "trace fixture", "noise"),
        ("predict p of T -> $", "X", "T"),
        ("predict p during $", "night", "trial"),
        ("predict p against $", "trial", "night"),
        ("scenario s { remove room.$ }", "w", "O1"),
        ("scenario s { insert f $ }", "before", "at"),
        ("scenario s { insert f before room.$ }", "w", "O1"),
        ("scenario s { insert f before room.w : $ }", "choke impedance", "motor lead"),
        ("scenario s { insert f before room.w : choke($) }", "L coupling", "z"),
        ("ports $", "on at", "from"),
        ("for k in 1..2 {\n load a[k] at room.O1 : impedance(z = $", "k eps", "SP"),
        ("for k in 1..2 { outlet o[k] }\nload a at $", "o[1] o[2]", "k"),
        ("circuit c[1..2] : spur(SP)\nfor k in 1..2 {\n load a[k] at c[k].$", "end", "SP k"),
        ("scenario dawn : $", "night", "SP lead"),
        ("simulate s during night, $", "night declared", "SP"),
        ("simulate s for $", "eps", "SP"),
        ("ports on L, N : $", "resistor", "motor"),
        ("ports on L, N : resistor(50 ohm)\npredict p of T -> room.$", "O1 O2", "w"),
        ("predict p of T -> room.$", "", "O1 O2"),
    ],
)
def test_what_is_offered(typed, present, absent):
    text = SITE + typed
    labels = {item.label for item in complete(document(text.replace("$", "")), text.index("$"))}
    assert set(present.split()) <= labels
    assert not set(absent.split()) & labels


@pytest.mark.parametrize("typed", ["# load a at ", 'include "a', "param a = 12", "outlet ", "cable "])
def test_nothing_is_offered_in_comments_strings_numbers_and_new_names(typed):
    assert complete(document(SITE + typed), len(SITE + typed)) == []


def test_a_netlist_can_be_typed_from_start_to_end():
    for end in range(len(SITE) + 1):
        typed = document(SITE[:end])
        shown = [typed.diagnostic(found) for found in typed.analysis.diagnostics]
        assert all(0 <= found.range.start.line <= SITE.count("\n", 0, end) for found in shown)
        assert all(item.label for item in complete(typed, end))
        hover = navigation.hover(typed, end)
        assert hover is None or hover.contents.value.startswith("    ")
