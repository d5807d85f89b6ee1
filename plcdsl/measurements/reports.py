"""What a modem says of its channel, as a row for each reading."""

from dataclasses import dataclass, field
from typing import Literal

from plcdsl.core.arrays import Flags, Floats, Ints

AT_MOST, EXACT, AT_LEAST = -1, 0, 1
Reading = Literal["snr", "lqi", "bits", "rate"]


@dataclass(frozen=True, eq=False)
class ModemReport:
    """Without frequencies or carriers, each reading is of the whole band."""

    quantity: Reading
    values: Floats  # NaN where a reading is missing; rates are in bit/s
    bounds: Ints  # whether each is written as only a bound
    lines: Ints
    names: dict[str, list[str]]  # by `transmitter`, `receiver`, `meter` or `phase`, where the file has such a column
    frequency: Floats | None = None
    carrier: Ints | None = None  # as the file numbers them
    is_tone_map: bool = False  # then it counts all carriers from 0
    is_in_db: bool = False  # whether the file says so of its SNRs
    backwards: Flags | None = None  # the readings of a signal from the row's receiver to its transmitter
    phase_diff: Floats | None = None  # of the mains at the two ends, in steps of 60°; NaN where it is missing
    unread: dict[str, set[str]] = field(default_factory=dict)  # the cells of the other columns, by heading
