import numpy as np
import pytest
from scipy.stats import norm
from support.small_problems import problem_of, tee

from plcdsl import generate
from plcdsl.inference.auto.hopping import self_scaling
from plcdsl.inference.auto.ladder import stage_tops
from plcdsl.inference.auto.tuning import TUNING
from plcdsl.inference.linearisation import stepped, values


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


def test_a_step_moves_a_length_as_far_as_its_slope_says_and_never_out_of_its_prior():
    problem = problem_of(tee(length="~ uniform(2 m, 12 m)"))
    column, z = problem.space.names.index("side.length"), np.full(len(problem.space.unknowns), 0.8)
    changes = np.array([[-1.5], [0.3], [50.0], [-50.0]])
    start, moved = (
        values(problem, each)[..., column] for each in (z, stepped(problem.space, z, np.array([column]), changes))
    )
    assert moved[:2] - start == pytest.approx(10 * norm.pdf(0.8) * changes[:2, 0])
    assert 11.9 < moved[2] < 12 and 2 < moved[3] < 2.1
