"""Time and memory as networks grow to 10,000 elements: `python benchmarks/scaling.py`."""

import time
import tracemalloc
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from reporting import markdown

from plcdsl.core.errors import Source
from plcdsl.network.netlist import check_source
from plcdsl.plan.compiler import compile_plan
from plcdsl.prediction.channels.transfer import query_of
from plcdsl.solver.solver import Solver
from plcdsl.solver.threads import using_cores

SIZES = 100, 1_000, 10_000
SAMPLES = 40


def site(elements: int, rings: int) -> str:
    """Half of the elements are cables of unknown length, and half loads. The rings join far ends of the tree."""
    rng, nodes = np.random.default_rng(0), elements // 2
    lines = [
        "conductors L, N, PE\nsweep log(start = 150 kHz, stop = 30 MHz, points = 200)",
        "type wire = thin_wire(radius = 1 mm)\noutlet " + ", ".join(f"n{node}" for node in range(nodes)),
        "transmitter T at n0 on L, N : resistor(R = 50 ohm)",
        f"receiver X at n{nodes - 1} on L, N : resistor(R = 50 ohm)",
    ]
    ends = [(node // 3, node) for node in range(1, nodes)] + [(nodes // 2 + k, nodes - 2 - 3 * k) for k in range(rings)]
    for k, (start, end) in enumerate(ends):
        lines.append(f"cable c{k} from n{start} to n{end} : wire(length = {rng.uniform(2, 20):.3f} m +- 1 m)")
    lines += [f"load l{k} at n{k} : constant(R = {rng.uniform(200, 2000):.2f} ohm)" for k in range(nodes)]
    return "\n".join(lines)


def cost(job: Callable[[], Any], repeats: int) -> tuple[float, float, Any]:
    """The least processor time of several runs, the peak memory of another, and the result."""
    times = []
    for _ in range(repeats):
        started = time.process_time()
        job()
        times.append(time.process_time() - started)
    tracemalloc.start()
    result = job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak / 1e6, result


def costs(elements: int, rings: int) -> list[float]:
    text, repeats = site(elements, rings), 2 if elements > 1000 else 5

    def compiled() -> Any:
        netlist = check_source(Source("site.plc", text), Path("site.plc"))
        network = netlist.networks[None]
        return netlist.space, compile_plan(network, query_of(network, netlist.pairs, netlist.sweep))

    *compiling, (space, plan) = cost(compiled, repeats)
    x, types = space.draw(np.random.default_rng(0), SAMPLES)
    *solving, _ = cost(lambda: Solver(plan).magnitude_db(x, types), 5)
    return [*compiling, *solving]


def main() -> None:
    rows = []
    for name, rings in (("tree", 0), ("4 rings", 4)):
        found = [costs(size, rings) for size in SIZES]
        growth = [[""] * 4, *([f" (×{b / a:.1f})" for a, b in zip(*pair, strict=True)] for pair in pairwise(found))]
        for size, figures, factors in zip(SIZES, found, growth, strict=True):
            rows.append((name, f"{size:,}", *(f"{a:.3g}{b}" for a, b in zip(figures, factors, strict=True))))
    print(markdown(("Wiring", "Elements", "Compiling, s", "MB", f"Solving {SAMPLES} samples, s", "MB"), rows))


if __name__ == "__main__":
    with using_cores(1):
        main()
