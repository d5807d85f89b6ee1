"""A model's transfer function as a PyTorch module, whose backward pass is the solver's adjoint."""

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

if TYPE_CHECKING:
    from plcdsl.api.model import Model


class Transfer(torch.nn.Module):
    """From (..., parameters) in SI units to H, as (..., rows). It has no weights of its own.

    The solver works in double precision on the processor. The result has the precision and the device of `x`.
    """

    def __init__(self, model: "Model") -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Tensor) -> Tensor:
        x = torch.as_tensor(x)
        batch = x.shape[:-1]
        points = x.cpu().double().reshape(batch.numel(), *x.shape[-1:])
        h: Tensor = _Solve.apply(points, self.model)  # type: ignore[no-untyped-call]
        return h.reshape(*batch, h.shape[-1]).to(torch.promote_types(x.dtype, torch.complex64)).to(x.device)

    def extra_repr(self) -> str:
        return repr(self.model)


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, model: "Model") -> Tensor:
        context.save_for_backward(x)
        context.model = model
        return torch.from_numpy(model.transfer(x.detach().numpy()))

    @staticmethod
    @once_differentiable
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, None]:
        """For a real loss L, PyTorch hands over ∂L/∂Re H + j ∂L/∂Im H."""
        (x,) = context.saved_tensors
        return torch.from_numpy(context.model.gradient(x.detach().numpy(), outer.numpy(force=True))), None
