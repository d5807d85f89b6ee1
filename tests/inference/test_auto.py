"""The default method, against quadrature and against what its data can and cannot say."""

from dataclasses import replace

import numpy as np
import pytest
from support.netlists import PORTS
from support.small_problems import assert_matches_quadrature, problem_of, quadrature, tee

from plcdsl.inference.auto.auto import TUNING, calibrate
from plcdsl.inference.belief import silent
from plcdsl.solver.threads import using_cores

STAR = f"""conductors L, N
sweep linear(start = 1 MHz, stop = 30 MHz, points = 60)
mains ac(voltage = 120 V, frequency = 60 Hz, slots = 4)
outlet A, B, C, D, E
cable main from A to B : thin_wire(length = 3 m, radius = 1 mm)
cable left from B to C : thin_wire(length ~ uniform(2 m, 9 m), radius = 1 mm)
cable right from B to D : thin_wire(length ~ uniform(2 m, 9 m), radius = 1 mm)
{PORTS}
"""


def fit(text):
    problem = problem_of(text)
    return problem, calibrate(problem, np.random.default_rng(0), silent)


def draws(problem, belief, name):
    return belief.x[:, problem.space.names.index(name)]


@pytest.mark.parametrize("noise", [0.3, 3])
def test_two_unknowns_match_quadrature(noise):
    problem, belief = fit(tee(noise=noise))
    assert_matches_quadrature(belief, problem)


@pytest.mark.parametrize("anchors", [800, 8])
def test_the_draws_alone_are_as_wide_as_the_posterior(anchors):
    """Beyond a dozen unknowns, no Metropolis steps follow them. A large problem has few anchors."""
    problem = problem_of(tee())
    tuning = replace(TUNING, most_mixed=0, anchor_budgets=((np.inf, anchors),), fewest_draws=800)
    belief = calibrate(problem, np.random.default_rng(0), silent, tuning=tuning)
    columns, mean, sd, _ = quadrature(problem)
    assert (abs(belief.x[:, columns].mean(axis=0) - mean) < 0.2 * sd).all()
    assert belief.x[:, columns].std(axis=0) == pytest.approx(sd, rel=0.1)


def test_the_right_mode_of_many_is_found_with_the_noise_level():
    text = tee(length="~ uniform(2 m, 80 m)").replace("likelihood", "#").replace("points = 32", "points = 200")
    problem, belief = fit(text)
    assert draws(problem, belief, "side.length").mean() == pytest.approx(2 + 0.3 * 78, abs=0.02)
    assert draws(problem, belief, "data.noise").mean() == pytest.approx(0.3, rel=0.15)
    assert belief.diagnostics["at_noise_floor"]


def test_what_the_data_hardly_touch_keeps_its_prior():
    problem, belief = fit(tee(more="load faint at A : impedance(z ~ uniform(1 Gohm, 2 Gohm))"))
    quantiles = np.sort(draws(problem, belief, "faint.z")) / 1e9 - 1
    assert abs(quantiles - np.linspace(0, 1, len(quantiles))).max() < 0.08


def test_twins_share_their_values_and_their_types():
    loads = "".join(f"load at_{node} at {node} : resistive(200 W) | selective(200 W, 9 MHz, 5)\n" for node in "CD")
    problem, belief = fit(STAR + loads + "measurement data : synthetic(truth = prior, noise = 0.1 dB, seed = 1)")
    left, right = (draws(problem, belief, f"{name}.length") for name in ("left", "right"))
    assert left.mean() == pytest.approx(right.mean(), abs=0.01)
    assert (left + right).std() < 0.05 < left.std()
    assert belief.types[:, 0].mean() == belief.types[:, 1].mean()
    assert np.ptp(belief.types.sum(axis=1)) == 0


def test_types_that_give_the_same_data_weigh_as_their_priors_do():
    """Any 150 ohm fits, and the second prior's density there is a third of the first's."""
    kinds = (
        "type narrow = impedance(z ~ uniform(120 ohm, 220 ohm))\ntype broad = impedance(z ~ uniform(60 ohm, 360 ohm))"
    )
    _, belief = fit(tee(load="narrow | broad", more=kinds, noise=0.1))
    assert np.mean(belief.types == 0) == pytest.approx(0.75, abs=0.06)


def test_the_number_of_cores_changes_no_bit():
    beliefs = []
    for cores in (1, 3):
        with using_cores(cores):
            beliefs.append(fit(tee(load="constant | motor"))[1])
    assert np.array_equal(beliefs[0].x, beliefs[1].x) and np.array_equal(beliefs[0].types, beliefs[1].types)
