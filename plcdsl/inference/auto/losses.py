"""How badly residuals fit, in nats. Each loss is minimised by reweighted least squares."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints, Reals
from plcdsl.problem.likelihood import Likelihood, Whitened
from plcdsl.problem.problem import Problem
from plcdsl.solver.compiled import compiled


class Loss(Protocol):
    def rotate(self, rows: Reals) -> Reals:
        """Derivatives, in the basis of whitened residuals. It may overwrite them."""

    def cost(self, residuals: Floats) -> Floats:
        """For a batch."""

    def whiten(self, residuals: Floats) -> Whitened:
        """For one point."""


@dataclass(frozen=True, eq=False)
class Errors:
    """The problem's own likelihood, with the noise levels that `x` holds."""

    likelihood: Likelihood
    x: Floats

    def rotate(self, rows: Reals) -> Reals:
        return rows

    def cost(self, residuals: Floats) -> Floats:
        return -self.likelihood.score(residuals, self.x)

    def whiten(self, residuals: Floats) -> Whitened:
        return self.likelihood.whiten(residuals, self.x)


@dataclass(frozen=True, eq=False)
class Squares:
    roots: Floats  # of the precisions
    offset: Floats | float = 0.0  # added to the whitened residuals

    def rotate(self, rows: Reals) -> Reals:
        return rows

    def cost(self, residuals: Floats) -> Floats:
        whitened = residuals * self.roots + self.offset
        return np.asarray(np.einsum("ij,ij->i", whitened, whitened) / 2)

    def whiten(self, residuals: Floats) -> Whitened:
        return Whitened(self.roots, residuals * self.roots + self.offset)


@dataclass(frozen=True, eq=False)
class Student:
    """Heavy tails of a fixed scale, so that what is still far off does not pull the rest along."""

    roots: Floats  # of the precisions
    nu: float
    censored: Flags

    def rotate(self, rows: Reals) -> Reals:
        return rows

    def cost(self, residuals: Floats) -> Floats:
        return np.asarray(self.costs(residuals).sum(axis=1))

    def costs(self, residuals: Floats) -> Floats:
        """Of each datum."""
        return np.asarray((self.nu + 1) / 2 * np.log1p(np.square(residuals * self.roots) / self.nu))

    def whiten(self, residuals: Floats) -> Whitened:
        roots = self.roots * np.sqrt((self.nu + 1) / (self.nu + np.square(residuals * self.roots)))
        return Whitened(np.where(self.censored & (residuals == 0), 0, roots), residuals * roots)


class Scales:
    """A loss that learns its own scale, so that what fits already counts most.

    The data are split into their mean and their variation over transmitters, over receivers and over slots, which tell
    of different parts of the network, and into bands. With e a group's mean square at one frequency, each group adds a
    multiple of ln mean √(1 + e/2σ²).
    """

    def __init__(self, problem: Problem, noise: float, band: int) -> None:
        """`band` is the number of frequencies in a group."""
        self.weight = 1.0  # how many data a group counts as
        reflections: list[Ints] = []
        runs: list[tuple[int, int, int]] = []
        groups: list[int] = []
        cells, partner = 0, dict(zip(*(part.tolist() for part in problem.data.pairs), strict=True))
        for starts, length in problem.grids:
            if problem.data.phase[starts.flat[0]] and problem.data.height[starts.flat[0]]:
                continue  # it goes with the other part of its readings
            for axis, size in enumerate(starts.shape):
                lines = np.moveaxis(starts, axis, -1).reshape(-1, size)
                reflections += [np.array([size, length, *line]) for line in lines if size > 1]
            varies = np.tensordot([4, 2, 1], np.indices(starts.shape) > 0, 1)
            edges = np.linspace(0, length, max(1, length // band) + 1).round().astype(int)
            for kind in np.unique(varies):
                own = starts[varies == kind].tolist()
                runs += [(start, length, cells) for start in own + [partner[k] for k in own if k in partner]]
                groups += [cells + edge for edge in edges[:-1]]
                cells += length
        self.reflections = np.concatenate([np.empty(0, np.int64), *reflections])
        self.runs = np.array(runs)
        self.cell = np.empty(len(problem.data), np.int64)  # of each datum: a group at one frequency
        for start, length, first in runs:
            self.cell[start : start + length] = np.arange(first, first + length)
        self.scale = 1 / (2 * noise**2 * np.bincount(self.cell))
        self.bounds = np.array([*groups, cells])
        self.sizes = np.diff(self.bounds)
        self.group = np.repeat(np.arange(len(groups)), self.sizes)

    def rotate(self, rows: Reals) -> Reals:
        return _reflect(rows.astype(np.float32, copy=False), self.reflections) if len(self.reflections) else rows

    def cost(self, residuals: Floats) -> Floats:
        roots = _roots(self.rotate(residuals), self.runs, self.scale)
        return np.asarray(
            self.weight * np.log(np.add.reduceat(roots, self.bounds[:-1], axis=1) / self.sizes).sum(axis=1)
        )

    def whiten(self, residuals: Floats) -> Whitened:
        rotated = self.rotate(residuals[None])
        roots = _roots(rotated, self.runs, self.scale)[0]
        totals = np.add.reduceat(roots, self.bounds[:-1])
        factors = np.sqrt(self.weight * self.scale / roots / totals[self.group])[self.cell]
        return Whitened(factors, rotated[0] * factors)


@compiled
def _reflect(rows: Reals, reflections: Ints) -> Reals:
    """In place, reflects each set of curves (their number, length and starts) so that the first holds their mean."""
    along = np.empty(rows.shape[1], np.float32)
    for index in range(len(rows)):
        row = rows[index]
        at = 0
        while at < len(reflections):
            count, length, first = reflections[at], np.uint64(reflections[at + 1]), np.uint64(reflections[at + 2])
            root = np.float32(np.sqrt(count))
            for f in range(length):
                along[f] = row[first + f] * (np.float32(1) + root)
            for curve in range(1, count):
                start = np.uint64(reflections[at + 2 + curve])
                for f in range(length):
                    along[f] += row[start + f]
            for curve in range(count):
                start = np.uint64(reflections[at + 2 + curve])
                share = np.float32((1 + root if curve == 0 else 1) / (count + root))
                for f in range(length):
                    row[start + f] -= share * along[f]
            at += 2 + count
    return rows


@compiled
def _roots(residuals: Reals, runs: Ints, scale: Floats) -> Floats:
    """√(1 + e/2σ²) for each cell. A row of `runs` is a curve's start, its length and its first cell."""
    result = np.zeros((len(residuals), len(scale)))
    for index in range(len(residuals)):
        row, cells = residuals[index], result[index]
        for run in range(len(runs)):
            start, first = np.uint64(runs[run, 0]), np.uint64(runs[run, 2])
            for f in range(np.uint64(runs[run, 1])):
                cells[first + f] += row[start + f] * row[start + f]
        for cell in range(len(cells)):
            cells[cell] = np.sqrt(1 + cells[cell] * scale[cell])
    return result
