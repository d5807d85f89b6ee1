"""`schedule`: a table gives the network that its rows would give as statements."""

import numpy as np
import pytest
from openpyxl import Workbook
from support.netlists import check, element, messages, unknowns

from plcdsl.core.errors import PlcError
from plcdsl.core.expressions import evaluate
from plcdsl.network.calibrated import calibrated_source

HEAD = "conductors L, N, PE\ntype wire_1_5 = thin_wire(area = 1.5 mm2)\npanel board\n"
STATED = """outlet hall, study
cable c1 from board to hall : wire_1_5(length = 12.5 m +- 10 %)
cable c2 from hall to study on L, N : wire_1_5(length = 3 m)
"""
HEADER = "name,from,to,type,length (m),tolerance (%),conductors\n"
CLEAN = HEADER + 'c1,board,hall,wire_1_5,12.5,10,\nc2,hall,study,wire_1_5,3,,"L, N"\n'
SCHEDULE = 'schedule "cables.csv"\n'


def scheduled(folder, table, rest=""):
    (folder / "cables.csv").write_bytes(table.encode() if isinstance(table, str) else table)
    return check(HEAD + SCHEDULE + rest, folder)


def substance(netlist):
    network, x = netlist.networks[None], netlist.space.nominal
    cables = {
        cable.path: (
            cable.terminals,
            [np.round(evaluate(b.admittance, x, 7e6, 0), 9) for b in cable.models[0].branches],
        )
        for cable in network.elements
    }
    priors = {name: np.round(unknown.prior.support, 9).tolist() for name, unknown in unknowns(netlist).items()}
    return network.nodes, cables, priors


@pytest.mark.parametrize(
    "table",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        "Cable No.;From;To;Cable type;Length;±;Wires\nc1;Board;hall;WIRE 1,5;12,5 m;±1,25 m;\n"
        "c2;Hall ;study;wire-1.5;300cm;0;l+n\n".encode("cp1252"),
        "Site plan, rev. 3\n\nto\tfrom\tID\tcores\ttype\tlength\ttol.\tconductors\n\t\t\t\t\t[m]\t[%]\nGround floor\n"
        "hall\tboard\tc1\t3\twire_1_5\t12.5\t10\t-\n\t\t\n# c9\tboard\tshed\nUpstairs\n"
        "name\tfrom\tto\ttype\tlength_mm\tconductors\nc2\thall\tstudy\twire_1_5\t3 000\tL/N\nTotal\t\t\t\t15.5\n",
    ],
    ids=["clean", "utf-16", "continental", "sections"],
)
def test_a_table_gives_the_network_of_its_statements(tmp_path, table):
    assert substance(scheduled(tmp_path, table)) == substance(check(HEAD + STATED))


def test_a_workbook_with_a_cover_and_a_sheet_for_each_floor(tmp_path):
    book = Workbook()
    book.active.append(["Client", "Example Ltd"])
    rows = {"Ground": ["c1", "board", "hall", "wire_1_5", 12.5, 0.1], "First": ["c2", "hall", "study", "wire_1_5", 3]}
    for title, row in rows.items():
        sheet = book.create_sheet(title)
        sheet.append(["Name", "From", "To", "Type", "Length in metres", "Tolerance", "Conductors"])
        sheet.append(row)
        sheet["F2"].number_format = "0%"
    sheet["G2"] = "L N"
    book.save(tmp_path / "cables.xlsx")
    text = HEAD + 'schedule "cables.xlsx"'
    assert substance(check(text, tmp_path)) == substance(check(HEAD + STATED))
    sheet["D2"] = "wire_15"
    book.save(tmp_path / "cables.xlsx")
    with pytest.raises(PlcError, match=r"cables.xlsx\[First\]:2:15"):
        check(text, tmp_path)


def test_labels_become_names_that_the_netlist_can_use(tmp_path):
    table = "tag,from,to,type,length (ft)\n1.0,DB-1,1,wire_1_5,10\n#2,１,lab.bench,wire_1_5,5\n"
    table += "W 3/a,db-1,Küche,wire_1_5,5\n"
    rest = "panel DB_1\ncircuit lab { outlet bench }\nports on L, N : resistor(50 ohm)\nchannel node_1 -> Küche\n"
    netlist = scheduled(tmp_path, table, rest + "scenario s {\nremove cable_2\nset W_3_a.length = 2 m +- 1 m\n}")
    ends = {cable.path: cable.nodes for cable in netlist.networks[None].elements}
    assert ends == {"cable_1": ("DB_1", "node_1"), "cable_2": ("node_1", "lab.bench"), "W_3_a": ("DB_1", "Küche")}
    assert netlist.space.names == ("s.W_3_a.length",)
    assert tmp_path / "cables.csv" in netlist.inputs


@pytest.mark.parametrize(
    ("row", "column", "message"),
    [
        ("c3,hall,shed,wire_15,4", 14, "there is no model `wire_15`"),
        ("c3,hall,,wire_1_5,4", 1, "this row has no `to`"),
        ("c3,,,,4", 1, "this row has no `from`, `to` or `type`"),
        ("c3,hall,shed,wire_1_5,about 4", 23, "`about 4` is not a length"),
        ("c3,hall,shed,wire_1_5,4 ± 1", 23, "this length has a tolerance in it"),
        ("c3,hall,shed,wire_1_5,0", 23, "this cable has no length"),
        ("c3,hall,shed,wire_1_5,4,,L,N", 28, "this row has more cells than the header"),
        ("c3,hall,shed,wire_1_5,4,,L E", 26, "there is no conductor `E`"),
        ("c3,hall,#REF!,wire_1_5,4", 9, "`#REF!` is not a name"),
        ("c3,hall,HALL,wire_1_5,4", 9, "this cable starts and ends at `hall`"),
        ("c3,floor 1,floor -1,wire_1_5,4", 12, "`floor 1` and `floor -1` would both be called `floor_1`"),
        ("C2,hall,shed,wire_1_5,4", 1, "`c2` is declared twice"),
    ],
)
def test_an_error_names_its_cell(tmp_path, row, column, message):
    with pytest.raises(PlcError) as refusal:
        scheduled(tmp_path, CLEAN + row, "load lamp at hall : open")
    (found,) = refusal.value.diagnostics
    assert (found.message, str(found.span)) == (message, f"{tmp_path / 'cables.csv'}:4:{column}")
    assert f"4 | {row}" in str(found)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "cables.csv has no header of a schedule"),
        (HEADER, "there are no rows under this header"),
        ("name,from,to,size,length\nc1,a,b,1.5,3 m", "this header has no column `type`"),
        ("name,from,to,type,length\nc1,a,b,wire_1_5,3", "this length has no unit"),
        ("name,from,to,type,length (m),tolerance\nc1,a,b,wire_1_5,3,1", "this tolerance has no unit"),
        ("name;from;to;type;length (m)\nc1;a;b;wire_1_5;1.250", "`1.250` may have decimals or thousands"),
        ("name,from,to,type,length m,length ft\n", "two columns give the length: `length m` and `length ft`"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, table, message):
    (tmp_path / "cables.csv").write_text(table)
    assert messages(HEAD + SCHEDULE + "load lamp at b : open", tmp_path) == [message]


def test_a_misspelt_end_gets_a_note(tmp_path):
    (note,) = scheduled(tmp_path, CLEAN + "c3,stuyd,shed,wire_1_5,4").notes
    assert note.message == "no cables join `stuyd` to the rest of the network"
    assert (note.span.line, note.hint) == (4, "did you mean `study`?")
    assert not scheduled(tmp_path, CLEAN).notes


def test_a_fitted_length_is_written_beside_the_schedule(tmp_path):
    netlist = scheduled(tmp_path, CLEAN)
    (results := tmp_path / "results").mkdir()
    anew = check(calibrated_source(netlist, np.array([13.0]), np.array([], int), results), results)
    assert unknowns(anew)["c1.length"].nominal == 13
    assert element(anew, "c2").nodes == ("hall", "study")
