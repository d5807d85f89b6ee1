"""Moves of a member with free curves.

Its local minima lie mostly in the common mode. Low frequencies fix only the sum of the neighbours' capacitances to
earth, and where a member has shared that out wrongly, the curves bend to suit. So a move draws a few loads anew, or
takes a neighbourhood from another member.
"""

from itertools import islice

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.inference.auto.losses import Student
from plcdsl.inference.auto.members import Member
from plcdsl.problem.problem import Problem

# The prior of each capacitance has a random centre, or all members would share them out alike. The centres spread a
# little wider than the prior, so that some reach a load that has no earth at all.
CENTRE_SPREAD = 1.3


def unexplained(member: Member, problem: Problem, loss: Student) -> Floats:
    """For each datum, its share of the nats by which its frequency costs more than the noise would."""
    costs = (loss.nu + 1) / 2 * np.log1p(np.square(np.nan_to_num(member.residuals(problem)) * loss.roots) / loss.nu)
    at = np.unique(problem.data.frequency, return_inverse=True)[1]
    totals = np.bincount(at, costs)
    # Noise of the loss's own size would cost half a nat for each datum. A right fit stays well under half of that.
    beyond = np.maximum(totals - np.bincount(at) / 4, 0)
    return np.asarray(costs * (beyond / (totals + np.finfo(float).tiny))[at])


def suspicion(member: Member, problem: Problem, loss: Student, nats: Floats) -> Floats:
    """A probability for each group of curves, by the mean of these `nats` over the data that it can move."""
    dictionary = member.kernel.dictionary
    is_own = np.repeat(dictionary.group, 2) == np.arange(len(dictionary.members))[:, None]
    sizes = (is_own * np.repeat(dictionary.sizes, 2) ** 2).astype(np.float32)
    power = sizes @ np.square(np.nan_to_num(member.slopes(problem))) * loss.roots**2
    reach = 1 - 1 / (1 + power)
    means = reach @ nats / (reach.sum(axis=1) + 1) + np.finfo(np.float32).tiny
    return np.asarray(means / means.sum())


def redrawn(member: Member, problem: Problem, groups: Flags, choices: Ints, rng: np.random.Generator) -> Member:
    """With these groups of curves made anew, and their cords. As large a share of the `choices` is drawn anew."""
    curves, own = _owned(member, problem, groups)
    is_capacitance = own & (np.arange(len(own)) >= len(problem.held))
    centre = np.where(is_capacitance, CENTRE_SPREAD * rng.standard_normal(len(own)), member.centre)
    types, choices = member.types.copy(), choices[rng.random(len(choices)) < groups.mean()]
    types[choices] = [problem.space.choices[choice].option(rng.random()) for choice in choices]
    # A repair may admit sharper resonances than a first member does.
    kernel = member.kernel.forgetting(groups, rng.random() * (not groups.all()))
    return Member(np.where(own, centre, member.z), types, kernel, member.weights * ~curves[:, None], centre)


def crossed(member: Member, problem: Problem, groups: Flags, donor: Member) -> Member:
    """With these groups of curves, their priors and their cords as the donor has them."""
    curves, own = _owned(member, problem, groups)
    z, centre = np.where(own, donor.z, member.z), np.where(own, donor.centre, member.centre)
    weights = np.where(curves[:, None], donor.weights, member.weights)
    return Member(z, member.types, member.kernel.mixed(groups, donor.kernel), weights, centre)


def neighbourhood(member: Member, problem: Problem, group: int, size: int) -> Flags:
    """So many loads that lie nearest to this one. A coupler stands alone."""
    dictionary, places = member.kernel.dictionary, problem.structure.places
    names = [dictionary.free.curves[curves[0]].group for curves in dictionary.members]
    starts = (at for at, place in enumerate(places) if any(load.path == names[group] for load in place.loads))
    near = (load.path for start in starts for at in problem.structure.outwards(start) for load in places[at].loads)
    return np.isin(names, [names[group], *islice((name for name in near if name in names), size)])


def _owned(member: Member, problem: Problem, groups: Flags) -> tuple[Flags, Flags]:
    """Their curves, and their entries of z."""
    dictionary = member.kernel.dictionary
    curves = groups[dictionary.group]
    owners = {dictionary.free.curves[curve].group for curve in np.flatnonzero(curves)}
    scalars = np.array([unknown.owner in owners for unknown in problem.space.unknowns], bool)
    return curves, np.append(scalars, curves[dictionary.free.capacitive])
