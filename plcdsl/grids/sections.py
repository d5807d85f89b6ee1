"""A line's cross-section and metal, from what a model for 50 or 60 Hz says of it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plcdsl.grids.records import LineType

COPPER, ALUMINIUM = 1 / 58e6, 1 / 35.5e6  # ohm metres
# What a stated resistance and cross-section may come to, from cold copper to warm, stranded aluminium.
PLAUSIBLE = 14e-9, 42e-9
SQUARE_INCH = 645.16e-6
LEAST_ALUMINIUM = 25e-6  # m2: a thinner core of unknown metal is taken to be copper
USUAL_AREA = 95e-6  # m2, if nothing tells
LARGEST_AREA = 1000e-6  # m2
# The insulation's thickness by cross-section, as the presets in `plcdsl/cables.plc` have it.
_AREAS_MM2, _INSULATION_MM = (1.5, 2.5, 6, 16, 50, 95, 150, 240), (0.6, 0.7, 0.8, 1.0, 1.4, 1.6, 1.8, 2.2)


@dataclass(frozen=True)
class Section:
    area: float
    is_copper: bool
    source: str  # a sentence on how these were found

    @property
    def spacing(self) -> float:
        """Of insulated cores that touch."""
        return 2 * math.sqrt(self.area / math.pi) + 2e-3 * float(np.interp(1e6 * self.area, _AREAS_MM2, _INSULATION_MM))


def section_of(kind: LineType) -> Section:
    """A number in the type's name counts as its cross-section only if it suits the resistance, or follows an `x`."""
    ohms = kind.resistance if kind.resistance > 0 else math.nan
    stated = [(kind.area, "The file states the cross-section")] if kind.area else []
    named = [(area, "The cross-section is from the name") for area in _in_name(kind.name, ohms)]
    for area, source in (*stated, *named):
        if math.isnan(ohms):
            return Section(area, area < LEAST_ALUMINIUM, f"{source}, and the metal is a guess.")
        is_copper = ohms * area < math.sqrt(COPPER * ALUMINIUM) * 1.1  # a stated resistance is mostly that when warm
        return Section(area, is_copper, f"{source}, and the metal is a guess from {1e3 * ohms:.3g} ohm/km.")
    if not ALUMINIUM / ohms <= LARGEST_AREA:
        return Section(USUAL_AREA, False, "The file tells no usable cross-section or resistance, so all is a guess.")
    is_copper = ALUMINIUM / ohms < LEAST_ALUMINIUM
    area = (COPPER if is_copper else ALUMINIUM) / ohms
    return Section(area, is_copper, f"The cross-section and the metal are guesses from {1e3 * ohms:.3g} ohm/km.")


def _in_name(name: str, ohms: float) -> Iterator[float]:
    """As in `NAYY 4x150`, `4c_70` or `48-AL1/8-ST1A`. A fraction, as in `4c_.35`, may be in square inches."""
    for times, digits in re.findall(r"(\d\s*[x×]\s*)?(\d*[.,]?\d+)(?!\d|\s*[x×]\s*\d)", name.casefold()):
        number = float(digits.replace(",", "."))
        for area in (number * 1e-6, *([number * SQUARE_INCH] if number < 1 else [])):
            if 0 < area <= LARGEST_AREA and (PLAUSIBLE[0] <= ohms * area <= PLAUSIBLE[1] or (times and number >= 1)):
                yield area
