"""What every model comes down to: admittances between combinations of its terminals."""

from dataclasses import dataclass

from plcdsl.core.expressions import Expr

# One real number for each terminal of an element. The voltage that they pick out is Σ weight · potential.
Weights = tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Branch:
    """Adds `admittance · w wᵀ` to the nodal matrix.

    Between two terminals, w is +1 and −1 there. A cable is a π section for each mode: with the mode's pattern of
    currents m, which sums to zero, its branches are (m, 0) and (0, m) with Yc tanh(γl/2), and (m, −m) with Yc csch γl.
    """

    admittance: Expr
    weights: Weights


@dataclass(frozen=True, slots=True)
class Tap:
    """In a transmitter, a current `gain · w` for one volt of the source. In a receiver, a reading `gain · wᵀV`."""

    gain: Expr
    weights: Weights


@dataclass(frozen=True, slots=True)
class Slope:
    """The nodal matrix changes with the curve by `factor` · U `matrix` Uᵀ, where U holds the model's `waves`."""

    curve: Expr
    factor: Expr
    matrix: tuple[Weights, ...]


@dataclass(frozen=True, slots=True)
class Free:
    """Marks a load whose circuit a fit replaces with free curves, behind the same cord."""

    wires: int  # that it is joined to: its first so many terminals
    earthed: bool  # the last of them is an earth
    round_trip: Expr  # the factor that a wave takes along its cord and back
    ohms: Expr  # the cord's impedance, against which the curves are reflections
    name: str = ""  # which tells it from all other loads, in any scenario


@dataclass(frozen=True, slots=True)
class Equivalent:
    """A model's equivalent circuit. Exact opens are left out, and exact shorts are ties.

    Branches with equal admittances should share one `Expr`, and equal taps likewise.
    """

    branches: tuple[Branch, ...] = ()
    ties: tuple[tuple[int, int], ...] = ()  # pairs of terminals that are one and the same
    signals: tuple[tuple[Tap, ...], ...] = ()  # a port's inputs or outputs, each a sum of taps
    resistance: Expr | None = None  # of a `resistor` port, the only kind that has S-parameters
    length: Expr | None = None  # of a cable
    is_causal: bool = False  # of a cable whose permittivity falls with frequency, as its loss demands
    free: Free | None = None
    # Of a load that is made of curves: the derivatives in these, which are far shorter than the chain rule's.
    waves: tuple[tuple[Tap, ...], ...] = ()
    slopes: tuple[Slope, ...] = ()
