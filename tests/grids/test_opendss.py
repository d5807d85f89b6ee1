from pathlib import Path

import pytest
from support.netlists import check, element
from support.runs import contents, written

from plcdsl.cli import main
from plcdsl.core.errors import PlcError
from plcdsl.grids import imported
from plcdsl.grids.records import LineType
from plcdsl.grids.sections import section_of

VILLAGE = Path(__file__).parents[2] / "examples" / "village"
SCRIPT = (VILLAGE / "village.dss").read_text("utf-8")


def netlist(folder, text):
    return check(imported(written(folder, text, "grid.dss")))


def lengths(found):
    return {e.path: e.models[0].length.value.real for e in found.networks[None].elements if e.kind == "cable"}


def test_the_example_is_what_the_command_prints(capsys):
    assert main(["import", str(VILLAGE / "village.dss")]) == 0
    assert capsys.readouterr().out == (VILLAGE / "village.plc").read_text("utf-8")


def test_names_phases_lengths_switches_and_geometry_are_kept(tmp_path):
    found = netlist(tmp_path, SCRIPT)
    assert lengths(found) == {"High1": 77.5, "High3": 120, "Lane": 900, "ToVicarage": 14, "ToHillFarm": 60}
    modems = found.networks[None].transmitters
    assert modems["customer[Shepherd].meter"].terminals == (("hillfarm", "L3"), ("hillfarm", "N"))
    assert len(modems) == 5
    assert len(modems["concentrator"].models[0].signals) == 3
    assert element(found, "Tie").model_names == ("open",)
    assert "wires(" in found.origins.source.text
    assert "x = [-600 mm, -200 mm, 200 mm, 600 mm]" in found.origins.source.text
    assert not found.steps


def test_a_script_as_people_write_it_gives_the_same(tmp_path):
    head, lines = SCRIPT.split("New Line.High1")
    written(tmp_path, "New Line.High1" + lines.replace("Length=120 ", "Length=5 "), "Parts/Lines.DSS")
    text = head.replace("New LineCode.service", "new object=linecode.service").replace("~ cond=2", "more cond=2")
    text += "/* New Line.Ghost Bus1=Inn\nBus2=x */\nred (parts\\lines.dss) ! here\n// Disable Line.Lane\n"
    text += "Line.High3.Length=120\nNew Load.Gone Bus1=Inn enabled=no\nNew Loadshape.day mult=(file=lost.csv)\n"
    text += "Edit Load.Vicar daily=day\n"
    (tmp_path / "village.dss").write_text(text.replace("\n", "\r\n"), "utf-16")
    assert imported(tmp_path / "village.dss") == imported(VILLAGE / "village.dss")


def test_no_command_that_writes_is_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = "Export Voltages\nSave Circuit dir=saved\nShow Voltages\nDump\nsa circuit\nSet recorder=yes\n"
    commands += "New Loadshape.s npts=1 mult=[1] action=dblsave\n~ action=sngsave\naction=dblsave\n"
    path = written(tmp_path, SCRIPT + commands, "village.dss")
    before = contents(tmp_path)
    assert imported(path) == imported(VILLAGE / "village.dss")
    assert contents(tmp_path) == before


def test_a_line_that_is_open_at_its_far_end_stays_as_a_stub(tmp_path):
    found = netlist(
        tmp_path, SCRIPT + "Open Line.Lane 2\nNew Line.Back Bus1=Church Bus2=Inn r1=0.32 length=0.2 units=km"
    )
    assert set(lengths(found)) == {"High1", "High3", "Lane", "ToVicarage", "Back"}
    assert element(found, "Lane_switch").nodes[-1] == "pole"
    assert "nayy(area = 88 mm2" in found.origins.source.text
    assert "customer[Dairy].meter" not in found.networks[None].transmitters


def test_names_from_the_file_stay_names(tmp_path):
    odd = SCRIPT.replace("Load.Vicar ", "Load.1{a}#b ").replace("Line.High3", "Line.household")
    odd = odd.replace("Line.Lane", "Line.inn").replace("Church", "L1")
    found = netlist(tmp_path, odd)
    assert "customer[load_1_a_b].meter" in found.networks[None].transmitters
    assert sorted(lengths(found).values()) == [14, 60, 77.5, 120, 900]


@pytest.mark.parametrize(
    ("name", "ohms_per_km", "mm2", "is_copper"),
    [
        ("NAYY 4x50 SE", 0.642, 50, False),
        ("NYY 3x2,5", 7.41, 2.5, True),
        ("4c_.1", 0.274, 64.5, True),
        ("48-AL1/8-ST1A 0.4", 0.594, 48, False),
        ("code 601", 0.297, 95, False),
        ("", 2.87, 6, True),
    ],
)
def test_the_cross_section(name, ohms_per_km, mm2, is_copper):
    section = section_of(LineType(name, ohms_per_km / 1000))
    assert (section.area * 1e6, section.is_copper) == (pytest.approx(mm2, rel=0.01), is_copper)


@pytest.mark.parametrize(
    ("more", "transformer", "message"),
    [
        ("New Line.x Bus1=a Bus2=b LineCode=nowhere", None, r"(?s)OpenDSS cannot read.*grid.dss:30"),
        ("Redirect lost.dss", None, "cannot read"),
        ("Redirect grid.dss", None, "without end"),
        ("New Transformer.Mill Buses=[SourceBus Mill] kVs=[20 0.4]", None, "takes one of `Green` or `Mill`"),
        ("New Transformer.Mill Buses=[SourceBus Mill] kVs=[20 0.4]", "mill", "no line leaves"),
        ("", "Grean", "did you mean `Green`"),
        ("Clear", None, "no transformer"),
    ],
)
def test_refusals(more, transformer, message, tmp_path):
    with pytest.raises(PlcError, match=message):
        imported(written(tmp_path, SCRIPT + more, "grid.dss"), transformer)
