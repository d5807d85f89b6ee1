import numpy as np
import pytest
from support.netlists import check
from support.small_problems import assert_matches_quadrature, problem_of, tee

from plcdsl.inference.belief import silent
from plcdsl.inference.greedy.search import search
from plcdsl.runner.synthetic import draw_measurements

MODELS = """
model heater(R ~ loguniform(50 ohm, 500 ohm)) {
  z = R
}
model filter(C ~ loguniform(50 pF, 500 pF)) {
  z = 1 / (s * C)
}
load near at B : heater | filter
"""
TEXT = tee(load="heater | filter | short", more=MODELS).replace("sigma = 0.3 dB", "sigma ~ loguniform(0.1 dB, 10 dB)")


def found(**options):
    return search(problem_of(TEXT), np.random.default_rng(0), silent, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"starts": 4, "steps": 12, "samples": 60},
        {"method": "vi", "steps": 40, "samples": 64},
    ],
    ids=str,
)
def test_it_finds_the_true_types(options):
    belief, truth = found(**options), draw_measurements(check(TEXT))[1]["data"].truth
    assert (belief.types == truth.types).all() and (belief.best_types == truth.types).all()
    proposed, best = belief.history.values()
    assert best[:-1].tolist() == np.minimum.accumulate(proposed)[:-1].tolist()
    assert best[-1] < best[0]


@pytest.mark.parametrize("method", ["tmcmc", "vi"])
def test_a_whole_fit_varies_only_the_unknowns_that_it_keeps(method):
    problem, belief = problem_of(TEXT), found(method=method, starts=1, steps=0, samples=50, keep=1)
    network = problem.free(belief.best_types) & problem.space.with_role("network")
    assert np.count_nonzero(np.ptp(belief.x[:, network], axis=0)) == 1 < network.sum()


@pytest.mark.parametrize("method", ["tmcmc", "vi"])
def test_the_same_seed_gives_the_same_search(method):
    first, second = (found(method=method, starts=1, steps=3, samples=20) for _ in range(2))
    assert np.array_equal(first.x, second.x)


def test_types_without_unknowns_are_compared_as_they_are():
    text = tee("= 5 m", "short | absent")
    belief = search(problem_of(text), np.random.default_rng(0), silent, method="vi", steps=6)
    assert (belief.types == draw_measurements(check(text))[1]["data"].truth.types).all()


def test_fits_on_parts_of_the_frequencies_have_the_posterior_of_all():
    problem = problem_of(tee(noise=1).replace("points = 32", "points = 50"))
    belief = search(problem, np.random.default_rng(0), silent, method="vi", steps=4, samples=400)
    assert_matches_quadrature(belief, problem)


def test_the_default_method_can_fit_each_proposal():
    belief = found(method="auto", steps=1)
    score = -problem_of(TEXT).log_likelihood(belief.best[None], belief.best_types)[0]
    assert belief.history["proposed_negative_log_likelihood"].min() == pytest.approx(score)
