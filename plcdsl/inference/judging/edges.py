"""The unknowns that the data press against the edge of their priors."""

import numpy as np
from scipy.special import ndtri

from plcdsl.core.arrays import Floats
from plcdsl.core.priors import slopes_in_z
from plcdsl.inference.linearisation import Linearisation
from plcdsl.problem.problem import Problem

NEAR_EDGE, AT_EDGE = 2.0, 3.5  # in z: the outermost 2 % and 0.02 % of a prior
PRESSED = 2.5  # standard deviations by which the data would take an unknown past its edge


def at_edge(problem: Problem, x: Floats, tangent: Linearisation) -> tuple[str, ...]:
    """An unknown that the data never touched is not among them, wherever it stands."""
    space = problem.space
    z = ndtri(space.quantiles(x))[tangent.columns]
    step, spreads = tangent.past_edges(z)
    is_touched = tangent.hessian.diagonal() > slopes_in_z(np.ones(len(z)), z) ** 2
    is_pressed = (abs(z) > AT_EDGE) | ((abs(z) > NEAR_EDGE) & (np.sign(z) * step > PRESSED * spreads))
    return tuple(space.names[column] for column in tangent.columns[is_pressed & is_touched])
