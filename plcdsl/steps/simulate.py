"""`simulate`: the network at its nominal values."""

import numpy as np

from plcdsl.inference.belief import Progress
from plcdsl.network.records import Step
from plcdsl.prediction.channels.swept import swept_results
from plcdsl.prediction.channels.transfer import channel_results
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult


def simulate(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    if step.swept:
        return swept_results(step, state, state.nominal), state
    return channel_results(step, state, state.nominal, state.truth), state
