"""Noise of any kind is not misfit, and misfit is not noise."""

from dataclasses import replace

import numpy as np
import pytest
from support.small_problems import problem_of, tee

from plcdsl.inference.judging.noise_bounds import excesses
from plcdsl.inference.judging.scarcity import is_scarce, with_assumed_noise
from plcdsl.inference.judging.verdict import smooth_power
from plcdsl.inference.noise_levels import NoiseLevels

POINTS = 600
RAMP = np.linspace(0, 1, POINTS)
CURVE = 5 * np.sin(20 * RAMP)
NOISES = {
    "normal": lambda rng: 2 * rng.standard_normal(POINTS),
    "rising along the band": lambda rng: (0.05 + 4 * RAMP**4) * rng.standard_normal(POINTS),
    "with outliers": lambda rng: 0.2 * rng.standard_normal(POINTS) + 20 * (np.arange(POINTS) % 50 == 7),
}


def problem_with(points, likelihood="#"):
    return problem_of(tee().replace("points = 32", f"points = {points}").replace("likelihood", likelihood))


@pytest.fixture(scope="module")
def problem():
    return problem_with(POINTS)


def judged(problem, measured, predicted):
    """The misfit, and the noise that nothing confirms."""
    problem = replace(problem, likelihood=replace(problem.likelihood, data=replace(problem.data, measured=measured)))
    x = NoiseLevels(problem, measured - predicted, 0).x
    (excess,) = excesses(problem, predicted, x).values()
    smooth = smooth_power(problem, measured - predicted, x).mean()
    return max(excess.proven, np.sqrt(max(smooth, 0))), excess.unproven


@pytest.mark.parametrize("kind", NOISES)
def test_noise_is_not_misfit(problem, kind):
    found = [judged(problem, CURVE + NOISES[kind](np.random.default_rng(seed)), CURVE)[0] for seed in range(40)]
    assert np.mean(np.array(found) > 0.5) <= 0.05


@pytest.mark.parametrize("kind", ["normal", "with outliers"])
def test_a_fine_sweep_confirms_its_noise(problem, kind):
    assert judged(problem, CURVE + NOISES[kind](np.random.default_rng(0)), CURVE)[1] < 0.5


@pytest.mark.parametrize("error", [np.ones(POINTS), 2**0.5 * np.sin(90 * RAMP), 10**0.5 * (RAMP > 0.9)])
def test_one_decibel_of_misfit_shows_under_as_much_noise(problem, error):
    measured = CURVE + np.random.default_rng(0).standard_normal(POINTS)
    assert judged(problem, measured, CURVE - error)[0] == pytest.approx(1, rel=0.2)


def test_a_rough_model_of_smooth_data_is_misfit(problem):
    noise, error = np.random.default_rng(0).standard_normal((2, POINTS))
    assert judged(problem, CURVE + 0.1 * noise, CURVE - error)[0] == pytest.approx(1, rel=0.2)


def test_misfit_is_not_taken_for_noise_where_the_sweep_is_too_coarse_to_follow_the_curves():
    turns = np.geomspace(0.2, 60, 30)
    measured = 2 * np.sin(turns) + 0.05 * np.random.default_rng(0).standard_normal(30)
    assert max(judged(problem_with(30), measured, 2 * np.sin(1.7 * turns))) > 1


def test_ripple_that_is_too_fine_in_one_stretch_is_not_excused_by_the_quiet_rest():
    ripple, error, noise = np.random.default_rng(0).standard_normal((3, 99)) * [[1.5], [0.8], [0.25]]
    is_low = np.arange(99) < 33
    assert judged(problem_with(99), (ripple + error) * is_low + noise, ripple * is_low)[1] > 0.5


def test_the_noise_of_a_measurement_that_a_fit_could_pass_through_cannot_collapse(tmp_path):
    (tmp_path / "two.csv").write_text("frequency_hz,magnitude_db\n1e6,-3\n2e6,-4\n")
    problem = problem_of(tee(more='measurement small : file("two.csv")').replace("likelihood", "#"), tmp_path)
    priors = {unknown.name: unknown.prior for unknown in with_assumed_noise(problem, is_scarce(problem)).space.unknowns}
    assert priors["data.noise"].support[0] < 0.001 < priors["small.noise"].support[0]


def test_a_stated_sigma_settles_what_a_coarse_sweep_cannot():
    curve, error = np.random.default_rng(0).standard_normal((2, 100)) * [[6], [1.5]]
    assert judged(problem_with(100), curve, curve + error) == (0, pytest.approx(1.5, rel=0.3))
    assert judged(problem_with(100, "likelihood normal(1.5 dB) #"), curve, curve + error) == (0, 0)
    assert judged(problem_with(100, "likelihood normal(0.2 dB) #"), curve, curve + error)[0] > 1
