"""Trains a small network that reads two cables' lengths from a channel: `python learn_lengths.py [STEPS]`.

It never sees a true length. Its guesses go through the solver, and the loss is the distance between the channel that
they give and the one that it was shown.
"""

import sys

import torch

import plcdsl

NETLIST = """
conductors L, N
sweep linear(start = 200 kHz, stop = 10 MHz, points = 24)
outlet a, tee, b, spare
cable main from a to tee : thin_wire(area = 1.5 mm2, length ~ uniform(5 m, 15 m))
cable onward from tee to b : thin_wire(area = 1.5 mm2, length = 3 m)
cable spur from tee to spare : thin_wire(area = 1.5 mm2, length ~ uniform(2 m, 9 m))
transmitter T at a : resistor(R = 50 ohm)
receiver X at b : resistor(R = 50 ohm)
"""
BATCH = 32


def main(steps: int = 600) -> float:
    """Gives the mean error in metres on new channels."""
    torch.manual_seed(0)
    model = plcdsl.loads(NETLIST)
    transfer = model.torch()

    lengths = torch.from_numpy(model.sample_prior(1000))
    channels = transfer(lengths)
    low, high, centre, spread = lengths.amin(0), lengths.amax(0), channels.mean(0), channels.std()
    layers = torch.nn.Sequential(
        torch.nn.Linear(2 * channels.shape[1], 32), torch.nn.Tanh(), torch.nn.Linear(32, len(model.parameters))
    ).double()

    def guess(h: torch.Tensor) -> torch.Tensor:
        return low + (high - low) * layers(torch.view_as_real((h - centre) / spread).flatten(1)).sigmoid()

    optimizer = torch.optim.Adam(layers.parameters(), lr=0.01)
    for _ in range(steps):
        shown = channels[torch.randint(len(channels), (BATCH,))]
        optimizer.zero_grad()
        (transfer(guess(shown)) - shown).abs().square().mean().backward()
        optimizer.step()

    unseen = torch.from_numpy(model.sample_prior(200, seed=1))
    return (guess(transfer(unseen)) - unseen).abs().mean().item()


if __name__ == "__main__":
    print(f"On new channels, the lengths are {main(*map(int, sys.argv[1:])):.2f} m off on average.")
