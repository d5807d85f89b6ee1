"""What `compare` and `track` have in common: from a step's surveys to its changes, in a table and in sentences."""

import datetime
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from plcdsl.core.arrays import Complexes, Floats, evenly
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.core.spelling import chance, listed
from plcdsl.inference.belief import Progress
from plcdsl.localisation.changes.explaining import BYSTANDERS, Explainer
from plcdsl.localisation.changes.fitting import Task
from plcdsl.localisation.changes.misfit import TINY
from plcdsl.localisation.changes.screening import first_order
from plcdsl.localisation.changes.surveys import aligned
from plcdsl.localisation.changes.suspects import Damage, Joint
from plcdsl.localisation.changes.wording import Account, accounts_of, rounded
from plcdsl.localisation.circuit import Spot
from plcdsl.network.records import Step
from plcdsl.prediction.state import State
from plcdsl.results.records import Table
from plcdsl.results.summary import Summary

COLUMNS = {"kind": str, "node": str, "element": str, "distance_m": float, "probability": float, "description": str}
COLUMNS |= {"change": int, "conductor": str, "conductor_probability": float}
DAYS_A_MONTH = 365.25 / 12
MENTIONED = 0.1  # the least probability for a sentence
# An unexplained difference counts from these powers over the noise: of what neighbouring frequencies share, or of all.
SMOOTH, ROUGH = 1.5, 9.0
BEYOND_CHANCE = 3.5  # sd, of the correlation between neighbours
VISIBLE = 50.0  # nats that a change must gain to be found, with room for the cost of its place, and for chance
COVERED = 0.9  # of the places
OUT_OF_SIGHT_OHMS, OUT_OF_SIGHT_FARADS = 1e3, 1e-8  # beyond these, a part is an open or a short, and does no more


@dataclass(frozen=True, eq=False)
class Followed:
    step: Step
    state: State
    explainer: Explainer
    changes: list[list[Account]]  # each one's possible places
    left: Task

    @classmethod
    def of(cls, step: Step, state: State, rng: np.random.Generator, progress: Progress) -> "Followed":
        days = [datetime.date.fromisoformat(visit.date).toordinal() for visit in step.visits if visit.date]
        times = (np.array(days) - days[0]) / DAYS_A_MONTH if days else np.arange(len(step.visits), dtype=float)
        with np.errstate(all="ignore"):  # a suspect without a finite effect gains nothing
            explainer = Explainer(aligned(step, state.netlist, state.truths), times, state)
            changes, left = explainer.explain(rng, progress)
            accounts = [accounts_of(change, number, explainer.intact) for number, change in enumerate(changes, 1)]
        return cls(step, state, explainer, accounts, left)

    @property
    def table(self) -> Table:
        accounts = [
            replace(each, description=each.description.replace("`", "")) for own in self.changes for each in own
        ]
        return {name: np.array([getattr(each, name) for each in accounts], kind) for name, kind in COLUMNS.items()}

    @property
    def summary(self) -> Summary:
        return Summary(1, posterior=self.state.fit_name, changed=self._is_placed or self._stray_db > 0)

    def on_change(self, accounts: list[Account]) -> Iterator[str]:
        first, *others = accounts
        lead = "The wiring is not the cause" if first.kind == "leads" else "CHANGED"
        yield f"{lead}: {first.description} ({chance(first.probability)})."
        for each in (each for each in others if each.probability >= MENTIONED):
            yield f"Or else {each.description} ({chance(each.probability)})."
        if (rest := 1 - sum(each.probability for each in accounts)) >= MENTIONED:
            yield f"Or else it is at none of these places ({chance(rest)}): more has changed, or the fit is poor there."

    def on_the_rest(self) -> Iterator[str]:
        surveys = self.explainer.surveys
        if self._stray_db and not self._is_placed:
            yield f"CHANGED: the surveys differ by up to {self._stray_db:.2g} dB rms, but no place explains it."
        elif self._stray_db:
            yield f"Up to {self._stray_db:.2g} dB rms of a trace's difference is left unexplained."
        elif not self._is_placed:
            shift = ", the declared scenarios" if len(set(surveys.scenarios)) > 1 else ""
            yield f"Nothing has changed, beyond noise{shift} and drift in the leads."
            yield from self._on_reach()
        for survey, row in self.explainer.turned:
            ports = f"`{surveys.keys[row].transmitter}` to `{surveys.keys[row].receiver}`"
            yield f"A plug was turned round in the sweep from {ports} of `{self.step.visits[survey].name}`."
        if surveys.unused:
            yield f"Left out, for want of a partner: {listed(surveys.unused, 'and')}."
        yield from self._on_footing()

    @property
    def _is_placed(self) -> bool:
        return any(accounts[0].kind != "leads" for accounts in self.changes)

    @property
    def _stray_db(self) -> float:
        """The most that is left of a trace's difference; 0 if noise, drift and the fit's doubt account for that."""
        steady, values = np.array([each.steady for each in self.left.residuals]), self.explainer.surveys.values[1:]
        white = steady / np.sqrt(2 * self.left.misfit.noise + self.left.allowance + self.explainer.doubt)
        power, shared = (abs(white) ** 2).sum(axis=2), abs((white[..., 1:] * white[..., :-1].conj()).sum(axis=2))
        counts = np.maximum(np.count_nonzero(values, axis=2), 1)
        is_smooth = (shared > SMOOTH * counts) & (shared > BEYOND_CHANCE * power / np.sqrt(counts))
        sizes = np.linalg.norm(steady, axis=2) / (np.linalg.norm(values, axis=2) + TINY)
        return DB_PER_NEPER * float(sizes.max(initial=0, where=is_smooth | (power > ROUGH * counts)))

    def _on_reach(self) -> Iterator[str]:
        """The sizes at which first-order effects stand out of noise and drift."""
        scan, residual = self.explainer.intact, self.left.residuals[-1]
        nodes = [(node, np.eye(len(wires))) for node in scan.circuit.nodes if len(wires := scan.conductors[node]) > 1]
        spots = [Spot(node, wires[:1] - wires[1:2], np.array([False])) for node, wires in nodes]
        loads = np.array([first_order(scan.probe(spots[k]))[0, 0] for k in evenly(len(spots), BYSTANDERS)])

        def least(effects: Complexes) -> Floats:
            sizes = np.sqrt(2 * VISIBLE / (residual.products(effects).diagonal().clip(0) + TINY))
            return np.asarray(np.quantile(sizes, COVERED, method="higher"))

        if scan.ends:
            ohms = max(float(least(self.left.bystanders)), Joint.least)
            farads = max(float(least(loads * 2j * math.pi * scan.circuit.frequencies)), Damage.least)
            shown = f"a joint of {rounded(ohms)} Ω or a load of {rounded(1e12 * farads)} pF would have shown"
            is_seen = ohms < OUT_OF_SIGHT_OHMS and farads < OUT_OF_SIGHT_FARADS
            yield (
                f"At nine places in ten, {shown}."
                if is_seen
                else "Over a tenth of the wiring lies out of these sweeps' sight."
            )

    def _on_footing(self) -> Iterator[str]:
        if self.state.fit is None:
            return
        name, fitted, surveys = self.state.fit.step.name, set(self.state.fit.step.measurements), self.step.visits
        measured = self.state.netlist.measurements
        later = (each for visit in surveys[1:] for each in visit.measurements if each in fitted)
        if not fitted.issuperset(surveys[0].measurements):
            yield f"It takes the network of `{name}` for that of the earlier survey, which that fit did not see."
        elif any(measured[each].scenario == self.explainer.surveys.scenarios[0] for each in later):
            yield f"`{name}` was fitted to later surveys too, so a change spoils it. Fit the first alone."
