"""Where data come from: the methods of `measurement`, a load's `table`, and the `file` of a source of noise."""

import math
from dataclasses import replace

from plcdsl.library.band_plans import BAND_PLANS
from plcdsl.library.methods.links import GAP, NOISE, PSD
from plcdsl.library.methods.records import Method, Option, count, flag, hertz, word
from plcdsl.measurements.traces import FORMATS, FREQUENCY_UNITS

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
)
_SYNTHETIC = (
    Option("truth", "number", "a quantile of every prior, or a draw", "prior", high=1, words={"prior": "prior"}),
    Option("noise", "number", "standard deviation of the noise that is added", 1.0, unit="dB", high=100),
    count("seed", "fixes the truth and the noise", 0, low=0, high=2**53),
    flag("phase", "whether the data have phase", False),
)
_REPORT = (
    Option("path", "path", "a tone map, or a table with `snr_db` or `bits`", required=True),
    replace(word("plan", "the modems' system", *BAND_PLANS, optional=True), required=True),
    replace(PSD, meaning="the senders' power density, if not the plan's", required=False),
    replace(NOISE, meaning="the receivers' own noise density; left out, it is unknown"),
    replace(GAP, meaning="the modems' gap, if not the plan's", default=None),
    word("format", "what `plctone` printed, if its numbers do not tell", "codes", "bits", optional=True),
    _FREQUENCY_UNIT,
)
_SPECTRUM = (
    Option("path", "path", "a trace in dBm or dBµV", required=True),
    hertz("rbw", "the resolution bandwidth that it was taken with"),
    Option("trace", "text", 'which of its traces, such as "P #2"'),
    _FREQUENCY_UNIT,
)
_REFERENCE = Option("reference", "number", "of a reflection, if the file does not say", unit="ohm", positive=True)

_PART = Option("path", "path", "a Touchstone file", required=True)
_NEAR = Option("near", "counts", "the file's ports at the `from` end, in the order of `on`", low=1)
_FAR = Option("far", "counts", "those at the `to` end; a two-port needs neither list", low=1)
_LOADED = replace(_NEAR, meaning="the file's ports, in the order of `on`; left out, all")

SOURCES = (
    Method("load", "touchstone", "A measured load, with a port from each live conductor", (_PART, _LOADED)),
    Method("series", "touchstone", "A measured part, with a port from each live conductor", (_PART, _NEAR, _FAR)),
    Method("load", "table", "A measured impedance across each pair of live conductors", (*_READING, _REFERENCE)),
    Method("noise", "file", "A source with the spectrum that an analyser of 50 Ω read", _SPECTRUM),
    Method("measurement", "file", "Data from an instrument or a table", _FILE),
    Method("measurement", "report", "What modems say of their links", _REPORT),
    Method("measurement", "synthetic", "Data made from a truth, on the sweep", _SYNTHETIC),
)
