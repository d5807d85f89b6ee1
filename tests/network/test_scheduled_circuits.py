"""`schedule "file" : TEMPLATE`."""

import numpy as np
import pytest
from support.netlists import check, messages, unknowns
from support.runs import written

from plcdsl.network.calibrated import calibrated_source

STREET = """include "plcdsl/cables.plc"
conductors L1, L2, N
panel pillar[1]
cable main from pillar[1] to pillar[2] : nayy_150(length = 50 m)
junction pillar[2]
template house(joint, phase, distance = 10 m, kind = nayy_16, serial = "") {
  outlet box
  cable service from joint to box on phase, N : kind(length = distance)
  modem meter at box : resistor(R = 50 ohm, id = serial)
}
"""
SPELT_OUT = """circuit home[1] : house(pillar[1], L1, 12.5 m +- 10 %, serial = "0012")
circuit Shed : house(home[2].box, L2)
circuit home[2] : house(pillar[2], L2, 1200 m, nayy_50)
"""
CLEAN = """name,joint,phase,distance (m),kind,serial
home[1],pillar[1],L1,12.5 +- 10 %,,0012
Shed,home[2].box,L2,,,
home[2],pillar[2],L2,1200,nayy_50,
"""
AS_TYPED = """Meters of the high street

Name;Joint;Phase;Distance;Kind;Serial;Notes
North side;;;;;;
home[1];Pillar[1];l1;12,5 m ± 10 %;;0012;dog
Shed;home[2].box;L2;-;;;

home[2];pillar[2];L2;1,2 km;NAYY 4x50 SE;;
Total;;;1212,5;;;
"""


def facts(netlist):
    network = netlist.networks[None]
    elements = [(e.path, e.terminals, e.model_names, e.id) for e in (*network.elements, *network.transmitters.values())]
    return elements, unknowns(netlist), [e.models[0].length.value for e in network.elements if e.kind == "cable"]


@pytest.mark.parametrize("table", [CLEAN, AS_TYPED], ids=["clean", "as typed"])
def test_each_row_is_the_circuit_that_it_spells(table, tmp_path):
    written(tmp_path, table, "meters.csv")
    assert facts(check(STREET + 'schedule "meters.csv" : house', tmp_path)) == facts(check(STREET + SPELT_OUT))


def test_rows_meet_a_schedule_of_cables_and_take_what_the_statement_gives(tmp_path):
    written(tmp_path, "name,from,to,type,length (m)\nw,pillar[2],17,nayy_95,30\n", "cables.csv")
    written(tmp_path, "Meter,joint,phase,distance_ft\nNo 4,17,,100 +- 5\n5,No 4.box,L2,10\n", "m.csv")
    text = 'schedule "cables.csv"\nschedule "m.csv" : house(phase = L2, columns = columns(name = "Meter"))\n'
    netlist = check(STREET + text, tmp_path)
    cables = {e.path: e.nodes for e in netlist.networks[None].elements if e.kind == "cable"}
    assert cables["w"] == ("pillar[2]", "node_17")
    assert (cables["No_4.service"][0], cables["circuit_5.service"][0]) == ("node_17", "No_4.box")
    assert unknowns(netlist)["No_4.distance"].prior.support == pytest.approx((95 * 0.3048, 105 * 0.3048))
    x = np.where(np.array(netlist.space.names) == "No_4.distance", 31.0, netlist.space.nominal)
    again = check(calibrated_source(netlist, x, netlist.space.nominal_types, tmp_path), tmp_path)
    assert unknowns(again)["No_4.distance"].nominal == 31


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("phase,", "fase,", "has no column `phase`"),
        ("distance (m)", "distanse (m)", "may give the `distance`"),
        ("distance (m)", "distance", "a length"),
        ("Shed,home[2].box", "Shed,", "this row has no `joint`"),
        ("pillar[2],L2", "pilar,L2", "there is no node `pilar`"),
        ("Shed,", "home[1],", "declared twice"),
    ],
)
def test_refusals(old, new, message, tmp_path):
    written(tmp_path, CLEAN.replace(old, new), "meters.csv")
    assert any(message in found for found in messages(STREET + 'schedule "meters.csv" : house', tmp_path))
