"""What a column's heading says: `magnitude_db`, `S21(REAL)`, `db:Trc1_S21`, `Trace 1: Impedance: Phase (°)`."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

LABELS = ("transmitter", "receiver", "quantity")
INDICES = ("output", "input", "slot")
PHASES = ("degrees", "radians", "phase")
PARTS = ("real", "imaginary")
UNSAID = ("", "magnitude")
# What turns each unit of level into dBm. A voltage is that across 50 ohm, where 1 mW is 106.99 dBµV.
LEVELS = {"dbm": 0.0, "dbuv": -106.9897, "dbmv": -46.9897, "dbv": 13.0103, "dbmhz": 0.0}
DENSITY = "dbmhz"  # the level within one hertz

_FREQUENCY = {"f", "freq", "frequency", "frequencies", "frequenz", "fréquence", "frecuencia", "stimulus"}
_HERTZ = {"hz", "khz", "mhz", "ghz"}
# A receiver prints these beside what it measured, in the same unit.
_LIMITS = {"limit", "limits", "lim", "margin", "mask", "threshold", "correction", "corr", "transducer", "delta"}
_DETECTORS = {
    "quasi-peak": r"quasi ?peak|qpk?",
    "peak": r"(max ?)?peak|pk",
    "average": r"c?average|c?avg?",
    "rms": r"rms",
}
_ANGLES = {"theta", "θ", "θz", "phi", "φ"}
_LOSSES = {"loss", "attenuation", "rl", "il"}
_RESISTANCES, _REACTANCES = {"r", "rs", "resistance"}, {"x", "xs", "reactance"}
# The first form with a word in the heading holds. `magnitude` and `phase` are those without a unit.
_FORMS = {
    "real": {"re", "real", *_RESISTANCES},
    "imaginary": {"im", "imag", "imaginary", *_REACTANCES},
    "radians": {"rad", "radians"},
    "degrees": {"deg", "degree", "degrees", "ang"},
    "phase": {"phase", "angle", "arg", *_ANGLES},
    "loss": _LOSSES,
    "db": {"db", "log", "logmag", "mlog"},
    "linear": {"lin", "linear", "linmag", "mlin", "ohm", "ohms"},
    "magnitude": {"mag", "magnitude", "abs", "amplitude"},
}
_NAMES = {
    **dict.fromkeys(("h", "voltageratio"), "H"),
    **dict.fromkeys(("z", "impedance", "θz", "ohm", "ohms", *_RESISTANCES, *_REACTANCES), "Z"),
    **dict.fromkeys(("reflection", "returnloss", "rl"), "S11"),
    **dict.fromkeys(("insertionloss", "il"), "S21"),
}
_INDIRECT = {"voltageratio", *_ANGLES, *_LOSSES, *_RESISTANCES, *_REACTANCES, *LEVELS}
_FILLER = re.compile(
    r"(trace|trc|tr|ch|mem|memory)?\d*|channel[a-d\d]?|formatted|data|in|gain|transmission|unwrapped|u"
)
_PREFIXED = re.compile(r"\s*(re|im|db|mag|ang):", re.IGNORECASE)  # the user names the trace that follows
_UNITS = _HERTZ.union(["kilo"], LEVELS, *_FORMS.values())
_OTHER_MAGNITUDES = {"dbua", "swr", "vswr", "gamma", "γ", "rho", "ρ", "v", "voltage", "current", "y", "gain", *LEVELS}
# Phrases and signs, as the words that stand for them.
_PHRASES = {
    r"°": " deg ",
    r"\bk ?(ω|ohm)": " kilo ohm ",
    r"ω": " ohm ",
    r"\bs[(\[]([1-9]), ?([1-9])[)\]]": r"s\1\2",
    r"\bz(mag|real|imag)\b": r"z \1",
    r"\bd b": "db",
    r"db ?μ": "dbu",
    r"dbm ?(/|per|_) ?_?hz|dbm_per_hz": DENSITY,
    r"\b(re|im)(s\d\d|z)\b": r"\1 \2",
    r"\|([^|]*)\|": r" abs \1 ",
    r"(?<=magnitude) ?\(x\)": " lin ",
    r"return[ _-]?loss": "returnloss loss",
    r"(insertion|transmission)[ _-]?loss": "insertionloss loss",
    r"\b(?:channel|ch)[ _]?([a-d\d])(?![^\W_])": r"channel\1",
    r"\b(sa )?(clear.?write|(max|min).?hold)\b": " formatted ",  # the modes of a trace
    r"\btrace [a-f]\b": "trace",
    r"^(s\d\d)\(v\w*\)": r"\1",  # a simulator names the source
    r"^v\([^()]*\)( ?/ ?v\([^()]*\))?": " voltageratio ",  # a simulator's source gives 1 V
    r"^(math )?\(?([a-d]|channel.|v_?out|v\d) ?/ ?([a-d]|channel.|v_?in|v\d)\b\)?": " voltageratio ",
}


@dataclass(frozen=True)
class Heading:
    # `frequency`, `data`, one of `LABELS` or `INDICES`, or for a column that is not read: `foreign` if it is a
    # magnitude, to which a phase may belong, and else empty
    role: str
    form: str = ""  # of data, a key of `_FORMS` or `LEVELS`; of frequency, the unit; empty if unsaid
    name: str = ""  # of data, as in `Trace`
    channel: str = ""  # the input of the instrument
    indirect: bool = False  # a loss, a level, a voltage or a mere symbol, which yields to a parameter that is named
    gain: bool = False  # whether it says that it is a transmission of some kind
    scale: float = 1.0  # from a minus sign or from kΩ

    @property
    def is_magnitude(self) -> bool:
        return self.role == "data" and self.form not in (*PHASES, *PARTS)


def words_of(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text.replace("º", "°")).casefold().strip()
    for phrase, words in _PHRASES.items():
        plain = re.sub(phrase, words, plain)
    return re.findall(r"[^\W_]+", plain)


def is_unit(text: str) -> bool:
    return _UNITS.issuperset(words_of(text))


def is_hertz(text: str) -> bool:
    return not _HERTZ.isdisjoint(words_of(text)) and is_unit(text)


def form_of(text: str) -> str:
    """The form that any text names, whatever else it says."""
    words = words_of(text)
    return next((form for form, signs in _FORMS.items() if signs.intersection(words)), "")


def is_limit(text: str) -> bool:
    return not _LIMITS.isdisjoint(words_of(text))


def detector_of(text: str) -> str:
    """Empty if the text names none."""
    words = " ".join(words_of(text))
    return next((name for name, signs in _DETECTORS.items() if re.search(rf"\b({signs})\b", words)), "")


def level_name(form: str) -> str:
    return "PSD" if form == DENSITY else "P"


def with_unit(title: str, unit: str) -> str:
    """A heading with the unit from the row below it, if it needs one and this one suits it."""
    heading, joined = read_heading(title), f"{title} ({unit.strip()})"
    needed = heading.form in (*UNSAID, "phase") and unit.strip()
    suits = (heading.role == "frequency") == (read_heading(joined).role == "frequency")
    return joined if needed and suits and heading.role not in LABELS + INDICES else title


@lru_cache(maxsize=1024)
def read_heading(text: str) -> Heading:
    words = words_of(text)
    if len(words) == 1 and words[0] in LABELS + INDICES:
        return Heading(words[0])
    if _FREQUENCY.intersection(words) and (_FREQUENCY | _HERTZ | {"in"}).issuperset(words):
        return Heading("frequency", next((word for word in words if word in _HERTZ), ""))
    if heading := _level(words) or _data(text, words):
        sign = -1 if text.lstrip().startswith(("-", "−")) else 1
        memory = any(re.fullmatch(r"mem(ory)?\d*", word) for word in words)
        return replace(
            heading,
            name=heading.name + " memory" if memory else heading.name,
            channel=next((word.removeprefix("channel") for word in words if word.startswith("channel")), ""),
            indirect=not (_INDIRECT.isdisjoint(words) or _PREFIXED.match(text)),
            gain="gain" in words or "transmission" in words,
            scale=sign * (1e3 if "kilo" in words else 1.0),
        )
    form = form_of(text)
    has_size = (form != "" or not _OTHER_MAGNITUDES.isdisjoint(words)) and "vpp" not in words  # that is the drive
    return Heading("foreign" if has_size and form not in (*PHASES, *PARTS) else "")


def _level(words: list[str]) -> Heading | None:
    """A power or a voltage, under any name. The unit comes last, unlike in dBµV/m."""
    if not words or words[-1] not in LEVELS or "math" in words or not _LIMITS.isdisjoint(words):
        return None
    return Heading("data", "db", "H") if "voltageratio" in words else Heading("data", words[-1], level_name(words[-1]))


def _data(text: str, words: list[str]) -> Heading | None:
    """A word that is not understood makes the column an extra one, such as `lower_db` or `true_s21_db`."""
    names = [word.upper() for word in words if re.fullmatch(r"s[1-9][1-9]", word)]
    names += [_NAMES[word] for word in words if word in _NAMES]
    form = form_of(text)
    if _PREFIXED.match(text):
        form, names = form_of(text.partition(":")[0]), [name for name in names if name[0] == "S"][-1:] or names[-1:]
    elif not all(
        word in _UNITS or word in _NAMES or word.upper() in names or _FILLER.fullmatch(word) for word in words
    ):
        return None
    name = names[0] if names else ""
    mixed = len(set(names)) > 1 or not LEVELS.keys().isdisjoint(words)
    signless = form == "imaginary" and "abs" in words
    henries = name == "H" and len(words) > 1 and words[-1] == "h"
    formula = re.search(r"[*^×] ?\w|^1 ?/", text)
    if mixed or formula or signless or henries or not (name or form or "formatted" in words):
        return None
    if form == "magnitude" and (name == "Z" or re.search(r"^\s*mag:|\(mag\)", text, re.IGNORECASE)):
        form = "linear"
    if name == "Z" and (primes := re.search(r"z(''|\"|″|'|′)", text, re.IGNORECASE)):
        form = "real" if primes[1] in "'′" else "imaginary"
    if re.fullmatch(r"\s*magnitude[_ -]?db\s*", text, re.IGNORECASE):
        name = "H"
    return Heading("data", form, name)
