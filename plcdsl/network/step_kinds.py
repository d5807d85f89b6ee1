"""What sets each kind of step apart, for the stages that treat all steps alike."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class StepKind:
    relation: Literal["", "using", "against"] = ""  # the word before its measurements; `using` defaults to all
    scenarios: Literal["", "apart", "together"] = ""  # how it takes several: not at all, in a run for each, or in one
    sweeps: bool = False  # it may give a `param` each of some values
    evaluates: bool = False  # without measurements, it needs channels to work on
    fits: bool = False  # it gives a belief, on which later steps rest
    stores: bool = False  # that belief is written out
    scores: bool = False  # it writes its channels' curves, and sets them beside any measurements
    rates: bool = False  # it works on a modem's carriers, in place of the sweep
    drawless: bool = False  # it starts from the nominal values, whatever was fitted
    follows: bool = False  # it sets surveys against one another, and has no channels or scenario of its own
    files: tuple[str, ...] = ()  # that it is sure to write

    @property
    def clauses(self) -> tuple[str, ...]:
        """The words that may follow its name."""
        words = *(() if self.follows else ("of", "during")), self.relation, "for" if self.sweeps else ""
        return tuple(filter(None, words))


_FITTED = "parameters.csv", "calibrated.plc", "posterior.nc"
STEP_KINDS = {
    "simulate": StepKind(scenarios="apart", sweeps=True, evaluates=True, scores=True, drawless=True),
    "sensitivity": StepKind("using", evaluates=True, drawless=True, files=("sensitivity.csv",)),
    "calibrate": StepKind("using", fits=True, stores=True, scores=True, files=_FITTED),
    "search": StepKind("using", fits=True),
    "discover": StepKind(
        "using", fits=True, stores=True, scores=True, files=(*_FITTED, "findings.csv", "discovered.plc")
    ),
    "compare": StepKind("using", follows=True, files=("changes.csv",)),
    "track": StepKind("using", follows=True, files=("changes.csv", "trend.csv")),
    "predict": StepKind("against", scenarios="apart", sweeps=True, evaluates=True, scores=True),
    "link": StepKind(scenarios="apart", sweeps=True, evaluates=True, rates=True, files=("link.csv", "carriers.csv")),
    "deploy": StepKind(scenarios="together", evaluates=True, rates=True, files=("routes.csv", "repeaters.csv")),
    "suggest": StepKind(scenarios="apart", evaluates=True, files=("suggestions.csv",)),
}
