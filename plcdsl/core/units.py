"""Units: how a netlist spells them, and which of them an argument accepts."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pint import UnitRegistry

_PREFIXES = {"f": -15, "p": -12, "n": -9, "u": -6, "m": -3, "c": -2, "k": 3, "M": 6, "G": 9, "T": 12}
_BASES = ("m", "s", "V", "A", "dB")
_PREFIXED = {
    **{name: f"[{name}]" for name in ("m", "s", "V", "A", "rad", "Hz", "bit")},
    "bps": "bit / s",
    **{"ohm": "V / A", "S": "A / V", "W": "V * A", "F": "A * s / V", "H": "V * s / A"},
}
_UNPREFIXED = {
    **{"dB": "[dB]", "deg": "0.017453292519943295769 * rad", "percent": "0.01"},
    **{"ft": "0.3048 * m", "inch": "0.0254 * m", "yd": "3 * ft", "mil": "0.001 * inch", "kft": "1000 * ft"},
}
_FACTOR = re.compile(rf"((?:[{''.join(_PREFIXES)}]?(?:{'|'.join(_PREFIXED)}))|{'|'.join(_UNPREFIXED)})([23]?)")
_LOOKALIKES = str.maketrans({"µ": "u", "μ": "u", "\u03a9": "ohm", "\u2126": "ohm", "²": "2", "³": "3"})
_ALIASES = {"%": "percent", "°": "deg", "in": "inch"}


@dataclass(frozen=True, slots=True)
class Unit:
    """The powers of m, s, V, A and dB, and a `sense` that tells units of one dimension apart. Arithmetic drops it."""

    powers: tuple[float, ...] = (0,) * len(_BASES)
    sense: str = ""  # `Hz`, `rad/s` or `bit/s`; `rad`, `plain`, `%` or `condition`; `dB` or `dBm/Hz`

    def __mul__(self, other: Unit) -> Unit:
        return Unit(tuple(mine + theirs for mine, theirs in zip(self.powers, other.powers, strict=True)))

    def __pow__(self, exponent: float) -> Unit:
        return Unit(tuple(round(power * exponent, 9) for power in self.powers))

    @property
    def bare(self) -> Unit:
        return Unit(self.powers)

    def fits(self, wanted: Unit) -> bool:
        senses = {self.sense, wanted.sense} - {""}
        return self.powers == wanted.powers and (len(senses) < 2 or senses <= {"plain", "%", "condition"})

    @property
    def symbol(self) -> str:
        """As tables show it, in SI; empty for a plain number."""
        return _named(self)[0]

    @property
    def noun(self) -> str:
        return _named(self)[1]

    def spell(self, value: float) -> str:
        """Text that a netlist reads back as exactly this value, in this unit."""
        digits = repr(float(value)).removesuffix(".0")
        if self.symbol in _NOUNS and (self.sense or self.symbol not in ("", "dB")):
            return f"{digits} {self.symbol}".rstrip()
        factors = [f"(1 {base})^{power:g}" for base, power in zip(_BASES, self.powers, strict=True) if power]
        return " * ".join([digits, *(factors or ["1"])])


_NOUNS = {
    "": "a plain number",
    "m": "a length",
    "m2": "an area",
    "s": "a time",
    "Hz": "a frequency",
    "rad/s": "an angular frequency",
    "bit/s": "a data rate",
    "rad": "an angle",
    "ohm": "an impedance",
    "S": "an admittance",
    "F": "a capacitance",
    "H": "an inductance",
    "V": "a voltage",
    "A": "a current",
    "W": "a power",
    "dB": "a ratio in dB",
    "dBm/Hz": "a level in dBm/Hz",
    "S/m": "a conductance per length",
    "ohm/m": "an impedance per length",
    "H/m": "an inductance per length",
    "F/m": "a capacitance per length",
    "m/s": "a speed",
    "dB/m": "a loss per length",
}
NUMBER = Unit()
CONDITION = Unit(sense="condition")


@cache
def read_unit(text: str) -> tuple[Unit, Decimal] | None:
    """A unit as it follows a number, and its size in SI; or None if there is no such unit."""
    if text in ("", "dBm/Hz"):
        return Unit((0, 0, 0, 0, 1), text) if text else Unit(sense="plain"), Decimal(1)
    factors = [_FACTOR.fullmatch(_ALIASES.get(part, part)) for part in text.translate(_LOOKALIKES).split("/")]
    if len(factors) > len(_BASES) or not all(factors):
        return None
    spelled = " / ".join(f"{factor[1]} ** {factor[2] or 1}" for factor in factors if factor)
    size, roots = _registry().get_root_units(spelled)
    found = {name.strip("[]"): int(str(power)) for name, power in roots.dimensionality.items()}
    without_hertz = found | {"s": found.get("s", 0) - found.get("Hz", 0)}
    powers = tuple(without_hertz.get(base, 0) for base in _BASES)
    senses = {"Hz": {"Hz": 1}, "rad/s": {"rad": 1, "s": -1}, "rad": {"rad": 1}, "dB": {"dB": 1}}
    senses |= {"bit/s": {"bit": 1, "s": -1}, "bit": {"bit": 1}}
    sense = "%" if text == "%" else next((name for name, own in senses.items() if own == found), "")
    return Unit(powers, sense), Decimal(str(size))


def si(symbol: str) -> Unit:
    """The unit of one of the SI symbols that models declare."""
    known = read_unit(symbol)
    assert known is not None, symbol
    return known[0]


def spellings() -> list[str]:
    """The units that a misspelt one may stand for. Where two differ in case alone, the likelier comes later."""
    prefixed = [prefix + name for name in _PREFIXED for prefix in ("p", "n", "u", "M", "m", "k", "")]
    return [
        *prefixed,
        "MHz",
        "GHz",
        "Mohm",
        "Mrad/s",
        "kbit/s",
        "Mbit/s",
        "mm2",
        "cm",
        "deg",
        "ft",
        "ms",
        "us",
        "ns",
        *_NOUNS,
    ]


@cache
def _named(unit: Unit) -> tuple[str, str]:
    if unit.powers == si("Hz").powers and not unit.sense:
        return "1/s", "a rate"
    for symbol, noun in _NOUNS.items():
        if unit.fits(si(symbol)):
            return symbol, noun
    powers = zip(_BASES, unit.powers, strict=True)
    symbol = "*".join(base if power == 1 else f"{base}^{power:g}" for base, power in powers if power)
    return symbol, f"a value in {symbol}"


@cache
def _registry() -> UnitRegistry[Decimal]:
    """Only the units above, which loads far quicker than pint's own. Hz, rad and bit have dimensions of their own."""
    from pint import UnitRegistry

    registry: UnitRegistry[Decimal] = UnitRegistry(None, non_int_type=Decimal)
    for prefix, exponent in _PREFIXES.items():
        registry.define(f"{prefix}- = 1e{exponent}")
    for name, definition in (_PREFIXED | _UNPREFIXED).items():
        registry.define(f"{name} = {definition}")
    return registry
