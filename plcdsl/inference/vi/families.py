"""The families of distributions that approximate the posterior.

Each has a start, and its parameters are changes from that start, in units of the start's widths. So all parameters
begin at 0, and a learning rate means the same for a sharp start as for the prior.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import pyro.distributions as dist
import torch
from torch import Tensor
from torch.distributions import constraints
from torch.special import ndtr, ndtri

from plcdsl.core.priors import EDGE

UNIFORM_SCALE = 30.0  # A truncated normal of this scale is uniform to within 0.1 %, so none needs a larger one.


class TruncatedNormal(dist.TorchDistribution):  # type: ignore[misc]
    """A normal distribution cut to [0, 1]. Its peak lies inside, so its mass is never lost in a tail."""

    arg_constraints: ClassVar[dict[str, Any]] = {}
    support = constraints.unit_interval
    has_rsample = True

    def __init__(self, loc: Tensor, scale: Tensor) -> None:
        super().__init__(loc.shape, validate_args=False)
        self.loc, self.scale = loc, scale
        self.below = ndtr(-loc / scale)
        self.mass = ndtr((1 - loc) / scale) - self.below

    def expand(self, batch_shape: torch.Size) -> "TruncatedNormal":
        return TruncatedNormal(self.loc.expand(batch_shape), self.scale.expand(batch_shape))

    def icdf(self, share: Tensor) -> Tensor:
        score: Tensor = ndtri((self.below + self.mass * share).clamp(EDGE, 1 - EDGE))
        return (self.loc + self.scale * score).clamp(EDGE, 1 - EDGE)

    def rsample(self, sample_shape: tuple[int, ...] = ()) -> Tensor:
        return self.icdf(torch.rand(*sample_shape, *self.batch_shape, dtype=torch.float64))

    def log_prob(self, value: Tensor) -> Tensor:
        return -(((value - self.loc) / self.scale) ** 2) / 2 - torch.log(
            self.scale * self.mass * math.sqrt(2 * math.pi)
        )


@dataclass(frozen=True, eq=False)
class Family(ABC):
    """Unless a family says otherwise, its unknowns are independent, each with a shift and a stretch."""

    centre: Tensor
    scale: Tensor

    @property
    def parameters(self) -> int:
        return 2 * len(self.centre)

    def marginals(self, parameters: Tensor) -> tuple[Tensor, Tensor]:
        """The peak and the scale of each unknown's own distribution."""
        shift, stretch = parameters.chunk(2)
        return torch.addcmul(self.centre, self.scale, shift), self.scale * stretch.exp()

    def joint(self, parameters: Tensor) -> Any:
        return self.normal(*self.marginals(parameters)).to_event(1)

    @abstractmethod
    def prior(self) -> Any: ...

    @staticmethod
    @abstractmethod
    def normal(peak: Tensor, scale: Tensor) -> Any: ...

    @staticmethod
    @abstractmethod
    def quantiles(draws: Tensor) -> Tensor: ...


class Truncated(Family):
    """The paper's family: independent truncated normals on the priors' quantiles."""

    def marginals(self, parameters: Tensor) -> tuple[Tensor, Tensor]:
        """A peak that steps past 0 or 1 is reflected.

        A sigmoid would keep it inside too, but makes its steps at least four times as short. The scales then shrink
        before the peaks have found their places, and the fit ends in a wrong mode.
        """
        peak, scale = super().marginals(parameters)
        return 1 - (peak % 2 - 1).abs(), scale.clamp(max=UNIFORM_SCALE)

    def prior(self) -> Any:
        return dist.Uniform(torch.zeros_like(self.centre), 1, validate_args=False).to_event(1)

    @staticmethod
    def normal(peak: Tensor, scale: Tensor) -> Any:
        return TruncatedNormal(peak, scale)

    @staticmethod
    def quantiles(draws: Tensor) -> Tensor:
        return draws


class MeanField(Family):
    """Independent normals on z, where each prior is a standard normal."""

    def prior(self) -> Any:
        return dist.Normal(torch.zeros_like(self.centre), 1, validate_args=False).to_event(1)

    @staticmethod
    def normal(peak: Tensor, scale: Tensor) -> Any:
        return dist.Normal(peak, scale, validate_args=False)

    @staticmethod
    def quantiles(draws: Tensor) -> Tensor:
        return torch.as_tensor(ndtr(draws))


class FullRank(MeanField):
    """One normal on z. Its `scale` is the Cholesky factor of the start's covariance."""

    @property
    def parameters(self) -> int:
        return len(self.centre) * (len(self.centre) + 3) // 2

    def marginals(self, parameters: Tensor) -> tuple[Tensor, Tensor]:
        joint = self.joint(parameters)
        return joint.mean, joint.stddev

    def joint(self, parameters: Tensor) -> Any:
        size = len(self.centre)
        shift, stretch, shear = parameters.tensor_split([size, 2 * size])
        # A row's many entries below the diagonal together move it no faster than the one on it.
        below = tuple(torch.tril_indices(size, size, -1))
        factor = stretch.exp()[:, None] * torch.eye(size).double().index_put(below, shear / math.sqrt(size))
        return dist.MultivariateNormal(
            self.centre + self.scale @ shift, scale_tril=self.scale @ factor, validate_args=False
        )
