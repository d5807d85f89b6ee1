"""Checks what `link` and `deploy` need beyond other steps: carriers, noise, and a gateway."""

from collections.abc import Iterable

from plcdsl.core import limits
from plcdsl.core.arrays import Floats
from plcdsl.core.errors import refuse
from plcdsl.library.band_plans import BAND_PLANS, INDOOR_START, band_plan, even_carriers, indoor_best, indoor_worst
from plcdsl.library.receiver_noise import ReceiverNoise
from plcdsl.network.names.arguments import lacking
from plcdsl.network.records import Network, Pair
from plcdsl.network.values.options import Chosen
from plcdsl.syntax import tree


def carriers_of(chosen: Chosen) -> Floats:
    if chosen.method in BAND_PLANS:
        return band_plan(chosen.method, chosen.options).carriers
    start, stop, spacing = (chosen.options[name] for name in ("start", "stop", "spacing"))
    if (stop - start) / spacing >= limits.SWEEP_POINTS:
        message = f"this makes more than {limits.SWEEP_POINTS:,} carriers"
        raise refuse(message, chosen.places["spacing"].span, "space them further apart")
    return even_carriers(start, stop, spacing)


def check_indoor_noise(chosen: Chosen, carriers: Floats) -> None:
    if carriers[-1] < INDOOR_START and chosen.options.get("noise") in (indoor_best, indoor_worst):
        message = "the indoor noise holds from 2 to 30 MHz, and all these carriers lie below that"
        raise refuse(message, chosen.places["noise"].span, "give a level that was measured in this band, in `dBm/Hz`")


def learnt_noise(statement: tree.Step, chosen: Chosen, learnt: Iterable[ReceiverNoise]) -> ReceiverNoise | None:
    """The noise fitted to modems' reports on these carriers. Without reports, the step must state its noise."""
    carriers = carriers_of(chosen)
    found = next((noise for noise in learnt if noise.band[0] <= carriers[0] and carriers[-1] <= noise.band[1]), None)
    if found is None and "noise" not in chosen.options:
        raise lacking(statement.call.name if statement.call else statement.name, ["noise"])
    return found


def check_gateway(statement: tree.Step, chosen: Chosen, pairs: tuple[Pair, ...], network: Network) -> None:
    gateways = {gateway for _, gateway in pairs}
    if not (statement.ports and statement.ports.receivers) or not {sender for sender, _ in pairs} - gateways:
        where = statement.ports or statement.name
        raise refuse("`deploy` needs some modems and a gateway", where.span, "write `of MODEM, MODEM -> GATEWAY`")
    if chosen.options["repeaters"] and pairs[0][1] not in network.transmitters:
        message = "repeaters are like the gateway, which cannot send"
        raise refuse(message, statement.ports.receivers[0].span, "declare it as a `modem`")


def check_size(statement: tree.Step, chosen: Chosen, pairs: tuple[Pair, ...], network: Network) -> None:
    """A link is solved once more for each source of noise, unless a modem sends it."""
    if statement.keyword == "deploy":
        places = len(chosen.options["at"]) if chosen.options["repeaters"] else 0
        stations = len({*network.modems, *(sender for sender, _ in pairs)}) + places
        if stations > limits.STATIONS:
            message = f"this has more than {limits.STATIONS:,} modems and outlets for repeaters"
            raise refuse(message, statement.name.span, "list fewer places for repeaters with `at = [...]`")
    heard = len({pair[1] if network.transmitters[pair[0]].unplugged else pair for pair in pairs})
    if heard * len(network.sources) > limits.CHANNELS:
        message = f"with its sources of noise, this makes more than {limits.CHANNELS:,} channels"
        raise refuse(message, statement.name.span, "choose fewer links with `of`")
