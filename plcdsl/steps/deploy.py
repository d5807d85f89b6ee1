"""`deploy`: the routes of some modems to a gateway, the airtime that their demand takes, and places for repeaters."""

from functools import partial

import numpy as np

from plcdsl.analysis.channels.bands import notes_on
from plcdsl.analysis.channels.budget import Budget
from plcdsl.analysis.channels.mesh import Mesh, best_repeaters, middle
from plcdsl.analysis.channels.rates import Rates
from plcdsl.analysis.state import State
from plcdsl.inference.belief import Progress
from plcdsl.library.methods.links import Demand
from plcdsl.network.elements.modems import with_modems
from plcdsl.network.records import Step
from plcdsl.results.records import StepResult
from plcdsl.results.summary import Airtime, Deployment, Summary


def deploy(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    network, budget, options = state.netlist.networks[step.scenario], Budget.of(step, state), step.options
    assert isinstance(options, Demand)
    senders, gateway = [sender for sender, _ in step.pairs], step.pairs[0][1]
    repeaters = best_repeaters(budget, network, senders, gateway, options.repeaters, partial(progress, "repeaters"))
    progress("routes", 0.0)
    mesh = Mesh.of(budget, with_modems(network, repeaters), senders, gateway)
    unaided = _airtime(Mesh.of(budget, network, senders, gateway), options.demand) if repeaters else None
    figures = Rates(1 / mesh.totals, np.isfinite(mesh.totals), {}).columns(np.zeros(len(mesh.totals), bool))
    routes = np.array([" -> ".join(route) for route in mesh.routes], str)
    tables = {
        "routes": {"modem": np.array(senders, str), "route": routes, **figures},
        "repeaters": {"node": np.array([repeater.path for repeater in repeaters], str)},
    }
    found = Deployment(_airtime(mesh, options.demand), unaided)
    summary = Summary(len(mesh.broken), posterior=state.fit_name, deployment=found)
    return StepResult(step, tables, summary, notes=notes_on(mesh.broken) + budget.notes), state


def _airtime(mesh: Mesh, demand: float) -> Airtime:
    airtimes = demand * mesh.totals.sum(axis=1)
    return Airtime(float(middle(airtimes)), float(np.mean(airtimes < 1)))
