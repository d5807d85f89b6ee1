"""Checks made before the first step, so that a later step's error does not come after a long fit."""

import numpy as np

from plcdsl.calibration.stored import check_nominals, recall
from plcdsl.core.errors import refuse
from plcdsl.library.methods.fits import FitOptions, Stored
from plcdsl.localisation.changes.surveys import aligned
from plcdsl.prediction.design.sweep_candidates import possible_sweeps
from plcdsl.prediction.state import State
from plcdsl.steps.sensitivity import ranked


def refuse_early(state: State) -> None:
    """`state` is that before the first step."""
    fitted = searched = False
    for step in state.netlist.steps:
        if isinstance(step.options, Stored):
            recall(step, state.netlist, np.random.default_rng(0))
        if step.kind == "simulate":
            check_nominals(state.netlist)
        if fitted and step.kind == "sensitivity":  # after a search, any of the types may be in use
            ranked(step, state, np.ones_like(state.held) if searched else state.space.active(state.types))
        if step.traits.follows:
            aligned(step, state.netlist, state.truths)
            if not fitted and not state.space.is_network_known:
                message = f"`{step.kind}` builds on a fit, and none comes before it"
                raise refuse(message, step.span, "put `calibrate` first")
        for part in step.parts or (step,) if step.kind == "suggest" else ():
            possible_sweeps(part, state.netlist.networks[part.scenario], state.space.nominal)
        fitted |= isinstance(step.options, FitOptions)
        searched |= step.kind == "search"
