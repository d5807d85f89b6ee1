"""Following a fit up in frequency finds lengths that the whole band hides among many modes."""

import numpy as np
import pytest
from support.runs import written
from support.small_problems import problem_of, tee

from plcdsl.inference.auto.attempts import Attempts
from plcdsl.inference.auto.ladder import stage_tops
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.modes import settle
from plcdsl.inference.auto.tuning import TUNING
from plcdsl.inference.belief import silent
from plcdsl.inference.linearisation import values

LOG = "log(start = 50 kHz, stop = 20 MHz, points = 120)"
LONG = tee(length="~ uniform(2 m, 400 m)").replace("likelihood", "#")
LOW = LONG.replace("linear(start = 1 MHz, stop = 20 MHz, points = 32)", LOG)


def tracked(problem):
    """After a descent from the middle of the prior, which ends far off."""
    centre = Point(np.zeros(len(problem.space.unknowns)), problem.first_types, 0.0, np.empty(0))
    return Attempts(problem, 1.0, TUNING, np.random.default_rng(0), silent).tracked([settle(problem, centre, TUNING)])


def test_the_stages_reach_as_far_down_as_the_sweep_has_points():
    tops = stage_tops(problem_of(LOW), TUNING)
    assert tops[0] < 1e6 and tops[-1] == 20e6 and (np.diff(np.log(tops)) < np.log(1.6)).all()
    assert stage_tops(problem_of(LONG), TUNING)[0] > 10e6


@pytest.mark.parametrize("more", ["", 'measurement high : file("high.csv")'])
def test_the_true_length_is_followed_to_the_top(tmp_path, more):
    """A measurement may lie wholly above the stages."""
    written(tmp_path, "frequency_hz,magnitude_db\n19e6,-7\n20e6,-8\n", "high.csv")
    problem = problem_of(LOW + more, tmp_path)
    length = values(problem, tracked(problem)[0].point.z)[problem.space.names.index("side.length")]
    assert length == pytest.approx(2 + 0.3 * 398, abs=0.2)  # The next mode is 4 m away.


def test_tracking_gives_up_on_a_netlist_that_cannot_meet_its_data():
    problem = problem_of(
        LOW + "\ncable idle from A to Z : thin_wire(radius = 1 mm, length ~ uniform(1 m, 9 m))\noutlet Z"
    )
    is_length = np.array(problem.space.names) == "side.length"
    assert not tracked(problem.holding(is_length, np.where(is_length, 20.0, problem.anchor)))
