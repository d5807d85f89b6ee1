"""The quantities that people ask for, as channels that a plan can evaluate."""

from dataclasses import dataclass, replace

from plcdsl.core.expressions import ONE, ZERO, Expr, invert, sqrt
from plcdsl.library.coupler import NO_COUPLER, Fixture
from plcdsl.library.equivalent import Branch, Equivalent, Tap
from plcdsl.network.records import REFLECTIONS, Element, Network, Quantity
from plcdsl.plan.query import Channel

ACROSS = (1.0, -1.0)


def channel(
    network: Network,
    transmitter: str,
    receiver: str | None,
    quantity: Quantity = "H",
    factor: Expr = ONE,
    fixture: tuple[Fixture, Fixture] | None = None,
) -> Channel:
    """A quantity times `factor`, seen through the couplers at the transmitter and at the receiver.

    S-parameters and couplers need `resistor` ports. Port 1 is the transmitter, and only S11 may lack a receiver. Each
    is a multiple of an impedance between the same two loaded ports, so a plan solves a whole two-port once.
    """
    source = network.transmitters[transmitter]
    ports = [source] if receiver is None else [source, network.receivers[receiver]]
    if quantity == "H" and fixture is None:
        return Channel(ports[0], ports[1], factor)
    ends = list(map(_End.behind, ports, fixture or (NO_COUPLER, NO_COUPLER)))
    if quantity in REFLECTIONS:
        end = ends.pop(0 if quantity == "S11" else 1)
        scale = 2 * end.inward * end.outward / end.resistance
        others = tuple(other.port for other in ends)
        return Channel(end.port, unloaded(end.port), factor * scale, factor * end.shorted, others)
    first, second = ends
    gain = second.inward * first.outward if quantity == "S12" else first.inward * second.outward
    conductance = invert(first.resistance) if quantity == "H" else 2 / sqrt(first.resistance * second.resistance)
    return Channel(first.port, second.port, factor * conductance * gain, fixture[0].leak if fixture else ZERO)


def noise_channels(network: Network, transmitter: str | None, receiver: str, as_power: bool = True) -> list[Channel]:
    """From each source to the receiver, with the transmitter plugged in too.

    `as_power`, which needs a resistor, their squares are in mW/Hz. Otherwise they are the voltages of its lines.
    """
    sink, others = network.receivers[receiver], (network.transmitters[transmitter],) if transmitter else ()
    resistance = sink.models[0].resistance
    scale = invert(sqrt(resistance)) if as_power and resistance else ONE
    listening = at_terminals(sink, sink.models[0].branches) if network.sources else sink
    return [Channel(source, listening, scale, bystanders=others) for source in network.sources]


def unloaded(transmitter: Element) -> Element:
    """A port without branches at the transmitter's inputs. It reads their voltages, or drives one ampere."""
    return at_terminals(transmitter, ())


def at_terminals(port: Element, branches: tuple[Branch, ...], gain: Expr = ONE) -> Element:
    """The port with these branches, and with a signal from each of its live conductors to its return."""
    signals = tuple((Tap(gain, taps[0].weights),) for taps in port.models[0].signals)
    return replace(port, models=(Equivalent(branches, signals=signals),))


@dataclass(frozen=True)
class _End:
    """A resistor port behind its coupler."""

    port: Element  # what loads the network; it drives one ampere, or reads the voltage
    resistance: Expr
    inward: Expr  # the coupler's gain from the instrument into a short, as a ratio of currents
    outward: Expr  # the instrument's voltage for each volt at the wires
    shorted: Expr  # the reflection that the instrument sees when the wires are shorted

    @staticmethod
    def behind(port: Element, coupler: Fixture) -> "_End":
        resistance, mismatch = port.models[0].resistance, invert(1 + coupler.s22)
        assert resistance is not None, "the front end lets only resistor ports come here"
        branch = Branch((1 - coupler.s22) * mismatch / resistance, ACROSS)
        inward, outward = coupler.s21 * mismatch, coupler.s12 * mismatch
        return _End(at_terminals(port, (branch,)), resistance, inward, outward, coupler.s11 - inward * coupler.s12)
