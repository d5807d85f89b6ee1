"""Tries each kind of change at each place, roughly, and picks those that are worth a fit."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from operator import itemgetter
from typing import TypeAlias

import numpy as np
from scipy.linalg import helmert

from plcdsl.core.arrays import Complexes, Flags, Floats
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.library.free_load import REFERENCE_OHMS
from plcdsl.localisation.changes.fitting import Task, Trial
from plcdsl.localisation.changes.misfit import Residual, scores
from plcdsl.localisation.changes.surveys import Surveys
from plcdsl.localisation.changes.suspects import (
    Ageing,
    Damage,
    Joint,
    Leads,
    Load,
    permittivity_slope,
    replaced,
    symmetric,
)
from plcdsl.localisation.circuit import Spot
from plcdsl.localisation.scan import Probe, Scan
from plcdsl.network.records import Network

Ranked: TypeAlias = tuple[float, Trial]  # with the nats that it promises

# The chance of each kind, given that something has changed. All are estimates.
CHANCES = {"came": 0.25, "went": 0.3, "tap": 0.02, "series": 0.08, "joint": 0.1, "damage": 0.1, "aged": 0.05}
CHANCES |= {"all aged": 0.05, "leads": 0.05}
NO_OUTLET = 0.1  # a panel's or a junction's chance of a new load, against an outlet's
WORTH_A_FIT = 12.0  # nats, which chance alone gives the best of some thousands of places
CONTENDERS = 8  # of each kind, at most
# Of the best promise. That of a load is all that it could gain, but the others are taken only to first order.
SHARE_OF_BEST, LOADS_SHARE_OF_BEST = 0.4, 0.8
ECHO_SECONDS = 30e-9  # there and back along a cord of 3 m, after which an appliance's echo fades
ECHO_SHAPES = 32
FAINT = 0.05  # of a reflection
AT_ONCE = 16  # shares of a cable, which bounds the memory


@dataclass(frozen=True, eq=False)
class Screen:
    surveys: Surveys
    network: Network  # as declared, in the first survey

    def trials(self, task: Task, taps: bool) -> list[Trial]:
        scans = [setting.scan for setting in task.settings]
        names = [name for name, own in scans[0].conductors.items() if all(s.conductors.get(name) == own for s in scans)]
        lines = [name for name in names if name in scans[0].ends]
        kinds: dict[type, list[Ranked]] = defaultdict(list)
        for ranked in (*(each for name in lines for each in self._along(task, name)), *self._aged(task, lines)):
            kinds[type(ranked[1].suspect)].append(ranked)
        parts = [each for own in kinds.values() for each in sorted(own, key=itemgetter(0))[-CONTENDERS:]]
        best = max((promise for promise, _ in parts), default=0)
        nodes = [name for name in names if name not in lines and name in self.network.nodes]
        loads = list(self._loads(task, nodes, best))
        most, least = max((promise for promise, _ in loads), default=0), max(SHARE_OF_BEST * best, WORTH_A_FIT)
        trials = [trial for promise, trial in parts if promise > least]
        trials += [trial for promise, trial in loads if promise > max(LOADS_SHARE_OF_BEST * most, least)]
        removals = sorted(self._removals(task, nodes), key=itemgetter(0)) if trials else []
        trials += [trial for promise, trial in removals[-CONTENDERS // 2 :] if promise > least]
        return [*trials, *self._tap(task, kinds[Damage] if taps else [], least), self._leads(task)]

    def _along(self, task: Task, name: str) -> Iterator[Ranked]:
        """A joint in each conductor and a damage between each two, at the peaks of their scores along a line."""
        scan = task.settings[0].scan
        wires, is_cable = np.eye(len(scan.conductors[name])), name in scan.metres
        pairs = [first - second for first, second in combinations(wires, 2)] if is_cable else []
        joints = joint_patterns(scan, name)
        spot = Spot(name, np.array([*pairs, *joints]), np.arange(len(pairs) + len(joints)) >= len(pairs))
        shares = shares_of(scan, name)
        found = np.zeros((len(shares), len(spot.patterns), len(task.settings)), complex)
        for own, surveys in _by_scan(task).items():
            for at in (slice(start, start + AT_ONCE) for start in range(0, len(shares), AT_ONCE)):
                gains = first_order(own.probe(spot, shares[at]))
                gains[:, : len(pairs)] *= self._s
                found[at, :, surveys] = _scores(task, gains, surveys).reshape(*gains.shape[:2], -1)
        promises = _promises(task, found)
        padded = np.pad(promises, ((1, 1), (0, 0)))
        for row, column in np.argwhere((promises > padded[:-2]) & (promises >= padded[2:])):
            own_spot = Spot(name, spot.patterns[[column]], spot.in_line[[column]], float(shares[row]))
            kind, chance = (
                (Joint, CHANCES["joint"] / len(joints))
                if own_spot.in_line[0]
                else (Damage, CHANCES["damage"] / len(pairs))
            )
            chance = (
                chance * _weight(scan, name) if is_cable else CHANCES["series"] / len(scan.circuit.series) / len(joints)
            )
            yield promises[row, column], _blank(task, kind.at(own_spot, chance, self._s))

    def _aged(self, task: Task, lines: Sequence[str]) -> Iterator[Ranked]:
        scan = task.settings[0].scan
        if not (cables := [name for name in lines if name in scan.metres]):
            return
        found = np.zeros((len(cables) + 1, len(task.settings)), complex)
        for own, surveys in _by_scan(task).items():
            slopes = [permittivity_slope(own, name) for name in cables]
            found[:, surveys] = _scores(task, np.array([*slopes, sum(slopes)]), surveys)
        chances = {name: CHANCES["aged"] * _weight(scan, name) for name in cables}
        chances |= {"": CHANCES["all aged"]} if len(cables) > 1 else {}
        for (name, chance), promise in zip(chances.items(), _promises(task, found), strict=False):
            yield promise, _blank(task, Ageing.at(Spot(name, np.empty((0, 0)), np.empty(0, bool)), chance, self._s))

    def _loads(self, task: Task, nodes: Sequence[str], best: float) -> Iterator[Ranked]:
        """A new load at each node, and another in the place of each that is declared there."""
        scan = task.settings[0].scan
        weights = {node: 1 if self.network.nodes[node] == "outlet" else NO_OUTLET for node in nodes}
        spots = [
            Spot(node, *_modes(np.ones(count, bool))) for node in nodes if (count := len(scan.conductors[node])) > 1
        ]
        rough = sorted(((self._free(task, spot, 1)[0], spot) for spot in spots), key=itemgetter(0))[::-1]
        least = SHARE_OF_BEST * max([best, WORTH_A_FIT, *(promise for promise, _ in rough)])
        closer = [(*self._free(task, spot, 3), spot) for promise, spot in rough[: 2 * CONTENDERS] if promise > least]
        for promise, admittances, spot in sorted(closer, key=itemgetter(0))[-CONTENDERS:]:
            chance = CHANCES["came"] * weights[spot.name] / sum(weights.values())
            yield promise, self._load(task, spot, chance, "", admittances, spot)
            for path, own, chance in self._declared(scan, [spot.name]):
                yield promise, self._load(task, own, chance, path, admittances, spot)

    def _removals(self, task: Task, nodes: Sequence[str]) -> Iterator[Ranked]:
        """Each declared load is taken out. That may be too far from the fit for free admittances to find."""
        for path, spot, chance in self._declared(task.settings[0].scan, nodes):
            formers, gains = [replaced(setting.scan, spot, path) for setting in task.settings], []
            for survey, (setting, old) in enumerate(zip(task.settings, task.residuals, strict=True)):
                effect = setting.scan.probe(spot).effect(-formers[survey])[:, 0].T * setting.leads
                gains.append(max(0, old.cost - task.misfit.residual(survey + 1, old.whole - effect).cost))
            promise, surveys = _needed(task, gains)
            if surveys:
                yield promise, self._load(task, spot, chance, path, {k: -formers[k] for k in surveys}, spot)

    def _declared(self, scan: Scan, nodes: Sequence[str]) -> Iterator[tuple[str, Spot, float]]:
        """The loads at these nodes, each on the wires that it joins, with its chance of a change."""
        paths = [each.path for each in self.network.elements if each.path in scan.loads]
        for path in paths:
            terminals, matrix = scan.loads[path]
            joined = [wire for (_, wire), size in zip(terminals, abs(matrix).sum(axis=(0, 1)), strict=True) if size]
            if (node := terminals[0][0]) in nodes and (wires := np.isin(scan.conductors[node], joined)).sum() > 1:
                yield path, Spot(node, *_modes(wires)), CHANCES["went"] / len(paths)

    def _tap(self, task: Task, damages: list[Ranked], least: float) -> Iterator[Trial]:
        """Anything that hangs on a cable, where a damage does best."""
        if damages and (top := max(damages, key=itemgetter(0)))[0] > least:
            suspect = top[1].suspect
            spot = replace(suspect.spot, patterns=suspect.spot.patterns[:1], in_line=np.array([False]))
            if admittances := self._free(task, spot, 3)[1]:
                yield self._load(task, spot, suspect.chance * CHANCES["tap"] / CHANCES["damage"], "", admittances, spot)

    def _free(self, task: Task, spot: Spot, steps: int) -> tuple[float, dict[int, Complexes]]:
        """The promise of any admittances at each frequency, and those in each survey where they are needed."""
        found = [
            _free_admittances(setting.scan.probe(spot), own, own.steady / setting.leads, steps)
            for setting, own in zip(task.settings, task.residuals, strict=True)
        ]
        promise, surveys = _needed(task, [max(gain, 0) for gain, _ in found])
        return promise, {survey: found[survey][1] for survey in surveys}

    def _load(
        self, task: Task, spot: Spot, chance: float, replaces: str, found: dict[int, Complexes], at: Spot
    ) -> Trial:
        """It starts from the admittances that were found `at` a spot, which may have more patterns than its own."""
        entries, shapes = symmetric(len(spot.patterns)), self._echoes
        onto, one = np.linalg.pinv(spot.patterns).T @ at.patterns.T, np.eye(len(spot.patterns))
        curves = np.zeros((len(task.settings), len(entries), shapes.shape[1]), complex)
        for survey, admittances in found.items():
            former = replaced(task.settings[survey].scan, spot, replaces)
            reflections = 2 * np.linalg.inv(one + REFERENCE_OHMS * (onto @ admittances @ onto.T + former)) - one
            curves[survey] = (reflections / np.maximum(abs(reflections), 1) - one)[:, *np.triu_indices(len(one))].T
        # Each curve's prior takes its size from these. The faintest shapes would fit their noise, and start near 0.
        sizes = np.clip(np.sqrt((abs(curves) ** 2).mean(axis=2).max(axis=0)), 2 * FAINT, 1)
        factors = (curves @ shapes.conj().T).real / ((abs(shapes) ** 2).sum(axis=1) + FAINT)
        load = Load(spot, chance, shapes, np.outer(sizes, np.ones(len(shapes))), replaces, former)
        return Trial(load, factors, np.isin(np.arange(len(curves)), list(found)))

    def _leads(self, task: Task) -> Trial:
        """They start from the slope of the phase that each trace has gained."""
        passes: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros(len(self.surveys.keys)))
        for row, (key, first) in enumerate(zip(self.surveys.keys, self.surveys.firsts, strict=True)):
            near = self.network.transmitters[key.transmitter].nodes[0]
            far = self.network.receivers[key.receiver].nodes[0] if key.receiver else near
            for port in {"S11": (near, near), "S22": (far, far)}.get(key.quantity, (near, far)):
                passes[first.measurement.name, port][row] += 1
        spot = Spot("", np.array(list(passes.values())), np.empty(0, bool))
        shapes, scales = np.array([-self._s, -(self._s**0)]), np.tile([0.5e-9, 0.5 / DB_PER_NEPER], (len(passes), 1))
        trial = _blank(task, Leads(spot, CHANCES["leads"], shapes, scales, tuple(port for _, port in passes)))
        for factors, setting, values in zip(trial.factors, task.settings, self.surveys.values[1:], strict=True):
            delays = np.zeros(len(values))
            for row in np.flatnonzero(values.any(axis=1)).tolist():
                known = values[row] != 0
                phase, omega = (
                    np.unwrap(np.angle(values[row, known] / setting.prediction[row, known])),
                    self._s.imag[known],
                )
                delays[row] = -np.median(phase / omega)
            factors[:, 0] = np.linalg.lstsq(spot.patterns.T, delays, rcond=None)[0]
        drifts = np.array([each.drift_cost for each in task.residuals])
        return replace(trial, present=drifts >= SHARE_OF_BEST / 2 * drifts.max())

    @cached_property
    def _s(self) -> Complexes:
        return np.asarray(2j * np.pi * self.surveys.frequencies)

    @cached_property
    def _echoes(self) -> Complexes:
        """The leading axes of a sum of echoes with real sizes, which fade with their delay. Its rms is 1."""
        period = 1 / self.surveys.frequencies[-1]
        delays = np.arange(2 * ECHO_SHAPES) * period / 3
        sizes = 1 / (1 + (delays / max(ECHO_SECONDS, period)) ** 2)
        echoes = np.exp(-np.outer(delays, self._s)) * (sizes / np.linalg.norm(sizes))[:, None]
        axes = np.linalg.svd(echoes.view(float), full_matrices=False)[0][:, :ECHO_SHAPES]
        return np.asarray(axes.T @ echoes)


def first_order(probe: Probe) -> Complexes:
    """(shares, patterns, traces, frequencies): the effect of a small part across each pattern, or in line with it."""
    return np.ascontiguousarray((-probe.driven * probe.read).transpose(1, 3, 2, 0))


def shares_of(scan: Scan, name: str) -> Floats:
    """A radian apart at the highest frequency. A series element has only its start."""
    if name not in scan.metres:
        return np.zeros(1)
    count = math.ceil(sum(abs(piece.line.nepers[-1]).max() for piece in scan.circuit.cables[name]) + 1e-9)
    return (np.arange(count) + 0.5) / count


def joint_patterns(scan: Scan, name: str) -> Floats:
    """In a cable of two wires, a joint acts alike in either. A series element leaves some conductors untouched."""
    wires = np.eye(len(scan.conductors[name]))
    if name in scan.metres:
        return wires if len(wires) > 2 else wires[:1]
    return np.asarray(wires[abs(scan.circuit.series[name].admittances).sum(axis=(0, 1, 2))[: len(wires)] > 0])


def _free_admittances(probe: Probe, residual: Residual, left: Complexes, steps: int) -> tuple[float, Complexes]:
    """The gain beyond chance of any Y at each frequency, and that Y.

    It is fitted as U = (1 + Y Z̄)⁻¹ Y, for the mean Z̄ of what it sees in the sweeps. The data are nearly linear in U.
    """
    size, weights, left = probe.driven.shape[-1], residual.weights.T, left.T
    entries, driven, read = symmetric(size), probe.driven, probe.read
    mean = probe.seen.mean(axis=2, keepdims=True) if steps > 1 else np.zeros((1, 1, 1, size, size))
    shifted, rest = replace(probe, impedances=lambda: probe.seen - mean), left
    values = kept = np.zeros((len(left), len(entries), 1), complex)
    ridge = max(residual.share_of_noise, FAINT) * REFERENCE_OHMS**2
    lowest = whole = (weights * abs(left) ** 2).sum(axis=1)
    for _ in range(steps):
        products = (read[:, 0, :, :, None] * driven[:, 0, :, None]).reshape(*left.shape, -1)
        slopes = -products @ entries.reshape(len(entries), -1).T
        weighted = slopes.conj().swapaxes(1, 2) * weights[:, None]
        inverse = np.linalg.inv(weighted @ slopes + ridge * np.eye(len(entries)))
        values = values + (step := inverse @ (weighted @ rest[..., None] - ridge * values))
        if steps > 1:
            matrix = np.tensordot(values[..., 0], entries, 1)[:, None].astype(complex)
            driven, read = shifted.loaded(matrix)
            rest = left + ((probe.read @ matrix) * driven).sum(axis=3)[:, 0]
        else:
            rest = left - (slopes @ step)[..., 0]
        costs = (weights * abs(rest) ** 2).sum(axis=1)
        kept, lowest = np.where((costs < lowest)[:, None, None], values, kept), np.fmin(costs, lowest)
    # Each free value takes its share of the noise.
    freedom = inverse.size / len(entries) - ridge * np.trace(inverse, axis1=1, axis2=2).real.sum()
    matrix = np.tensordot(kept[..., 0], entries, 1)
    gain = (whole - lowest).sum() - residual.share_of_noise * (freedom + 3 * math.sqrt(max(freedom, 0)))
    return float(gain), np.linalg.solve(np.eye(size) - matrix @ mean[:, 0, 0], matrix).astype(complex)


def _needed(task: Task, gains: Sequence[float]) -> tuple[float, list[int]]:
    """The promise of a load that gains so much in each later survey, and the surveys in which it is needed."""
    needed = np.array(gains) > max(gains) * SHARE_OF_BEST / 2
    return float(task.courses.powers(np.sqrt(gains) * needed)[1]), np.flatnonzero(needed).tolist()


def _by_scan(task: Task) -> dict[Scan, list[int]]:
    found = defaultdict(list)
    for survey, setting in enumerate(task.settings):
        found[setting.scan].append(survey)
    return found


def _scores(task: Task, effects: Complexes, surveys: Sequence[int]) -> Complexes:
    residuals = [replace(task.residuals[k], steady=task.residuals[k].steady / task.settings[k].leads) for k in surveys]
    return scores(effects.reshape(-1, *effects.shape[-2:]), residuals)


def _promises(task: Task, found: Complexes) -> Floats:
    """Along the best course, or with a size of its own in each survey, for which chance would give a nat each."""
    along, whole = task.courses.powers(np.nan_to_num(found))
    return np.asarray(np.maximum(along.max(axis=-1), whole - 2 * (len(task.settings) - 1)))


def _modes(wires: Flags) -> tuple[Floats, Flags]:
    """Those of a free load on these of a node's conductors, which lie across."""
    patterns = math.sqrt(2) * helmert(int(wires.sum())) @ np.eye(len(wires))[wires]
    return patterns, np.zeros(len(patterns), bool)


def _weight(scan: Scan, cable: str) -> float:
    return max(scan.metres[cable] / sum(scan.metres.values()), 1e-9)


def _blank(task: Task, suspect: Joint | Damage | Ageing | Leads) -> Trial:
    return Trial(suspect, np.zeros((len(task.settings), *suspect.scales.shape)), np.ones(len(task.settings), bool))
