"""The suspects in cables and series elements: a loose joint, a damage, something tapped on, and ageing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.special import logsumexp

from plcdsl.core.arrays import Complexes, Floats
from plcdsl.localisation.changes.accounts import (
    AGEING,
    DAMAGE,
    LOOSE_CABLE,
    LOOSE_ELEMENT,
    TAP,
    WARMTH,
    Account,
    Kind,
    Place,
    Suspect,
    rounded,
)
from plcdsl.localisation.changes.fitting import fit_ageing, fit_free, fit_shapes
from plcdsl.localisation.changes.lines import Added, Line, Stations
from plcdsl.localisation.changes.scales import Scales, Target

Part: TypeAlias = tuple[Stations, Complexes]  # with curves over frequency, or with a value at each site
STRETCH = 8.0  # radians of line that one suspect covers, which bounds the memory
AT_THE_NODE_M = 1.0  # what hangs on a cable this near to its end is taken for a load there
FIGURE_COST = 3.0  # nats of evidence for each real figure that a suspect fits
# Less than these is no fault: cables that lie a little differently, or on another day, do as much.
LEAST_OHMS, LEAST_FARADS, LEAST_HENRIES, LEAST_AGEING = 0.2, 2e-12, 15e-9, 0.003


def suspects_along(lines: Sequence[Line], frequencies: Floats) -> Iterator[Suspect]:
    cables, s = [line for line in lines if line.metres], np.asarray(2j * np.pi * frequencies)
    metres = sum(line.metres for line in cables)
    for line in lines:
        if not line.metres:
            yield _Stretch(line, s, 0, 1, 1 / (len(lines) - len(cables))).joint
            continue
        count, chance = max(1, math.ceil(abs(line.turn[-1]) / STRETCH)), line.metres / metres
        for stretch in (_Stretch(line, s, k / count, 1 / count, chance / count) for k in range(count)):
            yield from (stretch.joint, stretch.damage, stretch.tap)
        place = Place("cable", line.ends[0][0], line.element.path)
        yield partial(_aged, [line], place, f"`{place.element}` has aged as a whole", AGEING * chance)
    if len(cables) > 1:
        yield partial(_aged, cables, Place("cable", ""), "all cables have changed, as with the temperature", WARMTH)


@dataclass(frozen=True, eq=False)
class _Stretch:
    """Each suspect's account is that of its best site, at the cost of all its sites together."""

    line: Line
    s: Complexes
    start: float  # this and the next as shares of the line
    width: float
    chance: float  # among all cables, or all series elements

    def joint(self, scales: Scales, target: Target, step: float) -> Iterator[Account]:
        line, shares, top = self.line, self._shares(step), abs(self.s[-1])
        parts = [(line.in_line(shares), np.array([np.ones_like(self.s), self.s / top]))]
        prior = LOOSE_CABLE if line.metres else LOOSE_ELEMENT
        account, (ohms, reactance) = self._shaped("joint", prior, shares, parts, scales, target)
        where = f"a joint in {self._along(account.place)}," if line.metres else f"the joint `{line.element.path}`"
        more = f", and {_gained(1e9 * reactance / top)} nH" if abs(reactance) > abs(ohms) else ""
        is_slight = abs(ohms) < LEAST_OHMS and abs(reactance) < LEAST_HENRIES * top
        yield replace(account, words=f"{where} has {_gained(ohms)} Ω{more}", is_slight=is_slight)

    def damage(self, scales: Scales, target: Target, step: float) -> Iterator[Account]:
        """Water adds a lossy capacitance. Wires that were stripped and pulled apart lose some, and gain inductance."""
        line, shares, top = self.line, self._shares(step), abs(self.s[-1])
        rising = self.s[None] / top
        parts = [(line.across(shares), np.vstack([rising, rising.imag])), (line.in_line(shares), rising)]
        account, figures = self._shaped("cable", DAMAGE, shares, parts, scales, target)
        farads, loss, henries = figures / top
        more = f", and {_gained(1e9 * henries)} nH" if abs(henries) > LEAST_HENRIES else ""
        words = f"the cable {self._along(account.place)}, is damaged: it has {_gained(1e12 * farads)} pF{more}"
        yield replace(account, words=words, is_slight=math.hypot(farads, loss) < LEAST_FARADS and not more)

    def tap(self, scales: Scales, target: Target, step: float) -> Iterator[Account]:
        shares = self._shares(step)
        shares = shares[np.minimum(shares, 1 - shares) * self.line.metres > AT_THE_NODE_M]
        if len(shares):
            stations = self.line.across(shares)
            sites = self.line.sites(stations)
            values = fit_free(sites, target).value
            account, _ = self._best("branch", TAP, shares, [(stations, values)], sites.effect(values), scales)
            words = f"something now hangs on {self._along(account.place)}"
            yield replace(account, words=words, cost=account.cost + scales.cost_of_freedom(account.errors))

    def _shaped(
        self, kind: Kind, prior: float, shares: Floats, parts: list[Part], scales: Scales, target: Target
    ) -> tuple[Account, Floats]:
        """Of parts whose values are real sums of their curves. Also the factors on those."""
        sited = [(self.line.sites(stations), shapes) for stations, shapes in parts]
        factors = fit_shapes(sited, target)
        values = [(stations, own @ shapes) for (stations, shapes), own in zip(parts, factors, strict=True)]
        effects = np.sum([sites.effect(value) for (sites, _), (_, value) in zip(sited, values, strict=True)], axis=0)
        account, site = self._best(kind, prior, shares, values, effects, scales)
        figures = np.hstack(factors)[site]
        return replace(account, cost=account.cost + FIGURE_COST * len(figures)), figures

    def _best(
        self, kind: Kind, prior: float, shares: Floats, values: list[Part], effects: Complexes, scales: Scales
    ) -> tuple[Account, int]:
        """An account without words, and its site."""
        line, (costs, errors) = self.line, scales.costs(scales.values - effects)
        site = int(costs.argmin())
        share, cost = float(shares[site]), -logsumexp(-costs, b=prior * self.chance / len(shares))
        place = Place(kind, line.ends[round(share)][0], line.element.path, share * line.metres or math.nan)
        added = [Added(line.ends, stations.matrix(site, value[site])) for stations, value in values]
        return Account(place, "", cost, effects[site].copy(), errors[site], added), site

    def _shares(self, step: float) -> Floats:
        count = max(1, math.ceil(self.width * abs(self.line.turn[-1]) / step))
        return self.start + self.width * (np.arange(count) + 0.5) / count

    def _along(self, place: Place) -> str:
        return f"`{place.element}`, {place.distance:.1f} m from `{self.line.ends[0][0]}`"


def _aged(
    lines: list[Line], place: Place, words: str, prior: float, scales: Scales, target: Target, step: float
) -> Iterator[Account]:
    """The effects of several cables are added, which holds to first order."""

    def effect_of(change: complex) -> Complexes:
        return np.asarray(np.sum([line.effect(line.aged(change)) for line in lines], axis=0))

    change = fit_ageing(effect_of, target)
    effect, added = effect_of(change), [Added(line.ends, line.aged(change)) for line in lines]
    (cost,), (errors,) = scales.costs((scales.values - effect)[None])
    words += f": the permittivity has {_gained(100 * change.real)} %, and the loss tangent has {_gained(-change.imag)}"
    cost += 2 * FIGURE_COST - math.log(prior)
    yield Account(place, words, cost, effect, errors, added, abs(change) < LEAST_AGEING)


def _gained(amount: float) -> str:
    return f"{'gained' if amount > 0 else 'lost'} {rounded(abs(amount))}"
