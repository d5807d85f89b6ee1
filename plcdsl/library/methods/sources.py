"""Where data come from: the methods of `measurement`, a load's `table`, and the `file` of a source of noise."""

import math
from dataclasses import replace

from plcdsl.library.band_plans import BAND_PLANS, BANDS
from plcdsl.library.methods.links import GAP, NOISE, PSD, band_options
from plcdsl.library.methods.records import Method, Option, count, flag, hertz, word
from plcdsl.measurements import report_tables, traces
from plcdsl.measurements.traces import FORMATS, FREQUENCY_UNITS, LEVEL_UNITS


def _naming(*roles: str) -> tuple[Option, Option]:
    return (
        Option("columns", "columns", f'its own headings, as in `columns({roles[0]} = "...")`', roles=roles),
        Option("ignore", "texts", "the headings of columns, and the sheets, that do not count"),
    )


_FREQUENCY_UNIT = word(
    "frequency_unit", "the unit of its frequencies, if it does not say", *FREQUENCY_UNITS, optional=True
)
_READING = (
    Option("path", "path", "a table, a Touchstone file or an analyser's export", required=True),
    Option("trace", "text", 'which of its traces, such as "S21"'),
    word("format", "what its numbers are, if it does not say", *FORMATS, optional=True),
    _FREQUENCY_UNIT,
    Option("phase_file", "path", "a second export that holds the phase"),
)
_FILE = (
    *_READING,
    Option("start", "number", "leaves out lower frequencies", unit="Hz"),
    Option("stop", "number", "leaves out higher frequencies", unit="Hz", positive=True),
    flag("phase", "whether to fit the phase, where the file has it", True),
    Option("floor", "number", "readings below this are only the instrument's noise", unit="dB", low=-math.inf),
    Option("gain", "uncertain", "of couplers and leads", unit="dB", low=-300, high=300),
    Option("delay", "uncertain", "of couplers and leads", unit="s", low=-math.inf),
    Option(
        "fixture",
        "path",
        "the S-parameters of the coupler at each end; left out, there may be a coupler",
        words={"coupler": "coupler", "none": "none"},
    ),
    *_naming(*traces.ROLES),
)
_FOLDER = (
    Option("path", "path", "a folder of sweeps, such as `A_B.s2p` and `A.s1p`", required=True, folder=True),
    Option("date", "text", 'the day of the visit, as in "2027-03-01"'),
    *(option for option in _FILE if option.name not in ("path", "phase_file")),
)
_SYNTHETIC = (
    Option("truth", "number", "a quantile of every prior, or a draw", "prior", high=1, words={"prior": "prior"}),
    Option("noise", "number", "standard deviation of the noise that is added", 1.0, unit="dB", high=100),
    count("seed", "fixes the truth and the noise", 0, low=0, high=2**53),
    flag("phase", "whether the data have phase", False),
)
_REPORT = (
    Option("path", "path", "a tone map, a list of rates, or a table", required=True),
    replace(
        word("plan", "the modems' system", *BAND_PLANS, optional=True),
        required=True,
        calls={name: Method("plan", name, BAND_PLANS[name].summary, band_options(name)) for name in BANDS},
    ),
    replace(PSD, meaning="the senders' power density, if not the plan's", required=False),
    replace(NOISE, meaning="the receivers' own noise density; left out, it is unknown"),
    replace(GAP, meaning="the modems' gap, if not the plan's", default=None),
    word("format", "what `plctone` printed, if its numbers do not tell", "codes", "bits", optional=True),
    _FREQUENCY_UNIT,
    word("snr", "whether its SNRs are decibels or PRIME's index", "db", "index", optional=True),
    word("rates", "whether its rates count the data's bits or the code's too", "coded", "raw"),
    *_naming(*report_tables.ROLES),
)
_SPECTRUM = (
    Option("path", "path", "a trace in dBm, dBµV or dBm/Hz", required=True),
    replace(hertz("rbw", "the resolution bandwidth, if it states none and is no density"), required=False),
    Option("trace", "text", 'which of its traces, such as "P #2" or "average"'),
    _FREQUENCY_UNIT,
    word("unit", "that of its levels, if it does not say", *LEVEL_UNITS, optional=True),
    *_naming("frequency", "level"),
)
_REFERENCE = Option("reference", "number", "of a reflection, if the file does not say", unit="ohm", positive=True)

_PART = Option("path", "path", "a Touchstone file", required=True)
_NEAR = Option("near", "counts", "the file's ports at the `from` end, in the order of `on`", low=1)
_FAR = Option("far", "counts", "those at the `to` end; a two-port needs neither list", low=1)
_LOADED = replace(_NEAR, meaning="the file's ports, in the order of `on`; left out, all")

SOURCES = (
    Method("load", "touchstone", "A measured load, with a port from each live conductor", (_PART, _LOADED)),
    Method("series", "touchstone", "A measured part, with a port from each live conductor", (_PART, _NEAR, _FAR)),
    Method(
        "load",
        "table",
        "A measured impedance across each pair of live conductors",
        (*_READING, _REFERENCE, *_naming("frequency")),
    ),
    Method("noise", "file", "A source with the spectrum that an analyser of 50 Ω read", _SPECTRUM),
    Method("measurement", "file", "Data from an instrument or a table", _FILE),
    Method("measurement", "report", "What modems say of their links", _REPORT),
    Method("measurement", "synthetic", "Data made from a truth, on the sweep", _SYNTHETIC),
    Method("survey", "folder", "A measurement for each file, between the ports that its name gives", _FOLDER),
)
