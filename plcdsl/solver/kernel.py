"""The one kernel: runs linked code over a batch of samples."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from plcdsl.core.arrays import Floats, Ints
from plcdsl.solver.compiled import compiled
from plcdsl.solver.instructions import REGISTER, Machine, Word, emit
from plcdsl.solver.lanes import LANES, WIDTH

Code = NDArray[np.uint32]

# The sections that `linker` describes, by how often they run, and the end of the last.
EACH_BLOCK, EACH_BLOCK_AND_SLOT, EACH_TILE, EACH_SAMPLE, EACH_SLOT, END = range(6)


class Linked(NamedTuple):
    code: Code
    bounds: Ints  # where each section starts, and the `END`
    workspace: int
    # Registers whose lanes are samples. One lane of pick k is copied to numbers 2k and 2k + 1 after the program's.
    picks: Ints
    timed: Ints  # which of the picks differ from slot to slot


def unwrapped(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """With each array as a pointer to its first entry."""
    return [
        context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
        for kind, value in zip(kinds, values, strict=True)
    ]


def _typed_execute(typing_context: Any, code: Any, position: Any, arrays: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        fields = (field for group in arguments[2:] for field in cgutils.unpack_tuple(builder, group))
        words, *others = unwrapped(context, builder, [code, *arrays, *place], [arguments[0], *fields])
        emit(Machine(builder, builder.gep(words, [arguments[1]]), *others))

    return types.void(code, position, arrays, place), generate


_execute = intrinsic(_typed_execute)


@compiled
def _run_section(code: Code, start: int, stop: int, arrays: tuple[Any, ...], place: tuple[Any, ...]) -> None:
    """The last two hold the fields of a `Machine`, from `numbers` on.

    They are apart because a new view or tuple of arrays costs an atomic count for each, which a slot would feel.
    """
    position = np.uint64(start)
    while position < np.uint64(stop):
        _execute(code, position, arrays, place)
        position += code[position + np.uint64(Word.LENGTH.value)]


@compiled
def run(
    linked: Linked, constants: Floats, tiles: Floats, frequencies: int, times: Floats, x: Floats, results: Floats
) -> None:
    code, bounds, size, picks, timed = linked
    workspace = np.empty(size + WIDTH)
    registers = workspace[-(np.int64(workspace.ctypes.data) // 8) % WIDTH :]  # on a cache line
    numbers = np.concatenate((constants, np.zeros(2 * len(picks))))
    picked = numbers[len(constants) :]
    unknowns = np.empty((x.shape[1], LANES))
    by_sample = np.empty((min(LANES, len(x)), len(picked)))
    by_slot = np.empty((len(times), len(timed), REGISTER))
    zero = np.int64(0)
    for block in range(0, len(x), LANES):
        samples = min(LANES, len(x) - block)
        for column in range(x.shape[1]):
            for lane in range(LANES):
                unknowns[column, lane] = x[block + min(lane, samples - 1), column]
        for slot in range(len(times)):
            arrays = numbers, registers, unknowns, tiles[0], results[block]
            stale = EACH_BLOCK_AND_SLOT if slot else EACH_BLOCK
            _run_section(code, bounds[stale], bounds[EACH_TILE], arrays, (zero, zero, slot + zero, times[slot]))
            for k in range(len(timed)):
                for lane in range(REGISTER):
                    by_slot[slot, k, lane] = registers[picks[timed[k]] + lane]
        for k in range(len(picks)):
            for lane in range(samples):
                by_sample[lane, 2 * k] = registers[picks[k] + lane]
                by_sample[lane, 2 * k + 1] = registers[picks[k] + LANES + lane]
        for tile in range(len(tiles)):
            first = tile * LANES
            count = min(LANES, frequencies - first)
            for lane in range(samples):
                for k in range(len(picked)):
                    picked[k] = by_sample[lane, k]
                arrays = numbers, registers, unknowns, tiles[tile], results[block + lane]
                for slot in range(len(times)):
                    for k in range(len(timed)):
                        picked[2 * timed[k]] = by_slot[slot, k, lane]
                        picked[2 * timed[k] + 1] = by_slot[slot, k, LANES + lane]
                    stale = EACH_SLOT if slot else EACH_SAMPLE if lane else EACH_TILE
                    _run_section(code, bounds[stale], bounds[END], arrays, (first, count, slot + zero, times[slot]))
