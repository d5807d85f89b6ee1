"""What a step that saw data, or gave a posterior, says of itself in `summary.json`."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from plcdsl.inference.judging.verdict import Verdict

WORST_FIRST = "misfit", "undecided", "fits"


def worst(*verdicts: str | None) -> str | None:
    return next((verdict for verdict in WORST_FIRST if verdict in verdicts), None)


@dataclass(frozen=True)
class Score:
    """How well the draws predict the readings, and how many of each there were."""

    tolerance_db: float
    crps_db: float
    inside_band: float  # the share of the magnitudes
    measurements: tuple[str, ...]
    data: int
    non_finite_draws: int
    truth_rms_db: float | None = None  # of synthetic data


@dataclass(frozen=True)
class Airtime:
    airtime: float  # the median; infinite if a modem is not reached
    probability: float  # of an airtime under 1

    def entries(self) -> dict[str, float | None]:
        return {"airtime": self.airtime if math.isfinite(self.airtime) else None, "probability": self.probability}


@dataclass(frozen=True)
class Deployment:
    best: Airtime
    unaided: Airtime | None  # without its repeaters and filters, if it has any
    scenarios: tuple[str, ...] = ()  # if there are several: all of them, with the worst first
    is_later: bool = False  # Among several scenarios, only the first one's summary describes the placement.
    suffices: bool = False  # the demand is surely met, in all scenarios

    def entries(self) -> dict[str, Any]:
        unaided = {"without_repeaters": self.unaided.entries()} if self.unaided else {}
        return self.best.entries() | unaided | ({"worst_scenario": self.scenarios[0]} if self.scenarios else {})


@dataclass(frozen=True)
class Summary:
    draws: int
    verdict: Verdict | None = None  # with the score, None for a stored posterior without measurements
    score: Score | None = None
    method: str | None = None  # of a fit
    diagnostics: Mapping[str, float | int | str | bool] = field(default_factory=dict)
    posterior: str | None = None  # of a prediction: the step whose draws it used
    changed: bool | None = None  # of a comparison
    deployment: Deployment | None = None
    inherited: str | None = None  # of a stored posterior: the verdict on the data that it was made from

    @property
    def word(self) -> str | None:
        """`fits`, `misfit` or `undecided`. New data do not clear a stored fit that failed on its own."""
        return worst(self.verdict.verdict if self.verdict else None, self.inherited)

    @property
    def fits(self) -> bool | None:
        return None if self.word is None else self.word == "fits"

    def entries(self) -> dict[str, Any]:
        """Flat, by the keys of `summary.json`."""
        entries = {"fits": self.fits} | (asdict(self.verdict) if self.verdict else {}) | {"verdict": self.word}
        if self.score:
            entries |= {key: value for key, value in asdict(self.score).items() if value is not None}
        if self.changed is not None:
            entries["changed"] = self.changed
        if self.deployment:
            entries |= self.deployment.entries()
        if self.method is None:
            return entries | {"posterior": self.posterior, "draws": self.draws}
        return entries | {"method": self.method, "draws": self.draws, "diagnostics": dict(self.diagnostics)}
