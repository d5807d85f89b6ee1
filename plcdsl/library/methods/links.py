"""The methods of `link` and `deploy`: evenly spaced carriers, and the band plans of real modems."""

from dataclasses import dataclass, field, replace
from typing import Annotated

from plcdsl.core.expressions import Expr
from plcdsl.library.band_plans import BAND_PLANS, BANDS, BandPlan, indoor_best, indoor_worst
from plcdsl.library.methods.records import Method, Option, StepOptions, count, hertz


def _level(name: str, meaning: str) -> Option:
    return Option(name, "spectrum", meaning, required=True, unit="dBm/Hz", low=-400, high=100)


PSD = _level("psd", "the source's available power density")
NOISE = replace(
    _level("noise", "the receiver's own noise density, which only modems' reports can stand in for"),
    required=False,
    words={"indoor_best": indoor_best, "indoor_worst": indoor_worst, "best": indoor_best, "worst": indoor_worst},
)
GAP = Option("gap", "number", "how far the modem stays from Shannon's bound", 0.0, unit="dB", high=100)
_MAX_BITS = count("max_bits", "the most on one carrier", high=2**53)
DEMAND = (
    Option("demand", "number", "what each modem sends to the gateway", required=True, unit="bit/s", positive=True),
    count("repeaters", "the most new modems to place", 0, low=0, high=20),
    Option("at", "names", "the nodes that may take a repeater, or else all outlets"),
    count("filters", "the most filters to place", 0, low=0, high=20),
    Option("filter", "model", "the series element that serves as a filter", "choke(L = 100 uH)"),
    Option("before", "names", "the loads that may get a filter, or else all"),
)


@dataclass(frozen=True)
class Ofdm(StepOptions):
    start: Annotated[float, hertz("start", "the lowest frequency")]
    stop: Annotated[float, hertz("stop", "the highest frequency")]
    spacing: Annotated[float, hertz("spacing", "between carriers")]
    psd: Annotated[Expr, PSD]
    noise: Annotated[Expr | None, NOISE]
    gap: Annotated[float, GAP]
    max_bits: Annotated[int | None, _MAX_BITS]


@dataclass(frozen=True)
class Preset(StepOptions):
    """Of a band plan, which gives the carriers and some defaults."""

    psd: Expr
    noise: Expr | None
    gap: float
    max_bits: int
    channel: int | None = field(default=None, kw_only=True)  # of the systems that have several
    band: int | None = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Demand:
    """What `deploy` adds to a method of `link`."""

    demand: float
    repeaters: int
    at: tuple[str, ...]
    filters: int
    filter: str  # as it is written
    before: tuple[str, ...]


@dataclass(frozen=True)
class DeployedOfdm(Ofdm, Demand):
    pass


@dataclass(frozen=True)
class DeployedPreset(Preset, Demand):
    pass


def _deployed(method: Method) -> Method:
    record = DeployedOfdm if method.record is Ofdm else DeployedPreset
    return replace(method, statement="deploy", options=(*method.options, *DEMAND), record=record)


def band_options(name: str) -> tuple[Option, ...]:
    """The one that picks a band, if the system has several."""
    if name not in BANDS:
        return ()
    argument, plans = BANDS[name]
    return (count(argument, f"from {min(plans)} to {max(plans)}", min(plans), low=min(plans), high=max(plans)),)


def _preset(name: str, plan: BandPlan) -> Method:
    psd = replace(PSD, default=plan.psd, required=plan.psd is None)
    gap = replace(GAP, default=float(plan.gap_db))
    max_bits = replace(
        _MAX_BITS, meaning="the most on one carrier, if below the standard's", default=plan.loading.constellations[-1]
    )
    return Method("link", name, plan.summary, (psd, NOISE, gap, max_bits, *band_options(name)), Preset)


LINKS = (
    Method.of_step("link", "ofdm", "Evenly spaced carriers", Ofdm),
    *(_preset(name, plan) for name, plan in BAND_PLANS.items()),
)
DEPLOYMENTS = tuple(map(_deployed, LINKS))
