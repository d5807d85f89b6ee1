"""`simulate`: the network at its nominal values."""

import numpy as np

from plcdsl.analysis.channels.transfer import channel_results
from plcdsl.analysis.state import State
from plcdsl.inference.belief import Progress
from plcdsl.network.records import Step
from plcdsl.results.records import StepResult


def simulate(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    return channel_results(step, state, state.nominal, state.truth), state
