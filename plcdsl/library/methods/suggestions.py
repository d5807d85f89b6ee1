"""The method of `suggest`."""

from dataclasses import dataclass
from typing import Annotated

from plcdsl.library.methods.records import Method, Option, StepOptions, count


@dataclass(frozen=True)
class Sweeps(StepOptions):
    count: Annotated[int, count("count", "of the sweeps", 3, high=20)]
    reach: Annotated[float | None, Option("reach", "number", "the most wiring between a sweep's two ends", unit="m")]


SUGGESTIONS = (Method.of_step("suggest", "sweeps", "Pairs of analyser ports, chosen as a set", Sweeps),)
