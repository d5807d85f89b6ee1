"""Fits a suspect to each later survey, at one place for all, and weighs it by Laplace's evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from plcdsl.core.arrays import Complexes, Flags, Floats
from plcdsl.localisation.changes.misfit import TINY, Misfit, Residual, scores
from plcdsl.localisation.changes.suspects import Joint, Load, Response, Setting, Suspect
from plcdsl.localisation.changes.trends import Courses, contrast

NU = 2.0  # degrees of freedom of the factors' priors, which are Student's, so that no change is too large for them
STEPS = 12  # of Gauss and Newton, at most
SETTLED = 0.002  # of its gain: a step that promises less than this and half a nat is not taken
MENDED = 0.05  # the chance that a joint loses resistance, against that it gains some


@dataclass(frozen=True, eq=False)
class Task:
    """What one more change is to explain."""

    settings: Sequence[Setting]  # of each later survey
    residuals: Sequence[Residual]
    misfit: Misfit
    courses: Courses
    bystanders: Complexes  # (effects, traces, frequencies): those of joints all over the wiring
    allowance: Floats  # (later surveys, traces, frequencies): the power by which the settings may be foretold wrongly

    @cached_property
    def cost(self) -> float:
        return self.misfit.cost(self.residuals)

    @cached_property
    def without_scans(self) -> "Task":
        """For estimates to keep, since a scan holds a factorisation."""
        return replace(self, settings=())


@dataclass(frozen=True, eq=False)
class Trial:
    suspect: Suspect
    factors: Floats  # (later surveys, curves, shapes)
    present: Flags  # (later surveys,): in the others, nothing has changed

    def applied(self, settings: Sequence[Setting]) -> list[Setting]:
        each = zip(settings, self.factors, self.present, strict=True)
        return [self.suspect.applied(setting, own) if present else setting for setting, own, present in each]


@dataclass(frozen=True, eq=False)
class Estimate:
    task: Task
    trial: Trial
    residuals: Sequence[Residual]
    # For each survey that has it: the curvature of the data's cost and of the prior's, in the factors.
    curvatures: Floats
    precisions: Floats
    share_curvature: float

    @cached_property
    def gain(self) -> float:
        return self.task.cost - self.task.misfit.cost(self.residuals)

    @cached_property
    def effects(self) -> Complexes:
        return np.array([old.steady - new.steady for old, new in zip(self.task.residuals, self.residuals, strict=True)])

    @cached_property
    def course(self) -> Floats:
        """Its effect in each later survey, along its largest."""
        white = (self.effects / np.sqrt(self.task.misfit.noise)).reshape(len(self.effects), -1)
        return np.asarray((white @ white[np.linalg.norm(white, axis=1).argmax()].conj()).real + TINY**0.5)

    @property
    def factors(self) -> Floats:
        """In the survey where its effect is largest."""
        return np.asarray(self.trial.factors[self.course.argmax()])

    @property
    def is_slight(self) -> bool:
        return self.trial.suspect.is_slight(self.factors)

    @cached_property
    def redundancy(self) -> float:
        """How many data count as one, since they share the errors of the fit.

        Whatever the residual favours at places where nothing has changed, it could as well favour here. This is genomic
        control (Devlin and Roeder, Biometrics 55, 1999), with places for genes.
        """
        found = scores(self.task.bystanders, self.residuals) @ contrast(self.course)
        return float(np.mean(abs(found) ** 2, where=found != 0)) if (abs(found) > 1).any() else 1.0

    def evidence(self, redundancy: float) -> float:
        """Against no further change, in nats, with the data's cost divided by their redundancy."""
        suspect, factors, (sizes, _, along) = self.trial.suspect, self._flat, self._axes
        redundancy = max(redundancy, 1)
        prior = NU / 2 * np.log1p((factors / suspect.scales.ravel()) ** 2 / NU)
        relaxed = (along * (1 - 1 / redundancy)) ** 2 / (1 + sizes / redundancy)
        costs = (prior + np.log1p(sizes / redundancy) / 2 - relaxed / 2).sum(axis=1)
        cost = costs.sum()
        if self.trial.present.all() and not isinstance(suspect, Load):  # one figure may serve for a whole course
            white = (
                np.linalg.cholesky(self.curvatures.mean(axis=0) + np.diag(self.precisions.mean(axis=0))).T @ factors.T
            )
            along_each, whole = self.task.courses.powers(white / 2**0.5)
            lost = whole.sum() - along_each.sum(axis=0).max()
            cost = min(cost, costs.max() + lost / redundancy + math.log(along_each.shape[1]))
        width = min(1, math.sqrt(math.tau * redundancy / (self.share_curvature + TINY)))
        is_mended = isinstance(suspect, Joint) and suspect.size(self.factors) < 0
        return float(self.gain / redundancy - cost + math.log(suspect.chance * width * (MENDED if is_mended else 1)))

    def sizes(self, count: int, rng: np.random.Generator) -> Floats:
        """(count, later surveys): draws of its size."""
        (sizes, axes, _), trial = self._axes, self.trial
        steps = rng.standard_normal((*sizes.shape, count)) / np.sqrt(1 + sizes / max(self.redundancy, 1))[..., None]
        factors = self._flat + (axes @ steps).transpose(2, 0, 1) / np.sqrt(self.precisions)
        found = np.zeros((count, len(trial.present)))
        found[:, trial.present] = trial.suspect.size(factors.reshape(count, -1, *trial.suspect.scales.shape))
        return found

    @property
    def _flat(self) -> Floats:
        return np.asarray(self.trial.factors[self.trial.present].reshape(self.precisions.shape))

    @cached_property
    def _axes(self) -> tuple[Floats, Floats, Floats]:
        """In units of the prior: the data's curvature along each of its axes, these, and the factors along them."""
        roots = np.sqrt(self.precisions)
        sizes, axes = np.linalg.eigh(self.curvatures / roots[:, None] / roots[..., None])
        return np.maximum(sizes, 0), axes, ((self._flat * roots)[:, None] @ axes)[:, 0]


def fit(task: Task, trial: Trial, steps: int = STEPS, settled: float = SETTLED) -> Estimate:
    """By reweighted least squares. A step that does not pay is halved."""
    surveys, best, lowest = np.flatnonzero(trial.present).tolist(), None, math.inf
    for _ in range(steps):
        suspect, residuals = trial.suspect, list(task.residuals)
        responses = [suspect.respond(task.settings[k], trial.factors[k]) for k in surveys]
        for k, response in zip(surveys, responses, strict=True):
            residuals[k] = task.misfit.residual(k + 1, task.residuals[k].whole - np.nan_to_num(response.effect))
        squares = (trial.factors[surveys] / suspect.scales).reshape(len(surveys), -1) ** 2
        cost = sum(each.cost for each in residuals) + (NU + 1) / 2 * np.log1p(squares / NU).sum()
        if best and not cost < lowest:
            share = (suspect.spot.share + best.trial.suspect.spot.share) / 2
            trial = _moved(trial, (trial.factors + best.trial.factors) / 2, share)
            continue
        precisions = (NU + 1) / (NU + squares) / suspect.scales.ravel() ** 2
        normals = np.array(
            [_normal(suspect, *each) for each in zip(responses, (residuals[k] for k in surveys), strict=True)]
        )
        # The share is common to all surveys, so each one's own factors are eliminated first.
        curvatures, sides = normals[:, :-2, :-2], normals[:, :-2, -2:].copy()
        sides[..., 1] -= precisions * trial.factors[surveys].reshape(precisions.shape)
        solved = np.linalg.solve(curvatures + precisions[:, None] * np.eye(precisions.shape[1]), sides)
        curvature, slope = normals[:, -2, -2:].sum(axis=0)
        (lost, moved), (_, promise) = (sides.swapaxes(1, 2) @ solved).sum(axis=0)
        curvature, slope = max(curvature - lost, 0), slope - moved
        best, lowest = Estimate(task.without_scans, trial, residuals, curvatures, precisions, curvature), cost
        shift = float(np.clip(slope / (curvature + 1), -suspect.spot.share, 1 - suspect.spot.share))
        if promise + slope * shift < 1 + settled * abs(sum(each.cost for each in task.residuals) - cost):
            break
        factors = trial.factors.copy()
        factors[surveys] += (solved[..., 1] - shift * solved[..., 0]).reshape(-1, *suspect.scales.shape)
        trial = _moved(trial, factors, suspect.spot.share + shift)
    assert best is not None
    return best


def _normal(suspect: Suspect, response: Response, residual: Residual) -> Floats:
    """The products among the slopes in the factors, the slope in the share, and the residual."""
    columns = (response.slopes[:, None] * suspect.shapes[:, None]).reshape(-1, *residual.whole.shape)
    along = np.zeros_like(residual.whole) if response.along is None else response.along
    return np.nan_to_num(residual.products(np.concatenate([columns, [along, residual.whole]])))


def _moved(trial: Trial, factors: Floats, share: float) -> Trial:
    return Trial(replace(trial.suspect, spot=replace(trial.suspect.spot, share=share)), factors, trial.present)
