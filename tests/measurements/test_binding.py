"""Data files against a network, checked on circuits whose S-parameters are known in closed form."""

import pickle

import numpy as np
import pytest

from plcdsl.core.errors import PlcError, Source, Span
from plcdsl.core.expressions import constant, unknown
from plcdsl.library.equivalent import Equivalent
from plcdsl.measurements.datafile import DataFile
from plcdsl.network.data.curves import read_fixture, read_impedance
from plcdsl.network.data.readings import read_readings
from plcdsl.network.records import Element, Network

SPAN = Span(Source("site.plc", "measurement m"), 1)
SERIES, SHUNT = 30 + 40j, 200 - 90j


def network(source=50, sink=50, signals=1):
    """Two transmitters and two receivers. A resistance of None makes ports of another kind."""

    def ports(kind, names, ohms):
        model = Equivalent(signals=((),) * signals, resistance=None if ohms is None else constant(ohms))
        return {name: Element(name, kind, (), (model,), ("",), SPAN) for name in names}

    return Network({}, (), ports("transmitter", ["T", "U"], source), ports("receiver", ["X", "Y"], sink), (0.0, 0.25))


def section(r1, r2):
    """A series and then a shunt impedance, between two resistances."""
    a, b, c = 1 + SERIES / SHUNT, SERIES, 1 / SHUNT
    total = a * r2 + b + c * r1 * r2 + r1
    through = 2 * np.sqrt(r1 * r2) / total
    near, far = (a * r2 + b - c * r1 * r2 - r1) / total, (-a * r2 + b - c * r1 * r2 + r1) / total
    return {"S11": near, "S21": through, "S12": through, "S22": far}


def touchstone(frequencies, rows):
    lines = (f"{f} " + " ".join(f"{s.real} {s.imag}" for s in row) for f, row in zip(frequencies, rows, strict=True))
    return "# Hz S RI R 50\n" + "\n".join(lines) + "\n"


def two_port(**changes):
    return touchstone([0, 1e6, 2e6, 3e6], [(section(50, 50) | changes).values()] * 4)


def one_port(frequencies, ohms):
    return touchstone(frequencies, [[(z - 50) / (z + 50)] for z in ohms])


def value(readings):
    return 10 ** (readings.magnitude_db[0] / 20) * np.exp(1j * np.radians(readings.phase_deg[0]))


@pytest.fixture
def bind(save):
    def bind(name, content, of="T X", wiring=None, **options):
        transmitter, receiver = [*of.split(), None, None][:2]
        ports = {"transmitter": transmitter, "receiver": receiver}
        return read_readings(DataFile(save(name, content), SPAN), network=wiring or network(), **ports, **options)

    return bind


@pytest.mark.parametrize(("source", "sink"), [(50, 50), (100, 50), (50, 10), (75, 400)])
@pytest.mark.parametrize("trace", [None, "S21", "S12", "S11", "S22"])
def test_a_two_port_is_converted_to_the_ports(bind, source, sink, trace):
    apart = section(50, 50)["S12"] * (1 + 1e-9)  # so that it is no copy
    data = bind("a.s2p", two_port(S12=apart), wiring=network(source, sink), trace=trace)
    assert [readings.quantity for readings in data] == ([trace] if trace else ["S21", "S12", "S11", "S22"])
    for readings in data:
        assert (readings.transmitter, readings.receiver) == ("T", "X")
        assert value(readings) == pytest.approx(section(source, sink)[readings.quantity])


def test_conversion_needs_only_the_changed_ports(bind):
    data = bind("a.s2p", two_port(S12=0j, S22=0j), wiring=network(100, 50))
    expected = {name: section(100, 50)[name] for name in ("S21", "S11")}
    assert {readings.quantity: value(readings) for readings in data} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("changes", "measured"),
    [({}, ["S21", "S11", "S22"]), ({"S22": section(50, 50)["S11"]}, ["S21", "S11"])],
    ids=["S12", "S12 and S22"],
)
def test_entries_that_an_analyser_copied_are_no_readings(bind, changes, measured):
    assert [readings.quantity for readings in bind("a.s2p", two_port(**changes))] == measured


@pytest.mark.parametrize("trace", [None, "S22"])
def test_a_transmitter_alone_sees_a_reflection(bind, trace):
    (readings,) = bind("a.s2p", two_port(), of="T", trace=trace)
    assert (readings.quantity, readings.receiver) == ("S11", None)
    assert value(readings) == pytest.approx(section(50, 50)[trace or "S11"])


def test_an_impedance_is_a_reflection_at_the_port(bind):
    (readings,) = bind("a.csv", "frequency_hz,z_real,z_imag\n1e6,300,0\n", of="T", wiring=network(100))
    assert value(readings) == pytest.approx(0.5)


def test_the_band_is_cut_and_has_no_zero(bind):
    assert bind("a.s2p", two_port())[0].frequency.tolist() == [1e6, 2e6, 3e6]
    data = bind("a.s2p", two_port(), start=2e6, stop=2e6, phase=False)
    assert [(readings.frequency.tolist(), readings.phase_deg) for readings in data] == [([2e6], None)] * 3


TABLE = """frequency_hz,transmitter,receiver,output,input,slot,magnitude_db,phase_deg
1e6,u,y,2,1,1,-1,10
1e6,T,X,1,2,0,-2,20
2e6,T,X,1,2,,-3,
"""
MIMO = network(None, None, signals=2)


def test_a_table_names_its_channels(bind):
    summary = [
        (r.quantity, r.transmitter, r.receiver, r.output[0], r.input[0], r.slot is None, r.phase_deg is None)
        for r in bind("a.csv", TABLE, of="", wiring=MIMO)
    ]
    assert summary == [
        ("H", "T", "X", 0, 1, False, False),
        ("H", "T", "X", 0, 1, True, True),
        ("H", "U", "Y", 1, 0, False, False),
    ]


def test_of_picks_or_names_the_channel(bind):
    assert [r.magnitude_db.tolist() for r in bind("a.csv", TABLE, of="U Y", wiring=MIMO)] == [[-1]]
    (readings,) = bind("a.csv", "frequency_hz,s21_db\n1,-3\n", of="U Y")
    assert (readings.quantity, readings.transmitter, readings.receiver) == ("S21", "U", "Y")


@pytest.mark.parametrize(
    ("name", "content", "options", "place", "cause"),
    [
        ("a.csv", TABLE.replace(",u,", ",V,"), {"of": "", "wiring": MIMO}, "a.csv:2", "no transmitter `V`"),
        ("a.csv", TABLE.replace(",u,", ",V,"), {"wiring": MIMO}, "a.csv:2", "no transmitter `V`"),
        ("a.csv", TABLE.replace("2e6,T,X", "2e6,T,Z"), {"wiring": MIMO}, "a.csv:4", "no receiver `Z`"),
        ("a.csv", TABLE.replace("y,2", "y,3"), {"of": "", "wiring": MIMO}, "a.csv:2", "`Y` has no output 3"),
        ("a.csv", TABLE.replace("2,0,", "2,2,"), {"wiring": MIMO}, "a.csv:3", "has no slot 2"),
        ("a.csv", TABLE, {"of": "T Y"}, "site.plc:1", "no rows for T -> Y"),
        ("a.csv", "frequency_hz,magnitude_db\n1,-3\n", {"wiring": MIMO}, "a.csv:2", "has 2 outputs"),
        ("a.csv", "frequency_hz,magnitude_db\n1,-3\n", {"of": ""}, "site.plc:1", "which transmitter"),
        ("a.csv", "frequency_hz,magnitude_db\n1,-3\n", {"of": "T"}, "site.plc:1", "needs a receiver"),
        ("a.csv", "frequency_hz,magnitude_db,s21_db\n1,-9,-3\n", {}, "site.plc:1", "holds S21 and H"),
        ("a.csv", "frequency_hz,s12_db\n1,-3\n", {}, "site.plc:1", "holds no S21"),
        ("a.csv", "frequency_hz,level_dbm\n1,-3\n", {"of": "T", "trace": "P"}, "site.plc:1", "power levels"),
        ("a.s2p", two_port(), {"wiring": MIMO}, "site.plc:1", "only a `resistor` port"),
        ("a.s2p", two_port(), {"wiring": network(unknown(0))}, "site.plc:1", "fixed reference"),
        ("a.s2p", two_port(S22=0j), {"wiring": network(50, 75)}, "site.plc:1", "lacks the S22"),
        ("a.s2p", two_port(S21=0j), {}, "site.plc:1", "not measured"),
        ("a.s3p", touchstone([1], [[0.1j] * 9]), {"trace": "S22"}, "site.plc:1", "may be at either end"),
        ("a.s2p", two_port(), {"start": 4e6}, "site.plc:1", "no point in the band"),
        ("a.s3p", touchstone([1], [[0.1j] * 9]), {}, "site.plc:1", "more than two ports"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_data_that_do_not_match_the_network(bind, name, content, options, place, cause):
    with pytest.raises(PlcError) as caught:
        bind(name, content, **options)
    (diagnostic,) = caught.value.diagnostics
    assert cause in diagnostic.message
    assert str(diagnostic.span).startswith(place + ":")


def resonant(f):
    s = 2j * np.pi * f
    return 1 / (1 / (2 + s * 10e-6 + 1 / (s * 1e-9)) + s * 50e-12 + 1e-4)


@pytest.mark.parametrize(
    ("ohms", "points", "tolerance"),
    [(lambda f: 1 / (2j * np.pi * f * 1e-9), 3, 1e-9), (resonant, 401, 1e-3)],
)
def test_a_table_load_between_its_points(save, ohms, points, tolerance):
    known, wanted = np.geomspace(1e5, 3e7, points), np.geomspace(1e5, 3e7, 1777)
    lookup = read_impedance(DataFile(save("a.s1p", one_port(known, ohms(known))), SPAN)).payload
    assert pickle.loads(pickle.dumps(lookup))(wanted) == pytest.approx(ohms(wanted), rel=tolerance)


def test_a_table_load_is_passive_and_keeps_to_its_band(save):
    lookup = read_impedance(
        DataFile(save("a.s1p", one_port([1e6, 2e6, 3e6], [-0.1 + 9j, 0.1 + 18j, -0.2 + 27j])), SPAN)
    ).payload
    assert (lookup(np.linspace(1e6, 3e6, 50)).real >= 0).all()
    with pytest.raises(PlcError, match="covers 1 MHz to 3 MHz, but is needed at 150 kHz") as caught:
        lookup(np.array([150e3, 2e6]))
    assert caught.value.diagnostics[0].span == SPAN


@pytest.mark.parametrize(
    ("reflection", "low", "high"), [(0j, 49.999, 50.001), (1 + 0j, 1e12, 1e20), (-1 + 0j, 0, 1e-9)]
)
def test_a_match_an_open_and_a_short(save, reflection, low, high):
    lookup = read_impedance(DataFile(save("a.s1p", touchstone(range(1, 9), [[reflection]] * 8)), SPAN)).payload
    assert low < abs(lookup(np.array([1.5]))[0]) < high


def test_a_reflection_in_a_table_needs_its_reference(save):
    path = save("a.csv", "frequency_hz,s11_real,s11_imag\n1,0.5,0\n")
    assert read_impedance(DataFile(path, SPAN), reference=75).payload(np.array([1.0])) == pytest.approx([225])
    with pytest.raises(PlcError, match="reference = 50 ohm"):
        read_impedance(DataFile(path, SPAN))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.s1p", one_port([1], [-20 + 0j]), "gives out power"),
        ("a.s2p", two_port(), "more than one port"),
        ("a.csv", "frequency_hz,z_ohm\n1,50\n", "lacks the phase"),
    ],
    ids=["active", "two-port", "no phase"],
)
def test_what_is_no_load(save, name, content, cause):
    with pytest.raises(PlcError, match=cause):
        read_impedance(DataFile(save(name, content), SPAN))


@pytest.mark.parametrize("changes", [{}, {"S12": 0j}])
def test_a_fixture_is_converted_to_the_ports(save, changes):
    fixture = read_fixture(save("a.s2p", two_port(**changes)), SPAN, resistance=100)
    found = {name.upper(): entry.payload(np.array([1.5e6]))[0] for name, entry in vars(fixture).items()}
    assert found == pytest.approx(section(100, 100))


def test_a_matched_lead_keeps_its_delay_between_points(save):
    known, wanted = np.linspace(1e6, 3e7, 30), np.linspace(1e6, 3e7, 101)
    rows = [[0j, s, s, 0j] for s in np.exp(-2j * np.pi * known * 50e-9)]
    fixture = read_fixture(save("a.s2p", touchstone(known, rows)), SPAN, resistance=50)
    assert fixture.s21.payload(wanted) == pytest.approx(np.exp(-2j * np.pi * wanted * 50e-9), abs=1e-3)
    assert fixture.s11.payload(wanted) == pytest.approx(0 * wanted, abs=1e-12)


def test_a_fixture_measured_one_way_is_refused(save):
    with pytest.raises(PlcError, match="lacks S22"):
        read_fixture(save("a.s2p", two_port(S12=0j, S22=0j)), SPAN, resistance=50)
