"""`report(...)`: what modems say of their links, with the unknown noise at their receivers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from plcdsl.core.arrays import Floats, Ints, evenly
from plcdsl.core.errors import refuse
from plcdsl.core.expressions import Expr, constant
from plcdsl.core.priors import Gaussian
from plcdsl.core.space import Space
from plcdsl.core.spelling import listed
from plcdsl.core.units import si
from plcdsl.library.band_plans import BandPlan, band_plan
from plcdsl.library.conductors import phases_among
from plcdsl.library.rate_curve import RateCurve
from plcdsl.library.receiver_noise import OWN_DB, RIPPLE_DB, TERMS, USUAL_PSD, ReceiverNoise, shared_priors
from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.report_reader import read_report
from plcdsl.measurements.reports import AT_MOST, ModemReport
from plcdsl.network.data.report_links import Link, Ports, rows_by_link
from plcdsl.network.data.report_phases import Differential, settled_choices
from plcdsl.network.data.reported import Ratios, Scale, ratios_by_link
from plcdsl.network.experiments.links import check_indoor_noise
from plcdsl.network.names.labels import Label
from plcdsl.network.records import Levels, Network, Readings
from plcdsl.network.values.evaluation import Values
from plcdsl.network.values.options import Chosen

BAND_POINTS = 72  # carriers that a mean over the band is taken on
SILENT_POINTS = 12  # carriers for a silent meter: few, since its silence is a single observation


@dataclass(frozen=True)
class Reports:
    """All reports on one plan share their receivers' noise."""

    values: Values
    learnt: dict[tuple[str, bool], ReceiverNoise] = field(default_factory=dict)
    differentials: list[tuple[DataFile, list[Differential]]] = field(default_factory=list)

    def read(self, chosen: Chosen, network: Network, ports: Ports) -> tuple[Readings, ...]:
        given = dict(chosen.options)
        (name, plan), file = _plan(given["plan"]), chosen.file(given, self.values.report.notes)
        check_indoor_noise(chosen, plan.carriers)
        psd, gap_db = given.get("psd", plan.psd), given.get("gap", plan.gap_db)
        if psd is None and ("noise" in given or network.sources):
            message = f"{plan.summary} has no one `psd`, which a stated noise or a source of noise needs"
            raise refuse(message, chosen.places["plan"].span, "add the modems' `psd = ...`")
        report = read_report(file, given.get("format"), given.get("frequency_unit"))
        rows = rows_by_link(file, report, network, ports)
        links = ratios_by_link(file, report, Scale(plan, gap_db, given.get("snr"), given["rates"] == "raw"), rows)
        if silent := [" -> ".join(link[:2]) for link, ratios in links.items() if ratios is None]:
            message = f"has no reading of {listed(silent)}, which therefore counts as out of reach"
            file.note(message, "leave out a modem that was off or not asked")
        if report.phase_diff is not None:
            self.differentials.append((file, _differentials(file, report, report.phase_diff, rows, network)))
        curve = RateCurve.of(plan, gap_db) if report.quantity == "rate" else None

        def readings(link: Link, ratios: Ratios) -> Readings:
            noise = given.get("noise") or self._noise(name, plan.carriers, psd is None, link.receiver)
            lines = _lines(file, link, network, plan)
            levels = Levels(psd or constant(USUAL_PSD), noise, 0.0 if "noise" in given else RIPPLE_DB, lines=lines)
            return _readings(link, ratios, levels, plan.carriers, curve)

        return tuple(readings(link, ratios or _silence(plan, gap_db)) for link, ratios in links.items())

    def phases(self, conductors: Iterable[str], space: Space) -> Mapping[str, str]:
        """The options that the phase differentials of all reports settle."""
        if not self.differentials:
            return {}
        file, phases = self.differentials[0][0], phases_among(conductors)
        if len(phases) != 3:
            file.note("has `phase_diff`, which is not read without three phases", "declare them in `conductors`")
            return {}
        everything = [differential for _, own in self.differentials for differential in own]
        settled, misses, has_rotation = settled_choices(everything, phases, space)
        if misses:
            message = f"has a `phase_diff` that the netlist or other rows contradict, on {misses:,} of the links"
            file.note(message, "check the phases that the netlist states")
        if settled and not has_rotation:
            message = f"is taken to count `phase_diff` from {phases[0]} towards {phases[1]}, as no phase shows it"
            file.note(message, "state the phase of one meter that is not on the concentrator's")
        return settled

    def _noise(self, plan: str, carriers: Floats, is_relative: bool, receiver: str) -> Expr:
        label = Label(f"{plan}_{'relative_' if is_relative else ''}noise", (-2,))
        if (plan, is_relative) not in self.learnt:
            band = float(carriers[0]), float(carriers[-1])
            shared = self._unknowns(label, shared_priors(band), "dBm/Hz")
            self.learnt[plan, is_relative] = ReceiverNoise(band, shared, {}, is_relative)
        noise = self.learnt[plan, is_relative]
        if receiver not in noise.own:
            priors = [Gaussian(0.0, spread) for spread in OWN_DB]
            own = self._unknowns(label.child(f"at.{receiver}", len(TERMS) + len(noise.own)), priors, "dB")
            noise = self.learnt[plan, is_relative] = replace(noise, own={**noise.own, receiver: own})
        return noise.formula(receiver)

    def _unknowns(self, label: Label, priors: Sequence[Gaussian], first_unit: str) -> tuple[Expr, ...]:
        units: Iterable[str] = [first_unit] + ["dB"] * len(priors)
        found = tuple(
            self.values.default(prior, label.child(term, degree), si(unit)).expr
            for degree, (prior, term, unit) in enumerate(zip(priors, TERMS, units, strict=False))
        )
        self.values.unknowns.use("fixture", None, found)
        return found


def _silence(plan: BandPlan, gap_db: float) -> Ratios:
    """The reading of a silent meter: an SNR below what the most robust mode needs."""
    frequency = plan.carriers[evenly(len(plan.carriers), SILENT_POINTS)]
    least = gap_db + 10 * np.log10(2 ** plan.modes[0].information - 1)
    return Ratios(frequency, *(np.full(len(frequency), figure) for figure in (least, AT_MOST, 1.0)))


def _plan(given: Chosen | str) -> tuple[str, BandPlan]:
    """With the name that its noise goes by."""
    name, options = (given.method, given.options) if isinstance(given, Chosen) else (given, {})
    plan = band_plan(name, options)
    return name if plan is band_plan(name, {}) else "_".join([name, *map(str, options.values())]), plan


def _lines(file: DataFile, link: Link, network: Network, plan: BandPlan) -> tuple[tuple[int, int], ...]:
    """Each pair of an input and an output that the reading may be of."""
    ends = network.transmitters[link.transmitter], network.receivers[link.receiver]
    for port in (port for port in ends if port.models[0].resistance is None):
        if not port.unplugged or plan.streams > 1:
            hint = f"make `{port.path}` a `resistor`" + ", or a `delta` modem" * (plan.streams == 1)
            raise file.refuse_use(f"is of one line, but `{port.path}` combines several", hint)
    counts = [len(port.models[0].signals) for port in ends]
    inputs, outputs = (range(count) if link.line is None or count == 1 else [link.line] for count in counts)
    return tuple(product(inputs, outputs))


def _differentials(
    file: DataFile, report: ModemReport, steps: Floats, rows: Mapping[Link, Ints], network: Network
) -> list[Differential]:
    if (wrong := ~np.isnan(steps) & ~np.isin(steps, np.arange(6))).any():
        hint = "it counts steps of 60°, from 0 to 5; leave the cell empty where there is none"
        raise file.refuse(f"{steps[wrong][0]:g} is no `phase_diff`", report.lines[wrong][0], hint)
    return [
        (network.transmitters[link.transmitter], network.receivers[link.receiver], int(step))
        for link, own in rows.items()
        for step in np.unique(steps[own][~np.isnan(steps[own])])
    ]


def _readings(link: Link, ratios: Ratios, levels: Levels, carriers: Floats, curve: RateCurve | None) -> Readings:
    frequency = ratios.frequency
    inputs, outputs = (np.full(len(frequency), line) for line in levels.lines[0])
    if np.isnan(frequency[0]):
        frequency = carriers[[len(carriers) // 2]]
        levels = replace(levels, band=tuple(carriers[evenly(len(carriers), BAND_POINTS)].tolist()), curve=curve)
    read = Readings("SNR", link.transmitter, link.receiver, frequency, outputs, inputs, None, ratios.snr_db, None)
    return replace(read, levels=levels, bounds=ratios.bounds, rounding=ratios.rounding)
