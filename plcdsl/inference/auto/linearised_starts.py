"""A start for the search: a Gaussian that shrinks from the prior, by iterated posterior linearisation.

The method is that of García-Fernández et al., IEEE Trans. Signal Process. 63, 2015. Each round regresses the outputs of
a cloud of samples on z. What the regression leaves over, Ω, is added κ times to the noise, so a datum has little weight
while its response is curved across the cloud. A load of unknown type has a normal score for each candidate, and the
highest wins.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from plcdsl.core.arrays import Floats, Ints
from plcdsl.inference.auto.landscape import Landscape
from plcdsl.inference.judging.score_tests import BLOCK, blocks_of
from plcdsl.inference.linearisation import values
from plcdsl.problem.structure import Part

ROUNDING = 1e-5  # of sums of squares in single precision


@dataclass
class Cloud:
    """A Gaussian over some coordinates: first the space's unknowns, then the scores."""

    coordinates: Ints
    mean: Floats  # over all coordinates
    precision: Floats

    def sample(self, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
        """Samples, their whitened form with exactly unit covariance, and the precision's Cholesky factor."""
        size = len(self.coordinates)
        white = rng.standard_normal((2 * size + 2 * BLOCK, size))
        white -= white.mean(axis=0)
        white = solve_triangular(np.linalg.cholesky(white.T @ white / len(white)), white.T, lower=True).T
        factor = np.asarray(np.linalg.cholesky(self.precision), float)
        samples = np.tile(self.mean, (len(white), 1))
        samples[:, self.coordinates] += solve_triangular(factor, white.T, lower=True, trans="T").T
        return samples, white, factor

    def keep(self, wanted: Ints) -> None:
        kept = np.isin(self.coordinates, wanted)
        if not kept.all():
            self.precision = np.linalg.inv(np.linalg.inv(self.precision)[kept][:, kept] + 1e-7 * np.eye(kept.sum()))
            self.coordinates = self.coordinates[kept]


def linearised_start(
    landscape: Landscape,
    noise: float,
    faint: Sequence[Part],
    width: float,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[Floats, Ints]:
    """The Gaussian's last mean and its types, under a prior `width` times as wide. Switches stay as they are.

    The `faint` parts are left out of the regression, whose cost grows with the square of its size. Their unknowns keep
    the prior's spread, so they count as noise.
    """
    problem, tuning = landscape.problem, landscape.tuning
    space, types = problem.space, problem.first_types.copy()
    choices = problem.open_choices[space.typed[problem.open_choices]]
    choices = np.setdiff1d(choices, [choice for part in faint for choice in part.choices]).astype(np.int64)
    left_out = np.isin(np.arange(len(space.unknowns)), [column for part in faint for column in part.columns])
    count = len(space.unknowns)
    ends = count + np.cumsum([len(space.choices[choice].types) for choice in choices], dtype=np.int64)
    scores = {int(c): np.arange(end - len(space.choices[c].types), end) for c, end in zip(choices, ends, strict=True)}

    def coordinates() -> Ints:
        undecided = [unknown.condition is not None and unknown.condition[0] in scores for unknown in space.unknowns]
        counted = (space.active(types) | np.array(undecided, bool)) & problem.touched
        varied = counted & ~problem.held & ~left_out & ~space.with_role("noise")
        return np.concatenate([np.flatnonzero(varied), *scores.values()])

    cloud = Cloud(coordinates(), np.zeros(ends.max(initial=count)), np.eye(len(coordinates())) / width**2)
    blocks = blocks_of(problem.data)
    rounds = tuning.rounds if len(cloud.coordinates) else 0
    for done, caution in enumerate(np.geomspace(*tuning.caution, rounds)):
        progress(done / rounds)
        samples, white, factor = cloud.sample(rng)
        samples[:, np.flatnonzero(left_out)] = rng.standard_normal((len(samples), left_out.sum()))
        drawn = np.tile(types, (len(samples), 1))
        for choice, own in scores.items():
            drawn[:, choice] = samples[:, own].argmax(axis=1)
        x = values(problem, samples[:, :count])
        residuals = problem.blended_residuals(x, drawn) if scores else problem.residuals(x, types)
        curvature, pull = _linearise(residuals, white, blocks, noise, caution)
        prior = np.eye(len(factor)) / width**2
        cloud.precision += tuning.relaxation * (prior + factor @ curvature @ factor.T - cloud.precision)
        downhill = factor @ pull - prior @ cloud.mean[cloud.coordinates]
        cloud.mean[cloud.coordinates] += tuning.relaxation * np.linalg.solve(cloud.precision, downhill)
        for choice in list(scores):
            shares = np.bincount(drawn[:, choice]) / len(drawn)
            types[choice] = shares.argmax()
            if shares.max() > tuning.sure:
                del scores[choice]
        cloud.keep(coordinates())
    return cloud.mean[:count], types


def _linearise(residuals: Floats, white: Floats, blocks: Ints, noise: float, caution: float) -> tuple[Floats, Floats]:
    """AᵀWA and AᵀW r in whitened coordinates, for the slope A, the mean residual r and W = (σ² + κΩ)⁻¹."""
    samples, size = white.shape
    rows = np.ascontiguousarray(residuals.astype(np.float32).T)[blocks]
    rows[blocks < 0] = 0
    if not np.isfinite(rows.sum()):
        rows = np.nan_to_num(rows, nan=0, posinf=0, neginf=0)
    mean = rows.mean(axis=2, keepdims=True)
    rows -= mean
    slope = (rows.reshape(-1, samples) @ (white / -samples).astype(np.float32)).reshape(*blocks.shape, size)
    total = (rows @ rows.swapaxes(1, 2)).astype(float)
    leftover = (total - samples * (slope @ slope.swapaxes(1, 2))) / (samples - size - 1)
    rounding = ROUNDING * np.trace(total, axis1=1, axis2=2)[:, None, None] / samples
    covariance = caution * leftover + (noise**2 + caution * rounding) * np.eye(blocks.shape[1])
    whitener = np.linalg.inv(np.linalg.cholesky(covariance)).astype(np.float32)
    design = (whitener @ slope).reshape(-1, size)
    curvature = (design.T @ design).astype(float)
    pull = (design.T @ (whitener @ mean).ravel()).astype(float)
    return curvature + ROUNDING * np.diag(curvature.diagonal()), pull
