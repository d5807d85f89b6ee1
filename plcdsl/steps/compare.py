"""`compare`: what changed between two surveys, on the network as the last fit has it."""

import numpy as np

from plcdsl.inference.belief import Progress
from plcdsl.localisation.changes.echoes import echoes_table
from plcdsl.localisation.changes.following import Followed
from plcdsl.network.records import Step
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult


def compare(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    found = Followed.of(step, state, rng, progress)
    tables = {"changes": found.table, "echoes": echoes_table(found.explainer.surveys, found.explainer.intact)}
    notes = *(note for accounts in found.changes for note in found.on_change(accounts)), *found.on_the_rest()
    return StepResult(step, tables, found.summary, notes=notes), state
