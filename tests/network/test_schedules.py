"""`schedule`: a table gives the network that its rows would give as statements."""

import unicodedata

import numpy as np
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font
from support.netlists import check, element, messages, unknowns

from plcdsl.core import limits
from plcdsl.core.errors import PlcError
from plcdsl.core.expressions import evaluate
from plcdsl.network.calibrated import calibrated_source
from plcdsl.network.schedules.designations import read_designation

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


PLANT = 'include "plcdsl/cables.plc"\ninclude "plcdsl/protection.plc"\nconductors L1, L2, L3, N, PE\npanel board\n'
BASE = "name,from,to,type,length (m)"


def plant(folder, table, naming="", how=check):
    (folder / "cables.csv").write_text(table, "utf-8")
    return how(f'{PLANT}schedule "cables.csv"{naming}', folder)


@pytest.mark.parametrize(
    ("table", "naming", "stated"),
    [
        (f"{BASE},in_service\nw,board,a,nym_4,9,True\nv,a,b,nym_4,7,False\n", "", ""),
        ("Name,From,To,Type,Length,Units\nw,board,a,nym_4,0.009,km\n", "", ""),
        (",name,std_type,from_bus,to_bus,length_km\n0,w,nym_4,board,a,0.009\n", "", ""),
        ("name,from,to,type,size (mm²),cores,length (m)\nw,board,a,NYM,4,5,9\n", "", ""),
        (f"{BASE},Phases\nw,board,a,NYM-J 5G4,9,ABC\n", "", ""),
        (
            "Name,Bus1,Bus2,LineCode,Length,Status\nw,board,a,nym_4,9,approved\n",
            ' : columns(from = "Bus1", to = "Bus2", type = "LineCode", unit = "m", ignore = ["Status"])',
            "",
        ),
        (f"{BASE},Parallel\nw,board,a,nym_4,9,2\n", "", "cable w_run_2 from board to a : nym_4(length = 9 m)"),
        (
            f"{BASE},Phase,Breaker\nw,board,a,nym_4,9,,\nv,board,b,NYM-J 3x4,5,L2,B16\nu,b,board,nym_4,6,L2,B16\n",
            "",
            "outlet b\njunction v_start\nseries v_breaker from board to v_start : circuit_breaker\n"
            "cable v from v_start to b on L2, N, PE : nym_4(length = 5 m)\n"
            "cable u from b to v_start on L2, N, PE : nym_4(length = 6 m)",
        ),
    ],
)
def test_a_column_that_changes_the_network_is_read(tmp_path, table, naming, stated):
    def lines(netlist):
        x, elements = netlist.space.nominal, netlist.networks[None].elements
        return {
            e.path: (e.terminals, [np.round(evaluate(b.admittance, x, 7e6, 0), 9) for b in e.models[0].branches])
            for e in elements
        }

    expected = check(f"{PLANT}outlet a\ncable w from board to a : nym_4(length = 9 m)\n{stated}")
    assert lines(plant(tmp_path, table, naming)) == lines(expected)


@pytest.mark.parametrize(
    ("text", "preset", "cores"),
    [
        ("NYM-J 3x2.5", "nym_2_5", 3),
        ("nym-o 2 × 1,5 mm²", "nym_1_5", 2),
        ("NAYY-J 4x150 SE 0.6/1 kV", "nayy_150", 4),
        ("4C 16mm2 SWA", "swa_16", 4),
        ("2.5 T&E", "twin_earth_2_5", 3),
        ("6242Y 1.0", "twin_earth_1", 3),
        ("NM-B 12/2", "nm_b_12", 3),
        ("#10 AWG THHN", "thhn_10", None),
        ("NM-B 12/3", None, None),
        ("NAYY 3x150/70", None, None),
    ],
)
def test_designations(text, preset, cores):
    found = read_designation(unicodedata.normalize("NFKC", text))
    assert ((found.preset, found.cores) if found else (None, None)) == (preset, cores)


@pytest.mark.parametrize(
    ("heading", "cells", "message"),
    [
        ("Tolerence", "nym_4,9,1", "it may give the `tolerance`"),
        ("Switch state", "nym_4,9,open", "it may give the `in_service`"),
        ("Line", "nym_4,9,L2", "it may give the `phase`"),
        ("Status", "nym_4,9,planned", "does not say whether"),
        ("Phase", "nym_4,9,L1-L3", "does not say which phases"),
        ("Parallel", "nym_4,9,0", "is no count"),
        ("Units", "nym_4,9,ft", "said to be in `ft` and `m`"),
        ("Size", "nym_4,9,6", "has another size"),
        ("Notes", "NYM-J 3x4,9,", "has 3 cores, but would carry 5"),
        ("Notes", "NYY-J 5x4,9,", "no preset for `NYY-J 5x4`"),
    ],
)
def test_a_column_that_might_change_the_network_is_refused(tmp_path, heading, cells, message):
    (found,) = plant(tmp_path, f"{BASE},{heading}\nw,board,a,{cells}\n", how=messages)
    assert message in found


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book, text = Workbook(), HEAD + 'schedule "cables.xlsx"'
    sheet = book.active
    for row in [HEADER.split(",")[:6], ["c1", "board", 1.1, "wire_1_5", 5, 10], ["c2", "board", 1.1, "wire_1_5", 5]]:
        sheet.append(row)
    sheet.append(["c3", "board", "old", "wire_1_5", 7])
    sheet["C3"].number_format = "0.00"
    sheet.merge_cells("F2:F3")
    sheet.row_dimensions[4].hidden = True
    book.save(tmp_path / "cables.xlsx")
    assert messages(text, tmp_path) == ["this row is hidden, so it may or may not count"]
    for cell in sheet[4]:
        cell.font = Font(strike=True)
    other = book.create_sheet("Loft")
    other.append(["c4", "board", "loft", "wire_1_5", 3])
    book.save(tmp_path / "cables.xlsx")
    assert messages(text, tmp_path) == ["this sheet has rows, but no header"]
    other.insert_rows(1)
    for cell, heading in zip(other["A1:E1"][0], ["name", "from", "to", "type", "lenght"], strict=True):
        cell.value = heading
    book.save(tmp_path / "cables.xlsx")
    assert messages(text, tmp_path) == ["this header has no column `length`"]
    netlist = check(text + ' : columns(ignore = ["Loft"])', tmp_path)
    assert list(netlist.networks[None].nodes) == ["board", "node_1_1", "node_1_10"]
    assert [unknown.prior.support for unknown in netlist.space.unknowns] == [pytest.approx((4.5, 5.5))] * 2


def test_an_earth_must_be_the_last_conductor():
    assert messages("conductors L, PE, N") == ["`PE` is an earth's name, but the last conductor is the reference"]


def test_a_step_may_ask_for_one_of_too_many_channels(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CHANNELS", 3)
    rest = "sweep log(1 MHz, 2 MHz, 2)\nports on L, N : resistor(R = 50 ohm)\nsimulate s of hall -> study"
    assert scheduled(tmp_path, CLEAN, rest).pairs == (("hall", "study"),)
