"""Following a fit up in frequency finds lengths that the whole band hides among many modes."""

import numpy as np
import pytest
from support.runs import written
from support.small_problems import problem_of, tee

from plcdsl.inference.auto.ladder import stage_tops
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.moves import Moves
from plcdsl.inference.auto.starts import Starts
from plcdsl.inference.auto.tracking import Tracker
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.belief import silent
from plcdsl.inference.linearisation import values

LOG = "log(start = 50 kHz, stop = 20 MHz, points = 120)"
LONG = tee(length="~ uniform(2 m, 400 m)").replace("likelihood", "#")
LOW = LONG.replace("linear(start = 1 MHz, stop = 20 MHz, points = 32)", LOG)


def test_the_stages_reach_as_far_down_as_the_sweep_has_points():
    tops = stage_tops(problem_of(LOW), Tuning())
    assert tops[0] < 1e6 and tops[-1] == 20e6 and (np.diff(np.log(tops)) < np.log(1.6)).all()
    assert stage_tops(problem_of(LONG), Tuning())[0] > 10e6


@pytest.mark.parametrize("more", ["", 'measurement high : file("high.csv")'])
def test_the_true_length_is_followed_to_the_top(tmp_path, more):
    """A measurement may lie wholly above the stages."""
    written(tmp_path, "frequency_hz,magnitude_db\n19e6,-7\n20e6,-8\n", "high.csv")
    problem = problem_of(LOW + more, tmp_path)
    centre = Point(np.zeros(len(problem.space.unknowns)), problem.first_types, 0.0, np.empty(0))
    tracker, points = (
        Tracker(Moves(problem, np.empty(0, int), Tuning()), lambda stage: centre, np.random.default_rng(0)),
        [],
    )
    for top in stage_tops(problem, Tuning())[:-1]:
        points = tracker.advance(problem.only(problem.data.frequency <= top), points)
    length = values(problem, points[0].z)[problem.space.names.index("side.length")]
    assert length == pytest.approx(2 + 0.3 * 398, abs=0.05)


@pytest.mark.parametrize(("prior", "is_tracked"), [("uniform(2 m, 400 m)", True), ("uniform(120 m, 122 m)", False)])
def test_only_lengths_that_are_in_doubt_by_half_a_wave_are_tracked(prior, is_tracked):
    problem = problem_of(LOW.replace("uniform(2 m, 400 m)", prior))
    assert Starts(problem, 1.0, Tuning(), np.random.default_rng(0), silent).can_track == is_tracked


def test_tracking_gives_up_only_on_a_netlist_that_cannot_meet_its_data():
    def tracked(problem):
        return Starts(problem, 1.0, Tuning(), np.random.default_rng(0), silent).tracked()

    problem = problem_of(LOW)
    is_length = np.array(problem.space.names) == "side.length"
    assert tracked(problem)
    assert not tracked(problem.holding(is_length, np.where(is_length, 20.0, problem.anchor)))
