import runpy
from pathlib import Path

import numpy as np
import pyro
import pytest
import torch

import plcdsl

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"
NETLIST = """conductors L1, L2, N
sweep linear(start = 1 MHz, stop = 20 MHz, points = 3)
mains ac(voltage = 230 V, frequency = 50 Hz, slots = 2)
outlet a, b, c
cable ab from a to b : thin_wire(area = 1.5 mm2, length = 9 m +- 1 m)
cable bc from b to c : thin_wire(area = 1.5 mm2, length = 4 m +- 1 m)
param R ~ loguniform(20 ohm, 200 ohm)
load it at b on L1, N : impedance(z = R * (1 + t))
transmitter T at a : delta(source = 50 ohm, ground = 50 ohm, between = 100 ohm)
receiver X at c : star(line = 50 ohm, ground = 50 ohm)
"""


def test_the_module_gives_the_models_h_and_its_gradients_equal_finite_differences():
    model = plcdsl.loads(NETLIST)
    x = torch.tensor(model.sample_prior(2), requires_grad=True)
    assert np.array_equal(model.torch()(x).detach().numpy(), model.transfer(x.detach().numpy()))
    assert torch.autograd.gradcheck(model.torch(), x, atol=1e-8, rtol=1e-5)


def test_it_keeps_the_batchs_shape_and_precision():
    model = plcdsl.loads(NETLIST)
    x = torch.tensor(model.sample_prior(6), dtype=torch.float32).reshape(2, 3, -1).requires_grad_()
    h = model.torch()(x)
    h.conj().abs().sum().backward()
    assert (h.shape, h.dtype, x.grad.dtype) == ((2, 3, 24), torch.complex64, torch.float32)
    assert torch.equal(model.torch()(x[1, 2]), h[1, 2])
    with pytest.raises(ValueError, match=r"must be .* 0 "):
        model.torch()(-x)


def test_a_response_of_zero_leaves_the_gradient_finite():
    model = plcdsl.loads(NETLIST + "load fault at c : short\n")
    assert not model.transfer(model.nominal).any()
    assert not model.gradient(model.nominal, np.ones(24)).any()


def test_the_example_learns_lengths_through_the_solver():
    """The middles of the priors are 2.1 m off on average."""
    assert runpy.run_path(str(EXAMPLES / "learn_lengths.py"))["main"](80) < 0.5


def test_the_examples_own_pyro_model_finds_the_truth():
    example = runpy.run_path(str(EXAMPLES / "own_pyro_model.py"))
    with pyro.get_param_store().scope():
        assert example["main"](200) == pytest.approx(example["TRUTH"], rel=0.03)
