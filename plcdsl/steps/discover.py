"""`discover`: a fit that may add branches and loads to the netlist, which later steps then have."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from plcdsl.calibration.methods import discrepancy_of, infer
from plcdsl.calibration.outcome import outcome_of
from plcdsl.core.errors import PlcError, refuse
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.belief import Progress
from plcdsl.inference.linearisation import values
from plcdsl.library.methods.fits import Auto, Discover
from plcdsl.localisation.discovery.course import Course, Rival
from plcdsl.localisation.discovery.places import place_of, weighed
from plcdsl.localisation.discovery.race import WORTH_A_SCAN, Race
from plcdsl.localisation.discovery.vetting import vetted
from plcdsl.localisation.discovery.wirings import Wiring
from plcdsl.localisation.discovery.writing import additions_of, findings_table, narrowed
from plcdsl.network.additions import with_additions
from plcdsl.network.records import Step
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult

AFTER_A_GOOD_RACE = 0.5  # the share of a fit's effort that is still to be made


def discover(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    """Types that a search settled are open again, since they were found on a wiring that is now in doubt."""
    options = step.options
    assert isinstance(options, Discover)
    course = Course(Wiring(state.netlist, step.measurements, state.problem(step.measurements)), Tuning())
    try:
        rivals = Race(course, options.most, options.effort, rng).run(progress)
    except PlcError as error:  # its place lies in text that the user never saw
        message = f"`discover` cannot add to this netlist: {error.diagnostics[0].message}"
        raise refuse(message, step.span, "it writes `appliance`, `like` and `absent`; rename any of your own") from None
    progress("weighing the findings", 0.0)
    leader, places = weighed(course, vetted(course, rivals, rng), rng)

    wiring = narrowed(leader.wiring, values(leader.wiring.problem, leader.point.z))
    starts = [_start(wiring, rival) for rival in dict.fromkeys([leader, *rivals]) if rival.wiring is leader.wiring]
    effort = options.effort * (1 if course.misfit(leader, course.tops[-1]) > WORTH_A_SCAN else AFTER_A_GOOD_RACE)
    found = replace(state, netlist=wiring.whole, held=wiring.problem.held, fit=None, search=None)
    problem = found.free_problem(step.measurements).holding(wiring.problem.held, wiring.problem.anchor)
    more = {"starts": starts, **discrepancy_of(step, found)}
    belief = infer("auto", problem, rng, progress, Auto(options.tolerance, effort), **more)

    for finding, own in places.items():
        own[0] = replace(place_of(finding, wiring, belief.best), probability=own[0].probability)
    additions = tuple(additions_of(wiring, belief.best, places, step.name))
    netlist, truths = with_additions(state.netlist, additions), {} if additions else state.truths
    state = replace(state, netlist=netlist, truths=truths, held=belief.held, fit=None, search=None)
    result, state = outcome_of(step, state, problem, belief, rng, progress)
    tables = {"findings": findings_table(wiring, places), **result.tables}
    return replace(result, tables=tables, additions=additions), state


def _start(wiring: Wiring, rival: Rival) -> Point:
    """Its values, under the narrower priors."""
    wide, narrow = rival.wiring.problem, wiring.problem.space
    z = ndtri(narrow.quantiles(values(wide, rival.point.z)))
    is_same = [ours == theirs for ours, theirs in zip(narrow.unknowns, wide.space.unknowns, strict=True)]
    return replace(rival.point, z=np.where(is_same, rival.point.z, z))
