"""Keeps each finished step with the digests of its inputs, and reuses it while those are unchanged.

A step is kept as its result and the fields that it changed in the state. What it took over from its inputs is kept as
a reference to them, and its additions to the netlist are made anew, so errors in later steps point into today's text.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from plcdsl.core.errors import Span
from plcdsl.network.additions import with_additions
from plcdsl.network.records import Step
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult
from plcdsl.runner.flattening import Flat, Json, NotDataError, rebuilt
from plcdsl.runner.inputs import Inputs
from plcdsl.storage.shelf import Shelf

_UNUSABLE = NotDataError, OSError, BadZipFile, EOFError, LookupError, ValueError, TypeError, AttributeError, ImportError


@dataclass(frozen=True, eq=False)
class Finished:
    result: StepResult
    state: dict[str, Any]  # the fields that the step changed

    def applied_to(self, state: State) -> State:
        return replace(state, **self.state, netlist=with_additions(state.netlist, self.result.additions))


class Reuse:
    """For one run. A step that cannot be saved or loaded, for whatever reason, simply runs."""

    def __init__(self, shelf: Shelf, seed: int, fresh: bool) -> None:
        self._shelf, self._seed, self._fresh = shelf, seed, fresh
        self._flats: dict[int, tuple[object, Flat]] = {}
        self.reused: list[str] = []

    def outcome(
        self, step: Step, state: State, run: Callable[[State], tuple[StepResult, State]]
    ) -> tuple[StepResult, State]:
        inputs = Inputs(step, state, self._seed, self._flats)
        if not self._fresh and (finished := self._loaded(step, inputs)):
            self.reused.append(step.name)
            return finished.result, finished.applied_to(state)
        with suppress(NotDataError, OSError):
            inputs.flat("step")  # now, since a file that it names may change while it runs
        before = inputs.watched
        result, after = run(before)
        finished = Finished(result, _changes(before, after))
        if result.additions:  # the step went on with a new netlist, whose look-ups are not recorded
            inputs.read_scenario(step.scenario)
        with suppress(NotDataError, OSError):
            self._keep(step, finished, inputs)
        return result, finished.applied_to(state)

    def _keep(self, step: Step, finished: Finished, inputs: Inputs) -> None:
        read = {name: inputs.flat(name) for name in sorted(inputs.read)}

        def reference(value: object) -> Json | None:
            for name, flat in read.items():
                if id(value) in flat.numbers:
                    return [name, flat.numbers[id(value)]]
            if isinstance(value, Span | Path):  # it would go stale
                raise NotDataError(value)
            return None

        flat = Flat(finished, reference)
        head = {"inputs": {name: each.digest for name, each in read.items()}, "root": flat.root, "nodes": flat.nodes}
        with self._shelf.writing(step.name) as stream:
            np.savez(stream, np.frombuffer(json.dumps(head).encode(), np.uint8), *flat.arrays)

    def _loaded(self, step: Step, inputs: Inputs) -> Finished | None:
        with (
            suppress(*_UNUSABLE),
            self._shelf.reading(step.name) as stream,
            np.load(stream, allow_pickle=False) as kept,
        ):
            first, *others = kept.files
            head = json.loads(kept[first].tobytes())
            read = {name: inputs.flat(name) for name in {*inputs.read, *head["inputs"]}}
            if head["inputs"] == {name: flat.digest for name, flat in read.items()}:
                arrays = [kept[name] for name in others]
                finished = rebuilt(head["root"], head["nodes"], arrays, lambda at: read[at[0]].objects[at[1]])
                return finished if isinstance(finished, Finished) else None
        return None


def _changes(before: State, after: State) -> dict[str, Any]:
    names = (each.name for each in fields(before) if each.name != "netlist")
    return {name: getattr(after, name) for name in names if getattr(after, name) is not getattr(before, name)}
