"""Finds the changes one by one. Each is put into the network, and the next is sought in what is left."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import softmax

from plcdsl.core.arrays import Complexes, Floats, evenly
from plcdsl.inference.belief import Progress
from plcdsl.localisation.changes.fitting import Estimate, Task, Trial, fit
from plcdsl.localisation.changes.misfit import TILE, TINY, Misfit
from plcdsl.localisation.changes.screening import Screen, first_order, joint_patterns, shares_of
from plcdsl.localisation.changes.surveys import Surveys
from plcdsl.localisation.changes.suspects import Leads, Load, Setting, Suspect
from plcdsl.localisation.changes.trends import Courses
from plcdsl.localisation.circuit import Spot
from plcdsl.localisation.scan import Scan
from plcdsl.localisation.scanner import Scanner, Trace
from plcdsl.prediction.draws import MOST_DRAWS, Draws
from plcdsl.prediction.state import State
from plcdsl.problem.channels import channel

MOST_CHANGES = 4
SURE = math.log(1000)  # the evidence that a change needs
FIRST_STEPS = 3  # of a fit, after which those that have less than half of the best gain are given up
UPSETTING = 0.2  # of a change's gain: after a further one that has more, it is sought anew
ROUNDS = 3  # in which several changes share out the difference
SMALL = 10  # times the least size of a fault: the fit's errors in another change mostly look like less
RIVALS, DRAWS = 6, 8  # how many places are weighed at how many of the fit's draws
BYSTANDERS = 96
ONE_PLACE_M = 1.0
# What the right place leaves unexplained is an exponential share of the difference, with this mean. The best of the
# wrong places may leave any share. Before the data, one change in twenty is of no kind that is tried.
USUALLY_LEFT, NONE_OF_THESE = 0.08, 0.05
MOST_LEFT = 0.8  # a change that leaves more is not followed up
MOST_ODDS = 3.0  # against a change that is reported
ERRATIC = 0.12  # the share of its power by which a change varies among the draws, at which it is as likely an error
DOUBT = 3.0  # sd of the draws, within which a declared scenario may differ from its prediction
EFFECT_ERROR = 0.2  # the share by which a fit may miss the effect of a change, or of a scenario
NOISE_DOUBT = 1.25  # a factor on the noise's power, within which nothing counts as left


@dataclass(frozen=True, eq=False)
class Weighed:
    """The rivals for one change, the best first."""

    rivals: list[Estimate]

    @classmethod
    def of(cls, rivals: Sequence[Estimate]) -> "Weighed":
        redundancy = max(rivals, key=lambda each: each.evidence(each.redundancy)).redundancy
        return cls(sorted(rivals, key=lambda each: -each.evidence(redundancy)))

    @property
    def best(self) -> Estimate:
        return self.rivals[0]

    @cached_property
    def evidences(self) -> Floats:
        return np.array([each.evidence(self.best.redundancy) for each in self.rivals])

    @cached_property
    def left(self) -> float:
        """The share of the difference that the best leaves, beyond the noise, on the tiles where it acts."""
        best, misfit = self.best, self.best.task.misfit
        before, after, effect = (
            misfit.tiles(abs(np.array(each)) ** 2 / (2 * misfit.noise))
            for each in ([r.steady for r in best.task.residuals], [r.steady for r in best.residuals], best.effects)
        )
        noise = misfit.tiles(misfit.known[1:]) + TINY
        weights = effect / (effect + noise) / np.maximum(np.maximum(before, after), noise)
        allowed = np.clip(after - noise, 0, misfit.tiles(best.task.allowance / (2 * misfit.noise)))
        left = max((weights * (after - allowed - NOISE_DOUBT * noise)).sum(), 0)
        return float(left / max(left + (weights * (before - after)).sum(), left, TINY))

    @property
    def odds_of_none(self) -> float:
        return NONE_OF_THESE * USUALLY_LEFT * math.exp(self.left / USUALLY_LEFT) + math.exp(-self.evidences[0])


@dataclass(frozen=True, eq=False)
class Change:
    """Its possible places."""

    estimates: list[Estimate]
    probabilities: Floats
    sizes: list[Floats]  # of each: (draws, later surveys)


class Explainer:
    def __init__(self, surveys: Surveys, times: Floats, state: State) -> None:
        self.surveys, self.courses, self._best = surveys, Courses(times), state.best
        self._draws = Draws.of(state.fit.belief) if state.fit else self._best
        self._scanners = {scenario: self._scanner(state, scenario) for scenario in dict.fromkeys(surveys.scenarios)}
        self._screen = Screen(surveys, state.netlist.networks[surveys.scenarios[0]])
        self.intact = self._scanners[surveys.scenarios[0]].at(self._best)
        self._misfit, self._settings = Misfit.of(surveys, self._best.x[0]), self._settings_at(self._best)
        self.bystanders = self._bystanders(self.intact)

    def explain(self, rng: np.random.Generator, progress: Progress) -> tuple[list[Change], Task]:
        """Also what is left after them."""
        kept = self._search(progress, taps=True)
        if any(self._is_tap(each.best.trial) for each in kept):  # it is free enough to stand in for two damages
            kept = kept if self._advantage(kept, without := self._search(progress, taps=False)) > 0 else without
        progress("weighing the places", 1 - 2 / (MOST_CHANGES + 2))
        kept = sorted(kept, key=lambda each: -each.evidences[0])
        changes = list(self._over_draws(kept, rng))
        explained = [*(each.estimates[0] for each in changes), *(each.best for each in kept if each.best.is_slight)]
        return changes, self._task(self._settings, [each.trial for each in explained])

    def _search(self, progress: Progress, taps: bool) -> list[Weighed]:
        """Beside a second change, the first may not be sure, so it goes one further than those that are."""
        kept: list[Weighed] = []
        found: list[Weighed] = []
        while len(found) < min(len(kept) + 2, MOST_CHANGES):
            progress("trying each place", len(found) / (MOST_CHANGES + 2))
            further = self._next(found, taps)
            if (
                not further
                or further.left > MOST_LEFT
                or further.best.evidence(further.best.redundancy if kept else 1) < 0
            ):
                break
            is_rival = any(further.best.gain > UPSETTING * each.best.gain for each in found)
            found = [*found, further]
            # Each has bent to stand in for the others, so they are fitted in turn.
            for turn in range(ROUNDS * len(found) if len(found) > 1 else 0):
                anew = is_rival and turn < len(found)
                found = [*found[1:], self._next(found[1:], taps, found[0].rivals, anew) or found[0]]
            if all(each.evidences[0] > SURE and each.odds_of_none < MOST_ODDS for each in found):
                # The others were taken as given, so a further one must also raise the evidence for all together.
                suspect, factors = found[-1].best.trial.suspect, found[-1].best.factors
                needed = 2 * SURE if abs(suspect.size(factors)) < SMALL * suspect.least else 0
                kept = found if not kept or self._advantage(found, kept) > needed else kept
        return kept

    def _advantage(self, found: Sequence[Weighed], other: Sequence[Weighed]) -> float:
        """The evidence for some changes together, against others."""
        misfit, redundancy = found[-1].best.task.misfit, max(1, found[-1].best.redundancy)

        def evidence(changes: Sequence[Weighed]) -> float:
            left = self._task(self._settings, [each.best.trial for each in changes], misfit).cost
            priors = sum(each.best.evidence(redundancy) - each.best.gain / redundancy for each in changes)
            return priors - left / redundancy

        return evidence(found) - evidence(other)

    def _is_tap(self, trial: Trial) -> bool:
        return isinstance(trial.suspect, Load) and trial.suspect.spot.name in self.intact.metres

    def _task(self, settings: Sequence[Setting], found: Sequence[Trial], misfit: Misfit | None = None) -> Task:
        for each in found:
            settings = each.applied(settings)
        left = [values - each.prediction for values, each in zip(self.surveys.values[1:], settings, strict=True)]
        misfit = misfit or self._misfit.levelled(left)
        residuals = [misfit.residual(survey, own) for survey, own in enumerate(left, 1)]
        foretold = np.array([each.prediction - each.leads * self.surveys.values[0] for each in settings])
        allowance = abs(EFFECT_ERROR * foretold) ** 2 * misfit.known[1:]
        return Task(settings, residuals, misfit, self.courses, self.bystanders, allowance)

    @property
    def turned(self) -> list[tuple[int, int]]:
        """The surveys and the traces in which a plug was turned round."""
        return [
            (k, int(row)) for k, own in enumerate(self._settings, 1) for row in np.flatnonzero(own.leads[:, 0].real < 0)
        ]

    @cached_property
    def doubt(self) -> Floats:
        """(later surveys, traces, frequencies): the power by which another scenario may be foretold wrongly."""
        best = np.array([setting.prediction for setting in self._settings])
        points = self._drawn if len(self._scanners) > 1 else []
        errors = [abs(np.array([setting.prediction for setting in own]) - best) ** 2 for own in points]
        return np.asarray(DOUBT**2 * np.mean(errors, axis=0) if errors else np.zeros(best.shape))

    @cached_property
    def _drawn(self) -> list[list[Setting]]:
        count = len(self._draws.x)
        return [self._settings_at(self._draws[np.array([k])]) for k in evenly(count, DRAWS)] if count > 1 else []

    def _next(
        self, others: Sequence[Weighed], taps: bool, earlier: Sequence[Estimate] = (), anew: bool = True
    ) -> Weighed | None:
        taken = [each.best.trial for each in others]
        task = self._task(self._settings, taken)
        trials = [
            *(self._screen.trials(task, taps) if anew else ()),
            *(each.trial for each in earlier[: 1 if anew else None]),
        ]
        started = [
            fit(task, trial, FIRST_STEPS)
            for trial in trials
            if not any(is_one_place(trial, each, self.intact) for each in taken)
        ]
        started = [each for each in started if not _only_mends(each)]
        started = Weighed.of(started).rivals[: RIVALS + 2] if started else []
        gain = max((each.gain for each in started), default=0)
        close, rivals = [each.trial for each in started if each.gain > gain / 2 > 0], list[Estimate]()
        # What the leader has not settled, another change would make up for.
        fitted = [*(fit(task, each, settled=0) for each in close[:1]), *(fit(task, each) for each in close[1:])]
        for estimate in sorted(fitted, key=lambda each: -each.gain):
            is_repeated = any(self._is_same(estimate.trial, each.trial) for each in rivals)
            rivals += [] if is_repeated or _hangs_at_a_node(estimate.trial.suspect, self.intact) else [estimate]
        return Weighed.of(rivals) if rivals else None

    def _is_same(self, one: Trial, other: Trial) -> bool:
        first, second = (
            (each.suspect.spot.patterns.tobytes(), getattr(each.suspect, "replaces", "")) for each in (one, other)
        )
        return first == second and is_one_place(one, other, self.intact)

    def _over_draws(self, found: Sequence[Weighed], rng: np.random.Generator) -> Iterator[Change]:
        """The probabilities are the means of those at the fit's best point and at its draws.

        This is a cut posterior (Plummer, Stat. Comput. 25, 2015): the doubt of the fit is carried on, but not lessened.
        """
        trials = [[each.best.trial for each in found] for _ in self._drawn]
        for index, change in enumerate(found):
            if change.best.is_slight:
                continue
            # One that lags by less than a third of the evidence may yet lead at another draw.
            close = change.evidences > change.evidences[0] * 2 / 3 - 2 * SURE
            drawn = [change.rivals[: min(int(close.sum()), RIVALS)]]
            for settings, own in zip(self._drawn, trials, strict=True):
                task = self._task(settings, own[:index] + own[index + 1 :], change.best.task.misfit)
                drawn.append([fit(task, each.trial, FIRST_STEPS) for each in drawn[0]])
                own[index] = drawn[-1][0].trial
            odds = change.odds_of_none + _odds_of_an_error([own[0] for own in drawn])
            if odds < MOST_ODDS:
                redundancies = (Weighed.of(own).best.redundancy for own in drawn)
                shares = [
                    softmax([each.evidence(k) for each in own]) for own, k in zip(drawn, redundancies, strict=True)
                ]
                sizes = [[each.sizes(MOST_DRAWS // len(own), rng) for each in own] for own in zip(*drawn, strict=True)]
                yield Change(drawn[0], np.mean(shares, axis=0) / (1 + odds), list(map(np.vstack, sizes)))

    def _scanner(self, state: State, scenario: str | None) -> Scanner:
        """All surveys are taken through the couplers of the first."""
        network, traces = self._draws.network(state.netlist.networks[scenario], self.surveys.frequencies), []
        for key, (measurement, readings) in zip(self.surveys.keys, self.surveys.firsts, strict=True):
            ends = key.transmitter, key.receiver, key.quantity, measurement.factor, readings.fixtures
            traces.append(Trace(channel(network, *ends), key.output, key.input, key.slot))
        return Scanner(network, traces, self.surveys.frequencies)

    def _settings_at(self, point: Draws) -> list[Setting]:
        """A plug that was turned round negates a transmission, which no change in the wiring does all over the band."""
        scans, surveys = {name: scanner.at(point) for name, scanner in self._scanners.items()}, self.surveys
        error, settings = surveys.values[0] - scans[surveys.scenarios[0]].responses.T, []
        for scenario, values in zip(surveys.scenarios[1:], surveys.values[1:], strict=True):
            plain = Setting(scans[scenario], error, np.ones_like(error))
            turns = np.sign(values * plain.prediction.conj()).real.sum(axis=1, keepdims=True)
            is_turned = (turns < -(values != 0).sum(axis=1, keepdims=True) / 2) & ~surveys.reflections[:, None]
            settings.append(replace(plain, leads=np.where(is_turned, -plain.leads, plain.leads)))
        return settings

    @staticmethod
    def _bystanders(scan: Scan) -> Complexes:
        joints = [
            Spot(name, pattern[None], np.array([True]), share)
            for name in scan.ends
            for share in shares_of(scan, name)
            for pattern in joint_patterns(scan, name)
        ]
        effects = [first_order(scan.probe(joints[k]))[0, 0] for k in evenly(len(joints), BYSTANDERS)]
        return np.array(effects or [scan.responses.T])


def _odds_of_an_error(drawn: Sequence[Estimate]) -> float:
    """That a change only mends the fit's error in what else has changed, or in a declared scenario.

    Each draw has other errors, so such a change differs from one to the next by about as much as its whole effect.
    """
    best, *others = (np.sqrt([each.weights for each in drawn[0].residuals]) * own.effects for own in drawn)
    spread = np.mean([np.sum(abs(each - best) ** 2) for each in others] or np.zeros(1)) / (
        np.sum(abs(best) ** 2) + TINY
    )
    return float((spread / ERRATIC) ** 4)


def _only_mends(estimate: Estimate) -> bool:
    """A load is free enough to mend much of the fit's error in what else has changed, and drift covers slight leads."""
    suspect = estimate.trial.suspect
    return not _stands_out(estimate) if isinstance(suspect, Load) else isinstance(suspect, Leads) and estimate.is_slight


def _stands_out(estimate: Estimate) -> bool:
    """Whether it acts mostly beyond the error with which the other changes and the scenario are foretold."""
    misfit, powers = estimate.task.misfit, (abs(estimate.effects) ** 2, estimate.task.allowance)
    effect, allowed = (misfit.tiles(each / misfit.noise) for each in powers)
    return bool(np.average(effect > allowed, weights=np.log1p(effect / TILE) + TINY) >= 0.5)


def _hangs_at_a_node(suspect: Suspect, scan: Scan) -> bool:
    """Whether it is a load on a cable, but so near to an end that the load at that node stands for it."""
    share, metres = suspect.spot.share, scan.metres.get(suspect.spot.name, math.nan)
    return isinstance(suspect, Load) and min(share, 1 - share) * metres < ONE_PLACE_M


def is_one_place(one: Trial, other: Trial, scan: Scan) -> bool:
    """And one kind of change, whatever its conductors."""
    first, second = one.suspect, other.suspect
    apart = abs(first.spot.share - second.spot.share) * scan.metres.get(first.spot.name, 0)
    return type(first) is type(second) and first.spot.name == second.spot.name and apart < ONE_PLACE_M
