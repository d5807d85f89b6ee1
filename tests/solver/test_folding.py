import numpy as np
import pytest
from support.netlists import check
from support.small_problems import tee
from support.solving import solver_of

from plcdsl.solver.folding import folded
from plcdsl.solver.kernel import EACH_SAMPLE, END
from plcdsl.solver.solver import Wanted

NEAR = "load near at B : commuted | harmonic\nload first at A : selective"


@pytest.mark.parametrize("text", [tee(load="harmonic | commuted | short | absent", more=NEAR), tee(load="appliance")])
def test_folding_changes_no_response_and_leaves_less_to_do(text):
    netlist, rng = check(text), np.random.default_rng(0)
    space, solver = netlist.space, solver_of(netlist)
    for share in (0.3, 0.6, 0.6, 0.9, 0.9, 1):
        (x, (types, *_)), held = space.draw(rng, 3), np.flatnonzero(rng.random(len(space.names)) < share)
        x[:, held] = x[0, held]
        quick = folded(solver, dict(zip(held.tolist(), x[0, held], strict=True)), types)
        np.testing.assert_allclose(quick.transfer(x, types), solver.transfer(x, types), rtol=1e-9)
        words = [np.ptp(each.code(Wanted(), types).bounds[[EACH_SAMPLE, END]]) for each in (quick, solver)]
        assert words[0] < words[1] or share < 0.9
