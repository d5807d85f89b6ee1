"""What a file states holds, and what it has beyond that is named, ignored or refused."""

import numpy as np
import pytest
from openpyxl import Workbook
from support.netlists import LINE, PORTS, check, messages

from plcdsl.core.errors import PlcError
from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.naming import Naming
from plcdsl.measurements.spectrum import read_spectrum

SETTINGS = """Trace
Swept SA
A.14.06,N9020A
526 B25 EA3,1
Segment,0
Number of Points,2
Sweep Time,0.0662
Start Frequency,1000000
Stop Frequency,2000000
Average Count,0
Average Type,LogPower(Video)
RBW,10000
RBW Filter,Gaussian
RBW Filter BW,3dB
VBW,3000
X Axis Scale,Lin
Trigger Level,1.2
Phase Noise Optimization,Fast
Swept If Gain,Low
Input,RF
Attenuation,10
Ref Level Offset,0
Trace Type,Clearwrite
Detector,Average
Trace Name,Trace1
X Axis Units,Hz
Y Axis Units,dBm
DATA
"""
DETECTORS = "Frequency (Hz),Peak (dBm),Quasi-Peak (dBm),AVG (dBm),Margin (dBm)\n1e6,-40,-50,-60,3\n2e6,-40,-50,-60,3\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (SETTINGS + "1e6,-60\n2e6,-60\n", {}),
        ("Res BW (kHz);10\nFrequency (Hz);Level (dBm)\n1e6;-60\n2e6;-60\n", {"rbw": 1e4}),
        ("Frequency (Hz),Level (dBm/Hz)\n1e6,-100\n2e6,-100\n", {}),
        ("frequency_hz,psd_dbm_hz\n1e6,-100\n2e6,-100\n", {"rbw": 9e3}),
        ("1000000, -60\n2000000, -60\n", {"rbw": 1e4, "unit": "dBm", "frequency_unit": "Hz"}),
        ("1,-100\n2,-100\n", {"unit": "dBm/Hz", "frequency_unit": "MHz"}),
        ("Trace1,\nFreq,,Amp,,\n 1000000,Hz, -60.00, dBm,\n 2,MHz, -60.00, dBm,\n", {"rbw": 1e4}),
        ("Frequency (Hz),Peak,Limit (dBuV)\n1e6,46.99,60\n2e6,46.99,60\n", {"rbw": 1e4, "unit": "dBuV"}),
        ("Frequency (Hz),Limit (dBm),Level (dBm)\n1e6,-9,-60\n2e6,-9,-60\n", {"rbw": 1e4}),
        (DETECTORS, {"rbw": 1e4, "trace": "average"}),
        (DETECTORS, {"rbw": 1e4, "trace": "P #3"}),
        (DETECTORS, {"rbw": 1e5, "trace": "QP"}),
    ],
)
def test_a_spectrum_of_minus_100_dbm_in_each_hertz(save, content, options):
    spectrum = read_spectrum(DataFile(save("a.csv", content)), **options)
    assert spectrum.frequency.tolist() == [1e6, 2e6]
    assert 10 * np.log10(spectrum.density) == pytest.approx(-100, abs=1e-3)


def test_a_spectrum_under_headings_of_its_own(save):
    path = save("a.csv", "Bin (MHz),Before,After,Note\n1,-90,-100,x\n2,-90,-100,y\n")
    spectrum = read_spectrum(DataFile(path, naming=Naming({"frequency": "Bin (MHz)", "level": "after"})), unit="dBm/Hz")
    assert (spectrum.frequency.tolist(), spectrum.density) == ([1e6, 2e6], pytest.approx([1e-10] * 2, abs=1e-14))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (SETTINGS + "1e6,-60\n2e6,-60\n", {"rbw": 9e3}, "bandwidth of 10 kHz, not 9 kHz"),
        (SETTINGS + "1e6,-60\n2e6,-60\n", {"unit": "dBuV"}, "not in dBuV"),
        ("Frequency (Hz),Peak,Limit (dBuV)\n1e6,46.99,60\n", {"rbw": 1e4}, '`unit = "dBm"`'),
        (DETECTORS, {"rbw": 1e4}, '`trace = "peak"`, `"quasi-peak"` or `"average"`'),
    ],
)
def test_a_spectrum_that_contradicts_the_netlist_or_leaves_it_open(save, content, options, cause):
    with pytest.raises(PlcError, match=cause):
        read_spectrum(DataFile(save("a.csv", content)), **options)


@pytest.mark.parametrize(
    ("title", "name"), [('"S21 Log Mag"', "S21"), ("Measurement,CH2/CH1", "H"), ("DUT Output Source1,CH3", "H")]
)
def test_what_stands_above_a_table_names_its_trace(read, title, name):
    assert list(read("a.prn", f'{title}\n"Frequency (Hz)","dB",\n1e6,-1,\n2e6,-2,\n', trace="S11")) == [name]


def test_a_second_option_line_is_ignored(read):
    assert read("a.s1p", "# MHz S DB R 50\n# GHz S RI R 75\n2 -3 0\n")["S11"].frequency.tolist() == [2e6]


def test_a_sheet_with_a_misspelt_header_is_not_lost(refusal, tmp_path):
    book = Workbook()
    for sheet, heading in ((book.active, "Frequency (Hz)"), (book.create_sheet("More"), "Frequncy (Hz)")):
        for row in ([heading, "S21 (dB)"], [1, -3], [2, -4]):
            sheet.append(row)
    book.save(tmp_path / "b.xlsx")
    assert 'ignore = ["More"]' in refusal("a.xlsx", (tmp_path / "b.xlsx").read_bytes()).hint


TWO = "Bin centre (MHz),Socket,Gain\n1,X,-3\n2,X,-4\n1,Y,-30\n2,Y,-40\n"
NAMED = 'frequency = "Bin centre (MHz)", s21_db = "Gain"'


@pytest.fixture
def measured(tmp_path):
    def measured(content, arguments, how=check):
        (tmp_path / "a.csv").write_text(content)
        more = f'receiver Y at B : resistor(R = 50 ohm)\nmeasurement m of T -> X : file("a.csv", {arguments})'
        return how(LINE + PORTS + more, tmp_path)

    return measured


def test_rows_that_an_unread_column_tells_apart_are_not_merged(measured):
    (message,) = measured(TWO, f"columns = columns({NAMED})", messages)
    assert message == "the column `Socket` is not read, but nothing else tells row 2 from row 4"
    (found,) = measured(TWO, f'columns = columns({NAMED}, receiver = "Socket")').measurements["m"].data
    assert (found.frequency.tolist(), found.magnitude_db.tolist()) == ([1e6, 2e6], [-3, -4])
    netlist = measured(TWO, f'columns = columns({NAMED}), ignore = ["Socket"]')
    assert (len(netlist.measurements["m"].data[0].frequency), netlist.notes) == (4, ())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ('columns = columns(reciever = "Socket")', "`columns` has no argument `reciever`"),
        ('columns = columns(slot = "Slot no")', "this table has no column `Slot no`"),
        ("columns = columns(slot = Slot)", "a heading is text"),
        ('columns = "Slot"', "this takes `columns`, with a heading for each role"),
        ("fixture = none", "no wiring carries 2000 GHz"),
    ],
)
def test_refusals(measured, arguments, message):
    assert measured("frequency_mhz,s21_db\n2000000,-3\n", arguments, messages) == [message]
