"""Fits a netlist by a Pyro model of your own: `python own_pyro_model.py [STEPS]`.

The netlist gives the physics alone. The priors are stated here, and say what a netlist cannot: both cables were
measured with one tape, whose error they share.
"""

import sys

import pyro
import pyro.distributions as dist
import torch
from pyro.infer import SVI, Trace_ELBO
from pyro.infer.autoguide import AutoMultivariateNormal

import plcdsl

NETLIST = """
conductors L, N
sweep linear(start = 200 kHz, stop = 5 MHz, points = 40)
outlet a, b, c
cable first from a to b : thin_wire(area = 1.5 mm2, length = 12 m +- 20 %)
cable second from b to c : thin_wire(area = 1.5 mm2, length = 7 m +- 20 %)
load heater at b : impedance(z ~ loguniform(10 ohm, 1 kohm))
transmitter T at a : resistor(R = 50 ohm)
receiver X at c : resistor(R = 50 ohm)
"""
TRUTH = {"first.length": 12.9, "second.length": 7.5, "heater.z": 60.0}
NOISE = 0.003


def main(steps: int = 800) -> dict[str, float]:
    """Gives the posterior's medians."""
    pyro.set_rng_seed(0)
    pyro.clear_param_store()
    network = plcdsl.loads(NETLIST)
    transfer = network.torch()

    def response(values: dict[str, torch.Tensor]) -> torch.Tensor:
        return torch.view_as_real(transfer(torch.stack([values[name] for name in network.parameters], dim=-1)))

    exact = response({name: torch.tensor(value) for name, value in TRUTH.items()})
    data = exact + NOISE * torch.randn_like(exact)

    def model() -> None:
        tape = pyro.sample("tape", dist.Normal(0.0, 0.1))
        values = {
            "first.length": pyro.sample("first.length", dist.LogNormal(torch.tensor(12.0).log() + tape, 0.02)),
            "second.length": pyro.sample("second.length", dist.LogNormal(torch.tensor(7.0).log() + tape, 0.02)),
            "heater.z": pyro.sample("heater.z", dist.LogNormal(torch.tensor(100.0).log(), 1.0)),
        }
        pyro.sample("data", dist.Normal(response(values), NOISE).to_event(2), obs=data)

    guide = AutoMultivariateNormal(model, init_scale=0.01)
    optimizer = pyro.optim.ClippedAdam({"lr": 0.05, "lrd": 0.02 ** (1 / steps)})
    svi = SVI(model, guide, optimizer, Trace_ELBO())
    for _ in range(steps):
        svi.step()
    return {name: guide.median()[name].item() for name in TRUTH}


if __name__ == "__main__":
    for name, median in main(*map(int, sys.argv[1:])).items():
        print(f"{name}: {median:.2f}, and in truth {TRUTH[name]}")
