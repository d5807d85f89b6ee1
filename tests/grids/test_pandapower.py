import json
import sys

import pytest
from support.netlists import check, element
from support.runs import written

from plcdsl.core.errors import PlcError
from plcdsl.grids import imported

pandapower = pytest.importorskip("pandapower", reason="it comes with the extra `grid`")


@pytest.fixture(scope="module")
def saved():
    """Two substations, whose streets meet at an open switch."""
    net = pandapower.create_empty_network()
    high = pandapower.create_bus(net, 20)
    a, b, c, d, e = (pandapower.create_bus(net, 0.4, name) for name in ("north", "joint", "joint", None, "south"))
    for bus in (a, e):
        pandapower.create_transformer(net, high, bus, "0.4 MVA 20/0.4 kV", name=f"T {net.bus.name[bus]}")
    for start, end, km in ((a, b, 0.03), (c, b, 0.02), (c, d, 0.07), (d, e, 0.1)):
        line = pandapower.create_line(net, start, end, km, "NAYY 4x150 SE", name=f"W{start}{end}")
    pandapower.create_switch(net, d, line, "l", closed=False, name="tie")
    pandapower.create_load(net, c, 0.002, name="No. 1")
    pandapower.create_load(net, c, 0.002, name="empty", in_service=False)
    pandapower.create_asymmetric_load(net, d, p_b_mw=0.001, name="No. 2")
    return pandapower.to_json(net)


def test_each_substation_has_its_own_cables_and_customers(saved, tmp_path):
    path = written(tmp_path, saved, "town.json")
    north, south = (check(imported(path, name)) for name in ("T north", "T south"))
    for netlist, expected in ((north, {"W12": 50, "W34": 70}), (south, {"W45": 100})):
        cables = (each for each in netlist.networks[None].elements if each.kind == "cable")
        assert {cable.path: cable.models[0].length.value.real for cable in cables} == expected
        assert element(netlist, "tie").model_names == ("open",)
    modems = north.networks[None].transmitters
    assert {name: modem.terminals[0][1] for name, modem in modems.items()} == {
        "concentrator": "L1",
        "customer[No_1].meter": "L1",
        "customer[No_2].meter": "L2",
    }
    assert "nayy(area = 150 mm2" in north.origins.source.text


def test_no_module_that_the_file_names_is_imported(saved, tmp_path, monkeypatch):
    written(tmp_path, "class Gadget: ...", "gadgets.py")
    monkeypatch.syspath_prepend(tmp_path)
    net = json.loads(saved)
    net["_object"]["extra"] = {"_module": "gadgets", "_class": "Gadget", "_object": "{}"}
    assert "cable W45" in imported(written(tmp_path, json.dumps(net), "town.json"), "T south")
    assert "gadgets" not in sys.modules


@pytest.mark.parametrize("text", ["", "[1]", '{"a": 1}', '{"_class": "pandapowerNet", "_object": {"bus": 3}}'])
def test_other_json_is_refused(text, tmp_path):
    with pytest.raises(PlcError, match="to_json"):
        imported(written(tmp_path, text, "town.json"))
