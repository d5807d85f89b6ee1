"""The default of a built-in model's argument: a value, an unknown, or a switch."""

from dataclasses import dataclass, replace

from plcdsl.core.expressions import ZERO, Expr, switch
from plcdsl.core.space import SWITCH, Choice
from plcdsl.core.units import NUMBER, si
from plcdsl.library.signature import Parameter, Site, Switch
from plcdsl.network.elements.nominals import Nominals
from plcdsl.network.names.labels import Label
from plcdsl.network.values.evaluation import Values
from plcdsl.network.values.quantities import Quantity


@dataclass(frozen=True)
class Defaults:
    values: Values
    nominals: Nominals

    def make(self, parameter: Parameter, label: Label, site: Site | None = None) -> Quantity:
        default = parameter.default
        assert default is not None
        if not isinstance(default, Switch):
            quantity = self.values.default(default, label, si(parameter.unit))
            if quantity.expr.operation == "unknown":
                draft = self.values.unknowns.drafts[quantity.expr.payload]
                draft.physical = draft.physical.within(parameter.low, parameter.high, parameter.positive)
            return quantity
        if default.needs_earth and not (site and site.has_earth):
            return Quantity(ZERO, NUMBER)
        nominal = self.nominals.option(label.name, SWITCH)
        choice = Choice(label.name, SWITCH, label.scenario, label.condition, default.presence, nominal)
        return Quantity(switch(self.values.unknowns.choose(choice, ())), NUMBER)


def guarded(label: Label, guard: Expr) -> Label:
    """The label for unknowns that count only while this guard is on, if it is a switch."""
    if guard.operation != "switch":
        return label
    return replace(label, condition=(guard.payload, SWITCH.index("present")))
