import numpy as np
from support.small_problems import problem_of

from plcdsl import generate
from plcdsl.inference.auto.hopping import self_scaling
from plcdsl.inference.auto.ladder import stage_tops
from plcdsl.inference.auto.tuning import TUNING


def test_on_every_stage_the_truth_has_more_evidence_than_a_mode_that_misses_the_data():
    """A loss that learns its own scale narrows a mode as it fits better, which must not outweigh the fit."""
    problem = problem_of(generate.home(1, unknown_types=False).replace("truth = prior", "truth = 0.5"))
    truth, types = np.zeros(len(problem.space.unknowns)), problem.first_types
    for top in stage_tops(problem, TUNING):
        landscape = self_scaling(problem, top, TUNING.stage_points, 0.1, TUNING)
        right = landscape.point(truth, types)
        wrong = landscape.descend(landscape.point(truth + 1, types), steps=3)
        assert wrong.residuals.std() > 3 * right.residuals.std()
        assert landscape.negative_log_evidence(right) < landscape.negative_log_evidence(wrong)
